"""Excel workbooks."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from dyadscope.conversation import Conversation, InputError, Notice
from dyadscope.formats.source import Source
from dyadscope.formats.table import read_rows
from dyadscope.formats.table_header import find_header

MOST_CELLS = 20_000_000

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_WIDTHS = {"text": 70, "value": 90, "comment": 70}


def _check_extent(source: Source) -> None:
    """The library fills the whole rectangle in memory, however few cells have a value."""
    for name in source.archive.namelist():
        if name.endswith(".xml") and (cells := _FILLED_CELL.findall(source.archive.read(name))):
            letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
            columns = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
            if columns * max(int(row) for _, row in cells) > MOST_CELLS:
                raise source.error(f"a sheet spans over {MOST_CELLS:,} cells. Copy the transcript to a new workbook.")


def _to_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, datetime):
        return cell.isoformat(" ", "milliseconds")
    if isinstance(cell, time):
        cell = datetime.combine(datetime.min, cell) - datetime.min
    if isinstance(cell, timedelta):
        return "{:.0f}:{:06.3f}".format(*divmod(cell.total_seconds(), 60))
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def to_sheets(source: Source) -> Iterator[tuple[str, list[list[str]]]]:
    """Each sheet's name, and its rows as text."""
    from python_calamine import CalamineWorkbook

    _check_extent(source)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
    for name in workbook.sheet_names:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        yield name, [[_to_text(cell) for cell in row] for row in cells]


def read_excel(source: Source) -> list[Conversation]:
    """Each sheet with a column of words is read. With several, each is a conversation."""
    tables, skipped = {}, []
    for name, rows in to_sheets(source):
        if header := find_header(rows, source.options.columns):
            tables[name] = list(enumerate(rows, 1)), header
        if rows and not (header and header.has_words):
            skipped.append(name)
    if not tables:
        raise source.error(
            'no sheet has a header row with the columns "speaker" and "text". Add one, or name the columns '
            "with --column speaker=NAME --column text=NAME."
        )
    wanted = [name for name in tables if name not in skipped] or list(tables)[:1]
    conversations = []
    for name in wanted:
        conversations += read_rows(*tables[name], source, name=f"{source.name}/{name}" if len(wanted) > 1 else None)
    skipped = [name for name in skipped if not (name in ("counts", "method") and "utterances" in wanted)]  # Our own.
    notices = tuple(Notice(f'Skipped the sheet "{name}", which has no column of words') for name in skipped)
    return [replace(each, notices=each.notices + notices) for each in conversations[:1]] + conversations[1:]


def to_excel(sheets: Mapping[str, Iterable[Sequence[Any]]]) -> bytes:
    """A workbook of tables, each with its header first. Text is always stored as text, never as a formula."""
    from xlsxwriter import Workbook

    file = io.BytesIO()
    # in_memory also keeps the transcript out of the system's temporary folder.
    with Workbook(file, {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if not row:
                        sheet.set_column(column, column, _WIDTHS.get(cell, max(len(cell) + 2, 14)))
                    write = sheet.write_string if isinstance(cell, str) else sheet.write_number
                    if cell is not None and write(row, column, cell, None if row else bold):
                        raise InputError("Excel holds a million rows, and 32,767 characters in a cell. Write CSV.")
    return file.getvalue()
