"""Typed transcripts, and the plain text of Zoom, Teams, Otter, Rev and Word's Transcribe.

A turn starts with a label ("Mom: ..."), or with a heading of a name and a time. Other lines continue the turn.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dyadscope.conversation import Conversation, Utterance
from dyadscope.conversation.clock import DAY_MS, to_clock
from dyadscope.conversation.notes import NOTE
from dyadscope.formats.draft import Draft
from dyadscope.formats.source import Source
from dyadscope.formats.typed_lines import Line, to_lines

_ZOOM_CHAT = re.compile(r"\d\d:\d\d:\d\d From .{1,80} to .{1,80}:", re.I)


def _to_turns(lines: Sequence[Line], draft: Draft) -> Iterator[list[Line]]:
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
            # After a finished sentence, an unlabelled line in a labelled file may be a transcriber's remark.
            finished = above.text.endswith((".", "?", "!")) and not turn[0].heading and turn[0].text
            if above.text and (finished or line.number > above.number + 1) and NOTE.sub("", line.text).strip():
                draft.notice("No speaker is named, so added to the turn above", line.number)
            turn.append(line)
    yield turn


def add_typed(numbered: Iterable[tuple[int, str]], draft: Draft) -> None:
    """Add the turns in numbered lines of text."""
    lines = to_lines(numbered, draft)
    if any(_ZOOM_CHAT.match(line.whole) for line in lines[:3]):
        raise draft.source.error("this is Zoom's saved chat, not speech. Use the meeting's transcript (.vtt).")
    speaker, origin = "", None
    for turn in _to_turns(lines, draft):
        first, start = turn[0], turn[0].start_ms
        speaker = first.label or speaker
        if start is not None and first.time_of_day:
            origin = start if origin is None else origin
            start = (start - origin) % DAY_MS
        text = " ".join(line.text for line in turn if line.text)
        draft.add(Utterance(speaker, text, start, first.end_ms, first.number))


def read_typed(source: Source) -> list[Conversation]:
    draft = Draft(source)
    add_typed(enumerate(source.text.split("\n"), 1), draft)
    return [draft.finish()]


def to_typed(conversation: Conversation) -> str:
    """A turn a line, with its times if it has any."""

    def stamp(ms: int) -> str:
        fraction = ms % 1000
        return to_clock(ms - fraction) + (f".{fraction:03}" if fraction else "")

    lines = []
    for said in conversation.utterances:
        times = " - ".join(stamp(ms) for ms in (said.start_ms, said.end_ms) if ms is not None)
        prefix = "" if said.start_ms is None else f"[{times}] "
        lines.append(f"{prefix}{to_caption(said)}\n")
    return "".join(lines)


def to_caption(said: Utterance, *, named: bool = True) -> str:
    """ "Mom: Good job! [UP]", for formats that have no place of their own for a speaker or a code."""
    code = f" [{said.code.label}]" if said.code else ""
    label = f"{said.speaker}: " if said.speaker and named else ""
    return label + said.text + code
