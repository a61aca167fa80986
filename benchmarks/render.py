"""Synthetic recordings: written dialogue spoken by text-to-speech, in a room, with some overlap and noise."""

import os
import wave
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import ROOT
from scipy.signal import fftconvolve, lfilter, resample_poly

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Piper and faster-whisper load ONNX Runtime themselves.

RATE = 16_000
FOLDER = ROOT / "build" / "audio"
# Piper's voices, and how much faster each is played back. That raises the child's pitch and formants alike.
VOICES = {
    "mother": ("ljspeech", 1.0),
    "father": ("john", 1.0),
    "therapist": ("norman", 1.0),
    "child": ("kristin", 1.45),
}


class Spoken(NamedTuple):
    speaker: str
    start: float
    end: float
    text: str


@cache
def load_voice(name: str) -> Any:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", stem + end) for end in ("", ".json")))


def speak(voice: str, text: str) -> np.ndarray:
    from piper import SynthesisConfig

    name, speed = VOICES[voice]
    chunks = list(load_voice(name).synthesize(text, SynthesisConfig(length_scale=speed)))
    sound = np.concatenate([chunk.audio_float_array for chunk in chunks])
    sound = resample_poly(sound, RATE // 50, round(chunks[0].sample_rate * speed / 50))
    loud = np.flatnonzero(np.abs(sound) > 0.02)
    return sound[max(loud[0] - 320, 0) : loud[-1] + 320] * 0.05 / sound.std()


def render(lines: Iterable[tuple[str, str]], seed: int) -> tuple[np.ndarray, list[Spoken]]:
    """Gaps are 0.1 to 1.5 s. One change of speaker in ten overlaps by up to 0.4 s. The noise is 20 dB down."""
    random, at, clips, spoken = np.random.default_rng(seed), 1.0, [], list[Spoken]()
    for voice, text in lines:
        if spoken:
            overlaps = voice != spoken[-1].speaker and random.random() < 0.1
            at = spoken[-1].end + (-random.uniform(0.1, 0.4) if overlaps else random.uniform(0.1, 1.5))
        clips.append(speak(voice, text) * random.uniform(0.6, 1.2))
        spoken.append(Spoken(voice, at, at + len(clips[-1]) / RATE, text))
    sound = np.zeros(round((spoken[-1].end + 1) * RATE))
    for clip, line in zip(clips, spoken, strict=True):
        sound[round(line.start * RATE) :][: len(clip)] += clip
    # An echo that dies away in 0.4 s, 8 dB below the direct sound.
    echo = random.normal(size=int(0.4 * RATE)) * np.logspace(0, -3, int(0.4 * RATE))
    echo *= 0.4 / np.linalg.norm(echo)
    echo[0] = 1
    hum = lfilter([1], [1, -0.9], random.normal(size=len(sound)))
    return fftconvolve(sound, echo)[: len(sound)] + hum * 0.005 / hum.std(), spoken


def make_toy_noise(seconds: int, seed: int) -> np.ndarray:
    """Silence, with clatter, rattles, squeaks, beeps and little tunes."""
    random = np.random.default_rng(seed)
    sound = random.normal(size=seconds * RATE) * 0.001
    for start in random.uniform(0, seconds - 3, size=seconds // 3):
        time, pitch = np.arange(int(random.uniform(0.1, 2.5) * RATE)) / RATE, random.uniform(200, 1500)
        hiss, notes = random.normal(size=len(time)), random.integers(0, 12, size=12)[(time * 4).astype(int)]
        event = (
            hiss * np.exp(-time * 25) + np.sin(2 * np.pi * pitch * time) * np.exp(-time * 12),
            hiss * np.exp(-(time % 0.09) * 60),
            np.sin(2 * np.pi * pitch * (time + 0.3 * time**2) + 6 * np.sin(40 * time)) * np.hanning(len(time)),
            np.sign(np.sin(2 * np.pi * pitch * time)) * (time % 0.4 < 0.2) / 3,
            sum(np.sin(2 * np.pi * 262 * k * 2 ** (notes / 12) * time) / k for k in (1, 2, 3))
            * np.exp(-(time % 0.25) * 6),
        )[random.integers(5)]
        sound[int(start * RATE) :][: len(event)] += event * random.uniform(0.03, 0.25)
    return sound


def write_wav(path: Path, sound: np.ndarray) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.clip(sound, -1, 1) * 32767).astype("<i2").tobytes())
    return path
