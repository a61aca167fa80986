"""Typed transcripts, and the plain text of Zoom, Teams, Otter, Rev and Word's Transcribe.

A turn starts with a label ("Mom: ..."), or with a heading of a name and a time. Other lines continue the turn.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from dyadscope.conversation import Conversation, Utterance
from dyadscope.conversation.clock import CLOCK, parse_time
from dyadscope.conversation.labels import role_from_label
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.source import Source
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
_DETAILS = frozenset(
    "date,time,title,location,place,setting,session,visit,week,note,notes,comment,comments,transcriber,"
    "transcribed by,transcript,transcription,age,child age,child's age,dob,family,id,family id,participant id,"
    "participants,speakers,duration,length,situation,file,audio file,recording,study,summary,keywords,source,"
    "name,exported,created,recorded,report,project,page".split(",")
)
_BOILERPLATE = re.compile(
    r"transcribed by .*|.* (?:started|initiated|stopped) transcription|\W*end of (?:transcript|recording)\W*",
    re.I,
)
_ZOOM_HEADING = re.compile(r"\[.+\] \d\d:\d\d:\d\d")
_ZOOM_CHAT = re.compile(r"\d\d:\d\d:\d\d From .{1,80} to .{1,80}:", re.I)
_DAY_MS = 86_400_000


@dataclass(slots=True)
class _Line:
    number: int
    whole: str
    text: str
    label: str = ""
    start_ms: int | None = None
    end_ms: int | None = None
    heading: bool = False

    def take_time(self, match: re.Match[str]) -> None:
        self.start_ms, self.end_ms = parse_time(match["start"]), parse_time(match["end"] or "")
        self.text = self.text[match.end() :]


def _parse(number: int, raw: str) -> _Line:
    text = tidy(raw)
    line = _Line(number, text, text)
    if (numbering := _NUMBERING.match(text)) and ":" in text:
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


def _find_separated_labels(lines: Sequence[_Line], raws: Sequence[str]) -> bool:
    """Take "Mom - words" and "Mom<tab>words" for labels, if most lines are like that."""
    matches = [None if line.heading else _OTHER_SEPARATOR.match(raw) for line, raw in zip(lines, raws, strict=True)]
    separated = sum(map(bool, matches))
    if 2 * separated < len(lines) or separated <= sum(bool(line.label) for line in lines):
        return False
    for line, match in zip(lines, matches, strict=True):
        if match:
            line.label, line.text = tidy(match["name"]), tidy(match.string[match.end() :])
    return True


def _find_labels_above(lines: Sequence[_Line]) -> None:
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


def _to_lines(numbered: Iterable[tuple[int, str]], draft: Draft) -> list[_Line]:
    lines, raws = [], []
    for number, raw in numbered:
        if not any(map(str.isalnum, raw)):
            continue
        line = _parse(number, raw)
        if _BOILERPLATE.fullmatch(line.whole[:200]) and not line.label:
            draft.notice("Skipped as not speech", number)
        elif line.label.lower() in _DETAILS:
            draft.notice("Skipped as a detail or comment, not speech", number)
        else:
            lines.append(line)
            raws.append(raw)
    headings = sum(line.heading for line in lines)
    if (
        not _find_separated_labels(lines, raws)
        and not headings
        and 5 * sum(bool(line.label) for line in lines) < len(lines)
    ):
        _find_labels_above(lines)
    labels = find_labels(line.label for line in lines if not line.heading)
    under_headings = 2 * headings > sum(bool(line.label) for line in lines)
    for line in lines:
        if line.label and not line.heading and (under_headings or line.label not in labels):
            line.text = line.whole if line.start_ms is None else tidy(_LEADING_TIME.sub("", line.whole, 1))
            line.label = ""
    return lines


def _to_turns(lines: Sequence[_Line], draft: Draft) -> Iterator[list[_Line]]:
    named = any(line.label for line in lines)
    first = next((i for i, line in enumerate(lines) if (line.label if named else line.start_ms is not None)), None)
    if first is None:
        yield from ([line] for line in lines)
        return
    if first and lines[first - 1].start_ms is not None and not lines[first - 1].text:
        first -= 1
    for line in lines[:first]:
        draft.notice("Skipped as a title, above the first turn", line.number)
    turn = [lines[first]]
    for line in lines[first + 1 :]:
        above = turn[-1]
        if line.label and line.start_ms is None and not (above.label or above.text):
            turn = [replace(line, start_ms=above.start_ms, end_ms=above.end_ms)]  # A time on the line above.
        elif line.label or line.start_ms is not None:
            yield turn
            turn = [line]
        else:
            if line.number > above.number + 1 and above.text:
                draft.notice("No speaker is named, so added to the turn above", line.number)
            turn.append(line)
    yield turn


def add_typed(numbered: Iterable[tuple[int, str]], draft: Draft) -> None:
    """Add the turns in numbered lines of text."""
    lines = _to_lines(numbered, draft)
    if any(_ZOOM_CHAT.match(line.whole) for line in lines[:3]):
        raise draft.source.error("this is Zoom's saved chat, not speech. Use the meeting's transcript (.vtt).")
    speaker, origin = "", None
    for turn in _to_turns(lines, draft):
        first, start = turn[0], turn[0].start_ms
        speaker = first.label or speaker
        if start is not None and _ZOOM_HEADING.fullmatch(first.whole):  # Zoom gives the time of day.
            origin = start if origin is None else origin
            start = (start - origin) % _DAY_MS
        text = " ".join(line.text for line in turn if line.text)
        draft.add(Utterance(speaker, text, start, first.end_ms, first.number))


def read_typed(source: Source) -> list[Conversation]:
    draft = Draft(source)
    add_typed(enumerate(source.text.split("\n"), 1), draft)
    return [draft.finish()]


def to_typed(conversation: Conversation) -> str:
    """A turn a line, with its times if it has any."""

    def stamp(ms: int) -> str:
        return f"{ms // 60_000}:{ms % 60_000 / 1000:06.3f}".removesuffix(".000")

    lines = []
    for said in conversation.utterances:
        times = " - ".join(stamp(ms) for ms in (said.start_ms, said.end_ms) if ms is not None)
        lines.append(f"[{times}] " * (said.start_ms is not None) + to_caption(said) + "\n")
    return "".join(lines)


def to_caption(said: Utterance, *, named: bool = True) -> str:
    """ "Mom: Good job! [UP]", for formats that have no place of their own for a speaker or a code."""
    code = f" [{said.code.label}]" if said.code else ""
    return f"{said.speaker}: " * bool(said.speaker and named) + said.text + code
