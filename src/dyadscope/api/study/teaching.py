"""Trains a study's own model on the units that people confirmed or gave."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dyadscope.api.given_codes import LEAST_CASES, keep_peoples, load_base, to_cases
from dyadscope.api.model_folder import save_model
from dyadscope.api.study import analysis, checking
from dyadscope.api.study.exporting import load_all
from dyadscope.api.training import with_groups
from dyadscope.conversation import Conversation, InputError, Role
from dyadscope.learning.card import Card
from dyadscope.learning.coded_lines import CodedLines, Guesses
from dyadscope.learning.folds import to_splits
from dyadscope.learning.trainers import Adapter
from dyadscope.methods.dpics.coding import code_units
from dyadscope.methods.dpics.scheme import LABELS, MERGED_CODES
from dyadscope.speech.progress import Progress
from dyadscope.store.database import Database, now, to_json
from dyadscope.store.files import MODELS, make_private


def _to_trainable(conversation: Conversation) -> Conversation:
    """With its own name as its family if it has none, and without codes that were given under another role."""
    allowed = {
        name: (*LABELS.get(role or Role.OTHER, ()), *(MERGED_CODES if role is Role.PARENT else ()))
        for name, role in conversation.roles.items()
    }
    family = conversation.details.get("family", f"({conversation.name})")
    kept = keep_peoples(conversation, LABELS)
    units = (
        said if said.code and said.code.label in allowed[said.speaker] else replace(said, code=None)
        for said in kept.utterances
    )
    return replace(kept, utterances=tuple(units), details={"family": family})


def _score(lines: CodedLines, cases: Any, guesses: Guesses) -> float:
    chosen = (max(each, key=each.__getitem__, default="") for each in guesses)
    pairs = zip(lines.roles[cases].tolist(), chosen, strict=True)
    return float(np.mean(lines.labels[cases] == [lines.merged.get(pair, pair[1]) for pair in pairs]))


def _score_blind(database: Database, confirmed: list[Conversation]) -> dict[str, Any] | None:
    """Against blind codes, by a model that saw nothing of their families."""
    blind = [
        _to_trainable(checking.to_blind_coding(document, codes, row["coder"]))
        for row, document, codes in checking.find_finished(database)
        if codes and document.method == analysis.DPICS
    ]
    families = {each.details["family"].casefold() for each in blind}
    rest = [each for each in confirmed if each.details["family"].casefold() not in families]
    if not (blind and rest):
        return None
    lines = to_cases([*rest, *blind], dpics=True, group="conversation")
    base = load_base()
    is_blind = lines.places[:, 0] >= len(rest)
    train, test = np.flatnonzero(~is_blind), np.flatnonzero(is_blind)
    before = lines.guess(lambda each: code_units(each, base.predictor), test)
    after = Adapter(lines, base).fit(train).guess(test)
    return {"units": len(test), "before": _score(lines, test, before), "after": _score(lines, test, after)}


def teach(database: Database, progress: Progress) -> str:
    """The new model's name. It is not used until it is adopted."""
    trainable = ((each.id, _to_trainable(each.conversation)) for each in load_all(database, method=analysis.DPICS))
    confirmed = {id: each for id, each in trainable if any(said.code for said in each.utterances)}
    size = sum(bool(said.code) for each in confirmed.values() for said in each.utterances)
    if size < LEAST_CASES:
        raise InputError(f"only {size} unit(s) have been confirmed or corrected, and learning needs {LEAST_CASES}.")
    lines = with_groups(to_cases(list(confirmed.values()), dpics=True, group=None))
    base = load_base()
    adapter = Adapter(lines, base)
    splits = to_splits(lines.groups.names, 5, 0)
    guesses: list[Any] = []
    for done, split in enumerate(splits):
        progress("Learning", done, len(splits) + 1)
        guesses += adapter.fit(split.train).guess(split.test)
    every = np.arange(len(lines))
    held = np.concatenate([split.test for split in splits])
    scores = {
        "units": len(lines),
        "groups": lines.groups.size,
        "grouped_by": lines.groups.by,
        "before": _score(lines, every, lines.guess(lambda each: code_units(each, base.predictor), every)),
        "after": _score(lines, held, guesses),
        "blind": _score_blind(database, list(confirmed.values())),
    }
    (earlier,) = database.query("SELECT count(*) FROM models")[0]
    name = f"study-{earlier + 1}"
    fitted = adapter.fit(every)

    def write(draft: Path) -> Card:
        return replace(
            fitted.write(draft),
            name=name,
            scores=scores,
            trained_on=f"{len(lines):,} units that people confirmed or gave",
            checked_against="held-out units that people confirmed, not blind",
        )

    save_model(make_private(database.folder, MODELS) / name, write)
    database.change("INSERT INTO models VALUES (?, ?, ?, ?)", [name, now(), to_json(list(confirmed)), to_json(scores)])
    return name


def adopt(database: Database, name: str | None) -> None:
    """None is the shipped model. The next run codes the unchecked units again."""
    if name and not database.query("SELECT 1 FROM models WHERE name = ?", [name]):
        raise InputError("there is no such model in the study.")
    analysis.load_predictor(database.folder / MODELS / name if name else None)
    database.set_setting("model", name)
