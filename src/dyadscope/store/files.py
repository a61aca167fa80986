"""Where a conversation's files are. They are found again after the study moves, with them or without."""

import json
import os
from contextlib import suppress
from pathlib import Path

from dyadscope.store.database import to_json

MEDIA, MODELS, CACHE = "media", "models", ".cache"


def to_places(folder: Path, files: dict[str, Path | None]) -> str:
    """Each file as a path from the study, and as a whole path unless it is inside."""
    places: dict[str, list[str]] = {}
    for kind, path in ((kind, path.resolve()) for kind, path in files.items() if path):
        places[kind] = [] if path.is_relative_to(folder) else [str(path)]
        with suppress(ValueError):  # On another Windows drive.
            places[kind].append(Path(os.path.relpath(path, folder)).as_posix())
    return to_json(places)


def find_file(folder: Path, places: str, kind: str) -> Path | None:
    """`kind` is "transcript", "recording" or "tags". A file that is missing is given where it was last."""
    paths = [(folder / place).resolve() for place in json.loads(places).get(kind, ())]
    return next((path for path in paths if path.is_file()), paths[0] if paths else None)


def make_private(folder: Path, name: str) -> Path:
    (folder / name).mkdir(mode=0o700, exist_ok=True)
    return folder / name
