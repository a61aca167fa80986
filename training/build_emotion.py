"""Rebuilds the model for speech samples from training/data/fmss. See docs/model.md."""

import argparse
import csv
from collections import defaultdict
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from scipy import optimize, special
from sklearn.linear_model import Ridge

from dyadscope import Code, Conversation, Role, Speaker, Utterance
from dyadscope.cli.progress import show_progress
from dyadscope.learning.card import Card
from dyadscope.learning.coder import Coder, Predictor
from dyadscope.learning.export import write_model
from dyadscope.learning.fine_tune import Settings, fine_tune
from dyadscope.methods.emotion.coding import code_sample, to_lines
from dyadscope.methods.emotion.measures import SCALES, describe_codes
from dyadscope.methods.emotion.samples import Sample, to_samples
from dyadscope.methods.emotion.scheme import DEFAULT_MODEL, LABELS, SCALE
from dyadscope.methods.emotion.splitting import STATES, describe_steps, find_moves, to_chances

DATA = Path(__file__).resolve().parent / "data" / "fmss"
SETTINGS = Settings(epochs=3, batch_lines=32, encoder_rate=1.8e-4, run_ons=0.08)
LATER = replace(SETTINGS, epochs=1, encoder_rate=4e-5, head_rate=3e-4)
"""A short second stage, on the `later` folder and a seventh of the rest."""
KEPT_BACK = 6
"""One rated interview in this many is not fine-tuned on. Those set the calibration and the intervals."""
SPEAKERS = (Speaker("parent", Role.PARENT), Speaker("interviewer", Role.INTERVIEWER))
RELATIONSHIPS = {"negative": -1, "neutral": 0, "positive": 1}

Rated = tuple[Sample, dict[str, str]]


def group(path: Path) -> dict[str, list[dict[str, str]]]:
    rows = defaultdict(list)
    if path.exists():
        for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines()):
            rows[row["conversation"]].append(row)
    return rows


def load(path: Path) -> list[list[Rated]]:
    """Each interview's samples, with their ratings. Loose sentences have none."""
    ratings = group(path.with_stem(f"{path.stem}-ratings"))
    interviews = []
    for name, rows in group(path).items():
        names = tuple(row["child"] for row in ratings[name]) or ("",)
        abouts = {"both": "both"} | {child: f"t{number}" for number, child in enumerate(names, 1)}
        said = []
        for row in rows:
            code = Code(row["code"]) if row["code"] else None
            said.append(Utterance(row["speaker"], row["text"], code=code, about=abouts[row["child"]]))
        samples = to_samples(Conversation(name, SPEAKERS, tuple(said)), names, None, with_both=False)
        interviews.append(list(zip(samples, ratings[name] or [{}], strict=True)))
    return interviews


def as_read(sample: Sample, rated: bool) -> Conversation:
    """The sample in the words that the model gets. Loose sentences are about no one child, so they stay as written."""
    said = sample.conversation.utterances
    if not rated:
        return sample.conversation
    lines = (replace(said[place], text=" ".join(line.phrase) + ".") for place, line in to_lines(sample))
    return replace(sample.conversation, utterances=tuple(lines))


def vary(conversation: Conversation, random: Random) -> Conversation:
    """Loose sentences are shuffled, so that a neighbour gives nothing away."""
    said = conversation.utterances
    loose = conversation.name.startswith("hard")
    return replace(conversation, utterances=tuple(random.sample(said, len(said)))) if loose else conversation


def fit_splitting(interviews: list[list[Rated]]) -> list[float]:
    """Maximum likelihood."""
    cases = []
    for sample in (own[0][0] for own in interviews if len(own) == 2):
        choices = [("t1", "t2", "both").index(said.about) for said in sample.conversation.utterances]
        steps = describe_steps(sample.conversation, sample.names)
        moves = find_moves(sample.conversation)
        state = STATES.index((None, next(choice for choice in choices if choice < 2), True))
        seen = np.zeros(steps.shape[-1])
        for step, move, choice in zip(steps, moves, choices, strict=True):
            seen += step[state, choice]
            state = move[state, choice]
        cases.append((steps.reshape(-1, steps.shape[-1]).astype(np.float32), moves, seen))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total = 0.15 * weights @ weights
        slope = 0.3 * weights
        for steps, moves, seen in cases:
            chances, whole = to_chances((steps @ weights.astype(np.float32)).reshape(moves.shape), moves)
            total = total + whole - seen @ weights
            slope = slope + chances.ravel().astype(np.float32) @ steps - seen
        return total, slope

    best = optimize.minimize(loss, np.zeros_like(seen), jac=True, method="L-BFGS-B", tol=1e-4)
    return best.x.round(3).tolist()


