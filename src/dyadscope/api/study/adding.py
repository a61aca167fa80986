"""Adds files to a study. A transcript's words are stored now; a recording waits for the next run."""

import json
import pickle
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from dyadscope.api.batch import Input, to_roles
from dyadscope.api.corpus import Corpus, Reader
from dyadscope.api.hearing import Speech
from dyadscope.api.interviews import Companions
from dyadscope.api.study import sources
from dyadscope.api.study.details import tidy_details
from dyadscope.api.study.storing import store_conversation
from dyadscope.api.workers.pool import to_lots
from dyadscope.conversation import Conversation, InputError
from dyadscope.conversation.labels import name_roles
from dyadscope.methods.emotion.tags import read_speaker_tags
from dyadscope.speech.audio import find_length
from dyadscope.speech.progress import Progress
from dyadscope.store.database import Database, NotSavedError

_LOT = 100


@dataclass(frozen=True)
class _Later(Speech):
    """Checks that a file is a recording, and leaves it at that."""

    def hear(self, path: Path, name: str, typed: Conversation | None) -> Conversation:
        return Conversation(name, (), (), path, length_ms=find_length(path))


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
    conversation = read_speaker_tags(conversation)
    corpus.batch.report_notices(conversation)
    speakers = name_roles(conversation.speakers, to_roles(reader.roles))
    return replace(conversation, speakers=speakers, details=details | added)


def _with_tidy_details(conversations: Sequence[Conversation], reader: Reader) -> list[Conversation]:
    try:
        details = tidy_details([each.details for each in conversations])
    except InputError as error:
        raise InputError(error.problem, file=reader.table.path if reader.table else None) from error
    return [replace(each, details=own) for each, own in zip(conversations, details, strict=True)]


def add_files(
    database: Database, files: Sequence[Input], reader: Reader, method: str | None, progress: Progress
) -> tuple[Counter[str], list[InputError]]:
    """How many were "added", "updated" and "unchanged", and the failures."""
    companions, outcomes = Companions(), Counter[str]()
    known = sources.find_names(database)

    def store(connection: sqlite3.Connection, conversation: Conversation) -> None:
        source = conversation.source
        if source and sharing[source] == 1:
            conversation = replace(conversation, name=known.get(source.resolve(), conversation.name))
        recording, labels = companions.find(source, sharing[source])
        places = {"transcript": source, "recording": recording} if conversation.utterances else {"recording": source}
        places["tags"] = labels.source if labels else None
        id, outcome = store_conversation(connection, database.folder, conversation, places)
        roles = {each.name: each.role for each in conversation.speakers if each.basis == "user"}
        sources.note_read(connection, database.folder, id, {"roles": roles, "columns": dict(reader.columns or {})})
        outcomes[outcome] += 1

    with database.open_scratch() as file:
        shelf = _Shelf(file)
        gathered = companions.gather(files or reader.listed, None)
        corpus = replace(reader, speech=_Later()).load(gathered, shelve=shelf.put, progress=progress)
        batch = corpus.batch
        sharing = Counter(each.source for each in batch.conversations)
        waiting = shelf.take(_with_tidy_details(batch.conversations, reader))
        for lot in to_lots(waiting, _LOT):  # In lots, so that the app never waits long for its turn.
            ready = [batch.attempt(_prepare, each, corpus, reader, method) for each in lot]
            with database.writing() as connection:
                for conversation in filter(None, ready):
                    store(connection, conversation)
            progress("Adding", outcomes.total(), len(batch.conversations))
    sources.note_unreadable(database, batch.inputs, batch.failures)
    batch.report_failures(bool(outcomes))
    return outcomes, batch.failures


def read_again(database: Database, changed: Iterable[sources.Changed], progress: Progress) -> None:
    """Each file is read as it was the first time. One that no longer can be is listed, and its last words stand."""
    by_options = defaultdict(list)
    for each in changed:
        by_options[each.options].append(each)
    for options, own in by_options.items():
        paths = [each.path for each in own]
        turns = [rttm for path in paths if (rttm := path.with_suffix(".rttm")).is_file()]
        try:
            add_files(database, [*dict.fromkeys(paths), *turns], Reader(**json.loads(options)), None, progress)
        except NotSavedError:
            raise
        except InputError as error:
            failures = [InputError(error.problem, file=path) for path in paths]
            sources.note_unreadable(database, (), [error] if error.file else failures)
        with database.writing() as connection:
            sql = "UPDATE conversations SET stamp = ? WHERE id = ?"
            connection.executemany(sql, [(each.stamp, each.id) for each in own])
