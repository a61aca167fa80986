"""Sheets of counts or ratings, with no words: a row per conversation, or a row per conversation and code."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from dyadscope.formats.records import Record, Records, read_records, to_key

Key = tuple[str, ...]

_COUNTS = ("count", "tally", "frequency", "n", "total")
_WORDS = {"text", "utterance", "sentence", "speech", "said", "words"}
NOT_MEASURES = frozenset(
    {"conversation", "file", "child", "family", "therapist", "client", "visit", "rater", "caregiver", "date", "minutes"}
)


def read_sheet(path: Path, is_code: Callable[[str], object]) -> Records | None:
    """None if the file is a transcript. `is_code` tells a column of counts by its name."""
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        return None

    def is_header(columns: list[str]) -> bool:
        named = {"conversation", "file", "code", *_WORDS} & set(columns) or sum(map(bool, map(is_code, columns))) > 1
        return bool(named) and len(columns) > 1

    sheet = read_records(path, is_header)
    if sheet is None or ("speaker" in sheet.columns and not find_count_column(sheet)):
        return None
    # A column "words" may be a count of them.
    return sheet if all(map(sheet.is_numeric, _WORDS & set(sheet.columns))) else None


def find_count_column(sheet: Records) -> str | None:
    """The column of counts, if the sheet has a row per code."""
    return next((column for column in _COUNTS if column in sheet.columns and "code" in sheet.columns), None)


def to_row_key(record: Record, columns: Key) -> Key:
    name = record.cells.get("conversation") or Path(record.cells.get("file", "")).stem
    return name, *(record.cells.get(column, "") for column in columns)


def to_counts(sheet: Records, codes: dict[str, str]) -> dict[str, dict[str, float]]:
    """By conversation and code. `codes` gives the code of each column of counts.

    Blanks are zero, as on paper, but a conversation with nothing else was not coded, and has no counts.
    """
    counts: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    long = find_count_column(sheet)
    names: dict[str, str] = {}
    name = ""
    coded = set()
    for record in sheet.rows:
        name = to_row_key(record, ())[0] or (name if long else "")
        cells = {long: record.cells.get("code", "")} if long else codes
        if name.casefold() in ("total", "sum", "mean") or (counts and not name and "conversation" in sheet.columns):
            continue
        for column, code in cells.items():
            if (count := record.to_number(column) or 0) < 0 or count % 1:
                raise record.error(f"{count:g} is not a count of {code}. Give a whole number.")
            if code and code.casefold() != "total":
                counts[names.setdefault(to_key(name), name)][code] += count
                if column in record.cells:
                    coded.add(to_key(name))
    return {name: own if to_key(name) in coded else {} for name, own in counts.items()}
