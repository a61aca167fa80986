"""A comparison of methods, as a report's sentences, tables and figures."""

import platform
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from sys import modules
from typing import Any

import numpy as np

from dyadscope.learning.coded_lines import CodedLines
from dyadscope.learning.comparison import BASELINE, Comparison, Predictions, Score
from dyadscope.learning.metrics import Classes, resample, score_classes, to_interval
from dyadscope.report import plots
from dyadscope.report.document import Part, Table, Text, to_p, to_range, to_text

MEASURES = {
    "accuracy": "Accuracy",
    "macro_precision": "Macro precision",
    "macro_recall": "Macro recall",
    "macro_f1": "Macro-F1",
    "weighted_f1": "Weighted F1",
    "kappa": "Kappa",
    "mse": "MSE",
    "mae": "MAE",
    "pearson": "Pearson",
    "spearman": "Spearman",
}
_LIBRARIES = ("numpy", "scipy", "onnxruntime", "xgboost", "gensim", "spacy", "torch", "transformers", "opensmile")
NO_SIGNAL = (
    "A negative correlation here means no signal, and not the opposite effect: a group with high ratings is predicted "
    "from the other, lower ones."
)
_FEW_GROUPS = 8


def describe_grouping(comparison: Comparison) -> str:
    groups = comparison.groups
    return f"{len(set(comparison.cases)):,} cases in {groups.size:,} group{'s' * (groups.size > 1)}, by {groups.by}"


def to_records(comparison: Comparison, **more: Any) -> list[dict[str, Any]]:
    """A row per method, the baseline first."""
    records = []
    for score in comparison.scores:
        record = {"features": score.predictions.features, "learner": score.predictions.learner, **more, **score.values}
        for name, (low, high) in score.intervals.items():
            record |= {f"{name}_sd": score.to_sd(name), f"{name}_low": low, f"{name}_high": high}
        sizes = {"cases": len(set(comparison.cases)), "groups": comparison.groups.size, "folds": len(comparison.splits)}
        records.append(record | {"p_against_best": score.p, **sizes, "grouped_by": comparison.groups.by})
    return records


def to_measure_records(comparison: Comparison, **more: Any) -> list[dict[str, Any]]:
    """A row per measure, for the last method."""
    base, score = comparison.scores[0], comparison.scores[-1]
    sizes = {"cases": len(set(comparison.cases)), "groups": comparison.groups.size, "grouped_by": comparison.groups.by}
    return [
        {"metric": name, "value": value, "low": low, "high": high, "baseline": base.values[name], **more, **sizes}
        for (name, value), (low, high) in zip(score.values.items(), score.intervals.values(), strict=True)
    ]


def describe_score(comparison: Comparison, score: Score) -> str:
    main = comparison.task.scale.main
    interval = to_range(*score.intervals[main])
    return f"{MEASURES[main]} {score.values[main]:.3f}" + (f" (95% interval {interval})" if interval else "")


def summarise(comparison: Comparison, predictions: Predictions | None = None) -> str:
    """Whether a method, by default the best, beats the trivial baseline."""
    base, chosen = comparison.scores[0], predictions or comparison.best
    trivial = f"always giving the {base.predictions.learner.removeprefix('the ')}"
    floor = base.values[comparison.task.scale.main]
    grouping = describe_grouping(comparison)
    if chosen.features == BASELINE:
        return f"Nothing beats {trivial}, which has {describe_score(comparison, base)} on {grouping}."
    score = comparison.find(chosen)
    figures = f"{describe_score(comparison, score)} against {floor:.3f}, on {grouping}"
    better = (score.values[comparison.task.scale.main] > floor) == isinstance(comparison.task.scale, Classes)
    if comparison.groups.size < _FEW_GROUPS:
        if better:
            return f"There are too few groups to be sure that {chosen.name} beats {trivial}: {figures}."
        return f"There is no sign that {chosen.name} beats {trivial}: {figures}."
    p = comparison.test(chosen, base.predictions) if predictions else base.p or 1.0
    name = chosen.name[0].upper() + chosen.name[1:] if chosen.name.startswith(("the ", "your ")) else chosen.name
    if better and p < 0.05:
        return f"{name} beats {trivial}: {figures}."
    if predictions and p < 0.05:
        return f"{name} does worse than {trivial}: {figures} (p {to_p(p)})."
    if predictions:
        return f"{name} does not clearly beat {trivial}: {figures} (p {to_p(p)})."
    return f"Nothing clearly beats {trivial}. The best is {chosen.name}: {figures} (p {to_p(p)})."


