"""Packs speech into Whisper's 30-second windows, and unpacks the words.

Silence is left out, so Whisper has nothing to invent words for and no time to waste. It hears a dialogue best in
order of time, but may then drop a repeated phrase, which is what a reflection is. So play is packed by voice.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from dyadscope.conversation import Word
from dyadscope.speech.attribution import attribute
from dyadscope.speech.audio import LEVEL_MS, Recording, Span
from dyadscope.speech.diarization import Turn
from dyadscope.speech.whisper import WINDOW_MS

_PAD_MS = 150
_END_MS = 300  # With no silence at the end of a window, Whisper holds back its last words.
_SLIGHT_OVERLAP_MS = 400
_LONGEST_MS = 12_000


class Clip(NamedTuple):
    """A stretch to recognise. It has several turns where voices talk over each other."""

    span: Span
    turns: tuple[Turn, ...]

    @property
    def spoken(self) -> Span:
        """Without the padding."""
        start, end = min(turn.span.start_ms for turn in self.turns), max(turn.span.end_ms for turn in self.turns)
        return Span(*(min(max(edge, self.span.start_ms), self.span.end_ms) for edge in (start, end)))

    @property
    def gap_ms(self) -> int:
        """The silence after it in a window. Whisper passes over a lone word that has too little around it."""
        return 400 if self.span.end_ms - self.span.start_ms < 1200 else 100

    @property
    def room_ms(self) -> int:
        return self.span.end_ms - self.span.start_ms + self.gap_ms


def _split_long(clip: Clip, recording: Recording) -> Iterator[Clip]:
    """Cut at the quietest moments. Short clips also fill windows better."""
    start, end = clip.span
    while end - start > _LONGEST_MS:
        low, high = (start + _LONGEST_MS // 3) // LEVEL_MS, min(start + _LONGEST_MS, end - 1000) // LEVEL_MS
        quiet = np.convolve(recording.levels[low:high].sum(axis=1), np.ones(9), "valid")
        cut = (low + 4 + int(quiet.argmin())) * LEVEL_MS
        yield clip._replace(span=Span(start, cut))
        start = cut
    yield clip._replace(span=Span(start, end))


def to_clips(turns: Sequence[Turn], recording: Recording) -> list[Clip]:
    tracks: dict[int | None, list[Clip]] = {}
    for turn in turns:
        clips = tracks.setdefault(turn.channel, [])
        start, end = turn.span
        padded = Span(max(start - _PAD_MS, 0), min(end + _PAD_MS, recording.length_ms))
        last = clips[-1] if clips else None
        if last and padded.start_ms < last.span.end_ms:
            spoken_until = max(each.span.end_ms for each in last.turns)
            shortest = min(end - start, last.room_ms)
            if spoken_until - start > min(_SLIGHT_OVERLAP_MS, shortest // 2) or last.turns[-1].voice == turn.voice:
                clips[-1] = Clip(Span(last.span.start_ms, max(last.span.end_ms, padded.end_ms)), (*last.turns, turn))
                continue
            middle = max((spoken_until + start) // 2, last.span.start_ms + 1)
            clips[-1] = last._replace(span=Span(last.span.start_ms, middle))
            padded = Span(middle, padded.end_ms)
        if padded.end_ms > padded.start_ms:
            clips.append(Clip(padded, (turn,)))
    return [part for clips in tracks.values() for clip in clips for part in _split_long(clip, recording)]


def pack(clips: Sequence[Clip], *, by_voice: bool) -> list[list[int]]:
    """The numbers of the clips in each window. They are in order, except that a short one may fill a gap."""
    windows: list[list[int]] = []
    rooms: list[int] = []
    for i in sorted(range(len(clips)), key=lambda i: (clips[i].turns[0].voice * by_voice, clips[i].span)):
        fitting = (k for k in range(max(len(rooms) - 2, 0), len(rooms)) if clips[i].room_ms <= rooms[k])
        if (k := next(fitting, len(rooms))) == len(rooms):
            windows.append([])
            rooms.append(WINDOW_MS - _END_MS)
        windows[k].append(i)
        rooms[k] -= clips[i].room_ms
    return windows


def unpack(words: Sequence[Word], clips: Sequence[Clip]) -> list[list[Word]]:
    """Each clip's words, on the recording's clock."""
    offsets = [0, *accumulate(clip.room_ms for clip in clips)]
    found: list[list[Word]] = [[] for _ in clips]
    owners = attribute(words, ((Span(*edges), i) for i, edges in enumerate(pairwise(offsets))))
    for word, i in zip(words, owners, strict=True):
        low, high = clips[i].spoken
        start = clips[i].span.start_ms + word.start_ms - offsets[i]
        found[i].append(replace(word, start_ms=min(max(start, low), high)))
    # Whisper's times run early, so the only word after a pause may land at the very end of the clip before it.
    for (before, clip), (earlier, own) in zip(pairwise(clips), pairwise(found), strict=True):
        goes_on = before.turns[-1].voice == clip.turns[0].voice and before.span.end_ms <= clip.span.start_ms
        if goes_on and not own and len(earlier) > 1 and earlier[-1].start_ms == before.spoken.end_ms:
            own.append(earlier.pop())
    return [_fill(own, clip.spoken) for clip, own in zip(clips, found, strict=True)]


def _fill(words: list[Word], spoken: Span) -> list[Word]:
    """Stretch words over their clip. Whisper ends them early, and the voice is known to sound throughout."""
    starts = [spoken.start_ms, *(word.start_ms for word in words[1:]), spoken.end_ms]
    return [
        replace(word, start_ms=start, end_ms=end) for word, (start, end) in zip(words, pairwise(starts), strict=False)
    ]
