"""Finds the codes that people gave in a corpus, whatever their scheme, and makes cases of them."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dyadscope.api.coders import load_coder
from dyadscope.api.corpus import Corpus
from dyadscope.conversation import Conversation, InputError, Role
from dyadscope.features.text import to_phrase
from dyadscope.formats.reading import read
from dyadscope.learning.coded_lines import CodedLines, respell
from dyadscope.learning.coder import Predictor
from dyadscope.learning.folds import find_groups
from dyadscope.methods.dpics.coding import code_units
from dyadscope.methods.dpics.given import check_given, has_dpics_codes
from dyadscope.methods.dpics.scheme import ANCHORS, DEFAULT_MODEL, LABELS, MERGED_CODES, TO_EIGHT
from dyadscope.methods.dpics.units import cut_units
from dyadscope.roles import assign_roles

if TYPE_CHECKING:
    from dyadscope.learning.trainers import Base

LEAST_CASES = 20


def load_shipped() -> Predictor:
    predictor = load_coder(None).predictor
    assert predictor is not None
    return predictor


def load_base() -> "Base":
    from dyadscope.learning.trainers import Base

    """The shipped DPICS model, to adapt."""
    parts = {whole: [part for part in TO_EIGHT if TO_EIGHT[part] == whole] for whole in MERGED_CODES}
    anchors = [assign_roles(each, {}) for each in read(DEFAULT_MODEL / ANCHORS)]
    return Base(load_shipped(), code_units, anchors, parts)


def keep_peoples(conversation: Conversation, roles: Container[Role | None] = frozenset(Role)) -> Conversation:
    """A model's unchecked code is never taken for the truth."""
    wanted = {name for name, role in conversation.roles.items() if role in roles}
    units = (
        said if said.speaker in wanted and said.code and not said.code.by_model else replace(said, code=None)
        for said in conversation.utterances
    )
    return replace(conversation, utterances=tuple(units))


def to_dpics_units(conversation: Conversation, predictor: Predictor) -> Conversation:
    """A unit for each code. Coding a table of the model's again shows which of its codes were changed by hand."""
    conversation = cut_units(check_given(conversation), predictor, given=True)
    recode = any(said.code and said.code.by_model for said in conversation.utterances)
    return code_units(conversation, predictor) if recode else conversation


def find_codes(conversations: Sequence[Conversation], known: Iterable[str] = ()) -> tuple[list[Conversation], bool]:
    """The conversations with people's codes only, in one spelling, and whether those are DPICS codes."""
    if not known and has_dpics_codes(conversations):
        predictor = load_shipped()
        return [keep_peoples(to_dpics_units(each, predictor), LABELS) for each in conversations], True
    return respell([keep_peoples(each) for each in conversations], known), False


def to_cases(
    conversations: Sequence[Conversation], *, dpics: bool, group: str | None, classes: int | None = None, seed: int = 0
) -> CodedLines:
    """DPICS codes are merged to eight classes on request, or where some are given so."""
    if classes not in (None, 8, 10) or (classes and not dpics):
        raise InputError("--classes is 10 or 8, and is for DPICS codes.")
    coded = [each for each in conversations if any(said.code for said in each.utterances)]
    places = [
        (number, place)
        for number, each in enumerate(coded)
        for place, said in enumerate(each.utterances)
        if said.code and to_phrase(said.text)
    ]
    if not places:
        raise InputError(
            'no line has a code from a person. Put codes in a column "code", or name yours with --column code=NAME. '
            "Where you agree with a model's code, put your name in its coder cell."
        )
    groups = find_groups(coded, group).take(np.array(places)[:, 0])
    lines = CodedLines(coded, np.array(places), groups, {}, seed)
    merged = dpics and bool(MERGED_CODES.keys() & set(lines.labels[lines.roles == Role.PARENT]))
    if merged and classes == 10:
        raise InputError("--classes is 10, but some codes are QU or CMD, which can't be split. Use --classes 8.")
    eight = {(Role.PARENT.value, part): whole for part, whole in TO_EIGHT.items()}
    return replace(lines, merged=eight) if merged or classes == 8 else lines


def keep_roles(lines: CodedLines, roles: Iterable[str]) -> CodedLines:
    kept = np.flatnonzero(np.isin(lines.roles, list(roles)))
    return replace(lines, places=lines.places[kept], groups=lines.groups.take(kept))


def keep_learnable(lines: CodedLines, corpus: Corpus) -> CodedLines:
    """The roles with enough lines and codes to learn from. The others are named."""
    problems = {}
    for role, cases in lines.by_role.items():
        counts = Counter(lines.labels[cases].tolist())
        if len(counts) < 2:
            problems[role] = f'every coded line of the {role} has one class, "{min(counts)}", and a coder needs two'
        elif len(cases) < LEAST_CASES:
            problems[role] = f"the {role} has only {len(cases)} coded line(s), and a coder needs {LEAST_CASES}"
        elif rare := [f"{label} ({count})" for label, count in counts.items() if count < 5]:
            corpus.note(f"These codes of the {role} have too few lines to learn or score well: {', '.join(rare)}.")
    if len(problems) == len(lines.by_role):
        raise InputError("; ".join(problems.values()) + ". Code more lines.")
    for problem in problems.values():
        corpus.note(f"Left out, since {problem}.")
    return keep_roles(lines, lines.by_role.keys() - problems)
