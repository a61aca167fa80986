"""The details table: which conversation each of its rows is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dyadscope.conversation import Conversation, InputError
from dyadscope.formats.reading import to_stem
from dyadscope.formats.records import Record, Records, read_records, to_key

_DEEPEST = 6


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


def _to_place(name: str) -> tuple[str, ...]:
    return tuple(map(to_key, PurePosixPath(name).parts))


class _Names:
    """Finds conversations by a name that may leave out folders, or keep its file's suffix."""

    def __init__(self, conversations: Sequence[Conversation]) -> None:
        self.exact: dict[str, list[int]] = defaultdict(list)
        self.endings: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for i, each in enumerate(conversations):
            self.exact[each.name.casefold()].append(i)
            own = _to_place(each.name)
            folders = _to_place(each.source.resolve().parent.as_posix()) if each.source else ()
            places = own, (*folders[-_DEEPEST:], *own[-1:])
            for ending in {place[start:] for place in places for start in range(len(place))}:
                self.endings[ending].append(i)

    def find(self, name: str, record: Record) -> list[int]:
        """The folders in a name must be the file's own. So may be a row's client or family: CL01/session2."""
        if not (place := _to_place(name)):
            return []
        lasts = place[-1], to_key(to_stem(Path(place[-1]))) if Path(place[-1]).name else ""
        owners = [to_key(record.cells[column]) for column in ("client", "family") if column in record.cells]
        numbered = [f"{word}{gap}{lasts[0]}" for word in ("session", "visit") for gap in ("", " ", "_", "-")]
        owned = [(owner, last) for owner in owners for last in (*lasts, *numbered)] if len(place) == 1 else []
        plain = [(*place[:-1], last) for last in lasts]
        candidates = [*map(self.endings.get, owned), self.exact.get(name.casefold()), *map(self.endings.get, plain)]
        return next(filter(None, candidates), [])


def join_details(conversations: Sequence[Conversation], details: Records) -> Joined:
    """A row is matched by its file, or else by name."""
    by_file, by_base = (defaultdict[object, list[int]](list) for _ in range(2))
    by_name = _Names(conversations)
    for i, conversation in enumerate(conversations):
        by_file[conversation.source and conversation.source.resolve()].append(i)
        if conversation.source:
            by_base[conversation.source.resolve().parent, to_stem(conversation.source)].append(i)
    rows, unmatched = defaultdict(list), []
    for record in details.rows:
        path, name = to_path(record), record.cells.get("conversation", "").replace("\\", "/")
        # A row may name the recording, where its transcript was read.
        found = by_file[path.resolve()] or by_base[path.resolve().parent, path.stem] if path else []
        if name and len(found) != 1:
            found = [i for i in by_name.find(name, record) if i in found or not found]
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
