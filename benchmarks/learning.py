"""How `train` learns a new scheme and adapts to a lab, and Lin et al.'s table on our data. See docs/accuracy.md."""

import argparse
import logging
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from common import SHARED, WRITTEN, load, show

import dyadscope
from dyadscope.api.corpus import Reader
from dyadscope.api.given_codes import find_codes, keep_roles, load_base, to_cases
from dyadscope.cli.progress import show_progress
from dyadscope.learning.coded_lines import CodedLines
from dyadscope.learning.folds import to_splits
from dyadscope.learning.trainers import Adapter
from dyadscope.models.library import Library

RARE = ("LP", "BD", "NTA")


def score_new_scheme() -> None:
    path = SHARED / "counselling" / "annomi.csv.gz"
    print("AnnoMI: default `train`, five folds by conversation")
    Library().get_sentences()
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        scores = dyadscope.train(path, out=folder).to_frame().query("metric == 'macro_f1'").set_index("role")
    for role, target in (("therapist", 0.78), ("client", 0.55)):
        value, low, high, baseline = scores.loc[role, ["value", "low", "high", "baseline"]]
        show(
            f"Macro-F1, {role} (baseline {baseline:.2f})",
            f"{value:.3f} ({low:.2f}-{high:.2f})",
            f">= {target}",
            value >= target,
        )
    seconds = time.perf_counter() - start
    show("Time for both, with the cross-validation", f"{seconds:.0f} s", "< 300 s", seconds < 300)


def _to_labels(lines: CodedLines, guess: Callable[[np.ndarray], list], cases: np.ndarray) -> np.ndarray:
    return np.array([max(each, key=each.get) for each in guess(cases)])


def score_adaptation() -> None:
    """Each trial learns from 200 lines of half the real families, and is tested on the other half."""
    print("Adapting the shipped model to 200 lines: accuracy before and after, over 6 trials")
    real, written = SHARED / "play" / "coded.csv", WRITTEN / "therapy.csv"
    conversations = find_codes(Reader().read([real, written]).conversations)[0]
    lines, base = keep_roles(to_cases(conversations, dpics=True, group="conversation"), ["parent"]), load_base()
    is_real = np.array([each.source == real for each in lines.conversations])[lines.places[:, 0]]
    shipped = _to_labels(
        lines, lambda cases: lines.guess(lambda each: base.apply(each, base.predictor), cases), np.arange(len(lines))
    )
    rare, play = np.flatnonzero(~is_real & np.isin(lines.labels, RARE)), np.flatnonzero(is_real)
    splits = to_splits(lines.groups.names[play], 2, 0, repeats=3)
    slight = np.array([len(said.text.split()) == 1 for said in lines.utterances]) & (lines.labels == "TA")
    trials = {
        "Random lines, none of them LP, BD or NTA": (lines.labels, ~np.isin(lines.labels, RARE)),
        "Only the model's errors (about 45)": (lines.labels, lines.labels != shipped),
        "A lab that leaves one-word remarks uncoded": (np.where(slight, "NONE", lines.labels), is_real),
    }
    for name, (truth, allowed) in trials.items():
        own = replace(lines)
        own.__dict__["labels"] = truth
        adapter, found = Adapter(own, base), []
        for seed, split in enumerate(splits):
            pool, test = play[split.train][allowed[play[split.train]]], play[split.test]
            guess = adapter.fit(np.sort(np.random.default_rng(seed).permutation(pool)[:200])).guess
            found.append(
                [
                    (labels == truth[cases]).mean()
                    for cases in (test, rare)
                    for labels in (shipped[cases], _to_labels(own, guess, cases))
                ]
            )
        before, after, rare_before, rare_after = np.mean(found, axis=0)
        show(name, f"{before:.1%} to {after:.1%}", "helps", after > before)
        show(
            "  Recall of LP, BD and NTA in written therapy",
            f"{rare_before:.1%} to {rare_after:.1%}",
            "within 0.5",
            rare_after > rare_before - 0.005,
        )


def run_paper(fine_tune: bool) -> None:
    """Prints the table for the docs."""
    load(SHARED / "play" / "coded.csv")
    with show_progress() as progress:
        options = {"test": SHARED / "play" / "coded.csv", "group": "conversation", "progress": progress}
        options |= {"features": ["distilbert", "roberta"], "learners": ["none"], "fine_tune": True} if fine_tune else {}
        report = dyadscope.compare(SHARED / "written" / "dpics-*.csv", preset="lin2023", **options)
    for row in report.to_frame().itertuples():
        figures = (
            f"{row.accuracy:.1%} | {row.macro_f1:.3f} ({row.macro_f1_low:.2f} to {row.macro_f1_high:.2f}) | "
            f"{row.kappa:.2f}"
        )
        print(f"| {row.features} | {row.learner} | {figures} |")


def main() -> None:
    parts = {
        "scheme": score_new_scheme,
        "adaptation": score_adaptation,
        "paper": lambda: run_paper(False),
        "fine-tuned": lambda: run_paper(True),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    logging.disable(logging.WARNING)
    for name, score in parts.items():
        if only in (None, name):
            score()


if __name__ == "__main__":
    main()
