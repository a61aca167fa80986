from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, softmax
from sklearn.metrics import adjusted_rand_score

from dyadscope.methods.personae.bags import from_sizes
from dyadscope.methods.personae.chain import Chain, slice_sample, to_evidence
from dyadscope.methods.personae.model import fit, search_sizes

ALPHA, GAMMA, NU = 0.7, 0.4, (0.3, 0.9)
TUPLES = [(0, 0, 0), (0, 0, 0), (0, 1, 1), (1, 0, 1), (2, 0, 2), (2, 1, 0)]  # Character, relation and word.
DOCUMENTS = (0, 0, 1)


def to_log_joint(personae, topics):
    """Straight from the generative story, with the distributions integrated out."""

    def evidence(rows, size, prior):
        cells, totals = Counter(rows).values(), Counter(row for row, _ in rows).values()
        return sum(gammaln(prior + n) - gammaln(prior) for n in cells) + sum(
            gammaln(size * prior) - gammaln(size * prior + n) for n in totals
        )

    pairs = list(zip(TUPLES, topics, strict=True))
    total = evidence(list(zip(DOCUMENTS, personae, strict=True)), 2, ALPHA) + evidence(
        [(k, w) for (_, _, w), k in pairs], 3, GAMMA
    )
    return total + sum(evidence([(personae[e], k) for (e, own, _), k in pairs if own == r], 2, NU[r]) for r in (0, 1))


@pytest.mark.parametrize("step", ["sweep", "jump"])
def test_each_step_samples_the_exact_posterior(step):
    states = list(product(product((0, 1), repeat=3), product((0, 1), repeat=6)))
    exact = softmax([to_log_joint(*state) for state in states])
    bags = from_sizes(np.array([w for *_, w in TUPLES]), np.array([[2, 1], [1, 0], [1, 1]]), np.array(DOCUMENTS), 3)
    chain = Chain(
        bags, np.zeros(3, np.int32), np.zeros(6, np.int32), (2, 2), np.random.default_rng(0), ALPHA, GAMMA, np.array(NU)
    )

    def describe(personae, topics):
        """What does not depend on how personae and topics are numbered."""
        return (*(p == personae[0] for p in personae[1:]), *(k == topics[0] for k in topics[1:]))

    seen, expected = Counter(), Counter()
    for state, share in zip(states, exact, strict=True):
        expected[describe(*state)] += share
    for _ in range(20_000):
        getattr(chain, step)()
        seen[describe(chain.personae.tolist(), chain.topics.tolist())] += 1 / 20_000
    assert sum(abs(seen[key] - share) for key, share in expected.items()) / 2 < 0.035
    assert chain.to_log_joint() == pytest.approx(to_log_joint(chain.personae.tolist(), chain.topics.tolist()))


def test_the_priors_are_drawn_from_their_posterior():
    random = np.random.default_rng(0)
    evidence = to_evidence(np.array([random.multinomial(30, shares) for shares in random.dirichlet([0.5] * 5, 20)]))
    grid, draws = np.linspace(0.01, 3, 600), [1.0]
    for _ in range(1500):
        draws.append(slice_sample(evidence, draws[-1], random))
    assert np.mean(draws[20:]) == pytest.approx(grid @ softmax([evidence(value) for value in grid]), rel=0.02)


def plant(sizes, seed):
    random = np.random.default_rng(0)
    words = random.dirichlet([0.1] * 8, (6, 3)) @ random.dirichlet([0.05] * 200, 8)
    random = np.random.default_rng(seed)
    personae, by_relation = random.integers(6, size=len(sizes)), random.multinomial(sizes, [0.5, 0.25, 0.25])
    drawn = [
        random.choice(200, n, p=words[p, r])
        for p, own in zip(personae, by_relation, strict=True)
        for r, n in enumerate(own)
    ]
    return from_sizes(np.concatenate(drawn), by_relation, np.arange(len(sizes)) // 2, 200), personae


def test_planted_personae_of_any_length_are_found_and_then_recognised():
    bags, truth = plant(np.geomspace(3, 5000, 60).astype(int), 1)
    found, long = fit(bags, (6, 8)), bags.sizes >= 40
    assert found.settled
    assert found.probabilities.sum(axis=1) == pytest.approx(1)
    assert adjusted_rand_score(truth[long], found.probabilities.argmax(axis=1)[long]) > 0.95
    assert found.to_stability().mean() > 0.7
    new, answers = plant(np.full(40, 80), 2)
    assert adjusted_rand_score(answers, found.model.infer(new).argmax(axis=1)) > 0.95


def test_a_seed_repeats_and_the_grid_prefers_enough_personae():
    train, held = plant(np.full(30, 60), 1)[0], plant(np.full(20, 60), 2)[0]
    assert (fit(train, (4, 4), seed=3).probabilities == fit(train, (4, 4), seed=3).probabilities).all()
    scores = search_sizes(train, held, 0, lambda *_: None)
    assert max(scores, key=scores.get)[0] == 10
