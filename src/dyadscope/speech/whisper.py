"""What the two ways of running Whisper share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from dyadscope.speech.spectrum import PER_MS, Floats, to_mel

WINDOW_MS = 30_000
FRAME_MS = 20
FRAMES = WINDOW_MS // FRAME_MS
MOST_TOKENS = 224


class Prompt(NamedTuple):
    """`hint` is earlier text for Whisper to follow on from. `start` opens the transcript, and `end` closes it."""

    hint: list[int]
    start: list[int]
    end: int
    no_speech: int


class Decoded(NamedTuple):
    """One window's text. `frames` has the frame at which each token starts, and then the one at which the last ends."""

    tokens: list[int]
    probabilities: Sequence[float]
    frames: Sequence[int]
    no_speech: float


class Engine(Protocol):
    def decode(
        self, sounds: Sequence[Floats], prompt: Prompt, tick: Callable[[], None], carefully: bool
    ) -> list[Decoded]:
        """Decode a batch of windows, and call `tick` as each is encoded."""


def count_frames(sound: Floats) -> int:
    return max(len(sound) // PER_MS // FRAME_MS, 8)


def to_features(sound: Floats, bands: int, length_ms: int = WINDOW_MS) -> Floats:
    power = to_mel(np.pad(sound, (0, length_ms * PER_MS - len(sound))), bands)
    log = np.log10(np.maximum(power, 1e-10))
    return np.ascontiguousarray(((np.maximum(log, log.max() - 8) + 4) / 4).T[None])
