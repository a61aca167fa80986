"""Prosody and spectrum of a voice, on NumPy and SciPy. Every value is finite, whatever the hiss or the dropouts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from dyadscope.speech.pitch import track_pitch
from dyadscope.speech.spectrum import RATE, Floats, Samples, to_floats, to_mel

_BANDS, _CEPSTRA = 32, 13
_PITCH, _APERIODICITY, _POWER, _FIRST_BAND = range(4)
_BLOCK = 5 * RATE
_VOICING = 0.35  # Lenient, since old tapes are noisy.
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


class Voice(NamedTuple):
    """What a report shows. The range is from the 10th to the 90th percentile. Loudness is below full scale."""

    pitch_hz: float | None
    pitch_range_semitones: float | None
    loudness_db: float | None
    words_per_minute: float | None


def to_pieces(clips: Sequence[Samples], size: int) -> Iterator[Samples]:
    """Even pieces of at most `size` samples, and at least a tenth of a second."""
    for clip in clips:
        if len(clip) >= RATE // 10:
            yield from np.array_split(clip, -(-len(clip) // size))


def _to_frames(piece: Samples) -> Floats:
    """Every 10 ms: pitch, aperiodicity, power, then the mel bands."""
    pitches, noise = track_pitch(piece, _VOICING)
    bands = to_mel(to_floats(piece), _BANDS)[2 : 2 + len(pitches)]
    return np.column_stack([pitches[: len(bands)], noise[: len(bands)], bands.sum(axis=1), bands])


def _summarise(tracks: Floats) -> Floats:
    """Each column's mean, SD and quantiles, and the mean size of its steps."""
    if len(tracks) < 2:
        return np.zeros((3 + len(_QUANTILES)) * tracks.shape[1], np.float32)
    tracks = np.ascontiguousarray(tracks.T)
    levels = np.sort(tracks, axis=1)[:, [round(share * (tracks.shape[1] - 1)) for share in _QUANTILES]]
    return np.concatenate([tracks.mean(1), tracks.std(1), np.abs(np.diff(tracks)).mean(1), levels.ravel()])


def describe_prosody(clips: Sequence[Samples]) -> Floats:
    frames = np.vstack([np.zeros((1, _FIRST_BAND + _BANDS), np.float32), *map(_to_frames, to_pieces(clips, _BLOCK))])
    frames = frames[frames[:, _POWER] >= frames[:, _POWER].max() * 1e-7]  # A dropout is no part of the voice.
    pitches = frames[:, _PITCH]
    power = frames[:, _POWER] + 1e-10
    bands = frames[:, _FIRST_BAND:] + 1e-10
    voiced = pitches > 0
    usual = np.quantile(power, 0.9)
    logs = np.log(bands / usual + 1e-5)
    shares = bands / bands.sum(axis=1, keepdims=True)
    places = np.linspace(0, 1, _BANDS, dtype=np.float32)
    shape = [np.log(power / usual + 1e-5), frames[:, _APERIODICITY], shares @ places, logs @ (places - 0.5) / 8]
    tracks = np.column_stack(
        [*shape, fft.dct(logs, norm="ortho")[:, 1 : _CEPSTRA + 1], logs.reshape(len(logs), 8, -1).mean(2)]
    )
    tones = 12 * np.log2(pitches[voiced] / 100)
    rises = np.diff(tones)[np.diff(np.flatnonzero(voiced)) == 1].clip(-2, 2)
    onsets = (np.diff(voiced.astype(np.int8)) > 0).mean() if len(voiced) > 1 else 0
    rhythm = [voiced.mean(), onsets, voiced.mean() / (onsets + 1e-2), (power < usual / 100).mean()]
    parts = [_summarise(tracks[voiced]), _summarise(tracks[~voiced])[: 3 * tracks.shape[1]], _summarise(tones[:, None])]
    return np.concatenate([*parts, _summarise(rises[:, None]), rhythm], dtype=np.float32)


def describe_voice(clips: Sequence[Samples], words: int, gain: float) -> Voice:
    """`gain` is by how much the clips were made louder than the recording."""
    pieces = list(to_pieces(clips, _BLOCK))
    if not pieces:
        return Voice(None, None, None, None)
    pitches = np.concatenate([track_pitch(piece)[0] for piece in pieces])
    size = sum(map(len, pieces))
    energy = sum(float(np.square(to_floats(piece)).sum()) for piece in pieces)
    low, middle, high = np.quantile(pitches[pitches > 0], (0.1, 0.5, 0.9)) if (pitches > 0).sum() >= 20 else (0, 0, 0)
    return Voice(
        pitch_hz=round(float(middle)) if middle else None,
        pitch_range_semitones=round(float(12 * np.log2(high / low)), 1) if middle else None,
        loudness_db=round(float(10 * np.log10(energy / size / gain**2)), 1) if energy else None,
        words_per_minute=round(words * 60 * RATE / size),
    )
