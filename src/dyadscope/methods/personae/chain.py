"""One Markov chain of the Dirichlet persona model.

The collapsed steps alone mix badly: a long character's topics tie it to its persona. So every few sweeps, the
distributions are drawn, and then each persona with its topics summed out. That is an exact Gibbs step too.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from dyadscope.methods.personae import kernels
from dyadscope.methods.personae.bags import Bags, Ints

Floats = NDArray[np.float64]

_LOG_BOUNDS = (np.log(1e-3), np.log(100))


def to_evidence(counts: NDArray[np.number]) -> Callable[[float], float]:
    """The Dirichlet-multinomial log likelihood of rows of counts, as a function of the symmetric prior."""
    whole = counts.astype(np.int64)
    cells, times = np.unique_counts(whole[whole > 0])
    totals, rows = np.unique_counts(whole.sum(axis=1))
    size = counts.shape[1]
    return lambda a: float(
        rows @ (gammaln(size * a) - gammaln(size * a + totals)) + times @ (gammaln(a + cells) - gammaln(a))
    )


def slice_sample(evidence: Callable[[float], float], value: float, random: np.random.Generator) -> float:
    """A draw under a uniform prior from 0.001 to 100, by shrinking a slice on the log scale (Neal, 2003)."""
    now = np.log(value)
    low, high = _LOG_BOUNDS
    level = evidence(value) + now - random.exponential()
    while True:
        point = random.uniform(low, high)
        if evidence(np.exp(point)) + point >= level:
            return float(np.exp(point))
        low, high = (point, high) if point < now else (low, point)


def to_word_logs(psi: Floats, phi: Floats) -> Floats:
    """By relation and word, then persona."""
    return np.log((psi @ phi.T).reshape(len(psi), -1).T + 1e-300)


@dataclass
class Chain:
    bags: Bags
    personae: Ints
    topics: Ints
    sizes: tuple[int, int]
    """The numbers of personae and of topics."""
    random: np.random.Generator
    alpha: float = 1.0
    gamma: float = 0.1
    nu: Floats = field(default_factory=lambda: np.full(1, 0.3))

    def __post_init__(self) -> None:
        self.nu = np.resize(self.nu, self.bags.relations)
        self.counts = self.bags.to_counts()
        self._count()
        self._tabulate()

    def _count(self) -> None:
        bags = self.bags
        count, size = self.sizes
        by_relation = self.personae[:, None] * bags.relations + np.arange(bags.relations)
        cells = np.repeat(by_relation.ravel(), np.diff(bags.starts).ravel())

        def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Ints:
            return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape).astype(np.int32)

        self.by_persona = tally(cells, self.topics, (count * bags.relations, size)).reshape(count, -1, size)
        self.by_word = tally(bags.words, self.topics, (bags.vocabulary, size)).astype(np.float32)
        self.by_document = tally(bags.documents, self.personae, (bags.documents.max() + 1, count))

    def _tabulate(self) -> None:
        steps = np.arange(np.diff(self.bags.starts).sum(axis=0).max())
        logs = np.log(np.append(self.nu, self.sizes[1] * self.nu)[:, None] + steps)
        self.rising = np.pad(np.cumsum(logs, axis=1), ((0, 0), (1, 0)))

    def sweep_topics(self) -> None:
        bags = self.bags
        draws = self.random.random(len(self.topics), np.float32)
        kernels.sample_topics(
            bags.words,
            bags.starts,
            self.personae,
            self.topics,
            self.by_persona,
            self.by_word,
            self.nu,
            self.gamma,
            draws,
        )

    def sweep(self) -> None:
        """All personae, then all topics."""
        bags = self.bags
        draws = self.random.random(len(self.personae))
        kernels.sample_personae(
            bags.starts,
            bags.documents,
            self.personae,
            self.topics,
            self.by_persona,
            self.by_document,
            self.alpha,
            self.rising,
            draws,
        )
        self.sweep_topics()

    def jump(self) -> Floats:
        """The step that sums the topics out. Gives each character's probabilities of the personae."""
        bags, random = self.bags, self.random
        psi = random.gamma(self.by_persona + self.nu[:, None]) + 1e-100
        phi = random.gamma(self.by_word.astype(float) + self.gamma) + 1e-100
        psi, phi = psi / psi.sum(axis=2, keepdims=True), phi / phi.sum(axis=0)
        shares = np.ascontiguousarray(self.counts @ to_word_logs(psi, phi))
        draws = random.random(len(shares))
        kernels.move_characters(shares, bags.documents, self.personae, self.by_document, self.alpha, draws)
        draws = random.random(len(self.topics))
        kernels.draw_topics(bags.words, bags.starts, self.personae, self.topics, psi, phi, draws)
        self._count()
        return shares

    def _to_priors(self) -> list[tuple[Callable[[float], float], float]]:
        """The log likelihood and the present value of alpha, of gamma and of each nu."""
        tables = (self.by_document, self.by_word.T, *self.by_persona.swapaxes(0, 1))
        return list(zip(map(to_evidence, tables), (self.alpha, self.gamma, *self.nu), strict=True))

    def sample_priors(self) -> None:
        drawn = [slice_sample(evidence, value, self.random) for evidence, value in self._to_priors()]
        self.alpha, self.gamma, *nu = drawn
        self.nu = np.array(nu)
        self._tabulate()

    def to_log_joint(self) -> float:
        return sum(evidence(value) for evidence, value in self._to_priors())
