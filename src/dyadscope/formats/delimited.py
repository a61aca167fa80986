"""CSV and TSV files.

Excel runs a cell that starts with =, +, - or @ as a formula. Such a cell is written behind an apostrophe, and
read back without it.
"""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from dyadscope.conversation import Conversation
from dyadscope.formats.source import MOST_BYTES, Source
from dyadscope.formats.table import Row, read_rows
from dyadscope.formats.table_header import SEARCHED_ROWS, Header, find_header

DELIMITERS = ",;\t|"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def find_delimiter(source: Source) -> tuple[str, Header] | None:
    """The separator under which the top of the file best reads as a header."""
    top = source.text[:30_000].split("\n")[:SEARCHED_ROWS]
    headers = []
    for delimiter in DELIMITERS:
        rows = [next(csv.reader([line], delimiter=delimiter)) for line in top]
        if header := find_header(rows, source.options.columns):
            headers.append((delimiter, header))
    return max(headers, key=lambda pair: (len(pair[1].places), len(pair[1].cells)), default=None)


def to_rows(source: Source, delimiter: str, header: Header) -> list[Row]:
    csv.field_size_limit(MOST_BYTES)
    *titles, body = source.text.split("\n", header.row)
    rows: list[Row] = [(line, [title.replace(delimiter, "")]) for line, title in enumerate(titles, 1)]
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, strict=True, skipinitialspace=True)
    width, line = len(header.cells), header.row + 1
    try:
        for cells in reader:
            if "".join(cells[width:]).strip():
                if header.places.get("text") != width - 1:
                    problem = f'this row has more cells than the header. Put quotes around text with a "{delimiter}".'
                    raise source.error(problem, line)
                cells[width - 1 :] = [f"{delimiter} ".join(cells[width - 1 :])]
            rows.append((line, [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]))
            line = header.row + reader.line_num + 1
    except csv.Error as error:
        problem = 'a quotation mark (") here is unmatched, or is followed by more text. Remove it, or double it.'
        raise source.error(problem, line) from error
    return rows


def read_delimited(source: Source) -> list[Conversation]:
    found = find_delimiter(source)
    if found is None:
        raise source.error(
            'there is no header row with the columns "speaker" and "text". Add one, or name the columns '
            "with --column speaker=NAME --column text=NAME."
        )
    delimiter, header = found
    return read_rows(to_rows(source, delimiter, header), header, source)


def to_delimited(rows: Iterable[Sequence[Any]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def to_file_bytes(text: str) -> bytes:
    """Excel takes a table for UTF-8 only if it has a byte-order mark. Plain ASCII needs none."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