def to_tables(comparison: Comparison, name: str, title: str) -> Iterator[Table]:
    """The main measure with its interval and test, and then the other measures."""
    main, folded = comparison.task.scale.main, len(comparison.splits) > 1

    def to_cell(score: Score, measure: str) -> str:
        value = to_text(score.values[measure])
        sd = to_text(score.to_sd(measure))
        return f"{value} ± {sd}" if value and folded and sd else value

    second = "accuracy" if isinstance(comparison.task.scale, Classes) else "spearman"
    rows = (
        (each.predictions.name, each.values[second], to_cell(each, main), to_range(*each.intervals[main]), to_p(each.p))
        for each in comparison.scores
    )
    about_sd = " ± is the SD over folds." if folded else ""
    note = f"{describe_grouping(comparison)}.{about_sd} The best row has no p."
    if folded and second == "spearman" and any(each.values[second] < 0 for each in comparison.scores):
        note += f" {NO_SIGNAL}"
    header = ("Method", MEASURES[second], MEASURES[main], "95% interval", "p against best")
    yield Table(f"{name}-main", title, header, rows, note, brief=True)
    shown = [measure for measure in MEASURES if measure in comparison.scores[0].values]
    cells = ((each.predictions.name, *(to_cell(each, measure) for measure in shown)) for each in comparison.scores)
    note = "Micro precision, recall and F equal accuracy, since each case has one class." if "accuracy" in shown else ""
    yield Table(f"{name}-all", "Every measure", ("Method", *map(MEASURES.__getitem__, shown)), cells, note)


def to_class_parts(comparison: Comparison, predictions: Predictions, name: str, *, brief: bool) -> Iterator[Part]:
    """One method in detail."""
    scale, truth, scores = comparison.task.scale, comparison.truth, predictions.pooled
    if not isinstance(scale, Classes):
        yield plots.plot_pairs(f"{name}-ratings", predictions.name, truth, scores, ("Given", "Predicted"))
        return
    tallies = comparison.tally(predictions)
    table = scale.to_tables(tallies.sum(0))
    draws = scale.to_tables(resample(tallies, comparison.task.seed))
    each = score_classes(table)
    spread = np.where(draws.sum(-1) + draws.sum(-2), score_classes(draws)["f1"], np.nan)
    intervals = [to_range(*to_interval(own)) if len(tallies) > 1 else "" for own in spread.T]
    rows = zip(scale.names, table.sum(1).astype(int), table.sum(0).astype(int), *each.values(), intervals, strict=True)
    header = ("Class", "Given", "Predicted", "Precision", "Recall", "F1", "95% interval of F1")
    yield Table(f"{name}-classes", f"Each class: {predictions.name}", header, rows, brief=brief)
    cells = ((label, *row.astype(int)) for label, row in zip(scale.names, table, strict=True))
    yield Table(f"{name}-confusion", "", ("given / predicted", *scale.names), cells)
    yield plots.plot_matrix(f"{name}-confusion", "Confusion matrix", table, scale.names, ("Given", "Predicted"))
    yield plots.plot_roc(f"{name}-roc", truth, scores, scale.names)
    if predictions.probabilities:
        yield plots.plot_calibration(f"{name}-calibration", scores.argmax(1) == truth, scores.max(1))


def to_other_matrices(comparison: Comparison, name: str) -> Iterator[Part]:
    """The confusion matrix of each further kind of features, with its best learner."""
    scale = comparison.task.scale
    ranked = sorted(comparison.scores[1:], key=lambda each: each.values["accuracy"])
    best = {score.predictions.features: score.predictions for score in ranked}
    for number, each in enumerate(best.values()):
        if isinstance(scale, Classes) and each.features != comparison.best.features:
            table = scale.to_tables(comparison.tally(each).sum(0))
            title = f"Confusion matrix: {each.name}"
            yield plots.plot_matrix(f"{name}-confusion-{number}", title, table, scale.names, ("Given", "Predicted"))


