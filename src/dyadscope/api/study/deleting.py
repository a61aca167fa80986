"""Takes a family out of a study, with every trace of its words."""

import json
import shutil
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from dyadscope.api.study.sources import UNREADABLE
from dyadscope.conversation import InputError
from dyadscope.formats.records import to_key
from dyadscope.store.database import FILE, Database
from dyadscope.store.files import CACHE, MODELS, find_file

_KINDS = ("transcript", "recording", "tags")


class Deleted(NamedTuple):
    """`models` learned from it. Its files `outside` the study are left, as are `unknown` ones inside."""

    conversations: int
    models: list[str]
    outside: list[Path]
    unknown: list[Path]

    def describe(self) -> list[str]:
        lines = [f"Deleted {self.conversations} conversation(s), with their history."]
        if self.models:
            lines.append(
                "These models learned from them. "
                f"They hold no text, but train again to be rid of that: {', '.join(self.models)}."
            )
        if self.outside:
            lines.append(f"Their files outside the study were left where they are: {_list_paths(self.outside)}.")
        if self.unknown:
            names = _list_paths(self.unknown)
            lines.append(f"These files in the study's folder may hold their words too, so check them: {names}.")
        return lines


def _list_paths(paths: list[Path]) -> str:
    shown = ", ".join(map(str, paths[:8]))
    return f"{shown}, ..." if len(paths) > 8 else shown


def _find_files(folder: Path, rows: Iterable[sqlite3.Row]) -> set[Path]:
    return {path for row in rows for kind in _KINDS if (path := find_file(folder, row["files"], kind))}


def delete(database: Database, *, family: str | None = None, id: int | None = None) -> Deleted:
    folder = database.folder
    key = to_key(family) if family and family.strip() else None
    with database.writing() as connection:
        rows = connection.execute("SELECT id, files, family_key FROM conversations").fetchall()
        ids = {row["id"] for row in rows if row["id"] == id or row["family_key"] == key}
        if not (connection.execute("DELETE FROM visits WHERE family_key = ?", [key]).rowcount or ids):
            raise InputError(
                f'there is no family "{family}" in the study.' if family else "that is no longer in the study."
            )
        theirs = _find_files(folder, (row for row in rows if row["id"] in ids))
        others = _find_files(folder, (row for row in rows if row["id"] not in ids))
        trained = connection.execute("SELECT name, conversations FROM models")
        models = [name for name, learned_from in trained if ids.intersection(json.loads(learned_from))]
        connection.executemany("DELETE FROM conversations WHERE id = ?", ([each] for each in ids))
        # Personae describe all the conversations together.
        connection.execute("UPDATE conversations SET findings = '{}'")
        connection.execute("DELETE FROM settings WHERE name IN ('personae', ?)", [UNREADABLE])
    database.compact()
    shutil.rmtree(folder / CACHE, ignore_errors=True)
    inside = {path for path in theirs if path.is_relative_to(folder)}
    unknown = set()
    for path in inside - others:
        try:
            path.unlink(missing_ok=True)
        except OSError:
            unknown.add(path)
    only_others = others - theirs
    for path in folder.rglob("*"):
        if (
            path.is_file()
            and path.name != FILE
            and not path.is_relative_to(folder / MODELS)
            and path not in only_others
        ):
            unknown.add(path)
    outside = sorted(path for path in theirs - inside if path.exists())
    return Deleted(conversations=len(ids), models=models, outside=outside, unknown=sorted(unknown))
