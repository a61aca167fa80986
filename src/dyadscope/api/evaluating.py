"""`evaluate`: a model against the codes or ratings that people gave."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dyadscope.api.batch import AnyPath, Input
from dyadscope.api.coders import load_coder
from dyadscope.api.corpus import Corpus, Reader, list_some
from dyadscope.api.given_codes import find_codes, keep_roles, to_cases
from dyadscope.api.hearing import Speech
from dyadscope.api.plan import Plan
from dyadscope.conversation import InputError
from dyadscope.learning.card import Card
from dyadscope.learning.folds import Split
from dyadscope.report import scores
from dyadscope.report.document import Part, Report, Table, Text
from dyadscope.speech.progress import Progress, quiet


def evaluate_coder(corpus: Corpus, model: AnyPath | None, plan: Plan) -> Report:
    card, label, predictor = load_coder(model)
    known = [] if predictor else [each for labels in card.labels.values() for each in labels]
    conversations, dpics = find_codes(corpus.conversations, known)
    if predictor and not dpics:
        found = dict.fromkeys(said.code.label for each in conversations for said in each.utterances if said.code)
        raise InputError(f"these are not DPICS codes: {list_some([*found])}. Give --model, from `dyadscope train`.")
    lines = to_cases(conversations, dpics=dpics, group=plan.group, classes=plan.classes, seed=plan.seed)
    wanted = [role for role, labels in card.labels.items() if labels and plan.role in (None, role)]
    if not set(wanted) & lines.by_role.keys():
        raise InputError(f"the coded lines are the {' and the '.join(lines.by_role)}'s. Set roles with --speaker.")
    if others := [role for role in lines.by_role if role not in wanted and not plan.role]:
        corpus.note(f"The model has no codes for the {' or the '.join(others)}, so those lines were not scored.")
    lines = keep_roles(lines, wanted)
    split = Split(np.arange(0), np.arange(len(lines)))
    guesses = {(card.name, ""): [lines.guess(label, split.test)]}
    summary = card.warn_if_seen(lines.conversations)
    records = []
    parts: list[Part] = []
    for role in lines.by_role:
        comparison = lines.compare(role, [split], guesses)
        (predictions,) = comparison.methods
        accuracy = comparison.scores[-1].values["accuracy"]
        summary.append(f"The {role}'s codes: accuracy {accuracy:.1%}. {scores.summarise(comparison, predictions)}")
        if unknown := set(lines.labels[lines.by_role[role]].tolist()) - {*card.labels[role], *lines.merged.values()}:
            corpus.note(f"The model never gives the {role} these codes: {list_some(sorted(unknown))}.")
        records += scores.to_measure_records(comparison, role=role)
        parts += [Text(f"The {role}'s codes"), *scores.to_tables(comparison, role, f"Scores: {role}")]
        parts += scores.to_class_parts(comparison, predictions, role, brief=True)
        parts.append(scores.to_worst_errors(comparison, predictions, lines, role))
    design = (
        f"The model {card.name}, which learned from {card.trained_on}, coded the units as given, with their codes "
        "hidden. The scores hold only if it did not learn from these conversations."
    )
    parts.append(scores.describe_methods(comparison, design))
    table = Table.from_records("scores", records)
    return corpus.to_report(f"Evaluation of {card.name}", summary + corpus.notes, table, parts)


def evaluate(
    *files: Input,
    model: AnyPath | None = None,
    details: AnyPath | None = None,
    ratings: AnyPath | None = None,
    roles: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    speech: Speech | None = None,
    progress: Progress = quiet,
    **options: Any,
) -> Report:
    """Score a model against given codes, which are hidden from it, or a rater against `ratings`.

    `options` are `group`, `role`, `classes`, `target` and `seed`, as in `Plan`.
    """
    card = Card.from_folder(Path(model).expanduser()) if model else None
    if card and card.kind == "rater":
        options["target"] = options.get("target") or card.settings.get("target")
    plan = Plan(progress=progress, **options)
    reader = Reader(plan.choose_table(details, ratings), roles, columns, speech, card.speakers if card else None)
    if plan.target:
        from dyadscope.api.rater_training import evaluate_rater

        return evaluate_rater(files, reader, model, plan)
    return evaluate_coder(reader.read(files), model, plan)
