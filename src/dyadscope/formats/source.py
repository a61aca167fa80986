"""A file's bytes and text, within limits."""

import gzip
import hashlib
import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import charset_normalizer

from dyadscope.conversation import InputError

MOST_BYTES = 200_000_000
"""The limit for a file, and for what it unpacks to. A 50-minute transcript is about 0.1 MB."""

_BINARY = re.compile(r"[\x00-\x06]")


@dataclass(frozen=True)
class ReadOptions:
    """`columns` maps our column names to a table's own. `tiers` names the tiers that hold speech."""

    columns: Mapping[str, str] = field(default_factory=dict)
    tiers: tuple[str, ...] = ()


@contextmanager
def explain_errors(path: Path, description: str) -> Iterator[None]:
    """Turn any failure to read a file into a message."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError("there is no such file. Check its name and folder.", file=path) from error
    except PermissionError as error:
        raise InputError("you may not read this file, or another program has it open.", file=path) from error
    except Exception as error:  # The libraries raise errors of every class on a damaged file.
        problem = f"it can't be read as {description}, and may be damaged. Save or export it again."
        raise InputError(problem, file=path) from error


class Source:
    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        self.path, self.name, self.options = path, name, options
        with path.open("rb") as file:
            self.check_size(path.stat().st_size)
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            self.data = (gzip.GzipFile(fileobj=file) if zipped else file).read(MOST_BYTES + 1)
        self.check_size(len(self.data))

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(problem, file=self.path, line=line)

    def check_size(self, size: int) -> None:
        if size > MOST_BYTES:
            raise self.error(
                f"it holds more than {MOST_BYTES // 10**6} MB, the limit for a transcript. "
                "If it is one, split it into smaller files."
            )

    @property
    def is_archive(self) -> bool:
        return self.data.startswith(b"PK\x03\x04")

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def archive(self) -> zipfile.ZipFile:
        archive = zipfile.ZipFile(io.BytesIO(self.data))
        self.check_size(sum(member.file_size for member in archive.infolist()))
        return archive

    @cached_property
    def text(self) -> str:
        """The text, with every line ending as "\\n"."""
        matches = charset_normalizer.from_bytes(
            self.data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, preemptive_behaviour=False
        )
        # Almost any bytes are Windows-1252, and the library's `best` can prefer that to sound UTF-8.
        match = min(matches, key=lambda each: each.encoding == "cp1252", default=None)
        if match is None or _BINARY.search(text := str(match)):
            raise self.error(
                "this is not text or any other kind of transcript that dyadscope reads. "
                "Save it as plain text, Word (.docx), Excel (.xlsx) or CSV."
            )
        return text.replace("\r\n", "\n").replace("\r", "\n")
