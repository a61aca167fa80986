"""Tables that are not transcripts: details, ratings and tallies. CSV, TSV or Excel."""

import csv
import math
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles

from dyadscope.conversation import InputError
from dyadscope.conversation.labels import fold
from dyadscope.formats.delimited import DELIMITERS, to_rows
from dyadscope.formats.draft import tidy
from dyadscope.formats.excel import to_sheets
from dyadscope.formats.source import ReadOptions, Source, explain_errors
from dyadscope.formats.table import Row
from dyadscope.formats.table_header import SEARCHED_ROWS, Header, to_words

_BLANKS = frozenset({"na", "n/a", "#n/a", "nan", "null", "-", "."})
_HIGH_CODES = {9, 77, 88, 98, 99, 777, 888, 998, 999, 9999}
_MISSING_CODES = {-7, -8, *_HIGH_CODES, *(-code for code in _HIGH_CODES)}
_ENOUGH_TO_JUDGE = 10
_ALIASES = {
    "conversation": ("recording", "record", "transcript", "session", "sample", "id"),
    "file": ("filename", "file name", "path"),
    "family": ("dyad", "participant", "subject"),
    "client": ("patient",),
    "therapist": ("counselor", "counsellor", "clinician"),
    "rater": ("coder",),
}
_IDENTIFIERS = {*_ALIASES, "child", "visit", *(alias for aliases in _ALIASES.values() for alias in aliases)}


def to_column(cell: str) -> str:
    """A column's name as it is looked up: "Family_ID" is "family"."""
    name = to_words(cell)
    return name.removesuffix(" id") if name.removesuffix(" id") in _IDENTIFIERS else name


def find_name(name: str, columns: Container[str]) -> str | None:
    """The column that the user means, which may have been read under one of our names."""
    column = to_column(name)
    meant = (column, *(ours for ours, aliases in _ALIASES.items() if column in aliases))
    return next((each for each in meant if each in columns), None)


def to_key(identifier: str) -> str:
    """The same for "F01" and "f01", and for "007" and the 7 that a spreadsheet makes of it."""
    key = fold(identifier.strip())
    return key.removesuffix(".0").lstrip("0") or "0" if key.removesuffix(".0").isdecimal() else key


def _to_number(cell: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(cell.replace(",", "."))):
            return number
    return None


@dataclass(frozen=True)
class Record:
    """One row. `cells` has no blanks."""

    path: Path
    line: int
    cells: dict[str, str]

    def error(self, problem: str) -> InputError:
        return InputError(problem, file=self.path, line=self.line)

    def to_number(self, column: str) -> float | None:
        if column not in self.cells:
            return None
        if (number := _to_number(self.cells[column])) is not None:
            return number
        raise self.error(f'"{self.cells[column][:40]}" in the column "{column}" is not a number. Correct or clear it.')


@dataclass(frozen=True)
class Records:
    path: Path
    columns: list[str]
    rows: list[Record]

    def is_numeric(self, column: str) -> bool:
        """A column of numbers with a slip in it is still one, and the slip is then named."""
        cells = [row.cells[column] for row in self.rows if column in row.cells]
        numbers = sum(_to_number(cell) is not None for cell in cells)
        return 2 * numbers > len(cells)

    def check_scale(self, column: str, scale: Sequence[float] = ()) -> None:
        """Without a `scale`, a code for "missing" such as 99 or -9 is told by how far out it lies."""
        numbers = [(number, row) for row in self.rows if (number := row.to_number(column)) is not None]
        low, high = -math.inf, math.inf
        if len(numbers) > 1:
            low, _, high = quantiles([number for number, _ in numbers], method="inclusive")
        for number, row in numbers:
            if scale and not scale[0] <= number <= scale[1]:
                remedy = "If it means missing, clear it" if number in _MISSING_CODES else "Correct it, or give --scale"
                raise row.error(f"the {column} {number:g} is off the scale of {scale[0]:g} to {scale[1]:g}. {remedy}.")
            if not scale and number in _MISSING_CODES and max(low - number, number - high) > 2.5 * max(high - low, 1):
                raise row.error(
                    f"the {column} {number:g} is far from all the others, like a code for missing. Clear it."
                )
        if not scale and len(numbers) >= _ENOUGH_TO_JUDGE:
            (least, _), *_, (second, _), (most, row) = sorted(numbers, key=lambda pair: pair[0])
            if least > 0 and most > max(4 * second, 10):
                raise row.error(f"the {column} {most:g} is far above all the others, which reach {second:g}. Check it.")

    def find_column(self, name: str, option: str) -> str:
        if column := find_name(name, self.columns):
            return column
        found = ", ".join(self.columns[:30])
        raise InputError(f'{option} is "{name}", but there is no such column. It has: {found}.', file=self.path)


def _to_columns(cells: Sequence[str]) -> list[str]:
    columns = [to_column(cell) for cell in cells]
    for ours, aliases in _ALIASES.items():
        # Beside files, "session" is a visit's number rather than a conversation's name.
        needed = ours not in columns and not (ours == "conversation" and {"file", *_ALIASES["file"]} & set(columns))
        if needed and (alias := next((alias for alias in aliases if alias in columns), None)):
            columns[columns.index(alias)] = ours
    return columns


def _find_tables(source: Source, is_header: Callable[[list[str]], bool]) -> Iterator[list[Row]]:
    """The rows from each possible header on, the widest header first."""
    if source.is_archive:
        for _, rows in to_sheets(source):
            heads = [i for i, row in enumerate(rows[:SEARCHED_ROWS]) if is_header(_to_columns(row))]
            yield from (list[Row](enumerate(rows, 1))[i:] for i in heads)
        return
    top = source.text[:100_000].split("\n")[:SEARCHED_ROWS]
    found = []
    for row, line in enumerate(top):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter), [])
            if is_header(_to_columns(cells)):
                found.append((Header(row, cells, places={}, milliseconds=False), delimiter))
    for header, delimiter in sorted(found, key=lambda pair: -len(pair[0].cells)):
        yield to_rows(source, delimiter, header)[header.row :]


def read_records(path: Path, is_header: Callable[[list[str]], bool]) -> Records | None:
    """The table whose column names pass `is_header`, if the file has one."""
    with explain_errors(path, "a table"):
        table = next(_find_tables(Source(path, path.stem, ReadOptions()), is_header), None)
    if table is None:
        return None
    (first, head), *body = table
    columns = _to_columns(head)
    if twice := [column for column in columns if column and columns.count(column) > 1]:
        raise InputError(f'two columns are called "{twice[0]}". Rename one.', file=path, line=first)
    rows = []
    for line, row in body:
        pairs = zip(columns, map(tidy, row), strict=False)
        cells = {column: cell for column, cell in pairs if column and cell and cell.casefold() not in _BLANKS}
        if cells and row != head:
            rows.append(Record(path, line, cells))
    return Records(path, [column for column in columns if column], rows)
