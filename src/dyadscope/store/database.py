"""Opens a study's database, and runs transactions on it.

It uses a rollback journal rather than a write-ahead log, so a closed study is one file that can be copied, and
deleted text is overwritten in the only place that it was.
"""

import errno
import json
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from dyadscope.conversation import InputError
from dyadscope.store import schema

FILE = "study.sqlite"
_WAIT_SECONDS = 20
_PRAGMAS = ("foreign_keys = ON", "secure_delete = ON", "temp_store = MEMORY", "trusted_schema = OFF")


class NotSavedError(InputError):
    """The study could not be read or written. It is as it was before."""


class ConflictError(InputError):
    """Someone else changed a conversation after it was read."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _explain(error: sqlite3.Error | OSError) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")) or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EFBIG):
        return "the disk is full or can't be written, so nothing was changed. Free some space, and try again."
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return "another program is holding the study, so nothing was changed. Try again when it has finished."
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return "this is not a study, or it is damaged. Restore the folder from a backup."
    return f"the study can't be used ({getattr(error, 'strerror', error)}). Check the folder and its permissions."


class Database:
    """Each transaction has its own connection, so any thread or process may use one."""

    def __init__(self, folder: Path, *, create: bool) -> None:
        self.folder, self.path = folder, folder / FILE
        if not self.path.is_file():
            if not create:
                raise InputError("there is no study here. Make one with `dyadscope study add`.", file=folder)
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            except OSError as error:
                raise NotSavedError(_explain(error), file=folder) from error
        with self.reading() as connection:
            current = self._find_version(connection) == len(schema.MIGRATIONS)
        if not current:
            self._migrate()

    def _migrate(self) -> None:
        with self.writing() as connection:
            for step in schema.MIGRATIONS[self._find_version(connection) :]:
                for statement in step:
                    connection.execute(statement)
            connection.execute(f"PRAGMA application_id = {schema.APPLICATION}")
            connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")

    def _find_version(self, connection: sqlite3.Connection) -> int:
        ours, version, changes = (
            connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        if changes and ours != schema.APPLICATION:
            raise InputError("this database is not a dyadscope study. Name another folder.", file=self.path)
        if version > len(schema.MIGRATIONS):
            raise InputError("this study is from a newer dyadscope. Update dyadscope to open it.", file=self.folder)
        return int(version)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if not self.path.is_file():
            raise NotSavedError("the study is no longer here. Was it moved, or its drive unplugged?", file=self.folder)
        try:
            with closing(sqlite3.connect(self.path, _WAIT_SECONDS, isolation_level=None)) as connection:
                connection.row_factory = sqlite3.Row
                for setting in _PRAGMAS:
                    connection.execute(f"PRAGMA {setting}")
                yield connection
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.Error as error:
            raise NotSavedError(_explain(error), file=self.folder) from error

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._connect() as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of it is on the disk when the block ends, or none of it is."""
        with self._connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def open_scratch(self) -> Iterator[IO[bytes]]:
        """A file on the study's own disk, which is gone when the block or the process ends."""
        try:
            with tempfile.TemporaryFile(dir=self.folder) as file:
                yield file
        except OSError as error:
            raise NotSavedError(_explain(error), file=self.folder) from error

    def query(self, sql: str, values: Sequence[Any] = ()) -> list[sqlite3.Row]:
        with self.reading() as connection:
            return connection.execute(sql, values).fetchall()

    def change(self, sql: str, values: Sequence[Any] = ()) -> None:
        with self.writing() as connection:
            connection.execute(sql, values)

    def compact(self) -> None:
        """Rewrite the file, with no free pages."""
        with self._connect() as connection:
            connection.execute("VACUUM")

    def get_setting(self, name: str, default: Any = None) -> Any:
        rows = self.query("SELECT value FROM settings WHERE name = ?", [name])
        return json.loads(rows[0][0]) if rows else default

    def set_setting(self, name: str, value: Any) -> None:
        self.change("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, to_json(value)])