def to_counts(comparison: Comparison, name: str) -> Table:
    names, truth = comparison.task.classes, comparison.task.truth
    counts = np.bincount(truth, minlength=len(names))
    tested = np.bincount(truth[np.unique(comparison.cases)], minlength=len(names))
    rows = zip(names, counts, (f"{count / len(truth):.1%}" for count in counts), tested, strict=True)
    return Table(f"{name}-counts", "Class counts", ("Class", "Cases", "Share", "Tested"), rows)


def to_worst_errors(comparison: Comparison, predictions: Predictions, lines: CodedLines, role: str) -> Table:
    names = comparison.task.classes
    scores, truth = predictions.pooled, comparison.truth
    margins = scores.max(1) - scores[np.arange(len(truth)), truth]
    rows = []
    for row in np.argsort(-scores.max(1) * (margins > 0))[: min(25, (margins > 0).sum())]:
        case = lines.by_role[role][comparison.cases[row]]
        said, before = lines.utterances[case], lines.to_utterance(case, -1)
        place = f"{lines.conversations[lines.places[case, 0]].name}, line {said.line}"
        context = before and f"{before.speaker}: {'…' if len(before.text) > 160 else ''}{before.text[-160:]}"
        rows.append((place, context, said.text, names[truth[row]], names[scores[row].argmax()], scores[row].max()))
    header = ("Where", "Line before", "Words", "Given", "Predicted", "Score")
    note = "The errors that it was surest of. Some may be slips in the given codes."
    return Table(f"{role}-errors", f"Worst errors: {predictions.name}", header, rows, note)


def to_group_table(before: Comparison, after: Comparison, name: str) -> Table:
    """Each test group's accuracy, without and with the other groups in training."""
    groups, rows = np.unique(before.groups.names), []
    for one, two in zip(before.methods, after.methods, strict=True):
        pair = [each.task.scale.measure(each.tally(own))["accuracy"] for each, own in ((before, one), (after, two))]
        rows += [(one.name, group, old, new, new - old) for group, old, new in zip(groups, *pair, strict=True)]
    header = ("Method", before.groups.by.capitalize(), "Accuracy before", "Accuracy after", "Change")
    return Table(f"{name}-groups", f"Each {before.groups.by} before and after", header, rows)


def to_learning_curve(comparison: Comparison, method: str, name: str, rerun: Callable[[Any], Predictions]) -> Part:
    """`rerun` gives a method's predictions for other splits."""
    task = comparison.task

    def points() -> Sequence[tuple[float, float]]:
        found, random = [], np.random.default_rng(task.seed)
        orders = [random.permutation(split.train) for split in comparison.splits]
        for share in (0.1, 0.25, 0.5):
            smaller = (np.sort(order[: max(round(share * len(order)), 10)]) for order in orders)
            splits = [split._replace(train=own) for split, own in zip(comparison.splits, smaller, strict=True)]
            found.append((splits, rerun(splits)))
        found.append((list(comparison.splits), next(each for each in comparison.methods if each.name == method)))
        return [
            (
                float(np.mean([len(split.train) for split in splits])),
                float(task.scale.measure(comparison.tally(own).sum(0))[task.scale.main]),
            )
            for splits, own in found
        ]

    return plots.plot_learning(f"{name}-learning", method, MEASURES[task.scale.main], points)


def describe_methods(comparison: Comparison, design: str) -> Text:
    libraries = [f"Python {platform.python_version()}", f"scikit-learn {version('scikit-learn')}"]
    libraries += [f"{name} {modules[name].__version__}" for name in _LIBRARIES if name in modules]
    return Text(
        "Methods",
        f"{design} Cases were grouped by {comparison.groups.by}. Scores pool all held-out cases, and macro means are "
        "over the classes that were given or predicted. Intervals are 95% percentile intervals from 2,000 bootstrap "
        f"samples of the groups. Each row's {MEASURES[comparison.task.scale.main]} was tested against the best row's "
        "by swapping their predictions within groups 2,000 times, with Holm's correction. The best row was picked on "
        f"these same scores. The seed was {comparison.task.seed}. Software: dyadscope {version('dyadscope')}, "
        f"{', '.join(libraries)}.",
    )
