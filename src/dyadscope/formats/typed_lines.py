"""One line of a typed transcript: its label, its time and its words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from dyadscope.conversation.clock import CLOCK, parse_time
from dyadscope.conversation.labels import role_from_label
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.speakers import find_labels, split_prefix

_TIMES = rf"(?P<start>{CLOCK})(?: ?(?:-->|[-–—]|to) ?(?P<end>{CLOCK}))?"
_STAMP = rf"[\[(]?{_TIMES}[\])]?"
_LEADING_TIME = re.compile(rf"{_STAMP}(?:[:,]? (?:[-–|] )?|:?$|(?<=[\])]))")
_BRACKETED_TIME = re.compile(rf"[\[(]{_TIMES}[\])] ?")
_NAME_AND_TIME = re.compile(rf"(?P<name>[^:?!]{{1,80}}?) {_STAMP}(?:$|(?P<colon>:)(?!\d) ?)")
_NUMBERING = re.compile(r"\d{1,6}[.)]? (?=\D)")
_OTHER_SEPARATOR = re.compile(
    rf"\s{{0,20}}(?:{_STAMP}\s{{1,20}})?(?P<name>[^\W\d_][^\t:?!]{{0,39}}?)(?: {{0,20}}\t| [-–—] )(?! *\d+:\d)"
)
_ABBREVIATED = re.compile(r"\s{0,20}(?!Dr\.)(?P<name>[A-Z][A-Za-z]{0,3})\.\s+(?=\S)")
_DETAILS = frozenset(
    "date,time,title,location,place,setting,session,visit,week,note,notes,comment,comments,transcriber,"
    "transcribed by,transcript,transcription,age,child age,child's age,dob,family,id,family id,participant id,"
    "participants,speakers,duration,length,situation,file,audio file,recording,study,summary,keywords,source,"
    "name,exported,created,recorded,report,project,page,plan,homework,total,totals".split(",")
)
_BOILERPLATE = re.compile(
    r"transcribed by .*|.* (?:started|initiated|stopped) transcription"
    r"|\W*end of (?:the )?(?:transcript|recording|session|observation|tape)\W*",
    re.I,
)
_ZOOM_HEADING = re.compile(r"\[.+\] \d\d:\d\d:\d\d")
_TIME_OF_DAY = re.compile(r"\b(\d\d?):(\d\d)(:\d\d)? ?([ap])\.?m\b\.?(?=[\]):]| [^:]{1,40}:|$)", re.I)
_INLINE_LABEL = re.compile(r"(?<=[.?!)\]]) (?=([A-Z][\w' ]{0,24}): )")
_NAME = re.compile(
    r"(?:[A-ZÀ-Þ][\w'’-]*+|(?:[A-Z]|Dr|Mr|Mrs|Ms)\.|\d++|aged?|years?|old|months|yrs?|y/?o?|mos?|de|van|[ ,;()/]){1,24}"
)
_NOTES_HEADING = re.compile(
    r"(?=[A-Z])(?:[\w'’]+ ){0,2}"
    r"(?i:plan|notes?|comments?|homework|summary|observations?|impressions?|recommendations?|next steps|totals?)"
    r"(?: (?:for|and|on|from) [\w ]{1,30})?:?"
)


@dataclass(slots=True)
class Line:
    number: int
    whole: str
    text: str
    label: str = ""
    start_ms: int | None = None
    end_ms: int | None = None
    heading: bool = False
    time_of_day: bool = False

    def take_time(self, match: re.Match[str]) -> None:
        self.start_ms, self.end_ms = parse_time(match["start"]), parse_time(match["end"] or "")
        self.text = self.text[match.end() :]


def _parse(number: int, raw: str) -> Line:
    text = tidy(raw)
    line = Line(number, text, text, time_of_day=bool(_ZOOM_HEADING.fullmatch(text)))
    if (clock := _TIME_OF_DAY.search(text, 0, 100)) and re.fullmatch(r"|[^:]*[\[(]", text[: clock.start()]):
        hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p")
        line.text = f"{text[: clock.start()]}{hour}:{clock[2]}{clock[3] or ':00'}{text[clock.end() :]}"
        line.time_of_day = True
    elif (numbering := _NUMBERING.match(text)) and ":" in text:
        line.text = text[numbering.end() :]
    if match := _LEADING_TIME.match(line.text):
        line.take_time(match)
    elif (match := _NAME_AND_TIME.match(line.text)) and (
        # "We leave at 3:30" is speech.
        match["colon"] or re.search(r"(?:\s\s|\t|[\])] )[\[(]?\d|\d\)$", raw.strip()) or find_labels([match["name"]])
    ):
        line.take_time(match)
        line.label, line.heading = match["name"].strip("[]*_ "), True
        return line
    line.label, line.text = split_prefix(line.text)
    if line.label and (match := _BRACKETED_TIME.match(line.text)):
        line.take_time(match)
    if not line.label and line.start_ms is None:
        line.text = text
    return line


def _match_separated(raw: str) -> re.Match[str] | None:
    short = _ABBREVIATED.match(raw)
    if short and (len(short["name"]) == 1 or role_from_label(short["name"])):
        return short
    return _OTHER_SEPARATOR.match(raw)


def _find_separated_labels(lines: Sequence[Line], raws: Sequence[str]) -> bool:
    """Take "Mom - words", "Mom<tab>words" and "Pt. words" for labels, if most lines are like that."""
    matches = [None if line.heading else _match_separated(raw) for line, raw in zip(lines, raws, strict=True)]
    separated = sum(map(bool, matches))
    if 2 * separated < len(lines) or separated <= sum(bool(line.label) for line in lines):
        return False
    for line, match in zip(lines, matches, strict=True):
        if match:
            line.label, line.text = tidy(match["name"]), tidy(match.string[match.end() :])
    return True


def _find_labels_above(lines: Sequence[Line]) -> None:
    """With no colons, look for "00:00:07 Speaker 1", or a label alone, on the line above the words."""
    headings = [
        line
        for line, below in pairwise(lines)
        if line.start_ms is not None and below.start_ms is None and line.text[-1:].isalnum()
    ]
    if 2 * len(headings) > sum(line.start_ms is not None for line in lines):
        for line in headings:
            line.label, line.text = line.text, ""
        return
    alone = Counter(line.text for line in lines if len(line.text) < 30 and line.text[-1:].isalnum())
    names = {text for text in alone if role_from_label(text) or re.fullmatch(r"Speaker \d+", text)}
    if 4 * sum(alone[name] for name in names) > len(lines):
        for line in lines:
            if line.text in names:
                line.label, line.text = line.text, ""


def _split_at_labels(line: Line, labels: set[str]) -> Iterator[Line]:
    """Find a known label in the middle of a line, or typed with a semicolon."""
    label, semicolon, rest = line.text.partition("; ")
    if semicolon and not line.label and label in labels:
        line.label, line.text = label, rest
    start, text = 0, line.text
    for match in _INLINE_LABEL.finditer(text) if ": " in text else ():
        if match[1] in labels or (" " not in match[1] and role_from_label(match[1])):
            yield replace(line, text=text[start : match.start()])
            line, start = Line(line.number, line.whole, "", match[1]), match.end() + len(match[1]) + 2
    line.text = text[start:]
    yield line


def _drop_cast(lines: list[Line], first_detail: int | None, draft: Draft) -> list[Line]:
    """Among details such as the date, "Child: Sam, age 4" is no speech."""

    def could_be_cast(line: Line) -> bool:
        return not line.label or (line.start_ms is None and bool(_NAME.fullmatch(line.text[:60])))

    top, rest = lines[:12], lines[12:]
    cast = list(takewhile(could_be_cast, top))
    if first_detail is None or len(cast) == len(lines) or first_detail > lines[len(cast)].number:
        return lines
    dropped = [line for line in cast if role_from_label(line.label)]
    for line in dropped:
        draft.notice("Skipped as a detail or comment, not speech", line.number)
    return [line for line in top if line not in dropped] + rest


def _drop_notes(lines: Iterable[Line], draft: Draft) -> Iterator[Line]:
    """Under a heading such as "Plan for next week", nothing is speech until a speaker is named again."""
    finished = in_notes = False
    for line in lines:
        bare = line.start_ms is None and not (line.label and line.text)
        if finished and bare and _NOTES_HEADING.fullmatch(line.whole[:80]):
            in_notes = True
        elif line.label or line.start_ms is not None or _match_separated(line.whole):
            in_notes = False
        if in_notes:
            draft.notice("Skipped as notes, not speech", line.number)
        else:
            finished = line.text.endswith((".", "?", "!", ")", "]"))
            yield line


def to_lines(numbered: Iterable[tuple[int, str]], draft: Draft) -> list[Line]:
    lines, raws, first_detail = [], [], None
    worded = {number: raw for number, raw in numbered if any(map(str.isalnum, raw))}
    for line in _drop_notes((_parse(number, raw) for number, raw in worded.items()), draft):
        number, raw = line.number, worded[line.number]
        if _BOILERPLATE.fullmatch(line.whole[:200]) and not line.label:
            draft.notice("Skipped as not speech", number)
        elif line.label.lower() in _DETAILS:
            draft.notice("Skipped as a detail or comment, not speech", number)
            first_detail = first_detail or number
        else:
            lines.append(line)
            raws.append(raw)
    headings = sum(line.heading for line in lines)
    separated = _find_separated_labels(lines, raws)
    if not separated and not headings and 5 * sum(bool(line.label) for line in lines) < len(lines):
        _find_labels_above(lines)
    labels = find_labels(line.label for line in lines if not line.heading)
    under_headings = 2 * headings > sum(bool(line.label) for line in lines)
    for line in lines:
        if line.label and not line.heading and (under_headings or line.label not in labels):
            line.text = line.whole if line.start_ms is None else tidy(_LEADING_TIME.sub("", line.whole, 1))
            line.label = ""
    return [part for line in _drop_cast(lines, first_detail, draft) for part in _split_at_labels(line, labels)]
