"""`rate`: applies a lab's own rater."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dyadscope.api.batch import AnyPath, Input
from dyadscope.api.corpus import Reader
from dyadscope.api.given_ratings import to_subject_name
from dyadscope.api.hearing import Speech
from dyadscope.api.plan import Plan
from dyadscope.api.subjects import read_subjects
from dyadscope.conversation import InputError, Utterance
from dyadscope.features.sentence_vectors import SentenceEncoder
from dyadscope.learning.card import Card, explain_damage
from dyadscope.learning.linear import read_linear
from dyadscope.learning.rater import COVERAGE, Rater
from dyadscope.report.document import Report, Table
from dyadscope.speech.progress import Progress, quiet

_SHOWN_TURNS = 3
_LEAST_EFFECT = 0.001


class SavedRater(NamedTuple):
    folder: Path
    card: Card
    rater: Rater
    encoder: SentenceEncoder | None


def load_rater(model: AnyPath | None, progress: Progress) -> SavedRater:
    if model is None:
        raise InputError("give --model, a rater from `dyadscope train --ratings`.")
    folder = Path(model).expanduser()
    card = Card.from_folder(folder)
    if card.kind != "rater":
        raise InputError("this model is not a rater. Train one with `dyadscope train --ratings`.", file=folder)
    with explain_damage(folder):
        settings = {name: card.settings[name] for name in ("classes", "ends", "steps", "errors")}
        rater = Rater(read_linear(folder, ["rater"])["rater"], **settings)
        encoder = SentenceEncoder(folder, progress) if card.settings["words"] else None
    return SavedRater(folder, card, rater, encoder)


def _to_estimate(rater: Rater, value: Any) -> Any:
    """A class and its confidence, or a number and the ends of its interval."""
    if rater.classes:
        return rater.classes[value.argmax()], round(value.max(), 3)
    return np.round([value, *rater.to_interval(value)], 2)


def _choose_strongest(moves: Sequence[tuple[float, Utterance]]) -> list[tuple[float, Utterance]]:
    """`moves` are in falling order."""
    raising = [(move, said) for move, said in moves[:_SHOWN_TURNS] if move >= _LEAST_EFFECT]
    lowering = [(move, said) for move, said in moves[::-1][:_SHOWN_TURNS] if move <= -_LEAST_EFFECT]
    return raising + lowering


def _to_turn_table(rows: Sequence[Sequence[Any]], *, brief: bool) -> Table:
    header = ("Case", "Line", "Speaker", "Words", "Effect")
    note = "How much each line raised or lowered the estimate, beside the rest. Voice and turn-taking are not in this."
    return Table("turns", "The lines that moved each estimate", header, rows, note, brief=brief)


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
    folder, card, rater, encoder = load_rater(model, progress)
    settings = card.settings
    plan = Plan(children=children, models=models, cache=cache, progress=progress)
    reader = Reader(details, roles, columns, speech, usual=card.speakers)
    corpus, every = read_subjects(files, reader, plan, settings["subjects"])
    target = settings["target"]
    certainty = ["confidence"] if rater.classes else [f"{target}_low", f"{target}_high"]

    names = []
    records = []
    for conversation, child in zip(every.conversations, every.children, strict=True):
        names.append(to_subject_name(conversation.name, child))
        record: dict[str, Any] = {"conversation": conversation.name, target: None}
        if settings["subjects"] == "samples":
            record["child"] = child
        records.append(record | dict.fromkeys(certainty))

    problems = [every.find_problem(case, settings) for case in range(len(names))]
    cases = [case for case, problem in enumerate(problems) if not problem]
    subjects = every.take(cases)
    with explain_damage(folder):
        values = rater.predict(subjects.describe(settings, encoder)) if cases else ()
    turns = []
    for i, (case, value) in enumerate(zip(cases, values, strict=True)):
        records[case].update(zip((target, *certainty), _to_estimate(rater, value), strict=True))
        moves = subjects.explain(i, settings, rater.linear) if rater.ends else []
        if moves:
            moves.sort(key=lambda move: -move[0])
            for column, (move, said), sign in (("raised_most_by", moves[0], 1), ("lowered_most_by", moves[-1], -1)):
                records[case][column] = said.text if sign * move >= _LEAST_EFFECT else None
            turns += [
                (names[case], said.line, said.speaker, said.text, move) for move, said in _choose_strongest(moves)
            ]

    rows = []
    for name, record, problem in zip(names, records, problems, strict=True):
        record["note"] = problem
        if problem:
            corpus.note(f"{name} was not rated ({problem}).")
        shown = " to ".join(f"{record[column]:.2f}" for column in certainty if record[column] is not None)
        rows.append((name, record[target], shown))
    header = ("Case", target, "Confidence" if rater.classes else f"{COVERAGE:.0%} interval")
    parts = [Table("estimates", "Estimates", header, rows, brief=True), _to_turn_table(turns, brief=len(names) <= 3)]
    learned = f"The rater learned from {card.trained_on}. On held-out cases: {card.scores.get('summary', '')}"
    seen = card.warn_if_seen(every.conversations)
    table = Table.from_records("ratings", records)
    return corpus.to_report(f"{target}, by {card.name}", [learned, *seen, *corpus.notes], table, parts)
