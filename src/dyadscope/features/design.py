"""The numbers that a linear coder or rater reads: blocks of dense features, and hashed words."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from dyadscope.features.text import Phrase

TERMS = 1 << 20


class Part(NamedTuple):
    """A block of columns. In training it is scaled to a spread of `weight`: as a whole, or first column by column."""

    size: int
    weight: float
    by_column: bool = False


class Design(NamedTuple):
    """A row per case."""

    dense: NDArray[np.float32]
    parts: tuple[Part, ...]
    terms: Any

    def take(self, rows: NDArray[np.intp]) -> "Design":
        return Design(self.dense[rows], self.parts, self.terms[rows])


def to_terms(phrase: Phrase, prefix: str = "") -> list[str]:
    """Words and pairs of words, with the phrase's two ends as words."""
    return [prefix + term for term in (*phrase, *map(" ".join, pairwise(["^", *phrase, "$"])))]


def hash_terms(cases: Iterable[Sequence[str]]) -> Any:
    """Dampened counts. A term is known only by its hash, so a model that learns from these holds no words."""
    hasher = FeatureHasher(TERMS, input_type="string", alternate_sign=False, dtype=np.float32)
    counts = sparse.csr_array(hasher.transform(cases))
    counts.data = 1 + np.log(counts.data)
    return counts
