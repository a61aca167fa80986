"""Speech samples as the subjects of a rater: their voice, their words, and both."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from sklearn.preprocessing import StandardScaler

from dyadscope.api import voices
from dyadscope.api.interviews import load_emotion_model
from dyadscope.api.plan import Plan
from dyadscope.api.subjects import Settings
from dyadscope.conversation import Conversation, InputError, Utterance
from dyadscope.features.design import Design, Part, hash_terms, to_terms
from dyadscope.features.sentence_vectors import SentenceEncoder
from dyadscope.features.smile import is_smile
from dyadscope.features.text import MARKS, to_phrase
from dyadscope.learning.linear import Linear
from dyadscope.learning.search import Block, Features
from dyadscope.learning.text_features import Texts
from dyadscope.methods.emotion.measures import describe_codes, measure
from dyadscope.methods.emotion.samples import Sample
from dyadscope.methods.emotion.scheme import Rules
from dyadscope.speech.spectrum import Floats

RATINGS = ("warmth", "negativity")
_PUNCTUATED = "-pun"


def _to_raw_words(text: str) -> list[str]:
    return re.findall(r"[\w']+|[^\w\s]", text.lower())


def _to_voice_kinds(name: str) -> Sequence[str]:
    if name == "voice":
        return voices.OURS
    return [name] if name in voices.OURS or is_smile(name) else []


def is_voice(name: str) -> bool:
    return bool(_to_voice_kinds(name))


def _measure(sample: Sample) -> Floats:
    """What the shipped model makes of it: its `RATINGS`, and then its codes."""
    own = measure(sample, load_emotion_model().card.settings["scales"], Rules())
    return np.array([own.warmth.value, own.negativity.value, *describe_codes(sample)], np.float32)


@dataclass
class SpeechSamples:
    kind: ClassVar[str] = "samples"
    samples: list[Sample]
    plan: Plan
    _voices: dict[str, Floats] = field(default_factory=dict)
    _blocks: dict[str, tuple[Block, ...]] = field(default_factory=dict)
    _vectors: list[Floats] = field(default_factory=list)

    @property
    def conversations(self) -> list[Conversation]:
        return [sample.conversation for sample in self.samples]

    @property
    def children(self) -> list[str]:
        return [sample.child for sample in self.samples]

    @property
    def has_voice(self) -> bool:
        return all(sample.recording for sample in self.samples)

    @cached_property
    def has_words(self) -> bool:
        return any(sample.words for sample in self.samples)

    def take(self, cases: Sequence[int]) -> "SpeechSamples":
        return SpeechSamples([self.samples[case] for case in cases], self.plan)

    def find_problem(self, case: int, settings: Settings | None = None) -> str:
        sample = self.samples[case]
        if settings and settings["voice"] and not (sample.recording and sample.spans):
            return "the rater listens to the voice, and there is no recording with times"
        needs_words = settings["words"] if settings else self.has_words
        return Rules().find_problem(sample.words) if needs_words else ""

    def choose_settings(self) -> Settings:
        if unknown := set(self.plan.features) - {"voice", "text"}:
            raise InputError(f'--features is "{min(unknown)}". A saved rater uses voice, text or both.')
        chosen = self.plan.features
        voice = "voice" in chosen if chosen else self.has_voice
        words = "text" in chosen if chosen else self.has_words
        if words and not self.has_words:
            raise InputError("these recordings are too short for their words to be rated. Use --features voice.")
        return {"subjects": self.kind, "voice": voice, "words": words}

    def measure_voices(self, names: Sequence[str]) -> None:
        """Several kinds at once are quicker than one by one."""
        wanted = dict.fromkeys(kind for name in names for kind in _to_voice_kinds(name))
        if kinds := [kind for kind in wanted if kind not in self._voices]:
            for kind in kinds:
                voices.check_kind(kind, self.plan)
            self._voices |= voices.describe_voices(self.samples, kinds, self.plan)

    @cached_property
    def measures(self) -> Floats:
        return np.stack([_measure(sample) for sample in self.samples])

    def describe(self, settings: Settings, encoder: SentenceEncoder | None) -> Design:
        blocks: list[tuple[Floats, float]] = []
        if settings["words"] and encoder:
            texts = [said.text for sample in self.samples for said in sample.sentences]
            vectors = self.plan.sources.cache.get("e5", texts, lambda: encoder.encode(texts, 1))[:, 0]
            self._vectors = np.split(vectors, np.cumsum([len(sample.places) for sample in self.samples])[:-1])
            blocks += [
                (np.stack([own.mean(axis=0) for own in self._vectors]), 1),
                (self.measures[:, :2], 1),
                (self.measures[:, 2:], 1),
            ]
        if settings["voice"]:
            self.measure_voices(["voice"])
            blocks += [(self._voices["prosody"], 0.5), (self._voices["whisper"], 1)]
        terms = (
            [term for said in sample.sentences if settings["words"] for term in to_terms(to_phrase(said.text))]
            for sample in self.samples
        )
        parts = tuple(Part(block.shape[1], weight, by_column=True) for block, weight in blocks)
        return Design(np.hstack([block for block, _ in blocks]), parts, hash_terms(terms))

    def explain(self, case: int, settings: Settings, linear: Linear) -> list[tuple[float, Utterance]]:
        if not settings["words"]:
            return []
        vectors = self._vectors[case]
        sample = self.samples[case]
        sentences = sample.sentences
        terms = [to_terms(to_phrase(said.text)) for said in sentences]
        moves = (vectors - vectors.mean(axis=0)) @ linear.dense[: vectors.shape[1], 0] / len(vectors)
        moves += linear.weigh_terms(hash_terms([[term for own in terms for term in own]]), hash_terms(terms))
        if len(sentences) > 1:
            # Each sentence also moves the measures, by as much as they would change without it.
            others = (tuple(other for other in sample.places if other != place) for place in sample.places)
            gaps = self.measures[case] - np.stack([_measure(replace(sample, places=places)) for places in others])
            moves += gaps @ linear.dense[vectors.shape[1] :][: gaps.shape[1], 0]
        return list(zip(moves.tolist(), sentences, strict=True))

    def _to_blocks(self, name: str) -> tuple[Block, ...]:
        if kinds := _to_voice_kinds(name):
            self.measure_voices([name])
            return (Block(np.hstack([self._voices[kind] for kind in kinds]), StandardScaler()),)
        if not self.has_words:
            raise InputError(f"{name} needs words, and these recordings are too short to have been transcribed.")
        if name == "measures":
            return (Block(self.measures, StandardScaler()),)
        texts = [" ".join(said.text for said in sample.sentences) for sample in self.samples]
        if not name.endswith(_PUNCTUATED):
            texts = [" ".join(word for word in to_phrase(text) if word not in MARKS) for text in texts]
        documents = Texts(texts, self.plan.sources, documents=True, split=_to_raw_words)
        return documents.to_blocks(name.removesuffix(_PUNCTUATED))

    def to_features(self, name: str) -> Features:
        """Kinds are joined by "+". The text comes first, since it is what takes time to fit."""
        kinds = sorted(name.split("+"), key=is_voice)
        for kind in kinds:
            self._blocks[kind] = self._blocks.get(kind) or self._to_blocks(kind)
        return Features(name, tuple(block for kind in kinds for block in self._blocks[kind]))
