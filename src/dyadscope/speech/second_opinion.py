"""Gives a short sentence to another voice if it clearly sounds like that one. A quick reply can hide inside a turn."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dyadscope.conversation import Utterance
from dyadscope.speech.audio import Recording, Span
from dyadscope.speech.diarization import Diarization, to_name
from dyadscope.speech.embedding import embed
from dyadscope.speech.pitch import find_pitches
from dyadscope.speech.progress import Workers
from dyadscope.speech.spectrum import PER_MS, Floats

_SHORTEST_MS, _LONGEST_MS = 300, 2000
_CLEAR_LEAD = 0.1
_PITCH_WEIGHT, _LEAST_SPREAD = 0.025, 1.5


def _fit_pitch(spans: Sequence[Span], owners: Sequence[int], voices: int, recording: Recording) -> Floats:
    """A penalty for each sentence and voice. It is small for a voice whose pitch ranges widely, as a parent's may."""
    heard = (find_pitches(recording.cut(span)[: 1000 * PER_MS]) for span in spans)
    tones = np.array([12 * np.log2(np.median(pitches)) if len(pitches) >= 5 else np.nan for pitches in heard])
    penalties = np.zeros((len(spans), voices), np.float32)
    for voice in range(voices):
        own = tones[(np.array(owners) == voice) & ~np.isnan(tones)]
        if len(own) < 3:
            return np.zeros_like(penalties)
        spread = max(1.48 * float(np.median(np.abs(own - np.median(own)))), _LEAST_SPREAD)
        penalties[:, voice] = np.nan_to_num(np.minimum(((tones - np.median(own)) / spread) ** 2, 8)) * _PITCH_WEIGHT
    return penalties


def check_sentences(
    sentences: Sequence[Utterance], diarization: Diarization, recording: Recording, model: Path, workers: Workers
) -> list[Utterance]:
    checked = list(sentences)
    spans = [Span(said.start_ms or 0, said.end_ms or 0) for said in sentences]
    short = [i for i, (start, end) in enumerate(spans) if _SHORTEST_MS <= end - start <= _LONGEST_MS]
    centres = {to_name(voice): centre for voice, centre in diarization.centres.items()}
    names = [name for name in dict.fromkeys(said.speaker for said in sentences) if name in centres]
    if not short or len(names) < 2:
        return checked
    owners = [names.index(said.speaker) for said in sentences]
    alike = embed(recording, [[spans[i]] for i in short], model, workers) @ np.array([centres[n] for n in names]).T
    for i, scores in zip(short, alike - _fit_pitch(spans, owners, len(names), recording)[short], strict=True):
        if scores.max() - scores[owners[i]] > _CLEAR_LEAD:
            checked[i] = replace(sentences[i], speaker=names[scores.argmax()])
    return checked
