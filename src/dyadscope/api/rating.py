"""A lab's own rater: `train --ratings` fits it, `evaluate` scores it, and `rate` applies it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dyadscope.api.batch import AnyPath, Input
from dyadscope.api.corpus import Reader
from dyadscope.api.given_ratings import Rated, join_ratings, to_subject_name
from dyadscope.api.hearing import Speech
from dyadscope.api.model_folder import check_folder, save_model, to_card_table, to_name
from dyadscope.api.plan import Plan
from dyadscope.api.subjects import read_subjects
from dyadscope.api.training import TRAINED, to_card_scores
from dyadscope.conversation import InputError
from dyadscope.features.design import Design
from dyadscope.features.sentence_vectors import SentenceEncoder
from dyadscope.learning.card import Card, explain_damage, to_fingerprints
from dyadscope.learning.comparison import Comparison, Predictions
from dyadscope.learning.folds import Split, check_groups, to_splits
from dyadscope.learning.linear import HASHED_TEXT, read_linear, write_linear
from dyadscope.learning.metrics import Classes
from dyadscope.learning.rater import COVERAGE, Rater, Target, fit_rater
from dyadscope.models.catalogue import DEFAULT_WHISPER, SENTENCES
from dyadscope.report import scores
from dyadscope.report.agreement import ratings_to_section
from dyadscope.report.document import Part, Report, Table
from dyadscope.speech.progress import Progress, quiet

_SHOWN_TURNS = 3


def choose_splits(target: Target, plan: Plan, repeats: int = 1) -> list[Split]:
    task = target.task
    check_groups(task.groups)
    classes = task.truth if isinstance(task.scale, Classes) else None
    return to_splits(task.groups.names, plan.folds or 5, plan.seed, classes=classes, repeats=plan.repeats or repeats)


def hold_out(design: Design, target: Target, splits: Sequence[Split], progress: Progress) -> Iterator[Any]:
    for done, (train, test, _) in enumerate(splits):
        progress("Cross-validating the default rater", done, len(splits))
        yield fit_rater(design, target, train).predict(design.take(test))


def _to_findings(rated: Rated, comparison: Comparison, name: str) -> tuple[list[str], Table, list[Part]]:
    """The scores, and the agreement of the rater with the people, beside theirs with each other."""
    predictions, by_class = comparison.methods[0], isinstance(comparison.task.scale, Classes)
    summary, records = [scores.summarise(comparison, predictions)], scores.to_measure_records(comparison)
    parts: list[Part] = [*scores.to_tables(comparison, "scores", "Held-out scores")]
    parts += scores.to_class_parts(comparison, predictions, "rater", brief=False)
    if rated.target.numbers is not None:
        values, names = predictions.pooled.argmax(axis=1) if by_class else predictions.pooled, rated.names
        pairs = {
            names[case]: (truth, value)
            for case, truth, value in zip(comparison.cases, comparison.truth, values, strict=True)
        }
        sections = [ratings_to_section(name, pairs, ("People", "Rater"))]
        if (
            len(twice := {case: (own[0], own[1]) for case, own in zip(names, rated.given, strict=True) if len(own) > 1})
            > 2
        ):
            sections.append(ratings_to_section(f"{name}, between the people", twice, ("First", "Second")))
        found, shared = sections[0].records[0], {key: records[0][key] for key in ("cases", "groups", "grouped_by")}
        for measure in ("weighted_kappa", "icc", "bias"):
            records.append(
                {
                    "metric": measure,
                    "value": found[measure],
                    "low": found[f"{measure}_low"],
                    "high": found[f"{measure}_high"],
                    **shared,
                }
            )
        summary += [line for section in sections for line in section.summary]
        parts += [part for section in sections for part in section.parts]
    return summary, Table.from_records("scores", records), parts


def train_rater(files: Sequence[Input], reader: Reader, out: AnyPath, plan: Plan) -> Report:
    if plan.fine_tune:
        raise InputError("--fine-tune is for coders. Leave it out to train a rater.")
    folder, (corpus, subjects) = check_folder(out), read_subjects(files, reader, plan)
    rated = join_ratings(corpus, subjects, plan)
    settings, splits = rated.subjects.choose_settings(), choose_splits(rated.target, plan)
    encoder = plan.sources.sentences if settings["words"] else None
    design, size = rated.subjects.describe(settings, encoder), len(rated.given)
    held = Predictions(*TRAINED, list(hold_out(design, rated.target, splits, plan.progress)))
    comparison, rater = Comparison(rated.target.task, splits, [held]), fit_rater(design, rated.target, np.arange(size))
    summary, table, parts = _to_findings(rated, comparison, str(plan.target))
    bases = [SENTENCES.source] * settings["words"] + [f"Whisper {DEFAULT_WHISPER} and prosody"] * settings["voice"]
    card = Card(
        to_name(folder),
        {},
        "; ".join(bases),
        f"{size:,} cases with a given {plan.target}",
        f"held-out cases of its own training data, grouped by {comparison.groups.by}",
        settings={
            "target": plan.target,
            "cuts": list(plan.cuts),
            "levels": plan.levels,
            **settings,
            **rater.to_settings(),
        },
        scores=to_card_scores(table) | {"summary": summary[0]},
        kind="rater",
        seen=to_fingerprints(rated.subjects.conversations),
        readable_text=HASHED_TEXT if encoder else "No text or sound is stored.",
        speakers={name: role.value for name, role in corpus.speakers.items()},
    )

    def write(draft: Path) -> Card:
        write_linear({"rater": rater.linear}, draft)
        if encoder:
            encoder.copy_to(draft)
        return card

    save_model(folder, write)
    summary += [*corpus.notes, f'To use it: dyadscope rate FILE --model "{out}"']
    return Report(
        f"The rater {card.name}",
        summary,
        table,
        [*parts, to_card_table(card)],
        corpus.batch.inputs,
        corpus.batch.failures,
    )


class _Saved(NamedTuple):
    folder: Path
    card: Card
    rater: Rater
    encoder: SentenceEncoder | None


def _load(model: AnyPath | None, progress: Progress) -> _Saved:
    if model is None:
        raise InputError("give --model, a rater from `dyadscope train --ratings`.")
    card = Card.from_folder(folder := Path(model).expanduser())
    if card.kind != "rater":
        raise InputError("this model is not a rater. Train one with `dyadscope train --ratings`.", file=folder)
    with explain_damage(folder):
        settings = {name: card.settings[name] for name in ("classes", "ends", "steps", "errors")}
        rater = Rater(read_linear(folder, ["rater"])["rater"], **settings)
        return _Saved(folder, card, rater, SentenceEncoder(folder, progress) if card.settings["words"] else None)


def evaluate_rater(files: Sequence[Input], reader: Reader, model: AnyPath | None, plan: Plan) -> Report:
    folder, card, rater, encoder = _load(model, plan.progress)
    plan = replace(plan, cuts=card.settings["cuts"], levels=card.settings["levels"])
    corpus, subjects = read_subjects(files, reader, plan, card.settings["subjects"])
    rated = join_ratings(corpus, subjects, plan, card.settings)
    with explain_damage(folder):
        values = rater.predict(rated.subjects.describe(card.settings, encoder))
    if rater.classes:
        values = np.pad(values, ((0, 0), (0, len(getattr(rated.target.task.scale, "names", ())) - len(rater.classes))))
    split = Split(np.arange(0), np.arange(len(values)))
    comparison = Comparison(rated.target.task, [split], [Predictions(card.name, "", [values])])
    summary, table, parts = _to_findings(rated, comparison, str(plan.target))
    parts.append(
        scores.describe_methods(comparison, "The scores hold only if the rater did not learn from these cases.")
    )
    return Report(
        f"Evaluation of {card.name}",
        card.warn_if_seen(rated.subjects.conversations) + summary + corpus.notes,
        table,
        parts,
        corpus.batch.inputs,
        corpus.batch.failures,
    )


def rate(
    *files: Input,
    model: AnyPath,
    details: AnyPath | None = None,
    children: Sequence[str] = (),
    roles: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    speech: Speech | None = None,
    models: AnyPath | None = None,
    cache: AnyPath | None = None,
    progress: Progress = quiet,
) -> Report:
    """Apply a rater from `train`. Each estimate has an interval or a confidence, and the lines that moved it most."""
    (folder, card, rater, encoder), plan = (
        _load(model, progress),
        Plan(children=children, models=models, cache=cache, progress=progress),
    )
    corpus, every = read_subjects(
        files, Reader(details, roles, columns, speech, card.speakers), plan, card.settings["subjects"]
    )
    target, keys = (
        card.settings["target"],
        list(zip((each.name for each in every.conversations), every.children, strict=True)),
    )
    problems = [every.find_problem(case, card.settings) for case in range(len(keys))]
    blank = dict.fromkeys(["confidence"] if rater.classes else [f"{target}_low", f"{target}_high"])
    records = [
        {"conversation": name, target: None}
        | ({"child": child} if card.settings["subjects"] == "samples" else {})
        | blank
        for name, child in keys
    ]
    subjects, turns = every.take(cases := [case for case, problem in enumerate(problems) if not problem]), []
    with explain_damage(folder):
        values = rater.predict(subjects.describe(card.settings, encoder)) if cases else ()
    for i, (case, value) in enumerate(zip(cases, values, strict=True)):
        shown = (
            (rater.classes[value.argmax()], round(value.max(), 3))
            if rater.classes
            else np.round([value, *rater.to_interval(value)], 2)
        )
        records[case] |= zip((target, *blank), shown, strict=True)
        moves = (
            sorted(subjects.explain(i, card.settings, rater.linear), key=lambda move: -move[0]) if rater.ends else []
        )
        most = [each for each in moves[:_SHOWN_TURNS] if each[0] > 0] + [
            each for each in moves[::-1][:_SHOWN_TURNS] if each[0] < 0
        ]
        turns += [(to_subject_name(*keys[case]), said.line, said.speaker, said.text, move) for move, said in most]
        records[case] |= {"raised_most_by": moves[0][1].text, "lowered_most_by": moves[-1][1].text} if moves else {}
    for key, record, problem in zip(keys, records, problems, strict=True):
        record["note"] = problem
        if problem:
            corpus.note(f"{to_subject_name(*key)} was not rated ({problem}).")
    shown_as = ["confidence"] if rater.classes else list(blank)
    rows = [
        (to_subject_name(*key), own[target], " to ".join(str(own[name]) for name in shown_as if own[name] is not None))
        for key, own in zip(keys, records, strict=True)
    ]
    header = ("Case", target, "Confidence" if rater.classes else f"{COVERAGE:.0%} interval")
    note = (
        "How much each line's words raised or lowered the estimate. The voice and measures of the whole are "
        "not in this."
    )
    parts = [
        Table("estimates", "Estimates", header, rows, brief=True),
        Table(
            "turns",
            "The lines that moved each estimate",
            ("Case", "Line", "Speaker", "Words", "Effect"),
            turns,
            note,
            len(keys) <= 3,
        ),
    ]
    summary = [
        f"The rater learned from {card.trained_on}. When held out, the {card.scores.get('summary', '')}",
        *corpus.notes,
    ]
    return Report(
        f"{target}, by {card.name}",
        summary,
        Table.from_records("ratings", records),
        parts,
        corpus.batch.inputs,
        corpus.batch.failures,
    )
