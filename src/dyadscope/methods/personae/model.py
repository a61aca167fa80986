"""Fits the Dirichlet persona model with several chains, and applies a fitted one to new characters."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count, product
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from dyadscope.methods.personae.bags import Bags, Ints
from dyadscope.methods.personae.chain import Chain, Floats, to_word_logs
from dyadscope.models.runtime import THREADS
from dyadscope.speech.progress import Progress, Workers, quiet

PAPER = 30
GRID = tuple(product((5, 10, 20, 30), (10, 20, 30, 50)))
MOST_SWEEPS = 3000
SHORT_SWEEPS = 160

_ROUND = 5
_LEAST_ROUNDS = 24
_KEPT_ROUNDS = 16
_WARM_TUPLES = 20_000_000
_CLUSTERED = 3000
_DRIFT = 0.005
"""A chain has settled when the log joint gains less than its own noise, or than this for each tuple."""


class Personae(NamedTuple):
    """`psi[p, r, k]` and `phi[w, k]` are posterior means. `shares` is how common each persona is."""

    psi: Floats
    phi: Floats
    shares: Floats
    alpha: float

    def infer(self, bags: Bags) -> Floats:
        """Each character's probabilities of the personae. Characters of one document inform each other."""
        logs = bags.to_counts() @ to_word_logs(self.psi, self.phi)
        members = sparse.csr_array((np.ones(len(logs)), (bags.documents, np.arange(len(logs)))))
        found = special.softmax(logs, axis=1)
        for _ in range(8):
            others = ((members @ found)[bags.documents] - found).clip(0)
            found = (found + special.softmax(logs + np.log(others + self.alpha), axis=1)) / 2
        return np.asarray(found)

    def score(self, bags: Bags) -> float:
        """The log likelihood per tuple."""
        logs = bags.to_counts() @ to_word_logs(self.psi, self.phi)
        return float(special.logsumexp(logs, b=self.shares, axis=1).sum() / len(bags.words))


@dataclass(frozen=True)
class Fit:
    """The likeliest chain's model and probabilities. `others` are the other chains' personae for each character."""

    model: Personae
    probabilities: Floats
    others: Sequence[Ints]
    sweeps: int
    settled: bool

    def to_stability(self) -> Floats:
        """Each persona's mean overlap (Jaccard) with its match in the other chains. NaN with one chain."""
        own = self.probabilities.argmax(axis=1)
        size = len(self.model.psi)
        overlaps = []
        for other in self.others:
            both = np.bincount(own * size + other, minlength=size**2).reshape(size, size)
            jaccard = both / np.maximum(both.sum(0) + both.sum(1)[:, None] - both, 1)
            overlaps.append(jaccard[optimize.linear_sum_assignment(jaccard, maximize=True)])
        return np.mean(overlaps, axis=0) if overlaps else np.full(size, np.nan)


class _Run(NamedTuple):
    log_joint: float
    fit: Fit


