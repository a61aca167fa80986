"""`train`: a coder from people's codes, or a rater from their ratings."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dyadscope.api.batch import AnyPath, Input
from dyadscope.api.corpus import Corpus, Reader
from dyadscope.api.given_codes import LEAST_CASES, find_codes, keep_learnable, load_base, load_shipped, to_cases
from dyadscope.api.hearing import Speech
from dyadscope.api.model_folder import check_folder, save_model, to_card_table, to_name
from dyadscope.api.plan import Plan
from dyadscope.conversation import InputError
from dyadscope.learning.card import Card, to_fingerprints
from dyadscope.learning.coded_lines import CodedLines, Guesses
from dyadscope.learning.comparison import Comparison
from dyadscope.learning.folds import Groups, to_splits
from dyadscope.learning.trainers import Adapter, Base, Fitted, LinearTrainer, Trainer, Tuner
from dyadscope.models.extras import require
from dyadscope.report import scores
from dyadscope.report.document import Part, Report, Table, Text
from dyadscope.speech.progress import Progress, quiet

SHIPPED = ("shipped model", "")
TRAINED = ("your model", "")
DEFAULT_TRAINING = ("dyadscope train", "")


def choose_trainer(lines: CodedLines, base: Base | None, plan: Plan) -> Trainer:
    if plan.fine_tune:
        require("torch", "--fine-tune")
        encoder = plan.encoder or "minilm"
        return Tuner(lines, None if plan.encoder else base, encoder, plan.epochs or 3, plan.progress)
    if plan.encoder:
        raise InputError("--encoder is the one to fine-tune. Add --fine-tune, or leave it out.")
    if base:
        return Adapter(lines, base)
    return LinearTrainer(lines, plan.sources.sentences, load_shipped(), context=plan.context is not False)


def with_groups(lines: CodedLines) -> CodedLines:
    """A single family can still train a coder. Its scores then say what they were grouped by instead."""
    if lines.groups.size > 1:
        return lines
    if len(lines.conversations) > 1:
        groups = Groups(lines.places[:, 0].astype(str), f"conversation, all of one {lines.groups.by}")
    else:
        fifths = 5 * np.arange(len(lines)) // len(lines)
        groups = Groups(fifths.astype(str), "stretch of one conversation")
    return replace(lines, groups=groups)


def cross_validate(lines: CodedLines, trainer: Trainer, base: Base | None, plan: Plan) -> dict[str, Comparison]:
    """Each role's held-out scores, beside those of the `base` model."""
    folds = plan.folds or (3 if plan.fine_tune else 5)
    splits = to_splits(lines.groups.names, folds, plan.seed, classes=np.char.add(lines.roles, lines.labels))
    rows: dict[tuple[str, str], list[Guesses]] = {}
    if base:
        rows[SHIPPED] = [lines.guess(lambda each: base.apply(each, base.predictor), split.test) for split in splits]
    for done, split in enumerate(splits):
        plan.progress("Cross-validating", done, len(splits))
        rows.setdefault(TRAINED, []).append(trainer.fit(split.train).guess(split.test))
    compared = {role: lines.compare(role, splits, rows) for role in lines.by_role}
    return {role: comparison for role, comparison in compared.items() if comparison.splits}


def to_card_scores(records: Table) -> dict[str, Any]:
    return {row[0]: dict(zip(records.header[1:], row[1:], strict=True)) for row in records.rows}


def _compare_with_shipped(role: str, comparison: Comparison) -> str:
    before, after = (score.values["accuracy"] for score in comparison.scores[1:])
    change = f"The {role}'s codes: accuracy {after:.1%} on held-out lines, against the shipped model's {before:.1%}."
    if before < 0.5:
        return f"{change} Most of these lines are its errors, so this is not the accuracy on all lines."
    if comparison.test(*comparison.methods) >= 0.05:
        return f"{change} That is no clear difference."
    if after < before:
        return f"{change} The shipped model did better, so keep using it."
    return change


def learn(corpus: Corpus, plan: Plan) -> tuple[CodedLines, dict[str, Comparison], Fitted]:
    conversations, dpics = find_codes(corpus.conversations)
    lines = to_cases(conversations, dpics=dpics, group=plan.group, seed=plan.seed)
    if dpics and len(lines) < LEAST_CASES:
        raise InputError(
            f"only {len(lines)} line(s) have a person's code, and training needs {LEAST_CASES}. Code more."
        )
    lines = with_groups(lines if dpics else keep_learnable(lines, corpus))
    base = load_base() if dpics else None
    trainer = choose_trainer(lines, base, plan)
    return lines, cross_validate(lines, trainer, base, plan), trainer.fit(np.arange(len(lines)))


def train_coder(corpus: Corpus, out: AnyPath, plan: Plan) -> Report:
    folder = check_folder(out)
    lines, compared, fitted = learn(corpus, plan)
    counts = f"{len(lines):,} lines with given codes, in {len(lines.conversations):,} conversation(s)"
    card_scores = {
        role: to_card_scores(Table.from_records("", scores.to_measure_records(own))) for role, own in compared.items()
    }

    def write(draft: Path) -> Card:
        return replace(
            fitted.write(draft),
            name=to_name(folder),
            trained_on=counts,
            seen=to_fingerprints(lines.conversations),
            checked_against=f"held-out lines of its own training data, grouped by {lines.groups.by}",
            scores=card_scores,
            speakers={name: role.value for name, role in corpus.speakers.items()} if lines.groups.size > 2 else {},
        )

    card = save_model(folder, write)
    summary = []
    records = []
    parts: list[Part] = []
    for role, comparison in compared.items():
        trained = comparison.methods[-1]
        if len(comparison.methods) > 1:
            summary.append(_compare_with_shipped(role, comparison))
        else:
            summary.append(f"The {role}'s codes: the {scores.summarise(comparison, trained)}")
        records += scores.to_measure_records(comparison, role=role)
        parts += [Text(f"The {role}'s codes"), *scores.to_tables(comparison, role, f"Held-out scores: {role}")]
        parts += scores.to_class_parts(comparison, trained, role, brief=False)
    if card.kind == "linear":
        summary.append(
            "These are not DPICS codes, so they were learned as a scheme of their own, which makes no sheet."
        )
    summary += [*corpus.notes, f'To use it: dyadscope code FILE --model "{out}"']
    table = Table.from_records("scores", records)
    return corpus.to_report(f"The coder {card.name}", summary, table, [*parts, to_card_table(card)])


def train(
    *files: Input,
    out: AnyPath,
    details: AnyPath | None = None,
    ratings: AnyPath | None = None,
    roles: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    speech: Speech | None = None,
    progress: Progress = quiet,
    **options: Any,
) -> Report:
    """Train a coder on the codes that people gave, and save it in the folder `out` with its held-out scores.

    DPICS codes adapt the shipped model; any others are learned as a scheme of their own. With `ratings` and `target`
    it trains a rater instead. `options` are those of `Plan`.
    """
    plan = Plan(progress=progress, **options)
    check_folder(out)
    reader = Reader(plan.choose_table(details, ratings), roles, columns, speech)
    if plan.target:
        from dyadscope.api.rater_training import train_rater

        return train_rater(files, reader, out, plan)
    return train_coder(reader.read(files), out, plan)
