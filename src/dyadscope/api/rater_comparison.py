"""Compares ways to predict a rating, by default or as one of the two papers did."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dyadscope.api.batch import Input
from dyadscope.api.corpus import Corpus, Reader
from dyadscope.api.given_ratings import Rated, join_ratings
from dyadscope.api.plan import Plan
from dyadscope.api.rater_training import choose_splits, hold_out
from dyadscope.api.rows import gather_pairs
from dyadscope.api.sample_subjects import SpeechSamples, is_voice
from dyadscope.api.subjects import read_subjects
from dyadscope.api.training import DEFAULT_TRAINING
from dyadscope.api.voices import check_kind
from dyadscope.conversation import InputError
from dyadscope.learning.comparison import BASELINE, Comparison, Predictions
from dyadscope.learning.folds import Groups, Split
from dyadscope.learning.metrics import Classes
from dyadscope.learning.search import INNER_FOLDS, Pair, search
from dyadscope.methods.emotion import mirheidari2022
from dyadscope.report import repeats, scores
from dyadscope.report.document import Part, Report, Table


def predict_by_default(rated: Rated, splits: Sequence[Split], plan: Plan) -> Predictions:
    settings = rated.subjects.choose_settings()
    design = rated.subjects.describe(settings, plan.sources.sentences if settings["words"] else None)
    return Predictions(*DEFAULT_TRAINING, list(hold_out(design, rated.target, splits, plan.progress)))


def _keep_possible(names: Sequence[str], samples: SpeechSamples, plan: Plan, corpus: Corpus) -> list[str]:
    """The features that these samples and this install allow. Their voices are then measured in one pass."""
    problems = {}
    for kind in dict.fromkeys(kind for name in names for kind in name.split("+")):
        try:
            check_kind(kind, plan)
            if not (samples.has_voice if is_voice(kind) else samples.has_words):
                raise InputError(f"Not every sample has {'a recording' if is_voice(kind) else 'words'}.")
        except InputError as error:
            problems[kind] = str(error)
    for problem in dict.fromkeys(problems.values()):
        corpus.note(f"Rows were left out. {problem}")
    kept = [name for name in names if problems.keys().isdisjoint(name.split("+"))]
    samples.measure_voices([kind for name in kept for kind in name.split("+")])
    return kept


def _choose_pairs(rated: Rated, plan: Plan, corpus: Corpus, preset: bool) -> list[Pair]:
    subjects = rated.subjects
    for_classes = isinstance(rated.target.task.scale, Classes)
    names = ["length", "tfidf"]
    if isinstance(subjects, SpeechSamples) and plan.features:
        subjects.measure_voices([kind for name in plan.features for kind in name.split("+")])
    elif isinstance(subjects, SpeechSamples) and preset:
        every = (*mirheidari2022.VOICE, *mirheidari2022.TEXT, *mirheidari2022.JOINED, *mirheidari2022.OURS)
        names = _keep_possible(every, subjects, plan, corpus)
    elif isinstance(subjects, SpeechSamples):
        names = []
        if subjects.has_voice:
            names += ["prosody", "voice"]
        if subjects.has_words:
            names += ["tfidf", "measures"]
        if subjects.has_voice and subjects.has_words:
            names.append("voice+measures")
    if preset:
        learners = [*mirheidari2022.LEARNERS, "ordinal"] if plan.levels else [*mirheidari2022.LEARNERS]
    elif for_classes:
        learners = ["ordinal" if plan.levels else "logistic"]
    else:
        learners = ["ridge"]
    default = [(name, learner) for name in names for learner in learners]
    pairs = gather_pairs(default, subjects.to_features, plan, corpus, for_classes=for_classes)
    return [(features, learner.untuned()) for features, learner in pairs] if preset else pairs


def _to_modality(features: str) -> str:
    kinds = {is_voice(kind) for kind in features.split("+")}
    if len(kinds) > 1:
        return "voice and text"
    return "voice" if True in kinds else "text"


def compare_raters(files: Sequence[Input], reader: Reader, plan: Plan, preset: str | None) -> Report:
    if preset == "martinez2019":
        from dyadscope.api.alliance import compare_alliance

        return compare_alliance(files, reader, plan)
    if preset and not (plan.cuts or plan.levels):
        plan = replace(plan, cuts=mirheidari2022.CUTS)
    corpus, subjects = read_subjects(files, reader, plan, "samples" if preset else None)
    rated = join_ratings(corpus, subjects, plan)
    task = rated.target.task
    times = mirheidari2022.REPEATS if preset else 1
    splits = choose_splits(rated.target, plan, times)
    pairs = _choose_pairs(rated, plan, corpus, bool(preset))
    methods = search(task, pairs, splits, mapper=plan.mapper, progress=plan.progress)
    if not (plan.features or plan.learners):
        methods.append(predict_by_default(rated, splits, plan))
    comparison = Comparison(task, splits, methods)
    summary = [scores.summarise(comparison)]
    records = scores.to_records(comparison)
    best = comparison.best
    parts: list[Part] = []
    if preset:
        loose = task._replace(groups=Groups(np.arange(len(task.truth)).astype(str), "nothing, as in the paper"))
        mixed = choose_splits(rated.target._replace(task=loose), plan, times)

        def progress(step: str, done: float, total: float) -> None:
            plan.progress(f"{step} again, without groups", done, total)

        ungrouped = Comparison(loose, mixed, search(loose, pairs, mixed, mapper=plan.mapper, progress=progress))
        records = repeats.to_records(comparison, ungrouped)
        summary.append(repeats.summarise(comparison, ungrouped))
        parts += repeats.to_tables(comparison, ungrouped, _to_modality)
    tables = scores.to_tables(comparison, "scores", "Scores")
    parts += (replace(table, brief=table.brief and not preset) for table in tables)
    if isinstance(task.scale, Classes):
        parts.append(scores.to_counts(comparison, "scores"))
    if best.features != BASELINE:
        first = sum(split.repeat == 0 for split in splits)
        once = Comparison(task, splits[:first], [best._replace(by_split=best.by_split[:first])])
        parts += scores.to_class_parts(once, once.methods[0], "best", brief=False)

        def rerun(smaller: Sequence[Split]) -> Predictions:
            own = [pair for pair in pairs if (pair[0].name, pair[1].name) == best[:2]]
            return search(task, own, smaller)[0] if own else predict_by_default(rated, smaller, plan)

        parts.append(scores.to_learning_curve(once, best.name, "best", rerun))
    tuning = "Learners had fixed settings." if preset else f"Settings were chosen by {INNER_FOLDS} folds within it."
    runs = splits[-1].repeat + 1
    design = (
        f"Methods were compared by {len(splits) // runs}-fold cross-validation, run {runs} time(s). "
        f"Every fitted step saw only the training part. {tuning}"
    )
    parts.append(scores.describe_methods(comparison, design))
    table = Table.from_records("comparison", records)
    return corpus.to_report(f"Comparison of raters of {plan.target}", summary + corpus.notes, table, parts)
