"""A study's conversations, at any revision.

A change adds a revision. Each row of `units` says from which revision it holds and until which, so only the units
that changed are written, and no code is ever lost.
"""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from typing import Any, NamedTuple

from dyadscope.conversation import Code, Conversation, InputError, Notice, Response, Role, Speaker, Utterance, Word
from dyadscope.store.database import ConflictError, now, to_json

Row = tuple[Any, ...]


@dataclass(frozen=True)
class Scored:
    """A stretch to score, from `start` to `end`: milliseconds, or line numbers if the transcript has no times."""

    situation: str
    start: int | None = None
    end: int | None = None
    minutes: float | None = None


@dataclass(frozen=True)
class Document:
    """A conversation at one revision. `keys` name its utterances, and rise. `method` is blank until it is run."""

    id: int
    revision: int
    conversation: Conversation
    keys: tuple[float, ...] = ()
    method: str = ""
    stretches: tuple[Scored, ...] = ()
    children: tuple[str, ...] = ()
    undo_to: int | None = field(default=None, compare=False)

    def with_conversation(self, conversation: Conversation) -> "Document":
        """The keys are kept if the units are as many as before."""
        size = len(conversation.utterances)
        return replace(
            self,
            conversation=conversation,
            keys=self.keys if size == len(self.keys) else tuple(map(float, range(size))),
        )


def _to_row(said: Utterance) -> Row:
    code = said.code
    more = {
        "probabilities": code and dict(code.probabilities),
        "response": said.response and astuple(said.response),
        "words": [(word.start_ms, word.end_ms, word.text, word.confidence, word.rise) for word in said.words],
        "about": said.about,
        "marks": said.marks,
    }
    cells = (code.label, code.coder, code.confidence, code.runner_up) if code else [None] * 4
    return (
        said.speaker,
        said.text,
        said.start_ms,
        said.end_ms,
        said.line,
        *cells,
        to_json({name: own for name, own in more.items() if own}),
    )


def _from_row(row: Row) -> Utterance:
    _, speaker, text, start, end, line, label, coder, confidence, runner_up, more = row
    more = json.loads(more)
    code = Code(label, coder, confidence, runner_up, more.get("probabilities", {})) if label else None
    return Utterance(
        speaker=speaker,
        text=text,
        start_ms=start,
        end_ms=end,
        line=line,
        code=code,
        response=Response(*more["response"]) if "response" in more else None,
        words=tuple(Word(*word) for word in more.get("words", ())),
        about=more.get("about", ""),
        marks=tuple(more.get("marks", ())),
    )


def find_row(connection: sqlite3.Connection, id: int) -> sqlite3.Row:
    row: sqlite3.Row | None = connection.execute("SELECT * FROM conversations WHERE id = ?", [id]).fetchone()
    if row is None:
        raise InputError("that conversation is no longer in the study.")
    return row


class Stored(NamedTuple):
    """A document as the database has it. This is quick to fetch, and to send to a worker."""

    id: int
    revision: int
    name: str
    details: str
    state: str = ""
    undo_to: int | None = None
    units: Sequence[Row] = ()

    def to_document(self) -> Document:
        details = json.loads(self.details)
        if not self.state:
            return Document(self.id, 0, Conversation(self.name, (), (), details=details))
        state = json.loads(self.state)
        speakers = (Speaker(name, role and Role(role), basis, pitch) for name, role, basis, pitch in state["speakers"])
        conversation = Conversation(
            name=self.name,
            speakers=tuple(speakers),
            utterances=tuple(map(_from_row, self.units)),
            notices=tuple(map(Notice, state["notices"])),
            length_ms=state["length_ms"],
            doubt=state["doubt"],
            details=details,
        )
        return Document(
            id=self.id,
            revision=self.revision,
            conversation=conversation,
            keys=tuple(key for key, *_ in self.units),
            method=state["method"],
            stretches=tuple(Scored(**each) for each in state["stretches"]),
            children=tuple(state["children"]),
            undo_to=self.undo_to,
        )


