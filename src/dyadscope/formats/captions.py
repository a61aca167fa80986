"""WebVTT and SRT.

Cues are found here by their timing lines. The libraries' own readers drop a cue with odd times or a blank line
before its text, misread Teams' unpadded times, and give no line numbers. They do the writing.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from dyadscope.conversation import Conversation, Utterance
from dyadscope.conversation.clock import to_stamp
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.rejoin import join
from dyadscope.formats.source import Source
from dyadscope.formats.spans import to_spans
from dyadscope.formats.speakers import split_labels
from dyadscope.formats.typed import to_caption

TIMING = re.compile(r"^[ \t]*[-\d][\d:.,-]*:[\w:.,?-]+[ \t]*-->[ \t]*\S*(?:[ \t]+[\w]+:\S+)*[ \t]*$", re.M)

_TIME = re.compile(r"(?:(-?\d{1,4}):)?(-?\d{1,3}):(-?\d\d?)(?:[.,:](-?\d{1,7}))?")
_UNPADDED = re.compile(r"^\d:\d\d?:\d\d?\.\d+ --> ", re.M)
_IDENTIFIER = re.compile(r'\d+|\d+ "(?P<name>.*)" \(\d+\)|(?P<turn>\S+/\d+)-\d+|[\da-f-]{36}(?:-\d+)?')
_ASIDE = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?\s([^<>]*)>")
_MARKUP = re.compile(r"</?(?:[vcibu]|lang|ruby|rt|font)(?:[ .][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.I)


class _Cue(NamedTuple):
    line: int
    identifier: str
    timing: str
    payload: list[str]


def _parse_time(text: str, unpadded: bool) -> int | None:
    match = _TIME.fullmatch(text)
    if not match:
        return None
    hours, minutes, seconds, fraction = match.groups("0")
    # Older Teams files drop leading zeros everywhere, so that 10.20 is 10.020.
    ms = int(fraction) if unpadded and len(fraction) < 4 else round(float("." + fraction.lstrip("-")) * 1000)
    return 0 if "-" in text else ((int(hours) * 60 + int(minutes)) * 60 + int(seconds)) * 1000 + ms


def _to_cues(draft: Draft) -> Iterator[_Cue]:
    lines = [line.strip() for line in draft.source.text.split("\n")]
    is_vtt = next(filter(None, lines)).startswith("WEBVTT")
    cue, aside = None, False
    for i, text in enumerate(lines):
        opens_block = not i or not lines[i - 1]
        before_timing = i + 1 < len(lines) and TIMING.match(lines[i + 1])
        if TIMING.match(text) or (is_vtt and "-->" in text and text[0].isdigit()):
            if cue:
                yield cue
            cue, aside = _Cue(i + 1, lines[i - 1], text, []), False
        elif before_timing and (_IDENTIFIER.fullmatch(text) or (is_vtt and opens_block and " " not in text)):
            continue
        elif before_timing and is_vtt and opens_block and text:
            draft.notice("Skipped as a cue's name, not speech", i + 1)
        elif not text or (is_vtt and opens_block and _ASIDE.match(text)):
            aside = bool(text)
            if aside:
                draft.notice("Skipped as a comment or style, not speech", i + 1)
        elif cue and not aside:
            cue.payload.append(text)
        elif not (aside or is_vtt):
            draft.notice("Skipped as a title, above the first cue", i + 1)
    if cue:
        yield cue


def _to_voices(cue: _Cue, speaker: str) -> Iterator[tuple[str, str]]:
    """Each line of the cue, with its voice. One cue may hold several."""
    for line in cue.payload or [""]:
        first, *rest = _VOICE.split(line)
        if first or not rest:
            yield speaker, first
        for speaker, text in zip(rest[::2], rest[1::2], strict=True):
            yield speaker, text


def _to_pieces(draft: Draft) -> list[tuple[str, Utterance]]:
    """Each line of each cue, after the name of the turn that it is part of."""
    unpadded = bool(_UNPADDED.search(draft.source.text))
    pieces: list[tuple[str, Utterance]] = []
    for cue in _to_cues(draft):
        start, end = (_parse_time(side.strip().partition(" ")[0], unpadded) for side in cue.timing.split("-->", 1))
        if start is None or end is None or end < start:
            draft.notice("The times can't be read, so the words were kept without them", cue.line)
            start = end = None
        known = _IDENTIFIER.fullmatch(cue.identifier)
        name = (known and known["name"]) or ""
        turn = (known and known["turn"]) or str(cue.line)
        for voice, marked_up in _to_voices(cue, name):
            text = tidy(html.unescape(_MARKUP.sub("", marked_up)))
            pieces.append((turn, Utterance(tidy(html.unescape(voice)), text, start, end, cue.line)))
    if not any(said.speaker for _, said in pieces):
        labelled = zip(pieces, split_labels(said.text for _, said in pieces), strict=True)
        pieces = [(turn, replace(said, speaker=name, text=text)) for (turn, said), (name, text) in labelled]

    return pieces


def _to_turns(pieces: list[tuple[str, Utterance]]) -> list[list[Utterance]]:
    """The lines of one cue, and the cues of one Teams turn, are one utterance until the speaker changes."""
    turns: list[list[Utterance]] = []
    latest: dict[str, list[Utterance]] = {}
    for turn, said in pieces:
        group = latest.get(turn)
        if not group or said.speaker not in ("", group[0].speaker):
            turns.append([said])
            latest[turn] = turns[-1]
        elif group[-1].line == said.line:
            group[-1] = replace(group[-1], text=f"{group[-1].text} {said.text}".strip())
        else:
            group.append(said)
    return turns


def read_captions(source: Source) -> list[Conversation]:
    draft = Draft(source)
    for group in _to_turns(_to_pieces(draft)):
        draft.add(join(group))
    return [draft.finish()]


def to_vtt(conversation: Conversation) -> str:
    import webvtt

    captions = []
    for start, end, said in to_spans(conversation, "WebVTT"):
        voice = f"<v {html.escape(said.speaker, quote=False)}>" if said.speaker else ""
        words = html.escape(to_caption(said, named=False), quote=False)
        captions.append(webvtt.Caption(to_stamp(start), to_stamp(end), voice + words))
    return str(webvtt.WebVTT(captions=captions).content)


def to_srt(conversation: Conversation) -> str:
    import srt

    subtitles = [
        srt.Subtitle(i, timedelta(milliseconds=start), timedelta(milliseconds=end), to_caption(said))
        for i, (start, end, said) in enumerate(to_spans(conversation, "SRT"), 1)
    ]
    return str(srt.compose(subtitles, reindex=False))
