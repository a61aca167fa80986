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
    pairs = []
    missing = []
    find_features = cache(to_features)
    for features_name, learner_name in names:
        asked_for = plan.learners
        try:
            learner = find_learner(learner_name, for_classes=for_classes, seed=plan.seed)
            asked_for = plan.features
            pairs.append((find_features(features_name), learner))
        except MissingExtraError as error:
            if asked_for:
                raise
            missing.append(str(error))
    for problem in dict.fromkeys(missing):
        corpus.note(f"Rows were left out. {problem}")
    return pairs
