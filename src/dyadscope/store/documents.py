"""A study's conversations, at any revision.

A change adds a revision. Each row of `units` says from which revision it holds and until which, so only the units
that changed are written, and no code is ever lost.
"""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from typing import Any

from dyadscope.conversation import Code, Conversation, InputError, Notice, Response, Role, Speaker, Utterance, Word
from dyadscope.store.database import ConflictError, now, to_json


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


def _to_row(said: Utterance) -> tuple[Any, ...]:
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


def _from_row(row: Sequence[Any]) -> Utterance:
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


def load(connection: sqlite3.Connection, id: int, revision: int | None = None) -> Document:
    row = find_row(connection, id)
    number = row["revision"] if revision is None else revision
    details = json.loads(row["details"])
    saved = connection.execute(
        "SELECT undo_to, state FROM revisions WHERE conversation = ? AND number = ?", [id, number]
    ).fetchone()
    if saved is None:
        return Document(id, 0, Conversation(row["name"], (), (), details=details))
    units = connection.execute(
        "SELECT key, speaker, text, start_ms, end_ms, line, code, coder, confidence, runner_up, more FROM units "
        "WHERE conversation = :id AND added <= :number AND (removed IS NULL OR removed > :number) ORDER BY key",
        {"id": id, "number": number},
    ).fetchall()
    state = json.loads(saved["state"])
    speakers = tuple(Speaker(name, role and Role(role), basis, pitch) for name, role, basis, pitch in state["speakers"])
    conversation = Conversation(
        name=row["name"],
        speakers=speakers,
        utterances=tuple(map(_from_row, units)),
        notices=tuple(map(Notice, state["notices"])),
        length_ms=state["length_ms"],
        doubt=state["doubt"],
        details=details,
    )
    return Document(
        id=id,
        revision=number,
        conversation=conversation,
        keys=tuple(unit["key"] for unit in units),
        method=state["method"],
        stretches=tuple(Scored(**each) for each in state["stretches"]),
        children=tuple(state["children"]),
        undo_to=saved["undo_to"],
    )


def save(
    connection: sqlite3.Connection,
    old: Document,
    new: Document,
    who: str,
    action: str,
    summary: Mapping[str, Any],
    given: Sequence[float] = (),
) -> Document:
    """Add `new` as the revision after `old`, which must still be the latest. `new.undo_to` is where undo then goes.

    The units with the keys `given` are written even if they are the same, to record when they were given again.
    """
    id, number, conversation = old.id, old.revision + 1, new.conversation
    moved = connection.execute(
        "UPDATE conversations SET revision = ?, method = ?, summary = ? WHERE id = ? AND revision = ?",
        [number, new.method, to_json(summary), id, old.revision],
    )
    if not moved.rowcount:
        raise ConflictError("this conversation was changed elsewhere in the meantime, so this change was not made.")
    state = {
        "speakers": [astuple(speaker) for speaker in conversation.speakers],
        "notices": list(dict.fromkeys(map(str, conversation.notices))),
        "length_ms": conversation.length_ms,
        "doubt": conversation.doubt,
        "method": new.method,
        "stretches": list(map(asdict, new.stretches)),
        "children": new.children,
    }
    connection.execute(
        "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?)",
        [id, number, who, now(), action, new.undo_to, to_json(state)],
    )
    changed, gone = find_changes(old, new)
    changed |= {key: conversation.utterances[new.keys.index(key)] for key in given}
    connection.executemany(
        "UPDATE units SET removed = ? WHERE conversation = ? AND key = ? AND removed IS NULL",
        ((number, id, key) for key in (*changed, *gone)),
    )
    rows = ((id, key, number, None, *_to_row(said)) for key, said in changed.items())
    connection.executemany(f"INSERT INTO units VALUES ({', '.join('?' * 14)})", rows)
    return replace(new, id=id, revision=number)


def find_changes(old: Document, new: Document) -> tuple[dict[float, Utterance], list[float]]:
    """The units that are new or different, and the keys of those that are gone."""
    before = dict(zip(old.keys, old.conversation.utterances, strict=True))
    changed = {}
    for key, said in zip(new.keys, new.conversation.utterances, strict=True):
        was = before.pop(key, None)
        if was is not said and was != said:
            changed[key] = said
    return changed, list(before)