def choose_sizes(bags: Bags) -> tuple[int, int]:
    """The paper's numbers of personae and topics, or fewer if there are too few characters or words for them."""
    topics = min(len(bags.words) // 150, bags.vocabulary // 5)
    return int(np.clip(len(bags.starts) // 15, 2, PAPER)), int(np.clip(topics, 2, PAPER))


def _start(bags: Bags, sizes: tuple[int, int], random: np.random.Generator) -> Chain:
    """Learn topics with each character as a persona of its own, and then cluster the characters by their topics."""
    size = len(bags.starts)
    persona_count, topic_count = sizes
    topics = random.integers(topic_count, size=len(bags.words), dtype=np.int32)
    one_document = bags._replace(documents=np.zeros_like(bags.documents))
    alone = Chain(one_document, np.arange(size, dtype=np.int32), topics, (size, topic_count), random)
    sweeps = int(np.clip(_WARM_TUPLES / len(topics), 40, 300))
    counts = np.zeros(alone.by_persona.shape)
    for left in reversed(range(sweeps)):
        alone.sweep_topics()
        if left < sweeps / 6:
            counts += alone.by_persona
        if left % 20 == 10:
            alone.sample_priors()
    points = normalize(np.sqrt(counts.reshape(size, -1)))
    longest = np.argsort(-bags.sizes)[:_CLUSTERED]
    first = AgglomerativeClustering(persona_count).fit_predict(points[longest])
    centres = np.array([points[longest[first == persona]].mean(axis=0) for persona in range(persona_count)])
    personae = KMeans(persona_count, init=centres, n_init=1).fit_predict(points, sample_weight=np.sqrt(bags.sizes))
    return Chain(bags, personae.astype(np.int32), topics, sizes, random)


def _advance(chain: Chain) -> Floats:
    for _ in range(_ROUND - 1):
        chain.sweep()
    chain.sample_priors()
    return chain.jump()


def _has_settled(trace: Sequence[float], tuples: int) -> bool:
    """Compares the last quarter of the trace with the quarter before."""
    earlier, later = np.array(trace[-2 * (len(trace) // 4) :]).reshape(2, -1)
    return bool(later.mean() - earlier.mean() < max(later.std(), _DRIFT * tuples))


def _run(chain: Chain, most_sweeps: int, tick: Callable[[], None]) -> _Run:
    trace: list[float] = []
    settled = False
    while not settled and (len(trace) + _KEPT_ROUNDS) * _ROUND < most_sweeps:
        _advance(chain)
        trace.append(chain.to_log_joint())
        settled = len(trace) >= _LEAST_ROUNDS and _has_settled(trace, len(chain.topics))
        tick()
    shares = np.zeros((len(chain.personae), len(chain.by_persona)))
    psi = np.zeros(chain.by_persona.shape)
    phi = np.zeros(chain.by_word.shape)
    for _ in range(_KEPT_ROUNDS):
        shares += _advance(chain) / _KEPT_ROUNDS
        psi = psi + chain.by_persona + chain.nu[:, None]
        phi = phi + chain.by_word + chain.gamma
        trace.append(chain.to_log_joint())
        tick()
    order = np.argsort(-np.bincount(shares.argmax(axis=1), minlength=len(psi)), kind="stable")
    usual = (shares.sum(axis=0) + 1) / (len(shares) + len(psi))
    model = Personae((psi / psi.sum(axis=2, keepdims=True))[order], phi / phi.sum(axis=0), usual[order], chain.alpha)
    fitted = Fit(model, shares[:, order], others=(), sweeps=len(trace) * _ROUND, settled=settled)
    return _Run(float(np.mean(trace[-_KEPT_ROUNDS:])), fitted)


def fit(
    bags: Bags,
    sizes: tuple[int, int],
    *,
    seed: int = 0,
    chains: int = 2,
    most_sweeps: int = MOST_SWEEPS,
    progress: Progress = quiet,
) -> Fit:
    """`sizes` are the numbers of personae and of topics. Personae are numbered from the commonest."""
    rounds = count(1)

    def tick() -> None:
        done = next(rounds)  # How many there will be is not known, so the estimate grows.
        progress("Sampling personae", done, max(chains * 3 * _LEAST_ROUNDS, 1.2 * done))

    def run(child: np.random.SeedSequence) -> _Run:
        return _run(_start(bags, sizes, np.random.default_rng(child)), most_sweeps, tick)

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        runs = Workers(THREADS).map("", run, np.random.SeedSequence(seed).spawn(chains))
    progress("Sampling personae", 1, 1)
    best, *rest = (each.fit for each in sorted(runs, key=lambda each: -each.log_joint))
    others = [each.probabilities.argmax(axis=1).astype(np.int32) for each in rest]
    return replace(best, others=others, settled=all(each.fit.settled for each in runs))


def search_sizes(train: Bags, held: Bags, seed: int, progress: Progress) -> dict[tuple[int, int], float]:
    """The held-out log likelihood for each of the paper's sizes that the corpus has characters enough for."""
    grid = [sizes for sizes in GRID if 2 * sizes[0] <= len(train.starts)] or [choose_sizes(train)]

    def run(sizes: tuple[int, int]) -> _Run:
        return _run(_start(train, sizes, np.random.default_rng(seed)), SHORT_SWEEPS, lambda: None)

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        runs = Workers(THREADS, progress).map("Trying sizes", run, grid)
    return {sizes: each.fit.model.score(held) for sizes, each in zip(grid, runs, strict=True)}
