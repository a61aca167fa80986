"""Which cases must stay together, and splits that keep them so."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyadscope.conversation import Conversation, InputError
from dyadscope.formats.records import find_name, to_key

Index = NDArray[np.intp]

PEOPLE = ("family", "therapist", "client")


class Groups(NamedTuple):
    """Each case's group, and what the groups are, as in "grouped by family"."""

    names: NDArray[np.str_]
    by: str

    @property
    def size(self) -> int:
        return len(set(self.names))

    def take(self, cases: Index) -> "Groups":
        return Groups(self.names[cases], self.by)


class Split(NamedTuple):
    train: Index
    test: Index
    repeat: int = 0


def _choose_columns(conversations: Sequence[Conversation], column: str | None) -> list[str]:
    known = dict.fromkeys(name for each in conversations for name in each.details)
    if not column:
        return [name for name in PEOPLE if name in known]
    name = find_name(column, {"conversation", *known}) or column
    if name == "conversation":
        return []
    if name not in known:
        choices = ", ".join(dict.fromkeys(["conversation", *known]))
        raise InputError(f'--group is "{column}", but no table gives that for a conversation. Use one of: {choices}.')
    return [name]


def find_groups(conversations: Sequence[Conversation], column: str | None = None) -> Groups:
    """Conversations are together if they share a value of `column`, or by default a family, therapist or client.

    Copies of one conversation are together in any case.
    """
    from scipy.cluster.hierarchy import DisjointSet

    columns = _choose_columns(conversations, column)
    if lacking := [each.name for each in conversations if columns and not each.details.keys() & columns]:
        raise InputError(
            f"{len(lacking)} conversation(s) have no {' or '.join(columns)}, so they can't be kept on one side of a "
            f"fold: {', '.join(lacking[:8])}. Fill that in, or use --group conversation."
        )
    linked = DisjointSet(range(len(conversations)))
    firsts: dict[object, int] = {}
    for i, each in enumerate(conversations):
        keys: list[object] = [(name, to_key(each.details[name])) for name in columns if name in each.details]
        words = " ".join(said.text for said in each.utterances)
        if len(words) > 200:
            keys.append(words)
        for key in keys:
            linked.merge(i, firsts.setdefault(key, i))
    labels = [
        next((each.details[name] for name in columns if name in each.details), each.name) for each in conversations
    ]
    names: dict[int, str] = {}
    for members in linked.subsets():
        names |= dict.fromkeys(members, labels[min(members)])
    return Groups(np.array([names[i] for i in range(len(labels))]), " and ".join(columns) or "conversation")


def check_groups(groups: Groups) -> None:
    if groups.size < 2:
        advice = "Add more." if groups.by == "conversation" else "Add more, or choose another grouping with --group."
        raise InputError(
            f"grouped by {groups.by}, the cases make only one group, so none can be held out to test on. {advice}"
        )


def to_splits(
    groups: NDArray[Any], folds: int, seed: int, *, classes: NDArray[Any] | None = None, repeats: int = 1
) -> list[Split]:
    """No group is on both sides. With `classes`, each fold gets a like share of each. Few groups give fewer folds."""
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

    count = len(set(groups))
    folds = min(folds, count)
    stratify = classes is not None and folds < count and np.unique_counts(classes).counts.max() >= folds
    splits = []
    for repeat in range(repeats):
        maker = (StratifiedGroupKFold if stratify else GroupKFold)(folds, shuffle=True, random_state=seed + repeat)
        with warnings.catch_warnings(action="ignore"):  # That a rare class can't be in every fold.
            found = maker.split(groups, classes, groups)
            splits += [Split(train, test, repeat) for train, test in found if len(train) and len(test)]
    return splits


def hold_out_each(groups: NDArray[Any], among: Index | None = None) -> list[Split]:
    """Each group in turn, or each that has cases `among` these, against all the other cases."""
    names = dict.fromkeys(groups if among is None else groups[among])
    return [Split(np.flatnonzero(groups != name), np.flatnonzero(groups == name)) for name in names]


def restrict(splits: Sequence[Split], cases: Index) -> list[Split]:
    """The same splits for some of the cases, which are numbered afresh."""
    return [
        Split(np.flatnonzero(np.isin(cases, train)), np.flatnonzero(np.isin(cases, test)), repeat)
        for train, test, repeat in splits
    ]
