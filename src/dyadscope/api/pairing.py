"""Matches what A coded or rated with what B did, by name."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TypeVar

from dyadscope.api.corpus import list_some
from dyadscope.conversation import InputError
from dyadscope.formats.records import to_key

T = TypeVar("T")


def _to_key(name: str) -> str:
    """A name may be a conversation's and a child's: "007: Ada"."""
    return ": ".join(map(to_key, name.split(": ")))


def _to_stem(name: str) -> str:
    return _to_key(PurePosixPath(name).name)


@dataclass
class Pairing:
    """`notes` say what was not compared."""

    notes: list[str] = field(default_factory=list)

    def pair(self, one: Mapping[str, T], two: Mapping[str, T], what: str = "conversation") -> dict[str, tuple[T, T]]:
        """By name, or by the name without its folder. Two lone conversations are a pair whatever their names."""
        if len(one) == len(two) == 1:
            (name,), (other,) = one, two
            return {name or other: (one[name], two[other])}
        stems = [Counter(map(_to_stem, side)) for side in (one, two)]

        def identify(name: str) -> str:
            stem = _to_stem(name)
            return stem if max(side[stem] for side in stems) == 1 else _to_key(name)

        others = {identify(name): name for name in two}
        matched = {name: others.pop(identify(name)) for name in one if identify(name) in others}
        if not matched:
            raise InputError(f"no conversation is in both. A has {list_some([*one], 4)}; B has {list_some([*two], 4)}.")
        for side, lone in (("A", [name for name in one if name not in matched]), ("B", [*others.values()])):
            if lone:
                names = list_some([repr(name) for name in lone])
                self.notes.append(f"Only {side} has the {what} {names}, so that was not compared.")
        return {name: (one[name], two[other]) for name, other in matched.items()}
