"""Groups voice samples into speakers.

The samples are first cut into more groups than there can be speakers. Two groups are then merged if their samples
are nearly as alike across them as within them. That ratio holds up across rooms and microphones far better than
the likeness itself. Samples that the segmentation model heard as one voice, or as two, tip the close cases.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from dyadscope.speech.embedding import to_unit
from dyadscope.speech.spectrum import Floats

SAME_VOICE = 0.87

_SAME_THIRD_VOICE = 0.83
_FIRST_GROUPS = 12
_LEAST_MS, _LEAST_SHARE = 2500, 0.01
_LINK_WEIGHT = 0.08
_LONE_LIKENESS = 0.8

Group = NDArray[np.intp]


class Samples(NamedTuple):
    """`local` has, per sample, its window and its voice in that window."""

    vectors: Floats
    lengths_ms: NDArray[np.int64]
    local: NDArray[np.int64]


class Voices(NamedTuple):
    """`likeness` is that of the two most alike, or 0 for one voice."""

    centres: Floats
    likeness: float


class _Groups:
    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self.alike = samples.vectors @ samples.vectors.T
        window, voice = samples.local.T
        self.links = (window[:, None] == window) * np.where(voice[:, None] == voice, 1, -1).astype(np.float32)
        np.fill_diagonal(self.links, 0)

    def to_centres(self, groups: list[Group]) -> Floats:
        vectors, weights = self.samples.vectors, np.minimum(self.samples.lengths_ms, 3000)
        return to_unit(np.array([weights[group] @ vectors[group] for group in groups]))

    def settle(self, groups: list[Group]) -> list[Group]:
        """Move each sample to its nearest group."""
        nearest = (self.samples.vectors @ self.to_centres(groups).T).argmax(axis=1)
        return [np.flatnonzero(nearest == each) for each in np.unique(nearest)]

    def split(self, count: int) -> list[Group]:
        if len(self.alike) < 2:
            return [np.arange(len(self.alike))]
        distances = np.maximum(1 - self.alike - _LINK_WEIGHT / 2 * self.links, 0)
        labels = fcluster(linkage(squareform(distances, checks=False), "average"), count, "maxclust")
        return [np.flatnonzero(labels == each) for each in np.unique(labels)]

    def find_large(self, groups: list[Group]) -> list[Group]:
        """The groups that could be a speaker. The rest are strays, such as a laugh."""
        lengths = self.samples.lengths_ms
        least = max(_LEAST_MS, min(_LEAST_SHARE * lengths.sum(), 4 * _LEAST_MS))
        return [group for group in groups if lengths[group].sum() >= least]

    def _within(self, group: Group) -> float:
        pairs = len(group) * (len(group) - 1)
        # One sample's likeness to itself says nothing, so small groups lean on a usual value.
        return float(self.alike[np.ix_(group, group)].sum() - len(group) + 2 * _LONE_LIKENESS) / (pairs + 2)

    def likeness(self, one: Group, two: Group) -> float:
        ratio = self.alike[np.ix_(one, two)].mean() / np.sqrt(self._within(one) * self._within(two))
        links = self.links[np.ix_(one, two)]
        return float(ratio + _LINK_WEIGHT * links.sum() / (np.abs(links).sum() + 2))

    def merge(self, groups: list[Group], fewest: int, limit: Callable[[int, int], float]) -> tuple[list[Group], float]:
        """Merge the two most alike while they pass the limit, given the count and the smaller's length.

        Also gives the likeness at which it stopped.
        """
        while len(groups) > 1:
            pairs = combinations(range(len(groups)), 2)
            likeness, one, two = max((self.likeness(groups[i], groups[j]), i, j) for i, j in pairs)
            shorter_ms = min(self.samples.lengths_ms[groups[i]].sum() for i in (one, two))
            if len(groups) <= fewest or likeness < limit(len(groups), shorter_ms):
                return groups, likeness
            groups[one] = np.append(groups[one], groups.pop(two))
        return groups, 0.0


def _to_limit(groups: int, length_ms: int) -> float:
    """Most recordings have two people in them, so a third must differ more, above all if it says little."""
    return SAME_VOICE if groups == 2 else _SAME_THIRD_VOICE - 0.15 * max(1 - length_ms / 8000, 0)


def find_voices(samples: Samples, count: int | None) -> Voices:
    """`count` fixes the number of voices, as far as there are samples for it."""
    measures, fewest = _Groups(samples), count or 1
    fine = measures.split(_FIRST_GROUPS + fewest)
    merged, _ = measures.merge(list(fine), fewest, lambda *_: SAME_VOICE)
    start = next((each for each in map(measures.find_large, (merged, fine)) if len(each) >= fewest), merged)
    groups, likeness = measures.merge(measures.settle(start), fewest, (lambda *_: -1) if count else _to_limit)
    return Voices(measures.to_centres(groups), likeness)
