"""A table's time columns, as people and spreadsheets write them.

The unit is decided for the table as a whole, and any unit other than seconds is reported.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from dyadscope.conversation.clock import DAY_MS, parse_time
from dyadscope.formats.draft import Draft

_BLANK = frozenset({"", "na", "n/a", "nan", "null", "none", "-", ".", "?", "#n/a"})
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T]")
_DATAVYU = re.compile(r"(\d+:\d\d:\d\d):(\d{3})")
_MERIDIEM = re.compile(r"(\d\d?)(:\d\d)(:\d\d(?:[.,]\d+)?)? ?([ap])m", re.I)
_GROUPED = re.compile(r"\d{1,3}([,.' ])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+|\d{1,3}([' ])\d{3}(?:\2\d{3})*")

Span = tuple[int | None, int | None]


def _standardise(cell: str) -> str:
    cell = _DATE.sub("", cell.strip("[]() "))
    if match := _MERIDIEM.fullmatch(cell):
        return f"{int(match[1]) % 12 + 12 * (match[4].lower() == 'p')}{match[2]}{match[3] or ':00'}"
    if match := _GROUPED.fullmatch(cell):
        return cell.replace(match[1] or match[2], "")
    return _DATAVYU.sub(r"\1.\2", cell)


def _parse(cell: str, line: int, unread: list[tuple[str, int]]) -> float | None:
    """The value in thousandths of the table's unit."""
    if cell.replace(".", "", 1).isdecimal() and len(cell) < 24:
        return float(cell) * 1000
    if cell.lower() in _BLANK:
        return None
    cell = _standardise(cell)
    if (ms := parse_time(cell)) is None:
        unread.append((cell, line))
        return None
    return ms if ":" in cell or cell[-1] == "s" else float(cell.replace(",", ".")) * 1000


def _find_scale(cells: Sequence[str], values: Sequence[float], starts: Sequence[float], draft: Draft) -> float:
    steps = [abs(two - one) for one, two in pairwise(starts)]
    step = median(steps) if steps else 0
    if all(":" in cell for cell in cells):
        if step >= 60_000 and len(steps) > 1 and all(value % 60_000 == 0 for value in values):
            draft.notice("Times such as 1:05:00 were read as 1:05, since Excel turns minutes into hours")
            return 1 / 60
    elif max(values) < 1000 and any(len(cell) > 6 for cell in cells) and 0 < step < 10:
        draft.notice("Times were read as Excel's fractions of a day")
        return DAY_MS / 1000
    elif step >= 200_000 and all(cell.isdecimal() for cell in cells):
        draft.notice("Times were read as milliseconds, since as seconds the turns would be minutes apart")
        return 0.001
    return 1


def to_spans(
    cells: Sequence[tuple[str, str, str]], lines: Sequence[int], draft: Draft, *, milliseconds: bool
) -> list[Span]:
    """Each row's times, from its start, end and duration cells. A start may hold a range: "0:05 - 0:07"."""
    rows, written = [], []
    unread: list[tuple[str, int]] = []
    for (start, end, duration), line in zip(cells, lines, strict=True):
        if not end and len(parts := re.split(r" ?(?:-->|–) ?| - |(?<=:\d\d)-", start)) == 2:
            start, end = parts
        begin, finish, length = (_parse(cell, line, unread) if cell else None for cell in (start, end, duration))
        written += [cell for cell, value in ((start, begin), (end, finish)) if value is not None]
        if finish is None and begin is not None and length:
            finish = begin + length
        rows.append((begin, finish))
    for cell, line in unread:
        if len(unread) > len(rows) / 50:
            problem = f'"{cell[:40]}" is not a time. Write seconds (65.5) or minutes and seconds (1:05.5).'
            raise draft.source.error(problem, line)
        draft.notice("A time can't be read, so the words were kept without it", line)
    if not written:
        return [(None, None)] * len(rows)
    plain = [cell for cell in written if ":" not in cell]
    doubtful = next((cell for cell in plain if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell)), None)
    if doubtful and any("." in cell for cell in plain):
        raise draft.source.error(f'the time "{doubtful}" could be read two ways. Write it with no thousands mark.')
    values = [value for row in rows for value in row if value is not None]
    starts = [start for start, _ in rows if start is not None]
    scale = 0.001 if milliseconds and plain else _find_scale(written, values, starts, draft)
    return [
        (None if start is None else round(start * scale), None if end is None else round(end * scale))
        for start, end in rows
    ]
