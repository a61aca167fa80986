"""Adapts a network to a lab's codes without torch, by a linear correction of its logits.

The correction is held near zero on other lines, where the network's own probabilities stand in as targets. So codes
that the lab's lines leave out, and kinds of talk that they don't cover, stay as they were.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from dyadscope.learning.coder import Floats

_PENALTY = 0.15
_ANCHOR_LINES = 100
"""All the other lines together weigh as much as this many coded ones."""
_RIGHT_PER_WRONG = 12


class Lines(NamedTuple):
    logits: Floats
    inputs: Floats

    def take(self, rows: Sequence[int]) -> "Lines":
        return Lines(self.logits[rows], self.inputs[rows])


def fit_adaptation(coded: Lines, allowed: Floats, others: Lines) -> Floats:
    """`allowed` marks each coded line's label, or both of the labels that its code merges."""
    wrong = (allowed[np.arange(len(allowed)), coded.logits.argmax(axis=1)] == 0).sum()
    # Where only the errors were marked, the other lines must also stand for all those that were right.
    weight = _ANCHOR_LINES + (_RIGHT_PER_WRONG * wrong if 2 * wrong > len(allowed) else 0)
    weights = np.repeat([1, weight / len(others.logits)], [len(allowed), len(others.logits)]).astype(np.float32)
    targets = special.softmax(np.vstack([np.where(allowed, coded.logits, -np.inf), others.logits]), axis=1)
    logits, inputs = (np.vstack(pair) for pair in zip(coded, others, strict=True))
    shape = inputs.shape[1], logits.shape[1]
    weighted = targets * weights[:, None]

    def loss(flat: Floats) -> tuple[float, Floats]:
        logs = special.log_softmax(logits + inputs @ flat.reshape(shape).astype(np.float32), axis=1)
        slopes = inputs.T @ (np.exp(logs) * weights[:, None] - weighted)
        return _PENALTY * flat @ flat / 2 - (weighted * logs).sum(dtype=float), slopes.ravel() + _PENALTY * flat

    best = optimize.minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    return np.asarray(best.x.reshape(shape), np.float32)
