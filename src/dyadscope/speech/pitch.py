"""The pitch of a voice, by the YIN method (de Cheveigné and Kawahara, 2002)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dyadscope.speech.spectrum import RATE, Floats, Samples, to_floats

_WIDTH, _HOP = 400, 160
_SHORTEST, _LONGEST = RATE // 700, RATE // 70
_SIZE = 640
_VOICED = 0.2


def track_pitch(samples: Samples, voicing: float = _VOICED) -> tuple[Floats, Floats]:
    """Every 10 ms: the pitch in hertz, or 0 where it is faint or unvoiced, and how far from periodic the sound is."""
    if len(samples) < _WIDTH + _LONGEST:
        return np.zeros(0, np.float32), np.zeros(0, np.float32)
    frames = sliding_window_view(to_floats(samples), _WIDTH + _LONGEST)[::_HOP]
    products = np.fft.irfft(np.fft.rfft(frames, _SIZE) * np.fft.rfft(frames[:, :_WIDTH], _SIZE).conj())
    energy = np.cumsum(np.pad(np.square(frames), ((0, 0), (1, 0))), axis=1)
    energy = energy[:, _WIDTH:] - energy[:, : _LONGEST + 1]
    difference = (energy[:, :1] + energy - 2 * products[:, : _LONGEST + 1])[:, 1:]
    ratio = difference * np.arange(1, _LONGEST + 1, dtype=np.float32) / (np.cumsum(difference, axis=1) + 1e-12)
    ratio = ratio[:, _SHORTEST - 1 :]
    dips = (ratio[:, :-1] < voicing) & (ratio[:, :-1] <= ratio[:, 1:])
    voiced = dips.any(axis=1) & (energy[:, 0] > energy[:, 0].max() / 300)
    return np.asarray(voiced * RATE / (dips.argmax(axis=1) + _SHORTEST), np.float32), ratio.min(axis=1).clip(0, 1)


def find_pitches(samples: Samples) -> Floats:
    """In hertz, for the frames that are voiced."""
    pitches = track_pitch(samples)[0]
    return pitches[pitches > 0]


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
