"""Does what is still to do in a study. Workers get jobs and give outcomes; only the coordinator writes."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from dyadscope.api.hearing import Speech
from dyadscope.api.study import analysis
from dyadscope.api.study.merging import keep_touched
from dyadscope.conversation import InputError
from dyadscope.formats.reading import read
from dyadscope.methods.dpics.goals import Goals
from dyadscope.methods.dpics.scheme import DEFAULT_MODEL as DPICS_MODEL
from dyadscope.methods.emotion.scheme import DEFAULT_MODEL as EMOTION_MODEL
from dyadscope.models.catalogue import DEFAULT_WHISPER
from dyadscope.speech.progress import Progress, quiet
from dyadscope.store import documents
from dyadscope.store.database import ConflictError, Database
from dyadscope.store.documents import Document
from dyadscope.store.files import MODELS, find_file

_DETAILS = ("method", "child", "situation", "minutes", "speakers")
_UNHEARD = "- "
_HEARING = Lock()  # A Dask worker may have many threads, but memory for only one recording.


@dataclass(frozen=True)
class Settings:
    """What a study's results depend on, besides each conversation. `models` is only where downloads are."""

    model: Path | None
    speech_model: str
    goals: Goals
    models: str | None = None

    @classmethod
    def from_study(cls, database: Database, models: str | None = None) -> "Settings":
        name, goals = database.get_setting("model"), Goals.from_mapping(database.get_setting("goals", {}))
        return cls(
            database.folder / MODELS / Path(name).name if name else None,
            database.get_setting("speech_model", DEFAULT_WHISPER),
            goals,
            models,
        )

    def to_key(self, row: sqlite3.Row) -> str:
        """Two hashes: of what the words depend on, and of what the rest does."""
        details, heard = json.loads(row["details"]), row["heard"]
        words = [row["digest"], heard and self.speech_model, heard and details.get("speakers")]
        rest = [
            _to_version(),
            self.model and self.model.name,
            repr(self.goals),
            [details.get(name) for name in _DETAILS],
        ]
        return " ".join(hashlib.sha256(json.dumps(part).encode()).hexdigest()[:24] for part in (words, rest))

    def is_left(self, row: sqlite3.Row) -> bool:
        return bool(row["run_key"].removeprefix(_UNHEARD) != self.to_key(row))

    def must_hear(self, row: sqlite3.Row) -> bool:
        """Whether it is a recording with no words yet, or with words from another file or other settings."""
        return bool(row["heard"]) and (
            not row["revision"] or self.to_key(row).split()[0] != row["run_key"].partition(" ")[0]
        )


@cache
def _to_version() -> list[str]:
    """That of the code and of the models that come with it."""
    cards = (folder / "card.json" for folder in (DPICS_MODEL, EMOTION_MODEL))
    return [version("dyadscope"), *(hashlib.sha256(card.read_bytes()).hexdigest() for card in cards)]


class Job(NamedTuple):
    """`recording` is given if it has to be heard."""

    document: Document
    key: str
    settings: Settings
    recording: Path | None
    tags: Path | None


class Outcome(NamedTuple):
    """With a `problem`, `document` still holds what was done before it, such as a transcript."""

    document: Document
    summary: Any
    problem: str = ""


@lru_cache(maxsize=1)
def _to_speech(model: str, models: str | None, progress: Progress) -> Speech:
    """A worker loads the models once."""
    return Speech(model, models=models, progress=progress)


def to_failure(document: Document, error: Exception) -> Outcome:
    # Another error's own message might quote the transcript.
    problem = str(error) if isinstance(error, InputError) else f"it could not be processed ({type(error).__name__})."
    return Outcome(document, {"units": len(document.keys)}, problem)


def work(job: Job, progress: Progress = quiet) -> Outcome:
    """The one task function, wherever it runs. It raises nothing, so one bad file stops no other."""
    document, settings = job.document, job.settings
    try:
        if job.recording:
            old, speakers = document.conversation, document.conversation.details.get("speakers", "")
            with _HEARING:
                speech = _to_speech(settings.speech_model, settings.models, progress)
                heard = speech.transcribe(job.recording, old.name, int(speakers) if speakers.isdecimal() else None)
            heard = replace(heard, source=None, details=old.details)
            document = replace(document.with_conversation(keep_touched(old, heard)), method="")
        document = analysis.analyse(
            document, settings.model, read(job.tags)[0] if job.tags and not document.method else None
        )
        return Outcome(document, analysis.summarise(document, analysis.score(document, settings.goals)))
    except Exception as error:
        return to_failure(document, error)


def find_left(database: Database, settings: Settings, *, retry: bool) -> list[int]:
    rows = database.query("SELECT id, digest, details, heard, run_key, problem FROM conversations ORDER BY id")
    return [row["id"] for row in rows if settings.is_left(row) or (retry and row["problem"])]


def to_jobs(database: Database, ids: list[int], settings: Settings) -> Iterator[Job]:
    for id in ids:
        with suppress(InputError), database.reading() as connection:  # It may have been deleted since.
            row, document = documents.find_row(connection, id), documents.load(connection, id)
            key, places = settings.to_key(row), row["files"]
            job = Job(
                document,
                key,
                settings,
                find_file(database.folder, places, "recording") if settings.must_hear(row) else None,
                find_file(database.folder, places, "tags"),
            )
            connection.execute("ROLLBACK")
            yield job


def record(database: Database, job: Job, outcome: Outcome) -> bool:
    """False if a person changed the conversation meanwhile. Their change stands, and the job is to be done again."""
    new = replace(outcome.document, undo_to=None)
    # A recording that could not be heard is heard again by --retry, though it may have words from before.
    key = _UNHEARD * bool(job.recording and outcome.problem and new == job.document) + job.key
    try:
        with database.writing() as connection:
            if new != job.document:
                documents.save(connection, job.document, new, "dyadscope", "run", outcome.summary)
            elif not outcome.problem:
                sql = "UPDATE conversations SET summary = ? WHERE id = ? AND revision = ?"
                connection.execute(sql, [json.dumps(outcome.summary), new.id, new.revision])
            connection.execute(
                "UPDATE conversations SET run_key = ?, problem = ? WHERE id = ?", [key, outcome.problem, new.id]
            )
    except ConflictError:
        return False
    return True
