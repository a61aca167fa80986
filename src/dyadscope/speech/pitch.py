"""The pitch of a voice, by the YIN method (de Cheveigné and Kawahara, 2002)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dyadscope.speech.spectrum import RATE, Floats, Samples, to_floats

_WIDTH, _HOP = 400, 160
_SHORTEST, _LONGEST = RATE // 700, RATE // 70
_VOICED = 0.2


def find_pitches(samples: Samples) -> Floats:
    """In hertz, every 10 ms, for the frames that are voiced and not faint."""
    if len(samples) < _WIDTH + _LONGEST:
        return np.zeros(0, np.float32)
    frames = sliding_window_view(to_floats(samples), _WIDTH + _LONGEST)[::_HOP]
    products = np.fft.irfft(np.fft.rfft(frames, 1024) * np.fft.rfft(frames[:, :_WIDTH], 1024).conj())
    energy = np.cumsum(np.pad(np.square(frames), ((0, 0), (1, 0))), axis=1)
    energy = energy[:, _WIDTH:] - energy[:, : _LONGEST + 1]
    difference = (energy[:, :1] + energy - 2 * products[:, : _LONGEST + 1])[:, 1:]
    ratio = difference * np.arange(1, _LONGEST + 1) / (np.cumsum(difference, axis=1) + 1e-12)
    ratio = ratio[:, _SHORTEST - 1 :]
    dips = (ratio[:, :-1] < _VOICED) & (ratio[:, :-1] <= ratio[:, 1:])
    voiced = dips.any(axis=1) & (energy[:, 0] > energy[:, 0].max() / 300)
    return np.asarray(RATE / (dips.argmax(axis=1)[voiced] + _SHORTEST), dtype=np.float32)


def find_rise(samples: Samples) -> float | None:
    """Semitones by which a sentence ends above both its last dip and its usual pitch. None if that is unclear."""
    tones = 12 * np.log2(find_pitches(samples))
    if len(tones) < 12:
        return None
    ending = np.median(sliding_window_view(tones[-40:], 5), axis=1)
    if np.abs(np.diff(ending)).max() > 4:  # A jump of octave, or another voice.
        return None
    # A rise and then a fall is emphasis, not a question.
    fall = ending[ending.argmin() :].max() - ending[-1]
    return round(float(ending[-1] - fall - max(ending.min(), np.median(tones))), 1)
