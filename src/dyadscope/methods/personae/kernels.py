"""The inner loops of the Dirichlet persona model's Gibbs sampler (Bamman, O'Connor and Smith, 2013), in numba.

Counts are `by_persona[p, r, k]`, `by_word[w, k]` and `by_document[d, p]`. Random numbers are passed in, so that
chains on several threads stay repeatable.
"""

import math
from typing import Any

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz", "arcp"}, error_model="numpy")


@compiled
def _pick(weights: Any, share: float) -> int:
    left = share * weights.sum()
    for i in range(len(weights) - 1):
        left -= weights[i]
        if left < 0:
            return i
    return len(weights) - 1


@compiled
def sample_topics(
    words: Any,
    starts: Any,
    personae: Any,
    topics: Any,
    by_persona: Any,
    by_word: Any,
    nu: Any,
    gamma: float,
    draws: Any,
) -> None:
    """Each tuple's topic, given all else.

    A character's tuples in one relation share all but the word's factor, so that is kept and mended in two places.
    The total is then one vector product. The old topic is tried first, since it is usually drawn again.
    """
    size, smoothing = by_word.shape[1], np.float32(gamma)
    totals = by_word.astype(np.float64).sum(axis=0) + gamma * len(by_word)
    shared = np.empty(size, np.float32)
    for e in range(len(starts)):
        p = personae[e]
        for r in range(len(nu)):
            if starts[e, r] == starts[e, r + 1]:
                continue
            for k in range(size):
                shared[k] = (by_persona[p, r, k] + nu[r]) / totals[k]
            for j in range(starts[e, r], starts[e, r + 1]):
                w, old = words[j], topics[j]
                total = np.float32(0)
                for k in range(size):
                    total += shared[k] * (by_word[w, k] + smoothing)
                counted = shared[old] * (by_word[w, old] + smoothing)
                without = (by_persona[p, r, old] - 1 + nu[r]) / (totals[old] - 1)
                staying = without * (by_word[w, old] - 1 + gamma)
                left = draws[j] * (max(total - counted, 0) + staying) - staying
                if left < 0:
                    continue
                shared[old], new, rest = 0, old, np.float32(left)
                for k in range(size):
                    rest -= shared[k] * (by_word[w, k] + smoothing)
                    if rest < 0:
                        new = k
                        break
                shared[old], topics[j] = without, new
                by_persona[p, r, old] -= 1
                by_word[w, old] -= 1
                totals[old] -= 1
                by_persona[p, r, new] += 1
                by_word[w, new] += 1
                totals[new] += 1
                shared[new] = (by_persona[p, r, new] + nu[r]) / totals[new]


@compiled
def sample_personae(
    starts: Any,
    documents: Any,
    personae: Any,
    topics: Any,
    by_persona: Any,
    by_document: Any,
    alpha: float,
    rising: Any,
    draws: Any,
) -> None:
    """Each character's persona, by its exact conditional with its own tuples taken out, in logs.

    `rising[r, n]` is the log of nu (nu + 1) ... (nu + n - 1). Its later rows are the same for K times nu.
    """
    count, relations, size = by_persona.shape
    own, scores, totals = np.zeros((relations, size), np.int32), np.empty(count), by_persona.sum(axis=2)
    by_topic = np.ascontiguousarray(by_persona.transpose(1, 2, 0))
    for e in range(len(starts)):
        d, old = documents[e], personae[e]
        by_document[d, old] -= 1
        for p in range(count):
            scores[p] = math.log(by_document[d, p] + alpha)
        for r in range(relations):
            tuples = starts[e, r + 1] - starts[e, r]
            if not tuples:
                continue
            own[r] = 0
            for j in range(starts[e, r], starts[e, r + 1]):
                own[r, topics[j]] += 1
            totals[old, r] -= tuples
            for k in range(size):
                if own[r, k]:
                    by_topic[r, k, old] -= own[r, k]
                    for p in range(count):
                        scores[p] += rising[r, by_topic[r, k, p] + own[r, k]] - rising[r, by_topic[r, k, p]]
            for p in range(count):
                scores[p] -= rising[relations + r, totals[p, r] + tuples] - rising[relations + r, totals[p, r]]
        personae[e] = new = _pick(np.exp(scores - scores.max()), draws[e])
        by_document[d, new] += 1
        for r in range(relations):
            if starts[e, r + 1] > starts[e, r]:
                totals[new, r] += starts[e, r + 1] - starts[e, r]
                for k in range(size):
                    by_topic[r, k, new] += own[r, k]
    by_persona[:] = by_topic.transpose(2, 0, 1)


@compiled
def move_characters(logs: Any, documents: Any, personae: Any, by_document: Any, alpha: float, draws: Any) -> None:
    """Each character's persona, given the log likelihoods of its words. `logs` is left holding the probabilities."""
    for e in range(len(logs)):
        by_document[documents[e], personae[e]] -= 1
        weights = np.exp(logs[e] - logs[e].max()) * (by_document[documents[e]] + alpha)
        logs[e] = weights / weights.sum()
        personae[e] = _pick(weights, draws[e])
        by_document[documents[e], personae[e]] += 1


@compiled
def draw_topics(words: Any, starts: Any, personae: Any, topics: Any, psi: Any, phi: Any, draws: Any) -> None:
    """Each tuple's topic, given the distributions `psi[p, r, k]` and `phi[w, k]`."""
    weights = np.empty(phi.shape[1])
    for e in range(len(starts)):
        for r in range(psi.shape[1]):
            for j in range(starts[e, r], starts[e, r + 1]):
                for k in range(len(weights)):
                    weights[k] = psi[personae[e], r, k] * phi[words[j], k]
                topics[j] = _pick(weights, draws[j])
