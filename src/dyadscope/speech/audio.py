"""Decodes any recording with PyAV, to 16 kHz. It streams, so only the mix of the channels is ever held whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from dyadscope.conversation import InputError
from dyadscope.conversation.clock import to_clock
from dyadscope.speech.progress import Progress
from dyadscope.speech.spectrum import PER_MS, RATE, Floats, Samples

MOST_HOURS = 6
LEVEL_MS = 20

_BLOCK = 10 * RATE
_LEAST_GAP_MS = 250
_LEAST_PEAK, _MOST_CLIPPED = 8000, 0.02
_MOST_FAILURES = 10_000
_CONTAINERS = "wav,w64,mp3,mov,mp4,m4a,flac,ogg,matroska,webm,aac,aiff,asf,avi,caf,amr,mpeg,mpegts"


class Span(NamedTuple):
    start_ms: int
    end_ms: int


@dataclass
class Recording:
    """`levels` is each channel's power every 20 ms. `lost` has the stretches that could not be decoded."""

    path: Path
    samples: Samples
    levels: Floats
    lost: list[Span] = field(default_factory=list)
    is_clipped: bool = False
    gain: int = 1

    @property
    def length_ms(self) -> int:
        return len(self.samples) // PER_MS

    def cut(self, span: Span) -> Samples:
        return self.samples[span.start_ms * PER_MS : span.end_ms * PER_MS]


class _Decoder:
    """Blocks of samples by channel, on the file's own clock: what can't be decoded becomes silence."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lost: list[Span] = []
        try:
            # The lists keep a playlist in disguise from opening other files, or the network.
            options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
            self.container = av.open(path.absolute(), container_options=options)
        except (FileNotFoundError, PermissionError) as error:
            raise InputError(f"it can't be opened ({error.strerror}). Check its name and folder.", file=path) from error
        except av.FFmpegError as error:
            raise InputError(
                "this is not a recording, or it was cut short before its end was written. If it is a transcript, "
                "give it its right suffix; otherwise copy or export it again.",
                file=path,
            ) from error
        if not self.container.streams.audio:
            self.container.close()
            raise InputError("it has no sound track. Export the video again, with its sound.", file=path)
        self.stream = self.container.streams.audio[0]
        seconds = float((self.stream.duration or 0) * (self.stream.time_base or 0))
        self.stated_ms = round(seconds * 1000) or (self.container.duration or 0) // 1000
        with path.open("rb") as file:
            kind, size = file.read(4), int.from_bytes(file.read(4), "little")
        # For a WAV file that was cut short, FFmpeg gives the length of what is left. Huge sizes mean "unknown".
        if kind == b"RIFF" and path.stat().st_size < size < 0x7FFF0000:
            self.stated_ms = round(self.stated_ms * size / path.stat().st_size)

    def _check_length(self, ms: float) -> None:
        if ms > MOST_HOURS * 3_600_000:
            raise InputError(f"it is longer than {MOST_HOURS} hours. Split it into parts.", file=self.path)

    def _frames(self) -> Iterator[av.AudioFrame]:
        """Read on past damage. The gap shows in the next frame's time, or in the length."""
        failures = 0
        while failures < _MOST_FAILURES:
            try:
                for packet in self.container.demux(self.stream):
                    for frame in self.stream.decode(packet):
                        failures = 0
                        yield frame
                return
            except av.FFmpegError:
                failures += 1

    def _pieces(self) -> Iterator[Samples]:
        resampler = layout = last_setup = None
        heard = 0.0
        origin = (self.container.start_time or 0) / 1000
        for frame in self._frames():
            layout = layout or frame.layout
            setup = (frame.format.name, frame.layout.name, frame.rate)
            if setup != last_setup:
                resampler = av.AudioResampler("s16", layout, RATE)
                last_setup = setup
            gap = 0 if frame.time is None else frame.time * 1000 - origin - heard
            self._check_length(heard + max(gap, 0))
            if gap > _LEAST_GAP_MS:
                if heard:
                    self.lost.append(Span(round(heard), round(heard + gap)))
                silent = round(gap * PER_MS)
                for start in range(0, silent, _BLOCK):
                    yield np.zeros((min(_BLOCK, silent - start), layout.nb_channels), np.int16)
                heard += gap
            heard += frame.samples * 1000 / frame.rate
            frame.pts = None
            for part in resampler.resample(frame) if resampler else ():
                yield part.to_ndarray().reshape(-1, layout.nb_channels).astype(np.int16, copy=False)
        if self.stated_ms - heard > max(1500, heard / 50):
            self.lost.append(Span(round(heard), self.stated_ms))

    def __iter__(self) -> Iterator[Samples]:
        with self.container:
            self._check_length(self.stated_ms)
            pieces, size = [], 0
            for piece in self._pieces():
                pieces.append(piece)
                size += len(piece)
                if size >= _BLOCK:
                    joined = np.concatenate(pieces)
                    size %= _BLOCK
                    yield joined[: len(joined) - size]
                    pieces = [joined[len(joined) - size :]]
            if size:
                yield np.concatenate(pieces)


