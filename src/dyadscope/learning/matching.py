"""Pairs the units of two codings of one conversation, which may be cut or typed differently."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from dyadscope.conversation import Utterance
from dyadscope.features.text import to_tokens


class Matching(NamedTuple):
    """`pairs` has every unit once, by its place, with None where the other coder has no such unit.

    `shared` has the number of aligned words that two units have in common, and `likeness` is the share of all words
    that are the same in both. `owners` has, for each word of the second coding's units, its unit in the first.
    """

    pairs: list[tuple[int | None, int | None]]
    shared: Counter[tuple[int, int]]
    likeness: float
    owners: list[list[int | None]]


def _to_words(units: Sequence[Utterance]) -> tuple[list[str], list[int]]:
    """All the words, and the unit of each. A unit with no words counts as one."""
    words, owners = [], []
    for i, unit in enumerate(units):
        own = [token.word for token in to_tokens(unit.text)] or [unit.text]
        words += own
        owners += [i] * len(own)
    return words, owners


def _interleave(partners: Mapping[int, int], size: int, other_size: int) -> list[tuple[int | None, int | None]]:
    """The first coding's units in order, with the second's unpaired ones where they fall between them."""
    taken = set(partners.values())
    pairs: list[tuple[int | None, int | None]] = []
    following = 0
    for i in range(size):
        until = partners.get(i, following)
        pairs += [(None, j) for j in range(following, until) if j not in taken]
        pairs.append((i, partners.get(i)))
        following = max(following, until)
    pairs += [(None, j) for j in range(following, other_size) if j not in taken]
    return pairs


def match_units(one: Sequence[Utterance], two: Sequence[Utterance]) -> Matching:
    """The words are aligned, and then units are paired: first those with one code, then those that overlap most."""
    words, owners = _to_words(one)
    others, other_owners = _to_words(two)
    numbers: dict[str, int] = {}
    sides = [[numbers.setdefault(word, len(numbers)) for word in side] for side in (words, others)]
    shared: Counter[tuple[int, int]] = Counter()
    lined_up: dict[int, int] = {}
    same = 0
    for step in Levenshtein.opcodes(*sides):
        units = owners[step.src_start : step.src_end]
        lined_up.update(zip(range(step.dest_start, step.dest_end), units, strict=False))
        shared.update(zip(units, other_owners[step.dest_start : step.dest_end], strict=False))
        if step.tag == "equal":
            same += len(units)
    sizes, other_sizes = Counter(owners), Counter(other_owners)

    def rank(pair: tuple[int, int]) -> tuple[bool, int]:
        i, j = pair
        first, second = one[i].code, two[j].code
        overlaps = 2 * shared[pair] >= min(sizes[i], other_sizes[j])
        return bool(overlaps and first and second and first.label == second.label), shared[pair]

    partners: dict[int, int] = {}
    taken = set()
    for i, j in sorted(shared, key=rank, reverse=True):
        if i not in partners and j not in taken:
            partners[i] = j
            taken.add(j)
    pairs = _interleave(partners, len(one), len(two))
    by_unit: list[list[int | None]] = [[] for _ in two]
    for word, unit in enumerate(other_owners):
        by_unit[unit].append(lined_up.get(word))
    return Matching(pairs, shared, same / max(min(len(words), len(others)), 1), by_unit)
