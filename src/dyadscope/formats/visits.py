"""Puts visits in order, whether they are numbered or dated."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from dateutil import parser

from dyadscope.conversation import InputError

_NUMBER = re.compile(r"(?:visit|session|week|wk|[vswt])?[ _#-]*(\d{1,4}(?:[.,]\d+)?)", re.I)
_YEAR_FIRST = re.compile(r"\d{4}")
# A spreadsheet's date that has lost its format: days since 1899, here from 1982 to 2064.
_SERIAL, _SERIAL_ZERO = re.compile(r"[345]\d{4}(?:[.,]\d+)?"), date(1899, 12, 30)
_TWO_NUMBERS = re.compile(r"(\d{1,2})[./ -](\d{1,2})[./ -]\d{2,4}")


def to_number(visit: str) -> float | None:
    """3 for "3", "V3" and "Session 3"."""
    match = _NUMBER.fullmatch(visit.strip())
    return float(match[1].replace(",", ".")) if match else None


def _parse(text: str, day_first: bool) -> date | None:
    """None unless it has a year."""
    if _SERIAL.fullmatch(text):
        return _SERIAL_ZERO + timedelta(int(text[:5]))
    first = day_first and not _YEAR_FIRST.match(text)
    try:
        one, two = (
            parser.parse(text, default=datetime(year, 1, 1), dayfirst=first, ignoretz=True) for year in (2000, 2004)
        )
    except (ValueError, OverflowError):
        return None
    return one.date() if one == two else None


def find_dates(texts: Iterable[str]) -> dict[str, date]:
    """Those that are dates. Whether the day comes first is told from all of them together."""
    texts = [text for text in dict.fromkeys(texts) if to_number(text) is None]
    pairs = {text: (int(match[1]), int(match[2])) for text in texts if (match := _TWO_NUMBERS.match(text))}
    day_first, month_first = (any(pair[side] > 12 for pair in pairs.values()) for side in (0, 1))
    unclear = [text for text, (one, two) in pairs.items() if one != two and max(one, two) <= 12]
    if day_first == month_first and unclear:
        raise InputError(
            f'it is unclear whether "{unclear[0]}" has the day or the month first. Write dates as 2026-03-31.'
        )
    return {text: day for text in texts if (day := _parse(text, day_first))}


def to_dates(texts: Iterable[str]) -> dict[str, date]:
    texts = list(texts)
    dates = find_dates(texts)
    for text in (text for text in texts if text not in dates):
        raise InputError(f'the visit "{text}" is neither a number nor a date with a year. Write 3, or 2026-03-31.')
    return dates


def to_order(visits: Iterable[str]) -> dict[str, float]:
    """Each visit's number or, for dates, its day's."""
    numbers = {visit: to_number(visit) for visit in visits}
    known = {visit: number for visit, number in numbers.items() if number is not None}
    dates = to_dates(numbers.keys() - known)
    if known and dates:
        raise InputError(f'some visits are numbers and some are dates ("{min(known)}", "{min(dates)}"). Use one kind.')
    return known | {visit: day.toordinal() for visit, day in dates.items()}
