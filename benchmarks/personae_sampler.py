"""The persona sampler on planted personae, and its speed beside a plain dense sampler. See docs/accuracy.md."""

import math
import time
from functools import partial

import numpy as np
from common import show
from numba import njit
from sklearn.metrics import adjusted_rand_score

from dyadscope.methods.personae.bags import Bags, from_sizes
from dyadscope.methods.personae.chain import Chain
from dyadscope.methods.personae.model import fit

WORDS = 1000


def plant(sizes: np.ndarray, count: int, seed: int, *, nu: float = 0.1, gamma: float = 0.05) -> tuple[Bags, np.ndarray]:
    """Characters of these numbers of tuples, two to a document, drawn from the model with P = K = `count`."""
    random = np.random.default_rng(seed)
    words = random.dirichlet([nu] * count, (count, 3)) @ random.dirichlet([gamma] * WORDS, count)
    personae, by_relation = random.integers(count, size=len(sizes)), random.multinomial(sizes, [0.5, 0.25, 0.25])
    drawn = [
        random.choice(WORDS, n, p=words[p, r])
        for p, own in zip(personae, by_relation, strict=True)
        for r, n in enumerate(own)
    ]
    return from_sizes(np.concatenate(drawn), by_relation, np.arange(len(sizes)) // 2, WORDS), personae


@njit(nogil=True)
def dense_sweep(words, starts, documents, personae, topics, by_persona, by_word, by_document, nu, alpha, gamma):  # noqa: ANN001, ANN201
    """The same two conditionals, each term computed for every persona and topic."""
    count, relations, size = by_persona.shape
    totals, by_topic, weights = by_persona.sum(axis=2), by_word.sum(axis=0), np.empty(size)
    for e in range(len(starts)):
        own = np.zeros((relations, size), np.int32)
        for r in range(relations):
            for j in range(starts[e, r], starts[e, r + 1]):
                own[r, topics[j]] += 1
        tuples = own.sum(axis=1)
        by_persona[personae[e]] -= own
        totals[personae[e]] -= tuples
        by_document[documents[e], personae[e]] -= 1
        scores = np.log(by_document[documents[e]] + alpha)
        for p in range(count):
            for r in range(relations):
                for k in range(size):
                    if own[r, k]:
                        scores[p] += math.lgamma(by_persona[p, r, k] + nu + own[r, k]) - math.lgamma(
                            by_persona[p, r, k] + nu
                        )
                scores[p] -= math.lgamma(totals[p, r] + size * nu + tuples[r]) - math.lgamma(totals[p, r] + size * nu)
        shares = np.cumsum(np.exp(scores - scores.max()))
        personae[e] = np.searchsorted(shares, np.random.random() * shares[-1])
        by_persona[personae[e]] += own
        totals[personae[e]] += tuples
        by_document[documents[e], personae[e]] += 1
    for e in range(len(starts)):
        for r in range(relations):
            for j in range(starts[e, r], starts[e, r + 1]):
                p, w, k, total = personae[e], words[j], topics[j], 0.0
                by_persona[p, r, k] -= 1
                by_word[w, k] -= 1
                by_topic[k] -= 1
                for k in range(size):
                    total += (by_persona[p, r, k] + nu) * (by_word[w, k] + gamma) / (by_topic[k] + WORDS * gamma)
                    weights[k] = total
                topics[j] = k = np.searchsorted(weights, np.random.random() * total)
                by_persona[p, r, k] += 1
                by_word[w, k] += 1
                by_topic[k] += 1


def score_planted() -> None:
    fit(plant(np.full(20, 10), 2, 0)[0], (2, 2))  # Compiles.
    for nu, gamma in ((0.1, 0.05), (0.2, 0.1)):
        print(f"400 characters of 100 tuples, P = K = 30, nu {nu}, gamma {gamma}: the worst of three corpora")
        found = []
        for seed in range(3):
            (bags, truth), start = plant(np.full(400, 100), 30, seed, nu=nu, gamma=gamma), time.perf_counter()
            found.append(
                (
                    adjusted_rand_score(truth, fit(bags, (30, 30)).probabilities.argmax(axis=1)),
                    start - time.perf_counter(),
                )
            )
        rand, seconds = np.abs(np.min(found, axis=0))
        show("Adjusted Rand; time", f"{rand:.3f}; {seconds:.1f} s", ">= 0.9; 30 s", rand >= 0.9 and seconds <= 30)
    print("300 characters of 3 to 5,000 tuples, P = K = 30")
    bags, truth = plant(np.geomspace(3, 5000, 300).astype(int), 30, 0)
    shares, long = fit(bags, (30, 30)).probabilities, bags.sizes >= 300
    used, rand = len(set(shares.argmax(axis=1))), adjusted_rand_score(truth[long], shares.argmax(axis=1)[long])
    show(
        "Personae in use; adjusted Rand from 300 tuples up",
        f"{used}; {rand:.3f}",
        "no collapse",
        used > 25 and np.isfinite(shares).all(),
    )


def time_sweeps() -> None:
    print("Million tuples a second on one core, after 50 sweeps, for 700 characters of 100 tuples")
    for count in (30, 100):
        bags, random = plant(np.full(700, 100), count, 0, nu=0.5, gamma=0.1)[0], np.random.default_rng(0)
        chain = Chain(
            bags, *(random.integers(count, size=n, dtype=np.int32) for n in (700, 70_000)), (count, count), random
        )
        state = [
            each.copy()
            for each in (
                chain.personae,
                chain.topics,
                chain.by_persona,
                chain.by_word.astype(np.int32),
                chain.by_document,
            )
        ]
        rates, start = [], 0.0
        for sweep in (chain.sweep, partial(dense_sweep, *bags[:3], *state, chain.nu[0], chain.alpha, chain.gamma)):
            for step in range(100):
                start = time.process_time() if step <= 50 else start
                sweep()
            rates.append(50 * 70_000 / (time.process_time() - start) / 1e6)
        show(
            f"P = K = {count}: ours; dense; ratio",
            f"{rates[0]:.1f}; {rates[1]:.1f}; {rates[0] / rates[1]:.1f}",
            ">= 2",
            rates[0] >= 2 * rates[1],
        )


if __name__ == "__main__":
    score_planted()
    time_sweeps()
