"""Decides which twin each sentence is about, from names, prompts and pronouns.

It is a conditional random field. A state is the twin last spoken of alone, and whether this sentence is about both.
The weights treat the two twins alike.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from dyadscope.conversation import Conversation, Role
from dyadscope.features.text import to_phrase, word_set
from dyadscope.methods.emotion.children import PRONOUNS, find_names, find_nicknames, find_pronouns, to_stem

Floats = NDArray[np.float64]

STATES = ((0, False), (1, False), (0, True), (1, True))

_COMPARING = word_set("than unlike like as with to from of for at after behind about")
_PLURAL = word_set("they them their themselves both twins two each together pair either neither boys girls babies")
_OTHER = word_set("other brother sister twin")
_TURNING = word_set("whereas but while")
_BEFORE_BIRTH = word_set("pregnant pregnancy expecting born birth scan help support hospital")
_CHILD = "(?:one|twin|lad|man|fella|boy|girl|little girl|little boy)"
_OPENING = r"(?:(?:and|but|whereas|while|now|so|then|with|unlike|thank you|thanks|okay|right|what about|how about) )*"
_THE_OTHER = rf"(?:(?:his|her) (?:twin|brother|sister)|the other(?: {_CHILD}|$))"
_OTHER_FIRST, _OTHER_ANYWHERE = re.compile(rf"{_OPENING}{_THE_OTHER}\b"), re.compile(rf"\b{_THE_OTHER}\b")
_ORDER = [
    re.compile(rf"\b(?:the|my|our) (?:(?:{ranks})\b|(?:{sizes}) {_CHILD}\b)")
    for ranks, sizes in (("elder|eldest|oldest", "older|big|first"), ("younger|youngest", "little|small|wee|second"))
]
_SINGULAR = PRONOUNS["he"] | PRONOUNS["she"]


def _to_cues(
    text: str, names: Sequence[str], nicknames: Mapping[str, int], pronouns: Sequence[str | None]
) -> tuple[Floats, Floats]:
    """The cues that point to each twin, and those that point to neither in particular."""
    words = [to_stem(word) for word in to_phrase(text) if word not in ("?", "...")]
    found, line = (
        [nicknames.get(word, who) for word, who in zip(words, find_names(text, names), strict=True)],
        " ".join(words),
    )
    for child, pattern in enumerate(_ORDER):
        for match in pattern.finditer(line):
            found[line.count(" ", 0, match.start())] = child
    named = [(i, who) for i, who in enumerate(found) if who is not None]
    singular = [i for i, word in enumerate(words) if word in _SINGULAR]
    first_pronoun, present = min(singular, default=len(words)), set(words)
    own = []
    for child in (0, 1):
        places = [i for i, who in named if who == child]
        leads = bool(places) and named[0][1] == child
        before = words[places[0] - 1] if places and places[0] else ""
        subject = (
            leads and places[0] < first_pronoun and (before not in _COMPARING or (before == "with" and places[0] < 3))
        )
        forms = PRONOUNS.get(pronouns[child] or "", frozenset())
        own.append(
            [
                bool(places),
                bool(places) and len(places) == len(named),
                subject,
                subject and places[0] < 3,
                leads and places[0] > first_pronoun,
                bool(places) and named[-1][1] == child,
                bool(singular) and words[first_pronoun] in forms,
                bool(present & forms) and present & _SINGULAR <= forms,
                before in ("unlike", "than"),
            ]
        )
    general = [
        1,
        bool(present & _PLURAL),
        bool(present & _PLURAL) and not singular and not named,
        bool(singular),
        first_pronoun < 3,
        not singular and not named,
        len({who for _, who in named}) == 2,
        bool(present & _OTHER) and not named,
        bool(_OTHER_FIRST.match(line)) and not named,
        bool(_OTHER_ANYWHERE.search(line)) and not named,
        bool(re.search(r"\b(?:you two|two of you)\b", line)),
        bool(_TURNING.intersection(words[:1])),
        bool(present & _BEFORE_BIRTH) and not named,
        len(words) < 7,
    ]
    return np.array(own, float), np.array(general, float)


def describe_steps(conversation: Conversation, names: Sequence[str]) -> Floats:
    """Features by sentence, state before, state, and feature."""
    texts, roles = [said.text for said in conversation.utterances], conversation.roles
    nicknames, pronouns = find_nicknames(texts, names), find_pronouns(texts, names)
    asks = np.array([roles[said.speaker] is not Role.PARENT for said in conversation.utterances], float)
    own, general = (
        np.array(side) for side in zip(*(_to_cues(text, names, nicknames, pronouns) for text in texts), strict=True)
    )
    earlier = np.concatenate([0 * own[:1], own[:-1]])
    speaker = np.column_stack([asks, 1 - asks])
    answer = (1 - asks) * np.append(0, asks[:-1])

    def by_speaker(values: Floats) -> Floats:
        """A weight that both speakers share, and a smaller one for each."""
        return np.hstack([values, *(values * speaker[:, [k]] / 2 for k in (0, 1))])

    def describe(last: int, was_both: bool, child: int, both: bool) -> Floats:
        switched, context = child != last, np.column_stack([by_speaker(general), answer])
        return np.hstack(
            [
                by_speaker(own[:, child] - own[:, 1 - child]) * (not both),
                by_speaker(own[:, child] + own[:, 1 - child])[:, :9] * both,
                earlier[:, child] * (not both) * general[:, [3]],
                context * both,
                context * (switched and not both),
                np.column_stack([speaker, answer]) * (both != was_both),
                speaker * (switched and was_both),
                speaker * (both and was_both),
            ]
        )

    steps = np.array([[describe(*before, *state) for state in STATES] for before in STATES])
    return np.moveaxis(steps, 2, 0)


def to_scores(steps: Floats, weights: Floats) -> Floats:
    """A sentence about both twins can't change who was last spoken of."""
    barred = np.array([[both and child != last for child, both in STATES] for last, _ in STATES])
    return np.where(barred, -1e9, steps @ weights)


def split_twins(conversation: Conversation, names: Sequence[str], weights: Sequence[float]) -> list[int | None]:
    """Each sentence's twin, or None for both."""
    best, choices = np.array([-1e9, -1e9, 0, 0]), []
    for scores in to_scores(describe_steps(conversation, names), np.array(weights)):
        choices.append((best[:, None] + scores).argmax(axis=0))
        best = (best[:, None] + scores).max(axis=0)
    path = [int(best.argmax())]
    for choice in reversed(choices[1:]):
        path.append(int(choice[path[-1]]))
    return [None if both else child for child, both in (STATES[state] for state in reversed(path))]
