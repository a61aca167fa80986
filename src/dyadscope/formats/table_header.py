"""Finds a table's header row, and which of its columns are ours."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dyadscope.conversation import InputError
from dyadscope.conversation.labels import role_from_label

SEARCHED_ROWS = 30

# Where a table has several of a column's names, the first in the list wins.
_NAMES = {
    "text": "text,utterance,sentence,transcript,transcription,utterance text,content,speech,said,words,"
    "dialogue,verbalization,statement,message,annotation,what was said",
    "speaker": "speaker,who,speaker name,speaker id,speaker label,talker,person,name,participant,tier,subject,role",
    "conversation": "conversation,conversation id,recording,recording id,transcript id,file,file name,filename,"
    "session id,session,visit",
    "family": "family,family id,subject,subject id,participant,participant id,child id,dyad,dyad id",
    "role": "role,speaker role",
    "start": "start,start time,onset,onset time,begin,begin time,timestamp,time stamp,timespan,time,from,tmin",
    "end": "end,end time,offset,offset time,stop,stop time,finish,to,tmax",
    "duration": "duration",
    "code": "code,dpics,dpics code,final rating,final code,label,category",
    "confidence": "confidence",
    "runner_up": "runner up",
    "coder": "coder,coded by,rater,annotator",
    "response": "response",
}
_ALIASES = {column: names.split(",") for column, names in _NAMES.items()}
_VOICE = re.compile(r" *[A-Za-z]+(?: ?\d| \(.{1,20}\)| says| said)?:? *")
_UNIT = re.compile(r" (?:in )?(s|sec|secs|seconds|ms|msec|milliseconds|(?:h+ )?m+ ss(?: ms)?|ss msec)$")
_EVERY_ALIAS = frozenset(alias for aliases in _ALIASES.values() for alias in aliases)


class Header(NamedTuple):
    """`row` counts from 0. `places` gives the cell of each column that was found."""

    row: int
    cells: Sequence[str]
    places: dict[str, int]
    milliseconds: bool

    @property
    def voices(self) -> dict[int, str]:
        """In a table with a column per speaker, and none of words, those columns."""
        named = {
            i: cell.strip() for i, cell in enumerate(self.cells) if _VOICE.fullmatch(cell) and role_from_label(cell)
        }
        return named if len(named) > 1 and "text" not in self.places else {}

    @property
    def has_words(self) -> bool:
        return "text" in self.places or bool(self.voices)


def to_words(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", cell[:80]).lower()))


def check_columns(columns: Mapping[str, str]) -> None:
    if unknown := [name for name in columns if name not in _ALIASES]:
        raise InputError(f'--column has "{unknown[0]}" before the "=". Use one of: {", ".join(_ALIASES)}.')


def _find_places(cells: Sequence[str], columns: Mapping[str, str]) -> dict[str, int]:
    exact = [to_words(cell) for cell in cells]
    names = [_UNIT.sub("", name) for name in exact]
    if not columns and _EVERY_ALIAS.isdisjoint(names):
        return {}
    places = {column: exact.index(to_words(name)) for column, name in columns.items() if to_words(name) in exact}
    for column, aliases in _ALIASES.items():
        found = (names.index(alias) for alias in aliases if alias in names)
        place = next((place for place in found if place not in places.values()), None)
        if column not in columns and place is not None:
            places[column] = place
    return places


def find_header(rows: Sequence[Sequence[str]], columns: Mapping[str, str]) -> Header | None:
    """The row near the top that names most of our columns, if any does. It may still lack the text."""
    best = None
    for row, cells in enumerate(rows[:SEARCHED_ROWS]):
        places = _find_places(cells, columns)
        could_be = places or (row == 0 and Header(row, cells, places, milliseconds=False).voices)
        if could_be and (best is None or len(places) > len(best.places)):
            unit = _UNIT.search(to_words(cells[places["start"]])) if "start" in places else None
            best = Header(row, cells, places, milliseconds=bool(unit and unit[1] in ("ms", "msec", "milliseconds")))
    return best
