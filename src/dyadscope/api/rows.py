"""The rows of a comparison: those of a preset, or those that the user named."""

from collections.abc import Callable, Sequence
from functools import cache

from dyadscope.api.corpus import Corpus
from dyadscope.api.plan import Plan
from dyadscope.learning.learners import find_learner
from dyadscope.learning.search import Features, Pair
from dyadscope.models.extras import MissingExtraError


def gather_pairs(
    default: Sequence[tuple[str, str]],
    to_features: Callable[[str], Features],
    plan: Plan,
    corpus: Corpus,
    *,
    for_classes: bool,
) -> list[Pair]:
    """A row that the user did not ask for by name is left out, and said to be, if it needs an extra that is missing."""
    names = default
    if plan.features or plan.learners:
        features, learners = (dict.fromkeys(side) for side in zip(*default, strict=True))
        names = [(one, two) for one in plan.features or features for two in plan.learners or learners if two != "none"]
    pairs, missing, find = [], {}, cache(to_features)
    for one, two in names:
        named = bool(plan.learners)
        try:
            learner = find_learner(two, for_classes=for_classes, seed=plan.seed)
            named = bool(plan.features)
            pairs.append((find(one), learner))
        except MissingExtraError as error:
            if named:
                raise
            missing[str(error)] = error
    for problem in missing:
        corpus.note(f"Rows were left out. {problem}")
    return pairs
