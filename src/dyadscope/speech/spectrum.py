"""The mel spectrogram that Whisper and the speaker encoder both start from: 25 ms frames, every 10 ms."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

RATE = 16_000
PER_MS = RATE // 1000

Floats = NDArray[np.float32]
Samples = NDArray[np.int16]

_FRAME, _HOP = 400, 160


@cache
def _filters(bands: int) -> Floats:
    """Slaney's triangles: even steps up to 1 kHz (15 mel), and even ratios above."""
    ratio = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / ratio, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(ratio * (mels - 15)))
    hertz = np.fft.rfftfreq(_FRAME, 1 / RATE)
    triangles = [np.interp(hertz, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(bands)]
    return np.array(triangles, dtype=np.float32).T


def to_floats(samples: Samples) -> Floats:
    return np.multiply(samples, 1 / 32768, dtype=np.float32)


def to_mel(sound: Floats, bands: int) -> Floats:
    """Power by frame and band."""
    frames = sliding_window_view(np.pad(sound, _FRAME // 2, mode="reflect"), _FRAME)[::_HOP][: len(sound) // _HOP]
    spectrum = np.fft.rfft(frames * np.hanning(_FRAME + 1)[:-1].astype(np.float32))
    return np.asarray((spectrum.real**2 + spectrum.imag**2) @ _filters(bands), dtype=np.float32)
