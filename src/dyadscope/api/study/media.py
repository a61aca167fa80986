"""A conversation's recording, as the app's player shows it."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from dyadscope.formats.reading import RECORDINGS
from dyadscope.speech.audio import decode
from dyadscope.speech.progress import quiet
from dyadscope.store import documents
from dyadscope.store.database import Database
from dyadscope.store.files import find_file

_VIDEOS = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi")
_PEAKS = 1500


def find_recording(database: Database, id: int) -> Path | None:
    with database.reading() as connection:
        path = find_file(database.folder, documents.find_row(connection, id)["files"], "recording")
    return path if path and path.suffix.lower() in RECORDINGS else None


def to_kind(path: Path | None) -> str | None:
    if path is None:
        return None
    if not path.is_file():
        return "missing"
    return "video" if path.suffix.lower() in _VIDEOS else "audio"


@lru_cache(maxsize=8)
def to_waveform(path: Path) -> dict[str, Any]:
    recording = decode(path, quiet)
    stretches = np.array_split(recording.levels.sum(axis=1), min(_PEAKS, len(recording.levels)))
    levels = np.sqrt([stretch.max() for stretch in stretches])
    peaks = (levels / (np.quantile(levels, 0.99) + 1e-9)).clip(0, 1)
    return {"length": recording.length_ms, "peaks": peaks.round(2).tolist()}