def fetch(connection: sqlite3.Connection, id: int, revision: int | None = None) -> Stored:
    row = find_row(connection, id)
    number = row["revision"] if revision is None else revision
    saved = connection.execute(
        "SELECT state, undo_to FROM revisions WHERE conversation = ? AND number = ?", [id, number]
    ).fetchone()
    if saved is None:
        return Stored(id, 0, row["name"], row["details"])
    units = connection.execute(
        "SELECT key, speaker, text, start_ms, end_ms, line, code, coder, confidence, runner_up, more FROM units "
        "WHERE conversation = :id AND added <= :number AND (removed IS NULL OR removed > :number) ORDER BY key",
        {"id": id, "number": number},
    )
    return Stored(id, number, row["name"], row["details"], saved["state"], saved["undo_to"], list(map(tuple, units)))


def load(connection: sqlite3.Connection, id: int, revision: int | None = None) -> Document:
    return fetch(connection, id, revision).to_document()


class Change(NamedTuple):
    """The revision that follows the one numbered `after`, ready to be written."""

    id: int
    after: int
    method: str
    state: str
    undo_to: int | None
    rows: Mapping[float, Row]
    gone: Sequence[float]

    @classmethod
    def from_documents(cls, old: Document, new: Document, given: Sequence[float] = ()) -> "Change":
        """The units with the keys `given` are written even if unchanged, to record that they were given again."""
        conversation = new.conversation
        state = {
            "speakers": [astuple(speaker) for speaker in conversation.speakers],
            "notices": list(dict.fromkeys(map(str, conversation.notices))),
            "length_ms": conversation.length_ms,
            "doubt": conversation.doubt,
            "method": new.method,
            "stretches": list(map(asdict, new.stretches)),
            "children": new.children,
        }
        changed, gone = find_changes(old, new)
        changed |= {key: conversation.utterances[new.keys.index(key)] for key in given}
        rows = {key: _to_row(said) for key, said in changed.items()}
        return cls(old.id, old.revision, new.method, to_json(state), new.undo_to, rows, gone)

    def write(self, connection: sqlite3.Connection, who: str, action: str, summary: Mapping[str, Any]) -> None:
        id, number = self.id, self.after + 1
        moved = connection.execute(
            "UPDATE conversations SET revision = ?, method = ?, summary = ? WHERE id = ? AND revision = ?",
            [number, self.method, to_json(summary), id, self.after],
        )
        if not moved.rowcount:
            raise ConflictError("this conversation was changed elsewhere in the meantime, so this change was not made.")
        connection.execute(
            "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?)",
            [id, number, who, now(), action, self.undo_to, self.state],
        )
        connection.executemany(
            "UPDATE units SET removed = ? WHERE conversation = ? AND key = ? AND removed IS NULL",
            ((number, id, key) for key in (*self.rows, *self.gone)),
        )
        rows = ((id, key, number, None, *row) for key, row in self.rows.items())
        connection.executemany(f"INSERT INTO units VALUES ({', '.join('?' * 14)})", rows)


def save(
    connection: sqlite3.Connection,
    old: Document,
    new: Document,
    who: str,
    action: str,
    summary: Mapping[str, Any],
    given: Sequence[float] = (),
) -> Document:
    """Add `new` as the revision after `old`, which must still be the latest. `new.undo_to` is where undo then goes."""
    Change.from_documents(old, new, given).write(connection, who, action, summary)
    return replace(new, id=old.id, revision=old.revision + 1)


def find_changes(old: Document, new: Document) -> tuple[dict[float, Utterance], list[float]]:
    """The units that are new or different, and the keys of those that are gone."""
    before = dict(zip(old.keys, old.conversation.utterances, strict=True))
    changed = {}
    for key, said in zip(new.keys, new.conversation.utterances, strict=True):
        was = before.pop(key, None)
        if was is not said and was != said:
            changed[key] = said
    return changed, list(before)
