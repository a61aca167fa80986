"""Reads a set of conversations with their details and roles, for the commands that work on all of them together."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from dyadscope.api.batch import AnyPath, Batch, Input, check_table, to_roles
from dyadscope.api.hearing import Speech
from dyadscope.conversation import Conversation, InputError, Role
from dyadscope.formats.details import join_details, read_details, to_path
from dyadscope.formats.records import Record, Records
from dyadscope.formats.source import ReadOptions
from dyadscope.methods.emotion.tags import read_speaker_tags
from dyadscope.report.document import Part, Report, Table
from dyadscope.roles import assign_roles

logger = logging.getLogger("dyadscope")


def list_some(names: Sequence[object], most: int = 12) -> str:
    shown = ", ".join(map(str, names[:most]))
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


@dataclass
class Corpus:
    """`rows` has each conversation's rows of the details `table`. `speakers` has the roles of the usual labels."""

    conversations: list[Conversation]
    batch: Batch
    table: Records | None = None
    rows: Mapping[str, Sequence[Record]] = field(default_factory=dict)
    speakers: Mapping[str, Role] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        """Something that was left out or assumed. It is said now, and again in the report."""
        logger.warning("%s", text)
        self.notes.append(text)

    def to_report(self, title: str, summary: Sequence[str], table: Table, parts: Sequence[Part]) -> Report:
        return Report(title, summary, table, parts, inputs=self.batch.inputs, failures=self.batch.failures)


def _is_numbered(label: str) -> bool:
    return len(label) < 2 or not label.replace(" ", "").isalpha() or "speaker" in label.lower()


def _find_usual_roles(conversations: Sequence[Conversation]) -> dict[str, Role]:
    """A label that most conversations use, such as "Teacher", is one role in all of them. "A" or "S1" need not be."""
    guesses: dict[str, Counter[Role]] = defaultdict(Counter)
    for speaker in (speaker for each in conversations for speaker in each.speakers):
        if speaker.role and speaker.basis in ("talk", "user") and not _is_numbered(speaker.name):
            guesses[speaker.name.casefold()][speaker.role] += 1
    least = max(len(conversations) * 0.6, 3)
    return {name: own.most_common(1)[0][0] for name, own in guesses.items() if own.total() >= least}


@dataclass(frozen=True)
class Reader:
    """How to read the files. With no files, those that the `details` table names are read."""

    details: AnyPath | None = None
    roles: Mapping[str, str] | None = None
    columns: Mapping[str, str] | None = None
    speech: Speech | None = None
    usual: Mapping[str, str] | None = None
    """The roles that a model knows some labels by."""

    @cached_property
    def table(self) -> Records | None:
        check_table(self.details)
        return read_details(Path(self.details).expanduser()) if self.details else None

    @property
    def listed(self) -> list[Path]:
        return list(dict.fromkeys(filter(None, map(to_path, self.table.rows if self.table else ()))))

    def load(self, files: Sequence[Input], *, partial: bool = False, **hooks: Any) -> Corpus:
        """The conversations stay in the batch, with no roles. With `partial`, the table may cover other files.

        `hooks` are those of `Batch`.
        """
        table = self.table
        files = files or self.listed
        if not files:
            raise InputError('no file was given. Name some, or give a table with a column "file".')
        chosen = to_roles(self.roles)
        batch = Batch(ReadOptions(self.columns or {}), self.speech or Speech(), **hooks)
        batch.load(files, tables=[table.path] if table else [])
        batch.check_speakers(chosen)
        corpus = Corpus([], batch, table)
        if table and batch.conversations:
            batch.conversations, corpus.rows, unmatched = join_details(batch.conversations, table)
            if not corpus.rows:
                found = list_some([each.name for each in batch.conversations], 5)
                raise InputError(
                    f"none of its rows names a conversation that was read: {found}. "
                    'Give each row one of those names in a column "conversation", or its path in a column "file".',
                    file=table.path,
                )
            names = [
                f"{row.cells.get('conversation') or row.cells.get('file', '')} (line {row.line})" for row in unmatched
            ]
            if names and not partial:
                corpus.note(f"{len(names)} row(s) of {table.path.name} match no conversation: {list_some(names)}.")
            if lacking := [each.name for each in batch.conversations if each.name not in corpus.rows]:
                corpus.note(f"{len(lacking)} conversation(s) have no row in {table.path.name}: {list_some(lacking)}.")
        return corpus

    def read(self, files: Sequence[Input], *, partial: bool = False) -> Corpus:
        corpus = self.load(files, partial=partial)
        chosen = to_roles(self.roles)

        def assign(conversation: Conversation) -> Conversation:
            conversation = assign_roles(read_speaker_tags(conversation), chosen)
            corpus.batch.report_notices(conversation)
            return conversation

        corpus.conversations = corpus.batch.run(assign)
        corpus.speakers = _find_usual_roles(corpus.conversations)
        if usual := {**corpus.speakers, **to_roles(self.usual), **chosen}:
            corpus.conversations = [assign_roles(each, usual) for each in corpus.conversations]
        return corpus
