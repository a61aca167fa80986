"""Pairs the units of two codings of one conversation, which may be cut or typed differently."""

from collections import Counter
from collections.abc import Sequence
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
    words = [
        (word, i) for i, unit in enumerate(units) for word in [t.word for t in to_tokens(unit.text)] or [unit.text]
    ]
    return [word for word, _ in words], [i for _, i in words]


def match_units(one: Sequence[Utterance], two: Sequence[Utterance]) -> Matching:
    """The words are aligned, and then units are paired: first those with one code, then those that overlap most."""
    (words, owners), (others, other_owners) = _to_words(one), _to_words(two)
    numbers: dict[str, int] = {}
    sides = [[numbers.setdefault(word, len(numbers)) for word in side] for side in (words, others)]
    shared, same = Counter[tuple[int, int]](), 0
    lined_up: dict[int, int] = {}
    for step in Levenshtein.opcodes(*sides):
        lined_up.update(zip(range(step.dest_start, step.dest_end), owners[step.src_start : step.src_end], strict=False))
        same += (step.src_end - step.src_start) * (step.tag == "equal")
        shared.update(
            zip(owners[step.src_start : step.src_end], other_owners[step.dest_start : step.dest_end], strict=False)
        )
    sizes, other_sizes = Counter(owners), Counter(other_owners)

    def rank(pair: tuple[int, int]) -> tuple[bool, int]:
        first, second = one[pair[0]].code, two[pair[1]].code
        overlaps = 2 * shared[pair] >= min(sizes[pair[0]], other_sizes[pair[1]])
        return bool(overlaps and first and second and first.label == second.label), shared[pair]

    partners: dict[int, int] = {}
    taken = set()
    for i, j in sorted(shared, key=rank, reverse=True):
        if i not in partners and j not in taken:
            partners[i] = j
            taken.add(j)
    pairs: list[tuple[int | None, int | None]] = []
    following = 0
    for i in range(len(one) + 1):
        until = partners.get(i, following if i < len(one) else len(two))
        pairs += [(None, j) for j in range(following, until) if j not in taken]
        following = max(following, until)
        pairs += [(i, partners.get(i))] * (i < len(one))
    by_unit: list[list[int | None]] = [[] for _ in two]
    for word, unit in enumerate(other_owners):
        by_unit[unit].append(lined_up.get(word))
    return Matching(pairs, shared, same / max(min(len(words), len(others)), 1), by_unit)