def _to_mix(block: Floats) -> Samples:
    """The channels' mean or, where they cancel because one is wired backwards, the loudest."""
    mix, powers = block.mean(axis=1), np.square(block).mean(axis=0)
    cancels = np.square(mix).mean() * 2 * block.shape[1] ** 2 < powers.max()
    return np.asarray(block[:, powers.argmax()] if cancels else mix, dtype=np.int16)


def find_length(path: Path) -> int:
    """In milliseconds. A file that does not state it, such as one from a browser, is decoded."""
    decoder = _Decoder(path)
    with decoder.container:
        return decoder.stated_ms or sum(map(len, decoder)) // PER_MS


def decode(path: Path, progress: Progress) -> Recording:
    decoder = _Decoder(path)
    mix = bytearray()
    levels = []
    step = LEVEL_MS * PER_MS
    for block in decoder:
        sound = np.asfortranarray(block, dtype=np.float32)
        mix += _to_mix(sound).tobytes()
        levels.append(np.square(sound[: len(sound) // step * step].T).reshape(sound.shape[1], -1, step).mean(axis=2).T)
        progress("Decoding", len(mix) / 2 / PER_MS, max(decoder.stated_ms, 1))
    if len(mix) < RATE:
        raise InputError("under half a second of sound could be decoded from it. Copy or export it again.", file=path)
    recording = Recording(path, np.frombuffer(mix, np.int16), np.concatenate(levels), decoder.lost)
    if recording.levels.max() < 10:
        raise InputError(f"it is silent for all its {to_clock(recording.length_ms)}. Check the microphone.", file=path)
    samples, blocks = recording.samples, range(0, len(recording.samples), _BLOCK)
    peak = max(int(samples.max()), -int(samples.min()), 1)
    clipped = sum(int((np.abs(samples[i : i + _BLOCK].astype(np.int32)) >= 32_000).sum()) for i in blocks)
    recording.is_clipped = clipped > _MOST_CLIPPED * len(samples)
    recording.gain = max(_LEAST_PEAK // peak, 1)  # The models miss speech that is very faint.
    samples *= recording.gain
    return recording


def cut_channels(path: Path, wanted: Sequence[tuple[int, Span]]) -> list[Samples]:
    """Decode again, keeping only the spans that are wanted of each channel."""
    clips = [np.zeros((span.end_ms - span.start_ms) * PER_MS, np.int16) for _, span in wanted]
    edges = np.array([span for _, span in wanted]).reshape(-1, 2) * PER_MS
    at = 0
    for block in _Decoder(path):
        for i in np.flatnonzero((edges[:, 0] < at + len(block)) & (edges[:, 1] > at)).tolist():
            low, high = max(edges[i, 0], at), min(edges[i, 1], at + len(block))
            clips[i][low - edges[i, 0] : high - edges[i, 0]] = block[low - at : high - at, wanted[i][0]]
        at += len(block)
    return clips
