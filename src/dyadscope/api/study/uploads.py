"""Files that come through the app. They are kept in the study under a random name, since theirs may be a child's."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from importlib.resources import files
from pathlib import Path, PureWindowsPath
from typing import Self

from dyadscope.api.study.details import tidy_details
from dyadscope.api.study.storing import store_conversation
from dyadscope.conversation import Conversation, InputError
from dyadscope.formats.draft import tidy
from dyadscope.formats.paths import TRANSCRIPTS
from dyadscope.formats.reading import RECORDINGS, is_recording, read, to_stem
from dyadscope.methods.emotion.tags import read_speaker_tags
from dyadscope.speech.audio import find_length
from dyadscope.store.database import Database, NotSavedError
from dyadscope.store.files import MEDIA, make_private, to_places

MOST_BYTES = 40 * 10**9
"""Three hours of 1080p video from a phone are about 25 GB."""


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"it is over {MOST_BYTES // 10**9} GB, the limit for an upload. Split it, or save it smaller.")


def _register(database: Database, path: Path, name: str, details: Mapping[str, str], attach: int | None) -> list[int]:
    if is_recording(path):
        conversations = [Conversation(name, (), (), path, length_ms=find_length(path))]
    elif attach is None:
        conversations = list(map(read_speaker_tags, read(path, name=name)))
    else:
        raise InputError("this is not a recording.")
    places = {"recording": path if is_recording(path) else None}
    with database.writing() as connection:
        if attach is not None:
            sql = "UPDATE conversations SET files = json_patch(files, ?) WHERE id = ?"
            connection.execute(sql, [to_places(database.folder, places), attach])
            return [attach]
        tidied = tidy_details([{**each.details, **details} for each in conversations])
        unsourced = (replace(each, source=None, details=own) for each, own in zip(conversations, tidied, strict=True))
        return [store_conversation(connection, database.folder, each, places)[0] for each in unsourced]


class Upload:
    """A file on its way in. Only a recording that was added is kept, since a transcript's words are in the database."""

    def __init__(self, database: Database, name: str) -> None:
        self.database = database
        self.given = PureWindowsPath(tidy(name)[-200:] or "upload")
        self.kept = False
        suffix = self.given.suffix.lower()
        if suffix not in RECORDINGS | TRANSCRIPTS:
            suffix = ""
        self.path = make_private(database.folder, MEDIA) / f"{secrets.token_hex(12)}{suffix}"

    def __enter__(self) -> Self:
        self.path.touch(mode=0o600, exist_ok=False)
        return self

    def write(self, chunk: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(chunk)

    def add(self, details: Mapping[str, str], attach: int | None = None) -> list[int]:
        """The numbers of its conversations, or of the one that it is `attach`ed to as its recording."""
        with self.path.open("ab") as file:
            os.fsync(file.fileno())
        given = {name: tidy(value) for name, value in details.items() if tidy(value)}
        ids = _register(self.database, self.path, to_stem(Path(self.given.name)), given, attach)
        self.kept = bool(self.database.query("SELECT 1 FROM conversations WHERE instr(files, ?)", [self.path.name]))
        return ids

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if not self.kept:
            self.path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            problem = f"the file could not be saved ({error.strerror}). Free some space, and try again."
            raise NotSavedError(problem) from error
        if isinstance(error, InputError):
            error.file = self.given.name


def add_example(database: Database) -> list[int]:
    with Upload(database, "Example play.txt") as upload:
        upload.write((files("dyadscope.api.study") / "example.txt").read_bytes())
        return upload.add({"family": "Example", "visit": date.today().isoformat()})
