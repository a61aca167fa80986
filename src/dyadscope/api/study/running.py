"""Does what is still to do in a study. Workers get jobs and give outcomes; only the coordinator writes."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping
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
from dyadscope.store.documents import Change, Document, Stored
from dyadscope.store.files import MODELS, find_file

PROBLEM = "coalesce(nullif(problem, ''), json_extract(summary, '$.unscored'), '')"
"""In SQL, why a conversation lacks results."""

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

    stored: Stored
    key: str
    settings: Settings
    recording: Path | None
    tags: Path | None


class Outcome(NamedTuple):
    """With a `problem`, `change` still holds what was done before it, such as a transcript."""

    change: Change | None
    summary: Mapping[str, Any]
    problem: str = ""


Lot = list[tuple[Job, Outcome]]
"""Finished jobs that are saved together."""


@lru_cache(maxsize=1)
def _to_speech(model: str, models: str | None, progress: Progress) -> Speech:
    """A worker loads the models once."""
    return Speech(model, models=models, progress=progress)


def _hear(document: Document, recording: Path, settings: Settings, progress: Progress) -> Document:
    old = document.conversation
    speakers = old.details.get("speakers", "")
    with _HEARING:
        speech = _to_speech(settings.speech_model, settings.models, progress)
        heard = speech.transcribe(recording, old.name, int(speakers) if speakers.isdecimal() else None)
    heard = replace(heard, source=None, details=old.details)
    return replace(document.with_conversation(keep_touched(old, heard)), method="")


def work(job: Job, progress: Progress = quiet) -> Outcome:
    """The one task function, wherever it runs. A file's failure is its outcome, so one bad file stops no other."""
    old = new = job.stored.to_document()
    problem = ""
    try:
        if job.recording:
            new = _hear(old, job.recording, job.settings, progress)
        labels = read(job.tags)[0] if job.tags and not new.method else None
        new = analysis.analyse(new, job.settings.model, labels)
        summary = analysis.summarise(new, analysis.score(new, job.settings.goals))
    except InputError as error:
        summary, problem = {"units": len(new.keys)}, str(error)
    except Exception as error:  # Its own message might quote the transcript.
        summary, problem = {"units": len(new.keys)}, f"it could not be processed ({type(error).__name__})."
    change = Change.from_documents(old, replace(new, undo_to=None)) if new != old else None
    return Outcome(change, summary, problem)


def find_left(database: Database, settings: Settings, *, retry: bool) -> list[int]:
    rows = database.query("SELECT id, digest, details, heard, run_key, problem FROM conversations ORDER BY id")
    return [row["id"] for row in rows if settings.is_left(row) or (retry and row["problem"])]


def to_jobs(database: Database, ids: list[int], settings: Settings) -> list[Job]:
    jobs = []
    with database.reading() as connection:
        for id in ids:
            # It may have been deleted since.
            if row := connection.execute("SELECT * FROM conversations WHERE id = ?", [id]).fetchone():
                recording = find_file(database.folder, row["files"], "recording") if settings.must_hear(row) else None
                tags = find_file(database.folder, row["files"], "tags")
                jobs.append(Job(documents.fetch(connection, id), settings.to_key(row), settings, recording, tags))
    return jobs


def _write(connection: sqlite3.Connection, job: Job, outcome: Outcome) -> None:
    id, key = job.stored.id, job.key
    if job.recording and outcome.problem and not outcome.change:
        key = _UNHEARD + key  # So --retry hears it again, though it may have words from before.
    if outcome.change:
        outcome.change.write(connection, "dyadscope", "run", outcome.summary)
    elif not outcome.problem:
        sql = "UPDATE conversations SET summary = ? WHERE id = ? AND revision = ?"
        connection.execute(sql, [json.dumps(outcome.summary), id, job.stored.revision])
    connection.execute("UPDATE conversations SET run_key = ?, problem = ? WHERE id = ?", [key, outcome.problem, id])


def record(database: Database, lot: Lot) -> list[int]:
    """Returns those that a person changed meanwhile. Their change stands, and the job is to be done again."""
    again = []
    with database.writing() as connection:
        for job, outcome in lot:
            try:
                _write(connection, job, outcome)
            except ConflictError:  # It is raised before anything is written.
                again.append(job.stored.id)
    return again
