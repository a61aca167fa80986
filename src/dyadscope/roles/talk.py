"""How well each part in a conversation fits the way that someone talks.

A logistic regression on a speaker's words and word pairs. It needs no encoder, so it costs almost nothing.
"""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from dyadscope.conversation import Role
from dyadscope.features.sentences import to_sentences
from dyadscope.features.text import Phrase, from_tokens, to_tokens

MODEL = Path(__file__).parent / "model.json"

# A parent talks differently to a child and about one, and so does a therapist to a client and to a parent.
PARTS = {
    "playing parent": Role.PARENT,
    "child": Role.CHILD,
    "coach": Role.THERAPIST,
    "therapist": Role.THERAPIST,
    "client": Role.CLIENT,
    "interviewer": Role.INTERVIEWER,
    "caregiver": Role.PARENT,
}

_MOST_SENTENCES = 600


def to_phrases(texts: Iterable[str]) -> list[Phrase]:
    return [from_tokens(sentence) for text in texts for sentence in to_sentences(to_tokens(text))]


def to_features(phrases: Sequence[Phrase]) -> dict[str, float]:
    """The square root of each word's and pair's share of the talk, so that its amount does not matter."""
    counts = Counter[str]()
    for phrase in phrases[:: len(phrases) // _MOST_SENTENCES + 1]:
        counts.update(phrase)
        counts.update(map(" ".join, pairwise(("^", *phrase, "$"))))
    total = counts.total()
    return {name: (count / total) ** 0.5 for name, count in counts.items()}


@cache
def _load() -> dict[str, list[float]]:
    weights: dict[str, list[float]] = json.loads(MODEL.read_bytes())["weights"]
    return weights


def score_talk(phrases: Sequence[Phrase]) -> dict[str, float]:
    """The log probability of each of `PARTS`."""
    weights = _load()
    known = [(weights[name], value) for name, value in (to_features(phrases) | {"": 1.0}).items() if name in weights]
    logits = np.array([value for _, value in known]) @ np.array([row for row, _ in known])
    return dict(zip(PARTS, (logits - np.logaddexp.reduce(logits)).tolist(), strict=True))
