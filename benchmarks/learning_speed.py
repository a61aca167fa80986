"""Times the grid beside GridSearchCV, and fine-tuning beside transformers' Trainer. See docs/speed.md."""

import argparse
import logging
import os
import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from common import ROOT, SHARED, load, show
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from dyadscope.features.parsing import find_parser, to_tags
from dyadscope.features.text import to_phrase
from dyadscope.learning.comparison import Task
from dyadscope.learning.folds import Groups, to_splits
from dyadscope.learning.learners import find_learner
from dyadscope.learning.metrics import Classes
from dyadscope.learning.search import Features, search, to_inner_splits, to_objects
from dyadscope.learning.text_features import Sources, Texts, is_encoder
from dyadscope.methods.dpics import lin2023
from dyadscope.models.library import Library
from dyadscope.speech.progress import quiet


def load_lines(paths: list[Path], most: int | None = None) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Parents' lines, their codes and their conversations: a random few if `most` is given."""
    rows = [
        row
        for path in paths
        for own in load(path).values()
        for row in own
        if row["speaker"] == "parent" and row["code"]
    ]
    rows = [rows[i] for i in np.sort(np.random.default_rng(0).permutation(len(rows))[:most])]
    return [row["text"] for row in rows], *(np.array([row[name] for row in rows]) for name in ("code", "conversation"))


def encode(name: str, texts: np.ndarray) -> np.ndarray:
    from dyadscope.features import encoders

    if not hasattr(encoders.load_encoder, "cache_info"):  # The peer, too, loads each encoder only once.
        encoders.load_encoder = cache(encoders.load_encoder)
    return encoders.encode_lines(Library().get_encoder(name), list(texts), quiet)


def to_pipeline(features: Features, estimator: Any) -> Pipeline:
    """The same steps from raw text, as a user of scikit-learn would join them."""
    steps = [
        lambda texts: [to_phrase(text) for text in texts],
        lambda texts: to_tags(list(texts), find_parser(Library())),
    ]
    firsts = [partial(encode, features.name)] if is_encoder(features.name) else steps
    branches = (
        make_pipeline(FunctionTransformer(first), clone(block.transformer))
        for first, block in zip(firsts, features.blocks, strict=False)
    )
    return Pipeline([("features", make_union(*branches)), ("learner", estimator)])


def time_grid(size: int, folds: int) -> None:
    texts, codes, groups = load_lines([SHARED / "written" / "dpics-therapy.csv"], size)
    names, truth = np.unique_inverse(codes)
    task, inputs = Task(truth, Classes(list(names)), Groups(groups, "conversation")), to_objects(texts)
    splits = to_splits(groups, 5, 0, classes=truth)[:folds]
    print(f"The paper's grid on {len(texts)} lines, {folds} of 5 folds, {os.cpu_count()} cores")
    start = time.perf_counter()
    source = Texts(texts, Sources())
    features = {name: Features(name, source.to_blocks(name)) for name in dict(lin2023.PAIRS)}
    pairs = [(features[one], find_learner(two, for_classes=True, seed=0)) for one, two in lin2023.PAIRS]
    found = search(task, pairs, splits)
    ours, gaps, seconds = time.perf_counter() - start, [], dict.fromkeys(features, 0.0)
    for (own, learner), predictions in zip(pairs, found, strict=True):
        start = time.perf_counter()
        for (train, test, _), scores in zip(splits, predictions.by_split, strict=True):
            inner, grid = (
                [split[:2] for split in to_inner_splits(task, train)],
                {f"learner__{learner.setting}": learner.values},
            )
            peer = GridSearchCV(to_pipeline(own, learner.estimator), grid, scoring="f1_macro", cv=inner, n_jobs=-1)
            both = peer.fit(inputs[train], truth[train]).predict(inputs[test]), scores.argmax(axis=1)
            gaps.append(np.ptp([f1_score(truth[test], each, average="macro") for each in both]))
        seconds[own.name] += time.perf_counter() - start
    show("dyadscope; GridSearchCV", f"{ours:.0f} s; {sum(seconds.values()):.0f} s")
    print("  GridSearchCV's time by features:", *(f"{name} {own:.0f}" for name, own in seconds.items()))
    show("Its time over ours", f"{sum(seconds.values()) / ours:.1f}", ">= 3", sum(seconds.values()) >= 3 * ours)
    same = f"{sum(gap < 1e-9 for gap in gaps)} of {len(gaps)}; {max(gaps):.4f}"
    show("Scores that are equal; the largest gap in macro-F1", same, "all", max(gaps) < 1e-9)


def tune_with_trainer(
    folder: Path, texts: list[str], truth: np.ndarray, seed: int
) -> Callable[[list[str]], np.ndarray]:
    """With Trainer's defaults. It returns a function that gives the logits of texts."""
    import transformers

    transformers.set_seed(seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    trainer = transformers.Trainer(
        transformers.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=int(truth.max()) + 1),
        transformers.TrainingArguments(
            str(ROOT / "build" / "trainer"), save_strategy="no", report_to=[], disable_tqdm=True, seed=seed
        ),
        train_dataset=[{**tokenizer(text), "label": label} for text, label in zip(texts, truth.tolist(), strict=True)],
        processing_class=tokenizer,
    )
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()
    return lambda tests: trainer.predict([tokenizer(text) for text in tests]).predictions


def time_fine_tuning(size: int, seeds: list[int]) -> None:
    from dyadscope.learning.line_tuning import EPOCHS, tune_lines

    texts, codes, _ = load_lines(sorted((SHARED / "written").glob("dpics-*.csv")), size)
    tests, answers, _ = load_lines([SHARED / "play" / "coded.csv"])
    (names, truth), folder = np.unique_inverse(codes), Library().get_encoder("distilbert")
    print(f"Fine-tuning DistilBERT on {len(texts)} written lines, tested on real play, {os.cpu_count()} cores")
    tuners = (
        lambda seed: tune_lines(folder, texts, truth, len(names), seed, EPOCHS, quiet).predict,
        partial(tune_with_trainer, folder, texts, truth),
    )
    seconds, right = np.zeros((2, len(seeds), len(tuners)))
    for run, seed in enumerate(seeds):
        for side, tune in enumerate(tuners):
            start = time.perf_counter()
            predict = tune(seed)
            seconds[run, side] = time.perf_counter() - start
            right[run, side] = (names[predict(tests).argmax(axis=1)] == answers).mean()
        show(f"Accuracy with seed {seed}: dyadscope; Trainer", "{:.1%}; {:.1%}".format(*right[run]))
    (ours, peer), (our_share, peer_share) = seconds.mean(axis=0), right.mean(axis=0)
    show("Mean accuracy", f"{our_share:.1%}; {peer_share:.1%}", "no lower", our_share >= peer_share)
    show("Mean time", f"{ours:.0f} s; {peer:.0f} s")
    show("Its time over ours", f"{peer / ours:.1f}", ">= 2", peer >= 2 * ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("grid", "fine-tuning"))
    parser.add_argument("--lines", type=int, default=600)
    parser.add_argument("--folds", type=int, default=5, help="run only this many of the grid's five folds")
    parser.add_argument("--seeds", type=int, nargs="+", default=[2, 3, 4], help="a fine-tuning for each")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    if options.only != "fine-tuning":
        time_grid(options.lines, options.folds)
    if options.only != "grid":
        time_fine_tuning(options.lines, options.seeds)


if __name__ == "__main__":
    main()
