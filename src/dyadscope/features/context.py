"""Each line's place in the conversation: which other lines bear on it, and numbers that describe the link.

A line's partner is the other side of the dyad. A third person's line, such as a coach's, is nobody's partner
and ends nobody's turn.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyadscope.conversation import Role
from dyadscope.features.overlap import NOTHING, Content, share, sound_alikes, to_content
from dyadscope.features.text import LEAD_INS, NO, YES, Phrase, is_acknowledgement

SLOTS = (
    "previous",
    "second previous",
    "third previous",
    "next in turn",
    "partner's last",
    "partner's closest",
)
FEATURES = 29
NOWHERE = -1

_PLAY = {Role.PARENT: Role.CHILD, Role.CHILD: Role.PARENT}
_THERAPY = _PLAY | {Role.THERAPIST: Role.CLIENT, Role.CLIENT: Role.THERAPIST}
_LONGEST_TURN = 12
_MARK_WINDOW = 25
_ASKS = re.compile(
    rf"(?:(?:{'|'.join(sorted(LEAD_INS))}) )*"
    r"(?:(?:what|where|who|how|why|which)(?:'\w+| (?:is|are|do|does|did|color|else|should|many|about))"
    r"|(?:is|are|does|did|can|could|would|will|should|shall) (?:you|it|that|this|he|she|they|we|i|there)"
    r"|do (?:you|we|they))\b"
)
_REPLIES = YES | NO | {"mhm", "uhhuh"}


class Line(NamedTuple):
    speaker: str
    role: Role | None
    phrase: Phrase


class Context(NamedTuple):
    """One row per line. `neighbours` has a line number, or `NOWHERE`, for each of `SLOTS`."""

    neighbours: NDArray[np.int64]
    features: NDArray[np.float32]


@dataclass
class _Reply:
    """What one speaker has said since the partner's last turn."""

    turn: list[int] = field(default_factory=list)
    remarks: int = 0
    acknowledgements: int = 0
    echoed: float = 0.0
    last_said: Content = NOTHING


def looks_like_question(phrase: Phrase) -> bool:
    """Whether the first words alone make a phrase a question."""
    return bool(_ASKS.match(" ".join(phrase[:5])))


def find_unmarked(phrases: Sequence[Phrase]) -> list[bool]:
    """Whether each phrase lies in a stretch that has questions but no question marks.

    There, the lack of a mark says nothing about the voice.
    """
    marks = [0, *accumulate("?" in phrase for phrase in phrases)]
    asks = [0, *accumulate("?" not in phrase and looks_like_question(phrase) for phrase in phrases)]
    windows = ((max(i - _MARK_WINDOW, 0), min(i + _MARK_WINDOW, len(phrases))) for i in range(len(phrases)))
    return [marks[low] == marks[high] and asks[high] - asks[low] >= 2 for low, high in windows]


def _echo_features(own: Content, turn: Sequence[Content], closest: Content) -> list[float]:
    topic = frozenset().union(*(content.topic for content in turn))
    stems = frozenset().union(*(content.stems for content in turn))
    shared = len(own.topic & topic)
    heard = shared + sound_alikes(own.topic, topic)
    return [
        share(own.topic, topic),
        heard / max(len(own.topic), 1),
        min(heard, 3) / 3,
        shared > 0,
        min(len(own.topic) - heard, 4) / 4,
        share(own.stems, stems),
        share(closest.topic, own.topic),
        share(closest.stems, own.stems),
        share(turn[-1].stems, own.stems),
        bool(own.stems) and own.stems == closest.stems,
        own.negated != closest.negated,
        not own.topic,
        not topic,
        not stems,
        min(len(closest.stems), 6) / 6,
    ]


def to_context(lines: Sequence[Line]) -> Context:
    """Describe every line of one conversation. Each must have at least one word."""
    phrases = [line.phrase for line in lines]
    known = {phrase: to_content(phrase) for phrase in set(phrases)}
    contents = [known[phrase] for phrase in phrases]
    unmarked = find_unmarked(phrases)
    turns: dict[Role | None, list[int]] = {}
    replies = {line.speaker: _Reply() for line in lines}
    floor = None
    partners = _THERAPY if any(line.role is Role.CLIENT for line in lines) else _PLAY
    neighbours, features = [], []
    for i, (speaker, role, phrase) in enumerate(lines):
        partner = partners.get(role) if role else None
        if partner:
            if floor is not role:
                turns[role], floor = [], role
            turns[role].append(i)
        own, reply = contents[i], replies[speaker]
        if (whole_turn := turns.get(partner)) and whole_turn is not reply.turn:
            reply = replies[speaker] = _Reply(whole_turn, last_said=reply.last_said)
        turn = reply.turn[-_LONGEST_TURN:]
        closest = max(
            reversed(turn),
            key=lambda j: len(own.topic & contents[j].topic) + len(own.stems & contents[j].stems),
            default=NOWHERE,
        )
        echo = _echo_features(own, [contents[j] for j in turn], contents[closest]) if turn else [0.0] * 15
        before = lines[i - 1] if i else None
        after = lines[i + 1] if i + 1 < len(lines) else None
        neighbours.append(
            [
                *(max(i - back, NOWHERE) for back in (1, 2, 3)),
                i + 1 if after and after.speaker == speaker else NOWHERE,
                turn[-1] if turn else NOWHERE,
                closest,
            ]
        )
        features.append(
            [
                *echo,
                not turn,
                bool(turn) and closest == turn[-1],
                bool(turn) and ("?" in phrases[closest] or looks_like_question(phrases[closest])),
                bool(turn) and reply.remarks == 0,
                min(reply.remarks, 3) / 3,
                min(reply.acknowledgements, 2) / 2,
                reply.echoed,
                share(own.stems, reply.last_said.stems),
                before is not None and before.speaker == speaker,
                before is not None and before.role is partner,
                before is not None and before.role not in partners,
                role is Role.CHILD,
                unmarked[i],
                unmarked[i] and after is not None and after.role is partner and after.phrase[0] in _REPLIES,
            ]
        )
        if is_acknowledgement(phrase):
            reply.acknowledgements += 1
        else:
            reply.remarks += 1
            reply.echoed = max(reply.echoed, echo[1])
            reply.last_said = own
    return Context(
        np.array(neighbours, dtype=np.int64).reshape(-1, len(SLOTS)),
        np.array(features, dtype=np.float32).reshape(-1, FEATURES),
    )
