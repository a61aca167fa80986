"""Does what is still to do in a study. Workers get jobs and give outcomes; only the coordinator writes."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from dyadscope.api.hearing import Speech
from dyadscope.api.study import analysis
from dyadscope.api.study.merging import keep_touched
from dyadscope.conversation import InputError
from dyadscope.formats.reading import read
from dyadscope.methods.dpics.goals import Goals
from dyadscope.models.catalogue import DEFAULT_WHISPER
from dyadscope.speech.progress import Progress, quiet
from dyadscope.store import documents
from dyadscope.store.database import ConflictError, Database
from dyadscope.store.documents import Document
from dyadscope.store.files import MODELS, find_file

_DETAILS = ("method", "child", "situation", "minutes", "speakers")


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
        rest = [_VERSION, self.model and self.model.name, repr(self.goals), [details.get(name) for name in _DETAILS]]
        return " ".join(hashlib.sha256(json.dumps(part).encode()).hexdigest()[:24] for part in (words, rest))


_VERSION = version("dyadscope")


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
def _to_speech(model: str, speakers: int | None, models: str | None, progress: Progress) -> Speech:
    return Speech(model, speakers, models=models, progress=progress)


def work(job: Job, progress: Progress = quiet) -> Outcome:
    """The one task function, wherever it runs. It raises nothing, so one bad file stops no other."""
    document, settings = job.document, job.settings
    try:
        if job.recording:
            old, speakers = document.conversation, document.conversation.details.get("speakers", "")
            speech = _to_speech(
                settings.speech_model, int(speakers) if speakers.isdecimal() else None, settings.models, progress
            )
            heard = replace(speech.hear(job.recording, old.name, None), source=None, details=old.details)
            document = replace(document.with_conversation(keep_touched(old, heard)), method="")
        document = analysis.analyse(
            document, settings.model, read(job.tags)[0] if job.tags and not document.method else None
        )
        return Outcome(document, analysis.summarise(document, analysis.score(document, settings.goals)))
    except Exception as error:
        # Another error's own message might quote the transcript.
        problem = (
            str(error) if isinstance(error, InputError) else f"it could not be processed ({type(error).__name__})."
        )
        return Outcome(document, {"units": len(document.keys)}, problem)


def find_left(database: Database, settings: Settings, *, retry: bool) -> list[int]:
    """Transcripts come first, since they take a moment and a recording takes minutes."""
    rows = database.query(
        "SELECT id, digest, details, heard, run_key, problem, revision FROM conversations ORDER BY revision = 0, id"
    )
    return [row["id"] for row in rows if row["run_key"] != settings.to_key(row) or (retry and row["problem"])]


def to_jobs(database: Database, ids: list[int], settings: Settings) -> Iterator[Job]:
    for id in ids:
        with suppress(InputError), database.reading() as connection:  # It may have been deleted since.
            row, document = documents.find_row(connection, id), documents.load(connection, id)
            key, places = settings.to_key(row), row["files"]
            unheard = row["heard"] and (not document.keys or key.split()[0] != row["run_key"].partition(" ")[0])
            job = Job(
                document,
                key,
                settings,
                find_file(database.folder, places, "recording") if unheard else None,
                find_file(database.folder, places, "tags"),
            )
            connection.execute("ROLLBACK")
            yield job


def record(database: Database, job: Job, outcome: Outcome) -> bool:
    """False if a person changed the conversation meanwhile. Their change stands, and the job is to be done again."""
    new = replace(outcome.document, undo_to=None)
    # A recording that could not be heard is still to be heard.
    key = job.key if not job.recording or new != job.document or not new.keys else f"- {job.key}"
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
