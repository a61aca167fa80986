"""Adds files to a study. A transcript's words are stored now; a recording waits for the next run."""

import hashlib
import json
import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import IO

from dyadscope.api.batch import Input, report_notices, to_roles
from dyadscope.api.corpus import Corpus, Reader
from dyadscope.api.hearing import Speech
from dyadscope.api.interviews import Companions
from dyadscope.api.study.merging import keep_touched
from dyadscope.conversation import Conversation, InputError
from dyadscope.conversation.labels import name_roles
from dyadscope.formats.records import to_key
from dyadscope.methods.emotion.tags import read_speaker_tags
from dyadscope.speech.audio import find_length
from dyadscope.speech.progress import Progress
from dyadscope.store import documents
from dyadscope.store.database import Database, to_json
from dyadscope.store.files import MEDIA, find_file, to_places

_LOT = 100


@dataclass(frozen=True)
class _Later(Speech):
    """Checks that a file is a recording, and leaves it at that."""

    def hear(self, path: Path, name: str, typed: Conversation | None) -> Conversation:
        return Conversation(name, (), (), path, length_ms=find_length(path))


def _to_digest(conversation: Conversation, files: Mapping[str, Path | None]) -> str:
    """Of the words rather than of their file, which may hold other conversations too."""
    digest = hashlib.sha256(
        repr((conversation.speakers, [replace(said, line=None) for said in conversation.utterances])).encode()
    )
    for path in filter(None, (files.get("tags"), None if conversation.utterances else files["recording"])):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _find_place(
    connection: sqlite3.Connection, folder: Path, conversation: Conversation, digest: str
) -> tuple[str, sqlite3.Row | None]:
    """Its name, and its row if it is there already. Another file of the same name is another conversation."""
    for number in count(1):
        name = conversation.name + f" ({number})" * (number > 1)
        row = connection.execute("SELECT * FROM conversations WHERE name_key = ?", [name.casefold()]).fetchone()
        paths = [find_file(folder, row["files"], kind) for kind in ("transcript", "recording")] if row else []
        if row is None or row["digest"] == digest or (conversation.source and conversation.source.resolve() in paths):
            break
    return name, row


def store_conversation(
    connection: sqlite3.Connection, folder: Path, conversation: Conversation, files: dict[str, Path | None]
) -> tuple[int, str]:
    """Its number, and whether it was "added", "updated" or "unchanged"."""
    digest = _to_digest(conversation, files)
    name, row = _find_place(connection, folder, conversation, digest)
    details = {**(json.loads(row["details"]) if row else {}), **conversation.details}
    if row and (kept := find_file(folder, row["files"], "recording")) and kept.is_relative_to(folder / MEDIA):
        # The upload that is there stays, so that no copy of it is left unlisted.
        files = {**files, "recording": kept}
    values = [
        to_key(details.get("family", "")),
        to_json(details),
        to_places(folder, files),
        digest,
        not conversation.utterances,
    ]
    if row is None:
        sql = (
            "INSERT INTO conversations (family_key, details, files, digest, heard, name, name_key) VALUES (?, ?, "
            "?, ?, ?, ?, ?)"
        )
        id = connection.execute(sql, [*values, name, name.casefold()]).lastrowid or 0
    else:
        connection.execute(
            "UPDATE conversations SET family_key = ?, details = ?, files = ?, digest = ?, heard = ? WHERE id = ?",
            [*values, id := row["id"]],
        )
        if row["digest"] == digest:
            return id, "unchanged" if details == json.loads(row["details"]) else "updated"
    if conversation.utterances:
        old = documents.load(connection, id)
        new = replace(old.with_conversation(keep_touched(old.conversation, conversation)), method="", undo_to=None)
        documents.save(connection, old, new, "import", "read", {"units": len(new.keys)})
    return id, "updated" if row else "added"


class _Shelf:
    """Keeps the words out of memory until each conversation has its name and details. Its file has no name."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def put(self, conversation: Conversation) -> Conversation:
        pickle.dump(conversation.utterances, self.file)
        return replace(conversation, utterances=())

    def take(self, conversations: Sequence[Conversation]) -> Iterator[Conversation]:
        """They must be in the order in which they were put."""
        self.file.seek(0)
        return (replace(each, utterances=pickle.load(self.file)) for each in conversations)


def _prepare(conversation: Conversation, corpus: Corpus, reader: Reader, method: str | None) -> Conversation:
    children = dict.fromkeys(filter(None, (row.cells.get("child") for row in corpus.rows.get(conversation.name, ()))))
    added = {name: value for name, value in (("child", ", ".join(children)), ("method", method)) if value}
    details = {name: value for name, value in conversation.details.items() if name not in ("conversation", "file")}
    report_notices(conversation := read_speaker_tags(conversation))
    speakers = name_roles(conversation.speakers, to_roles(reader.roles))
    return replace(conversation, speakers=speakers, details=details | added)


def add_files(
    database: Database, files: Sequence[Input], reader: Reader, method: str | None, progress: Progress
) -> tuple[Counter[str], list[InputError]]:
    """How many were "added", "updated" and "unchanged", and the failures."""
    companions, outcomes = Companions(), Counter[str]()
    with database.open_scratch() as file:
        shelf, gathered = _Shelf(file), companions.gather(files or reader.listed, None)
        corpus = replace(reader, speech=_Later()).load(gathered, shelve=shelf.put, progress=progress)
        batch = corpus.batch
        sharing, waiting = Counter(each.source for each in batch.conversations), shelf.take(batch.conversations)
        while lot := list(islice(waiting, _LOT)):  # In lots, so that the app never waits long for its turn.
            ready = [batch.attempt(_prepare, each, corpus, reader, method) for each in lot]
            with database.writing() as connection:
                for each in filter(None, ready):
                    recording, labels = companions.find(each.source, sharing[each.source])
                    tags = labels.source if labels else None
                    places = {"transcript": each.source, "recording": recording, "tags": tags}
                    places |= {} if each.utterances else {"transcript": None, "recording": each.source}
                    outcomes[store_conversation(connection, database.folder, each, places)[1]] += 1
            progress("Adding", outcomes.total(), len(batch.conversations))
    batch.report_failures(bool(outcomes))
    return outcomes, batch.failures
