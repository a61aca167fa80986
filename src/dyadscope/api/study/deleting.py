"""Takes a family out of a study, with every trace of its words."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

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
        def some(paths: list[Path]) -> str:
            return ", ".join(map(str, paths[:8])) + ", ..." * (len(paths) > 8)

        lines = [
            f"Deleted {self.conversations} conversation(s), with their history.",
            "These models learned from them. They hold no text, but train again to be rid of that: "
            f"{', '.join(self.models)}." * bool(self.models),
            f"Their files outside the study were left where they are: {some(self.outside)}." * bool(self.outside),
            f"These files in the study's folder may hold their words too, so check them: {some(self.unknown)}."
            * bool(self.unknown),
        ]
        return list(filter(None, lines))


def delete(database: Database, *, family: str | None = None, id: int | None = None) -> Deleted:
    folder, key = database.folder, to_key(family) if family and family.strip() else None
    with database.writing() as connection:
        rows = connection.execute("SELECT id, files, family_key FROM conversations").fetchall()
        ids = {row["id"] for row in rows if row["id"] == id or row["family_key"] == key}
        if not (connection.execute("DELETE FROM visits WHERE family_key = ?", [key]).rowcount or ids):
            raise InputError(
                f'there is no family "{family}" in the study.' if family else "that is no longer in the study."
            )
        theirs, others = (
            {
                path
                for row in rows
                if (row["id"] in ids) == side
                for kind in _KINDS
                if (path := find_file(folder, row["files"], kind))
            }
            for side in (True, False)
        )
        models = [
            name
            for name, learned in connection.execute("SELECT name, conversations FROM models")
            if ids & {*json.loads(learned)}
        ]
        connection.executemany("DELETE FROM conversations WHERE id = ?", ([each] for each in ids))
        # Personae describe all the conversations together.
        connection.execute("UPDATE conversations SET findings = '{}'")
        connection.execute("DELETE FROM settings WHERE name = 'personae'")
    database.compact()
    shutil.rmtree(folder / CACHE, ignore_errors=True)
    left = []
    for path in (path for path in theirs if path.is_relative_to(folder)):
        if path not in others:
            try:
                path.unlink(missing_ok=True)
            except OSError:
                left.append(path)
    files = (
        path
        for path in folder.rglob("*")
        if path.is_file() and path.name != FILE and not path.is_relative_to(folder / MODELS)
    )
    unknown = sorted({*left, *(path for path in files if path not in others - theirs)})
    return Deleted(
        len(ids), models, sorted(path for path in theirs if not path.is_relative_to(folder) and path.exists()), unknown
    )
