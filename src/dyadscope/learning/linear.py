"""Ridge regression on a `Design`: the learner of the default coder and the default rater.

It is solved by conjugate gradients, so time and memory grow in step with the number of cases. The scaling is folded
into the weights, so a saved model is a few arrays.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.preprocessing import normalize

from dyadscope.features.design import Design

Floats = NDArray[np.float32]

FILE = "weights.safetensors"
LEAST_GROUPS = 2
"""A term is learned only if this many groups use it, which keeps out one family's names."""
HASHED_TEXT = (
    f"No text is stored. Words that {LEAST_GROUPS} or more groups used are stored as hashes, so someone who guesses "
    "such a word or pair of words can check the guess."
)


class Linear(NamedTuple):
    """`hashes` are the terms that were learned, and `rarity` is their inverse document frequency."""

    dense: Floats
    bias: Floats
    hashes: NDArray[np.int64]
    rarity: Floats
    terms: Floats

    def predict(self, design: Design) -> Floats:
        words = _weigh(design.terms, self.hashes, self.rarity) @ self.terms
        return np.asarray(design.dense @ self.dense + words + self.bias)

    def weigh_terms(self, whole: Any, pieces: Any) -> Floats:
        """What the terms of each piece of one case, such as a turn, add to its first output."""
        values = _weigh(whole, self.hashes, self.rarity).toarray()[0] * self.terms[:, 0]
        present = pieces[:, self.hashes].sign()
        return np.asarray(present @ (values / np.maximum(present.sum(axis=0), 1)))

    def scale(self, factor: float) -> "Linear":
        by = np.float32(factor)
        return self._replace(dense=self.dense * by, bias=self.bias * by, terms=self.terms * by)


def write_linear(models: dict[str, Linear], folder: Path) -> None:
    arrays = {f"{name}.{part}": array for name, model in models.items() for part, array in model._asdict().items()}
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / FILE)


def read_linear(folder: Path, names: Sequence[str]) -> dict[str, Linear]:
    arrays = load_file(folder / FILE)
    return {name: Linear(*(arrays[f"{name}.{part}"] for part in Linear._fields)) for name in names}


def _weigh(terms: Any, hashes: NDArray[np.int64], rarity: Floats) -> Any:
    weighted = sparse.csr_array(terms[:, hashes] * rarity)
    return normalize(weighted) if len(hashes) else weighted


def _choose_terms(terms: Any, groups: NDArray[Any]) -> tuple[NDArray[np.int64], Floats]:
    rows, columns = terms.tocoo().coords
    uses = np.unique(np.unique_inverse(groups)[1][rows] * terms.shape[1] + columns) % terms.shape[1]
    hashes = np.flatnonzero(np.bincount(uses, minlength=1) >= LEAST_GROUPS)
    return hashes, (1 + np.log((1 + len(groups)) / (1 + np.bincount(columns)[hashes]))).astype(np.float32)


def _find_scales(design: Design) -> Floats:
    spreads = design.dense.std(axis=0)
    scales = []
    start = 0
    for size, weight, by_column in design.parts:
        own = spreads[start : start + size]
        start += size
        spread = own * size**0.5 if by_column else np.full(size, np.linalg.norm(own))
        scales.append(np.divide(weight, spread, out=np.zeros(size), where=spread > 1e-6))
    return np.concatenate(scales).astype(np.float32)


def fit_ridge(
    design: Design, targets: Floats, groups: NDArray[Any], penalties: Sequence[float], weights: Floats | None = None
) -> Iterator[Linear]:
    """A model for each penalty, which is in units of a case's mean square. Give the largest first."""
    weights = np.ones(len(targets), np.float32) if weights is None else weights
    shares = weights / weights.sum()
    hashes, rarity = _choose_terms(design.terms, groups)
    terms = _weigh(design.terms, hashes, rarity)
    usual = shares @ terms
    scales = _find_scales(design)
    centre = shares @ design.dense
    dense = (design.dense - centre) * scales
    energy = (np.vdot(dense, dense) + np.vdot(terms.data, terms.data)) / len(targets) + 1e-6
    width = dense.shape[1]
    shape = width + len(hashes), targets.shape[1]

    def back(errors: Floats) -> Floats:
        """The errors are centred here, which centres the terms without filling in their zeros."""
        errors = weights[:, None] * (errors - shares @ errors)
        return np.vstack([(errors.T @ dense).T, terms.T @ errors]).ravel()

    def apply(penalty: float, flat: Floats) -> Floats:
        slopes = flat.reshape(shape)
        return back(dense @ slopes[:width] + terms @ slopes[width:]) + np.float32(penalty * energy) * flat

    goal = back(targets)
    solution = np.zeros_like(goal)
    for penalty in penalties:
        operator = LinearOperator((len(goal), len(goal)), partial(apply, penalty), dtype=np.float32)
        solution, _ = cg(operator, goal, solution, rtol=2e-3)
        slopes = solution.reshape(shape)
        on_dense = slopes[:width] * scales[:, None]
        on_terms = slopes[width:]
        bias = shares @ targets - centre @ on_dense - usual @ on_terms
        yield Linear(on_dense, bias, hashes, rarity, on_terms)