def recode(sample: Sample, predictor: Predictor) -> Sample:
    hidden = tuple(replace(said, code=None) for said in sample.conversation.utterances)
    return code_sample(replace(sample, conversation=replace(sample.conversation, utterances=hidden)), predictor)


def fit_temperature(unseen: list[Rated], predictor: Predictor) -> float:
    logits, truth = [], []
    for sample, _ in unseen:
        places, lines = zip(*to_lines(sample), strict=True)
        (described,) = predictor.describe(lines, with_inputs=False)
        logits += list(described.logits)
        said = sample.conversation.utterances
        truth += [LABELS[Role.PARENT].index(said[places[i]].code.label) for i in described.lines]
    print(f"Sentences kept back: accuracy {(np.argmax(logits, axis=1) == truth).mean():.3f}")
    best = optimize.minimize_scalar(
        lambda heat: -special.log_softmax(np.array(logits) / heat, axis=1)[np.arange(len(truth)), truth].sum(),
        bounds=(0.5, 4),
    )
    return round(float(best.x), 2)


def fit_scales(seen: list[Rated], unseen: list[Rated], predictor: Predictor) -> dict[str, Any]:
    """A margin covers 90% of the errors on the interviews that were kept back, each left out of the fit in turn."""
    features = np.array([describe_codes(recode(sample, predictor)) for sample, _ in seen + unseen])
    weights = np.repeat([1, 3], [len(seen), len(unseen)])
    scales = {}
    for name in SCALES:
        truth = np.array([float(RELATIONSHIPS.get(row[name], row[name])) for _, row in seen + unseen])
        # The ends of a scale also hold all that lies beyond them.
        targets = truth + 0.4 * (truth == truth.max()) - 0.4 * (truth == truth.min())
        ends = (-1, 1) if name == "relationship" else SCALE
        errors = []
        for i in range(len(seen), len(truth)):
            model = Ridge(10).fit(features, targets, weights * (np.arange(len(truth)) != i))
            errors.append(abs(np.clip(model.predict(features[[i]])[0], *ends) - truth[i]))
        model = Ridge(10).fit(features, targets, weights)
        margin = np.quantile(errors, min(0.9 * (1 + 1 / len(errors)), 1))
        scales[name] = {
            "weights": model.coef_.round(4).tolist(),
            "bias": round(model.intercept_, 4),
            "margin": round(margin, 2),
        }
        print(f"{name}: mean error {np.mean(errors):.2f}, margin {margin:.2f}")
    return scales


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=DEFAULT_MODEL, help="the model folder (default: the package's)")
    parser.add_argument("--stage", type=int, default=1, help="start at 2, the second fine-tuning, or 3, the scales")
    options = parser.parse_args()

    interviews = [each for path in sorted(DATA.glob("*.csv")) if "ratings" not in path.stem for each in load(path)]
    seen, unseen = [], []
    for i, samples in enumerate(interviews):
        _, ratings = samples[0]
        kept_back = ratings and i % KEPT_BACK == 3
        (unseen if kept_back else seen).extend(samples)
    later = [each for name in ("pairs", "hard-away") for each in load(DATA / "later" / f"{name}.csv")]
    first = [as_read(sample, bool(row)) for sample, row in seen]
    second = [as_read(sample, bool(row)) for sample, row in chain(*later)]
    with show_progress() as progress:
        if options.stage == 1:
            write_model(fine_tune(first, LABELS, SETTINGS, vary=vary, progress=progress), options.out)
        if options.stage <= 2:
            mixed = [*second, *second[-2:] * 3, *first[::7]]
            write_model(fine_tune(mixed, LABELS, LATER, vary=vary, start=options.out, progress=progress), options.out)
    sentences = sum(len(sample.places) for sample, _ in chain(seen, unseen, *later))
    origin = "invented speech samples, model-written and model-labelled"
    card = Card(
        name="emotion-1",
        labels={role.value: list(labels) for role, labels in LABELS.items()},
        base=SETTINGS.base,
        trained_on=f"{sentences:,} sentences of {origin}; no real ratings",
        checked_against="held-out invented samples, not yet trained raters",
        kind="emotion",
        readable_text="Its training text is invented.",
    )
    # Each step loads the model from its folder, and so needs the card of the step before.
    card.write(options.out)
    card = replace(card, temperature=fit_temperature(unseen, Predictor(Coder(options.out))))
    card.write(options.out)
    scales = fit_scales([(sample, row) for sample, row in seen if row], unseen, Predictor(Coder(options.out)))
    settings = {**asdict(SETTINGS), "scales": scales, "splitting": fit_splitting(interviews + later)}
    replace(card, settings=settings).write(options.out)


if __name__ == "__main__":
    main()
