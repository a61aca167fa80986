"""Puts the details that a study depends on into one form, so that none is misread or passed over later."""

import re
from collections.abc import Mapping, Sequence

from dyadscope.conversation import InputError
from dyadscope.conversation.clock import parse_time
from dyadscope.formats.visits import find_dates

_DATES = re.compile(r"visit|(?:(?:visit|session|recording|observation) )?date|date of (?:visit|session|recording)")
_MINUTES = re.compile(r"(\d+(?:[.,]\d+)?(?:e[+-]?\d+)?|\d+:\d\d|0?0:\d\d:\d\d) ?(?:m|mins?|minutes?|')?\.?", re.I)


def _to_minutes(text: str) -> str:
    match = _MINUTES.fullmatch(text)
    amount = match and parse_time(match[1])
    if not (match and amount):
        raise InputError(f'the minutes "{text}" can\'t be read. Write 5, 4.5 or 4:30.')
    return f"{amount / (60_000 if ':' in text else 1000):g}"


def tidy_details(every: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    """Dates become 2026-03-31, and minutes a number. Whether the day comes first is told from all the dates."""
    dates = find_dates(value for details in every for name, value in details.items() if _DATES.fullmatch(name))
    tidied = []
    for details in every:
        own = {}
        for name, value in details.items():
            if _DATES.fullmatch(name) and value in dates:
                own[name if name == "visit" else "date"] = dates[value].isoformat()
            else:
                own[name] = _to_minutes(value) if name == "minutes" else value
        tidied.append(own)
    return tidied
