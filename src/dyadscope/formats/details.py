"""The details table: which conversation each of its rows is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dyadscope.conversation import Conversation, InputError
from dyadscope.formats.reading import to_stem
from dyadscope.formats.records import Record, Records, read_records, to_key


class Joined(NamedTuple):
    """The conversations with their details, each one's rows by its name, and the rows that match none."""

    conversations: list[Conversation]
    rows: dict[str, list[Record]]
    unmatched: list[Record]


def read_details(path: Path) -> Records:
    details = read_records(path, lambda columns: "conversation" in columns or "file" in columns)
    if details is None:
        raise InputError('there is no header row with a column "conversation" or "file". Add one.', file=path)
    if not details.rows:
        raise InputError("it has a header but no rows.", file=path)
    return details


def to_path(record: Record) -> Path | None:
    """A row's file. The table may have been written on Windows."""
    name = record.cells.get("file")
    return record.path.parent / Path(name.replace("\\", "/")).expanduser() if name else None


def _find_agreed(name: str, records: Sequence[Record]) -> dict[str, str]:
    """The cells on which all of one conversation's rows agree."""
    cells = [cell for record in records for cell in record.cells.items()]
    values = defaultdict(set)
    for column, value in cells:
        values[column].add(to_key(value))
    for column in ("family", "therapist", "client"):
        if len(values[column]) > 1:
            raise records[-1].error(f'the rows of "{name}" name different values of "{column}". Give one.')
    return {column: value for column, value in cells if len(values[column]) == 1}


def join_details(conversations: Sequence[Conversation], details: Records) -> Joined:
    """A row is matched by its file, or else by name. A name may leave out its folder, or keep its file's suffix."""
    by_file, by_base, by_name, by_stem = (defaultdict[object, list[int]](list) for _ in range(4))
    for i, conversation in enumerate(conversations):
        by_file[conversation.source and conversation.source.resolve()].append(i)
        if conversation.source:
            by_base[conversation.source.resolve().parent, to_stem(conversation.source)].append(i)
        by_name[conversation.name.casefold()].append(i)
        by_stem[to_key(PurePosixPath(conversation.name).name)].append(i)
    rows, unmatched = defaultdict(list), []
    for record in details.rows:
        path, name = to_path(record), record.cells.get("conversation", "").replace("\\", "/")
        # A row may name the recording, where its transcript was read.
        found = by_file[path.resolve()] or by_base[path.resolve().parent, path.stem] if path else []
        if name and len(found) != 1:
            stem = to_key(to_stem(Path(name))) if Path(name).name else ""
            named = by_name[name.casefold()] or by_stem[to_key(name)] or by_stem[stem]
            found = [i for i in named if i in found or not found]
            if len(found) > 1:
                choices = " or ".join(conversations[i].name for i in found[:3])
                raise record.error(f'"{name}" could be {choices}. Write the one that is meant.')
        for i in found:
            rows[i].append(record)
        if not found:
            unmatched.append(record)
    joined = list(conversations)
    for i, own in rows.items():
        agreed = _find_agreed(joined[i].name, own)
        source = joined[i].source
        alone = source and len(by_file[source.resolve()]) == 1
        name = agreed.get("conversation", "") if alone and "file" in agreed else ""
        joined[i] = replace(joined[i], name=name or joined[i].name, details={**joined[i].details, **agreed})
    names = [each.name.casefold() for each in joined]
    if len(set(names)) < len(names):
        i = next(i for i in rows if names.count(names[i]) > 1)
        raise rows[i][0].error(f'two files are both called "{joined[i].name}". Give each conversation its own name.')
    return Joined(joined, {joined[i].name: own for i, own in rows.items()}, unmatched)
