"""Finds speech, and changes of voice, with pyannote's segmentation model.

The model hears ten seconds at a time and tells up to three voices apart in them, overlap included. Which voice
is which across windows is left to `diarization`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyadscope.models.runtime import open_session
from dyadscope.speech.audio import Recording, Span
from dyadscope.speech.progress import Workers
from dyadscope.speech.spectrum import PER_MS, to_floats

_WINDOW_MS, _MARGIN_MS = 10_000, 500
_FRAME_MS, _FIRST_FRAME_MS = 270 / PER_MS, 22
_BATCH = 4
_SHORTEST_MS, _BRIDGED_MS = 80, 200
# The model's seven classes: nobody, each voice alone, and each pair.
_VOICES = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], dtype=np.float32)


class Segment(NamedTuple):
    """A stretch of one voice. `local` names that voice within its window. `clean` is its longest part alone."""

    span: Span
    local: tuple[int, int]
    clean: Span | None


def find_runs(active: NDArray[np.bool_], bridged: float = 0) -> Iterator[tuple[int, int]]:
    """The start and stop of each run of True, across gaps of up to `bridged`."""
    edges = np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2)
    apart = edges[1:, 0] - edges[:-1, 1] > bridged
    starts, stops = edges[np.append(True, apart)[: len(edges)], 0], edges[np.append(apart, True)[: len(edges)], 1]
    return zip(starts.tolist(), stops.tolist(), strict=True)


def _to_segments(log_odds: NDArray[np.float32], window: int, start_ms: int, kept: Span) -> Iterator[Segment]:
    odds = np.exp(log_odds)
    shares = odds @ _VOICES
    # Where the model is sure of speech but not of whose, the likeliest voice takes it.
    active = (shares > 0.5) | ((odds[:, :1] < 0.5) & (shares == shares.max(axis=1, keepdims=True)))

    def to_span(first: int, stop: int) -> Span:
        return Span(*(round(start_ms + _FIRST_FRAME_MS + frame * _FRAME_MS) for frame in (first, stop)))

    for voice in range(3):
        for first, stop in find_runs(active[:, voice], _BRIDGED_MS / _FRAME_MS):
            whole = to_span(first, stop)
            span = Span(max(whole.start_ms, kept.start_ms), min(whole.end_ms, kept.end_ms))
            if span.end_ms > span.start_ms and whole.end_ms - whole.start_ms >= _SHORTEST_MS:
                others = np.delete(active[first:stop], voice, axis=1).any(axis=1)
                alone = max(find_runs(~others), key=lambda run: run[1] - run[0], default=None)
                yield Segment(span, (window, voice), alone and to_span(first + alone[0], first + alone[1]))


def find_segments(recording: Recording, model: Path, workers: Workers) -> list[Segment]:
    session, step = open_session(model), _WINDOW_MS - 2 * _MARGIN_MS
    starts = range(0, max(recording.length_ms - 2 * _MARGIN_MS, 1), step)

    def listen(batch: range) -> list[Segment]:
        sounds = np.zeros((len(batch), 1, _WINDOW_MS * PER_MS), dtype=np.float32)
        for row, start in zip(sounds, batch, strict=True):
            samples = recording.cut(Span(start, start + _WINDOW_MS))
            row[0, : len(samples)] = to_floats(samples)
        segments: list[Segment] = []
        for start, log_odds in zip(batch, session.run(None, {"input_values": sounds})[0], strict=True):
            end = recording.length_ms if start == starts[-1] else start + _MARGIN_MS + step
            segments += _to_segments(log_odds, start // step, start, Span(start and start + _MARGIN_MS, end))
        return segments

    batches = [starts[i : i + _BATCH] for i in range(0, len(starts), _BATCH)]
    return sorted(segment for found in workers.map("Finding speech", listen, batches) for segment in found)
