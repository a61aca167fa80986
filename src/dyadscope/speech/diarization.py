"""Who speaks when."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dyadscope.speech.activity import Segment
from dyadscope.speech.audio import Recording, Span
from dyadscope.speech.channels import split_by_channel
from dyadscope.speech.clustering import SAME_VOICE, Samples, find_voices
from dyadscope.speech.embedding import embed
from dyadscope.speech.progress import Workers
from dyadscope.speech.spectrum import Floats

_LONG_MS = 1000
_MOST_SAMPLES = 1200
_BRIDGED_MS = 300
_CLOSE_CALL, _MOST_CLOSE_CALLS = 0.03, 0.15


class Turn(NamedTuple):
    """`channel` is set when the voice has one of its own."""

    span: Span
    voice: int
    channel: int | None = None


class Diarization(NamedTuple):
    """Voices are numbered from 0 as they first speak. `is_clear` is False if they separate poorly."""

    turns: list[Turn]
    is_clear: bool
    centres: dict[int, Floats]
    """Each voice's vector, where it was told from others by sound alone."""


def _length(*spans: Span) -> int:
    return sum(end - start for start, end in spans)


def _label(
    recording: Recording, segments: Sequence[Segment], count: int | None, model: Path, workers: Workers
) -> tuple[list[int], bool, Floats]:
    """Each segment's voice, whether the voices are clear, and their vectors."""
    if count == 1:
        return [0] * len(segments), True, np.zeros((1, 0), np.float32)
    spans = [segment.clean or segment.span for segment in segments]
    # A short segment says little alone, so those of one local voice are also heard end to end.
    short, members = defaultdict(list), defaultdict(list)
    for i, (segment, span) in enumerate(zip(segments, spans, strict=True)):
        members[segment.local].append(i)
        if segment.clean and _length(span) < _LONG_MS:
            short[segment.local].append(span)
    joined = {local: group for local, group in short.items() if len(group) > 1}
    groups = [[span] for span in spans] + list(joined.values())
    vectors = embed(recording, groups, model, workers)
    lengths = np.array([_length(*group) for group in groups])
    local = np.array([segment.local for segment in segments] + list(joined))
    usable = np.array([bool(segment.clean) for segment in segments] + [True] * len(joined))
    chosen = np.flatnonzero(usable & (lengths >= _LONG_MS * 0.7))
    if len(chosen) < 2 and not count:  # Too little of anyone alone to tell voices apart.
        return [0] * len(segments), True, vectors[:1]
    chosen = chosen if len(chosen) >= max(2, 2 * (count or 0)) else np.arange(len(segments))
    chosen = chosen[:: len(chosen) // _MOST_SAMPLES + 1]
    voices = find_voices(Samples(vectors[chosen], lengths[chosen], local[chosen]), count)

    scores = vectors[: len(segments)] @ voices.centres.T
    trust = np.minimum(lengths / 1500, 1)[: len(segments)] * np.where(usable[: len(segments)], 1, 0.3)
    for group in members.values():
        shared = np.average(scores[group], axis=0, weights=trust[group] + 1e-6)
        scores[group] = (trust[group, None] * scores[group] + 0.4 * shared) / (trust[group, None] + 0.4)
    ranked = np.sort(scores, axis=1)
    close = (ranked[:, -1] - ranked[:, -2] < _CLOSE_CALL) if len(voices.centres) > 1 else np.zeros(len(segments))
    is_clear = voices.likeness < SAME_VOICE - 0.01 and np.average(close, weights=trust + 1e-6) < _MOST_CLOSE_CALLS
    return scores.argmax(axis=1).tolist(), bool(is_clear), voices.centres


def _talks_over_itself(segments: Sequence[Segment], voices: Sequence[int]) -> bool:
    """One person can't, so two must have been taken for one."""
    ends: dict[int, int] = defaultdict(int)
    twice = 0
    for ((start, end), _, _), voice in zip(segments, voices, strict=True):
        twice += max(min(ends[voice], end) - start, 0)
        ends[voice] = max(ends[voice], end)
    return twice > max(_LONG_MS, _length(*(segment.span for segment in segments)) / 50)


def _join(turns: Sequence[Turn], numbers: dict[tuple[int, int | None], int]) -> list[Turn]:
    """Renumber the voices, and join a voice's turns across a short gap in which nobody else speaks."""
    joined: list[Turn] = []
    for span, voice, channel in turns:
        number = numbers[voice, channel]
        last = joined[-1] if joined else None
        if last and last.voice == number and span.start_ms - last.span.end_ms <= _BRIDGED_MS:
            joined[-1] = last._replace(span=Span(last.span.start_ms, max(span.end_ms, last.span.end_ms)))
        else:
            joined.append(Turn(span, number, channel))
    return joined


def diarize(
    recording: Recording, segments: Sequence[Segment], count: int | None, model: Path, workers: Workers
) -> Diarization:
    """`count` fixes the number of voices. Even a person's own channel may carry a second voice, such as a coach's."""
    channels: dict[int | None, Sequence[Segment]] = {**split_by_channel(recording, segments)}  # type: ignore[dict-item]
    if not channels or (count and count != len(channels)):
        channels = {None: segments}
    turns, is_clear = [], True
    for channel, own in channels.items():
        voices, clear, centres = _label(recording, own, count and count // len(channels), model, workers)
        if not count and channel is None and len(set(voices)) == 1 and _talks_over_itself(own, voices):
            voices, clear, centres = _label(recording, own, 2, model, workers)
        clear = clear and (count == 1 or not _talks_over_itself(own, voices))
        turns += [Turn(segment.span, voice, channel) for segment, voice in zip(own, voices, strict=True)]
        is_clear = is_clear and clear
    turns.sort(key=lambda turn: turn.span)
    numbers = {
        voice: number for number, voice in enumerate(dict.fromkeys((turn.voice, turn.channel) for turn in turns))
    }
    by_sound = {number: centres[voice] for (voice, channel), number in numbers.items() if channel is None}
    return Diarization(_join(turns, numbers), is_clear, by_sound)


def to_name(voice: int) -> str:
    return f"Speaker {voice + 1}"
