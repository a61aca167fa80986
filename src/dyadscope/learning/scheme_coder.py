"""A coder for any scheme, without torch: a linear model per role, on two fixed encoders and the words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import optimize, special

from dyadscope.conversation import MODEL_PREFIX, Conversation
from dyadscope.features.design import Design
from dyadscope.features.sentence_vectors import SentenceEncoder
from dyadscope.features.turns import describe_lines
from dyadscope.learning.card import Card, explain_damage
from dyadscope.learning.coder import Coder, Predictor, to_code
from dyadscope.learning.comparison import Task
from dyadscope.learning.folds import Index, to_splits
from dyadscope.learning.linear import Linear, fit_ridge, read_linear
from dyadscope.learning.metrics import Numbers
from dyadscope.learning.search import INNER_FOLDS, to_inner_splits

_PENALTIES = (2.0, 0.7, 0.2)
_BALANCE = 0.7
"""From 0, where every case counts the same, to 1, where every class does."""


def _fit_path(design: Design, task: Task, cases: Index, penalties: Sequence[float]) -> list[Linear]:
    truth = task.truth[cases]
    size = len(task.classes)
    counts = np.bincount(truth, minlength=size)
    # A class of a few cases must not outweigh the rest.
    weights = ((counts[counts > 0].mean() / np.maximum(counts[truth], 10)) ** _BALANCE).astype(np.float32)
    targets = np.eye(size, dtype=np.float32)[truth]
    return list(fit_ridge(design.take(cases), targets, task.groups.names[cases], penalties, weights))


def _calibrate(scores: Numbers, truth: Numbers) -> tuple[float, float]:
    """The least log loss of held-out scores, and the factor that gives it. No code is taken for quite certain."""
    doubt = 1 / (len(truth) + 2)
    targets = np.eye(scores.shape[1])[truth] * (1 - doubt) + doubt / scores.shape[1]
    best = optimize.minimize_scalar(
        lambda factor: -(targets * special.log_softmax(factor * scores, axis=1)).sum(), bounds=(0.1, 40)
    )
    return float(best.fun), float(best.x)


def fit_role(design: Design, task: Task, cases: Index) -> Linear:
    """A model that gives calibrated logits. Its penalty and calibration come from folds within `cases`."""
    held = np.zeros((len(_PENALTIES), len(cases), len(task.classes)))
    for train, test, _ in to_inner_splits(task, cases) or to_splits(cases, INNER_FOLDS, task.seed):
        models = _fit_path(design, task, cases[train], _PENALTIES)
        held[:, test] = [model.predict(design.take(cases[test])) for model in models]
    calibrations = [_calibrate(scores, task.truth[cases]) for scores in held]
    (_, factor), penalty = min(zip(calibrations, _PENALTIES, strict=True))
    return _fit_path(design, task, cases, [penalty])[0].scale(factor)


class SchemeCoder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.card = Card.from_folder(folder)
        with explain_damage(folder):
            self.encoder = SentenceEncoder(folder)
            self.acts = Predictor(Coder(folder))
            self.models: Mapping[str, Linear] = read_linear(folder, list(self.card.labels))

    def code(self, conversation: Conversation) -> Conversation:
        """Code each line of the model's roles that no person has coded."""
        units = list(conversation.utterances)
        roles = conversation.roles
        with explain_damage(self.folder):
            context = self.card.settings["context"]
            design = describe_lines([conversation], self.encoder, self.acts.read_states, context=context)
            for role, labels in self.card.labels.items():
                table = special.softmax(self.models[role].predict(design), axis=1).tolist()
                for i, unit in enumerate(units):
                    if roles[unit.speaker] == role and (unit.code is None or unit.code.by_model):
                        code = to_code(dict(zip(labels, table[i], strict=True)), MODEL_PREFIX + self.card.name)
                        units[i] = replace(unit, code=code)
        return replace(conversation, utterances=tuple(units))
