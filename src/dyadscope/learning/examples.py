"""Coded conversations to training examples: stretches of lines to label, and run-on sentences to cut."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyadscope.conversation import Conversation, Role
from dyadscope.features.context import NOWHERE, Line, to_context
from dyadscope.features.text import LEAD_INS, NO, YES, Phrase, Token, from_tokens, to_tokens, trails_off

UNKNOWN = -100
"""A cut target that adds nothing to the loss."""

_STRETCH = 10
_ANSWERED = (Role.CHILD, Role.CLIENT, Role.INTERVIEWER)
_SLIGHT = LEAD_INS | YES | NO


class Cuts(NamedTuple):
    """For each word of a phrase: whether a comma comes before it, and whether a unit starts there."""

    phrase: Phrase
    commas: list[bool]
    targets: list[int]


class Stretch(NamedTuple):
    """Consecutive lines, with `neighbours` counted from the first. An uncoded line's targets are all 0."""

    lines: Sequence[Line]
    targets: NDArray[np.float32]
    neighbours: NDArray[np.int64]
    features: NDArray[np.float32]
    cuts: list[Cuts]


def _ends_sentence(token: Token) -> bool:
    return any(mark in token.after for mark in ".?!")


def _join(units: Sequence[list[Token]], random: Random) -> Cuts:
    """Run units together, as a typist or recogniser does who leaves out sentence marks."""
    with_commas = random.random() < 0.6
    tokens: list[Token] = []
    commas, targets = [], []
    for unit in units:
        slight = True
        for i, token in enumerate(unit):
            comma = bool(tokens) and ("," in tokens[-1].after or trails_off(tokens[-1].after))
            if tokens and not i and _ends_sentence(tokens[-1]):
                comma = comma or random.random() < 0.5
            commas.append(comma and with_commas)
            # Writers differ on whether "Oh" or "Yes" stands alone; the unit rules decide that.
            targets.append(UNKNOWN if not tokens or (i and slight) else int(not i))
            slight = slight and token.word in _SLIGHT
            tokens.append(token)
    if len(units) > 1:
        tokens = [token._replace(after="") for token in tokens[:-1]] + tokens[-1:]
    phrase = from_tokens(tokens)
    return Cuts(phrase, commas, targets if "?" not in phrase[:-1] else [UNKNOWN] * len(targets))


def _cut_examples(turn: list[list[Token]], run_ons: float, random: Random) -> Iterator[Cuts]:
    """Each unit alone, each sentence of several units, and some sentences run together."""
    run: list[list[Token]] = []
    for unit in turn:
        yield _join([unit], random)
        run.append(unit)
        carry_on = not _ends_sentence(unit[-1]) or random.random() < run_ons * (1.6 if len(run) > 1 else 1)
        if unit is turn[-1] or len(run) == 5 or not carry_on:
            if len(run) > 1:
                yield _join(run, random)
            run = []


def to_stretches(
    conversation: Conversation, labels: Mapping[tuple[Role | None, str], int], run_ons: float | None, random: Random
) -> Iterator[Stretch]:
    """Split a conversation where the child or client starts a turn, so that a reply stays with what it answers.

    With no `run_ons`, there are no examples of cuts.
    """
    roles = conversation.roles
    spoken = [(said, tokens) for said in conversation.utterances if (tokens := to_tokens(said.text))]
    lines = [Line(said.speaker, roles[said.speaker], from_tokens(tokens)) for said, tokens in spoken]
    targets = np.zeros((len(lines), len(labels)), dtype=np.float32)
    for row, (said, _) in enumerate(spoken):
        if said.code:
            for label, share in (said.code.probabilities or {said.code.label: 1.0}).items():
                targets[row, labels[roles[said.speaker], label]] = share
    context = to_context(lines)
    start, least = 0, random.randint(2, _STRETCH)
    for stop in range(1, len(lines) + 1):
        turn_starts = stop < len(lines) and lines[stop].role in _ANSWERED and lines[stop - 1].role not in _ANSWERED
        if stop < len(lines) and stop - start < (least if turn_starts else 3 * _STRETCH):
            continue
        neighbours = context.neighbours[start:stop]
        inside = (neighbours >= start) & (neighbours < stop)
        cuts: list[Cuts] = []
        if run_ons is not None:
            for _, turn in groupby(spoken[start:stop], key=lambda pair: pair[0].speaker):
                cuts += _cut_examples([tokens for _, tokens in turn], run_ons, random)
        yield Stretch(
            lines=lines[start:stop],
            targets=targets[start:stop],
            neighbours=np.where(inside, neighbours - start, NOWHERE),
            features=context.features[start:stop],
            cuts=cuts,
        )
        start, least = stop, _STRETCH
