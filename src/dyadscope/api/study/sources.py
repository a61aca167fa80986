"""The user's files behind a study: which have changed since they were read, and which could not be read."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from dyadscope.conversation import InputError
from dyadscope.store.database import Database, to_json
from dyadscope.store.files import find_file, to_places

UNREADABLE = "unreadable"


class Changed(NamedTuple):
    """`options` are the roles and columns that it was read with, as JSON."""

    id: int
    path: Path
    options: str
    stamp: str


def _find_main(folder: Path, places: str) -> Path | None:
    return find_file(folder, places, "transcript") or find_file(folder, places, "recording")


def _to_stamp(folder: Path, places: str) -> str | None:
    """None if a file is gone, as with an unplugged drive. What was read from it then stands."""
    paths = filter(None, (_find_main(folder, places), find_file(folder, places, "tags")))
    try:
        return " ".join(f"{status.st_size}:{status.st_mtime_ns}" for status in map(Path.stat, paths))
    except OSError:
        return None


def note_read(connection: sqlite3.Connection, folder: Path, id: int, options: Mapping[str, object]) -> None:
    (places,) = connection.execute("SELECT files FROM conversations WHERE id = ?", [id]).fetchone()
    sql = "UPDATE conversations SET stamp = ?, read_with = ? WHERE id = ?"
    connection.execute(sql, [_to_stamp(folder, places) or "", to_json(options), id])


def find_changed(database: Database) -> Iterator[Changed]:
    for row in database.query("SELECT id, files, stamp, read_with FROM conversations WHERE stamp != ''"):
        stamp = _to_stamp(database.folder, row["files"])
        if stamp and stamp != row["stamp"] and (path := _find_main(database.folder, row["files"])):
            yield Changed(row["id"], path, row["read_with"], stamp)


def find_names(database: Database) -> dict[Path | None, str]:
    """The name in the study of each file that holds one conversation."""
    names = defaultdict(list)
    for name, places in database.query("SELECT name, files FROM conversations"):
        names[_find_main(database.folder, places)].append(name)
    return {path: own[0] for path, own in names.items() if path and len(own) == 1}


def find_unreadable(database: Database) -> dict[Path, str]:
    """Each with its reason. A file that has been taken away is no longer listed."""
    found = ((_find_main(database.folder, places), why) for places, why in database.get_setting(UNREADABLE, ()))
    return {path: why for path, why in found if path and path.is_file()}


def note_unreadable(database: Database, tried: Iterable[Path], failures: Iterable[InputError]) -> None:
    before = find_unreadable(database)
    cleared = {path.resolve() for path in tried} if before else ()
    reasons = {path: why for path, why in before.items() if path not in cleared}
    for error in failures:
        if error.file and Path(error.file).is_file():
            reasons[Path(error.file).resolve()] = f"line {error.line}: {error.problem}" if error.line else error.problem
    if reasons != before:
        rows = [(to_places(database.folder, {"transcript": path}), why) for path, why in reasons.items()]
        database.set_setting(UNREADABLE, rows)
