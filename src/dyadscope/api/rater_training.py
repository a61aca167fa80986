"""A lab's own rater: `train --ratings` fits it, and `evaluate` scores it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dyadscope.api.batch import AnyPath, Input
from dyadscope.api.corpus import Corpus, Reader
from dyadscope.api.given_ratings import Rated, join_ratings
from dyadscope.api.interviews import load_emotion_model
from dyadscope.api.model_folder import check_folder, save_model, to_card_table, to_name
from dyadscope.api.plan import Plan
from dyadscope.api.rating import load_rater
from dyadscope.api.sample_subjects import RATINGS, SpeechSamples
from dyadscope.api.subjects import read_subjects
from dyadscope.api.training import TRAINED, to_card_scores
from dyadscope.conversation import InputError
from dyadscope.features.design import Design
from dyadscope.learning.card import Card, explain_damage, to_fingerprints
from dyadscope.learning.comparison import Comparison, Predictions
from dyadscope.learning.folds import Split, check_groups, to_splits
from dyadscope.learning.linear import HASHED_TEXT, write_linear
from dyadscope.learning.metrics import Classes, Numbers
from dyadscope.learning.rater import Target, fit_rater
from dyadscope.models.catalogue import DEFAULT_WHISPER, SENTENCES
from dyadscope.report import scores
from dyadscope.report.agreement import Section, ratings_to_section
from dyadscope.report.document import Part, Report, Table
from dyadscope.speech.progress import Progress


def choose_splits(target: Target, plan: Plan, repeats: int = 1) -> list[Split]:
    task = target.task
    check_groups(task.groups)
    classes = task.truth if isinstance(task.scale, Classes) else None
    return to_splits(task.groups.names, plan.folds or 5, plan.seed, classes=classes, repeats=plan.repeats or repeats)


def hold_out(design: Design, target: Target, splits: Sequence[Split], progress: Progress) -> Iterator[Any]:
    for done, (train, test, _) in enumerate(splits):
        progress("Cross-validating the default rater", done, len(splits))
        yield fit_rater(design, target, train).predict(design.take(test))


def _to_agreement(rated: Rated, comparison: Comparison, name: str) -> list[Section]:
    """Of the rater with the people and then, where enough cases were rated twice, of the people with each other."""
    pooled = comparison.methods[0].pooled
    values = pooled.argmax(axis=1) if isinstance(comparison.task.scale, Classes) else pooled
    names = rated.names
    cases = zip(comparison.cases, comparison.truth, values, strict=True)
    pairs = {names[case]: (truth, value) for case, truth, value in cases}
    sections = [ratings_to_section(name, pairs, ("People", "Rater"))]
    twice = {case: (own[0], own[1]) for case, own in zip(names, rated.given, strict=True) if len(own) > 1}
    if len(twice) > 2:
        sections.append(ratings_to_section(f"{name}, between the people", twice, ("First", "Second")))
    return sections


def _to_findings(rated: Rated, comparison: Comparison, name: str) -> tuple[list[str], Table, list[Part]]:
    predictions = comparison.methods[0]
    summary = [scores.summarise(comparison, predictions)]
    records = scores.to_measure_records(comparison)
    parts: list[Part] = [*scores.to_tables(comparison, "scores", "Held-out scores")]
    parts += scores.to_class_parts(comparison, predictions, "rater", brief=False)
    if rated.target.numbers is not None:
        sections = _to_agreement(rated, comparison, name)
        found = sections[0].records[0]
        sizes = {key: records[0][key] for key in ("cases", "groups", "grouped_by")}
        for measure in ("weighted_kappa", "icc", "bias"):
            interval = {"low": found[f"{measure}_low"], "high": found[f"{measure}_high"]}
            records.append({"metric": measure, "value": found[measure], **interval, **sizes})
        summary += [line for section in sections for line in section.summary]
        if found["icc"] < 0 and len(comparison.splits) > 1:
            summary.append(scores.NO_SIGNAL)
        parts += [part for section in sections for part in section.parts]
    return summary, Table.from_records("scores", records), parts


def train_rater(files: Sequence[Input], reader: Reader, out: AnyPath, plan: Plan) -> Report:
    if plan.fine_tune:
        raise InputError("--fine-tune is for coders. Leave it out to train a rater.")
    folder = check_folder(out)
    corpus, subjects = read_subjects(files, reader, plan)
    rated = join_ratings(corpus, subjects, plan)
    settings = rated.subjects.choose_settings()
    splits = choose_splits(rated.target, plan)
    encoder = plan.sources.sentences if settings["words"] else None
    design = rated.subjects.describe(settings, encoder)
    size = len(rated.given)
    held = Predictions(*TRAINED, list(hold_out(design, rated.target, splits, plan.progress)))
    comparison = Comparison(rated.target.task, splits, [held])
    rater = fit_rater(design, rated.target, np.arange(size))
    summary, table, parts = _to_findings(rated, comparison, str(plan.target))
    bases = {"words": SENTENCES.source, "voice": f"Whisper {DEFAULT_WHISPER} and prosody"}
    card = Card(
        name=to_name(folder),
        labels={},
        base="; ".join(base for kind, base in bases.items() if settings[kind]),
        trained_on=f"{size:,} cases with a given {plan.target}",
        checked_against=f"held-out cases of its own training data, grouped by {comparison.groups.by}",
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
    return corpus.to_report(f"The rater {card.name}", summary, table, [*parts, to_card_table(card)])


def _evaluate_shipped(files: Sequence[Input], reader: Reader, plan: Plan, target: str) -> Report:
    corpus, subjects = read_subjects(files, reader, plan, "samples")
    rated = join_ratings(corpus, subjects, plan, {"voice": False, "words": True, "classes": ()})
    assert isinstance(rated.subjects, SpeechSamples)
    if isinstance(rated.target.task.scale, Classes):
        raise InputError(f"the built-in model gives {target} from 0 to 5. Give ratings as such numbers.")
    values = rated.subjects.measures[:, RATINGS.index(target)]
    return _to_evaluation(corpus, rated, load_emotion_model().card, values, target)


def _to_evaluation(corpus: Corpus, rated: Rated, card: Card, values: Numbers, target: str) -> Report:
    split = Split(np.arange(0), np.arange(len(values)))
    comparison = Comparison(rated.target.task, [split], [Predictions(card.name, "", [values])])
    summary, table, parts = _to_findings(rated, comparison, target)
    caveat = "The scores hold only if the rater did not learn from these cases."
    parts.append(scores.describe_methods(comparison, caveat))
    summary = [*card.warn_if_seen(rated.subjects.conversations), *summary, *corpus.notes]
    return corpus.to_report(f"Evaluation of {card.name}", summary, table, parts)


def evaluate_rater(files: Sequence[Input], reader: Reader, model: AnyPath | None, plan: Plan) -> Report:
    """With no `model`, warmth and negativity are those of `emotion`."""
    if model is None and (target := str(plan.target).strip().lower()) in RATINGS:
        return _evaluate_shipped(files, reader, plan, target)
    folder, card, rater, encoder = load_rater(model, plan.progress)
    plan = replace(plan, cuts=card.settings["cuts"], levels=card.settings["levels"])
    corpus, subjects = read_subjects(files, reader, plan, card.settings["subjects"])
    rated = join_ratings(corpus, subjects, plan, card.settings)
    with explain_damage(folder):
        values = rater.predict(rated.subjects.describe(card.settings, encoder))
    if rater.classes:
        unlearned = len(rated.target.task.classes) - len(rater.classes)
        values = np.pad(values, ((0, 0), (0, unlearned)))
    return _to_evaluation(corpus, rated, card, values, str(plan.target))
