"""Decides which twin each sentence is about, from names, prompts and pronouns.

It is a conditional random field. A state is the twin whom the interviewer last asked about, the twin last spoken of
alone, and whether this sentence is about both. So after an aside on the other twin, the talk can come back. The weights
treat the two twins alike.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from dyadscope.conversation import Conversation, Role
from dyadscope.features.text import to_phrase, word_set
from dyadscope.methods.emotion.children import PRONOUNS, find_names, find_nicknames, find_pronouns, to_stem

Floats = NDArray[np.float64]

CHOICES = (0, 1, None)
STATES = tuple(product(CHOICES, (0, 1), (False, True)))
START = np.array([0 if asked is None and both else -1e9 for asked, _, both in STATES])

_COMPARING = word_set("than unlike like as with to from of for at after behind about")
_PLURAL = word_set("they them their themselves both twins two each together pair either neither boys girls babies")
_OTHER = word_set("other brother sister twin")
_TURNING = word_set("whereas but while")
_BEFORE_BIRTH = word_set("pregnant pregnancy expecting born birth scan help support hospital")
_CHILD = "(?:one|twin|lad|man|fella|boy|girl|son|daughter|little girl|little boy)"
_OPENING = r"(?:(?:and|but|whereas|while|now|so|then|with|unlike|thank you|thanks|okay|right|what about|how about) )*"
_THE_OTHER = (
    r"(?:(?:his|her) (?:twin|brother|sister)"
    r"|the (?:brother|sister)"
    r"|(?:the|your) other(?! (?:day|week|night|kids|children|side|thing)))"
)
_OTHER_FIRST = re.compile(rf"{_OPENING}{_THE_OTHER}\b")
_OTHER_ANYWHERE = re.compile(rf"\b{_THE_OTHER}\b")
_ORDER = [
    re.compile(rf"\b(?:the|my|our|your) (?:(?:{ranks})\b|(?:{sizes}) {_CHILD}\b)")
    for ranks, sizes in (("elder|eldest|oldest", "older|big|first"), ("younger|youngest", "little|small|wee|second"))
]
_SINGULAR = PRONOUNS["he"] | PRONOUNS["she"]

# Columns of the cues that `_to_cues` gives. The model's weights depend on their order.
_NAMING = slice(0, 5)
_NAMED, _ASKED_BY_NAME, _FITS_PRONOUN = 0, 2, 8
_HAS_PLURAL, _NAMES_BOTH, _IS_BEFORE_BIRTH = 1, 6, 12
_HAS_PRONOUN = [3]
_HAS_NOBODY = [5]
_OF_THE_OTHER = slice(7, 10)

_PENALTY = 10


def _to_cues(
    text: str, names: Sequence[str], nicknames: Mapping[str, int], pronouns: Sequence[str | None], asks: bool
) -> tuple[Floats, Floats]:
    """The cues that point to each twin, and those that point to neither in particular."""
    words = [to_stem(word) for word in to_phrase(text) if word not in ("?", "...")]
    found = [nicknames.get(word, who) for word, who in zip(words, find_names(text, names), strict=True)]
    line = " ".join(words)
    for child, pattern in enumerate(_ORDER):
        for match in pattern.finditer(line):
            found[line.count(" ", 0, match.start())] = child
    named = [(i, who) for i, who in enumerate(found) if who is not None]
    singular = [i for i, word in enumerate(words) if word in _SINGULAR]
    first_pronoun = min(singular, default=len(words))
    present = set(words)
    own = []
    for child in (0, 1):
        places = [i for i, who in named if who == child]
        leads = bool(places) and named[0][1] == child
        before = words[places[0] - 1] if places and places[0] else ""
        compared = before in _COMPARING and not (before == "with" and places[0] < 3)
        subject = leads and places[0] < first_pronoun and not compared
        forms = PRONOUNS.get(pronouns[child] or "", frozenset())
        own.append(
            [
                bool(places),
                bool(places) and len(places) == len(named),
                bool(places) and len(places) == len(named) and asks,
                subject and " ".join(words[places[0] + 1 : places[0] + 2]) in ("would", "wouldn't", "never"),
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


def _move(state: tuple[int | None, int, bool], child: int | None, asks: bool) -> int:
    asked, last, _ = state
    return STATES.index((child if asks else asked, last if child is None else child, child is None))


def find_moves(conversation: Conversation) -> NDArray[np.intp]:
    """The next state, by sentence, state and choice."""
    tables = [[[_move(state, child, asks) for child in CHOICES] for state in STATES] for asks in (False, True)]
    roles = conversation.roles
    return np.array(tables)[[int(roles[said.speaker] is Role.INTERVIEWER) for said in conversation.utterances]]


def _find_cues(conversation: Conversation, names: Sequence[str]) -> tuple[Floats, Floats, Floats]:
    """By sentence: whether it is the interviewer's, and the two kinds of cue."""
    roles = conversation.roles
    texts = [said.text for said in conversation.utterances]
    nicknames = find_nicknames(texts, names)
    pronouns = find_pronouns(texts, names)
    asks = np.array([roles[said.speaker] is Role.INTERVIEWER for said in conversation.utterances], float)
    cues = [_to_cues(text, names, nicknames, pronouns, bool(asking)) for text, asking in zip(texts, asks, strict=True)]
    own, general = map(np.array, zip(*cues, strict=True))
    return asks, own, general


def _count_breaches(conversation: Conversation, names: Sequence[str]) -> Floats:
    """How many of an interview's conventions each choice would break, by sentence, state and choice.

    Learned weights alone can explain one odd aside by giving a whole long answer to the wrong twin.
    """
    asks, own, general = _find_cues(conversation, names)
    asks_of_one = asks * (1 - general[:, _HAS_PLURAL])
    by_pronoun = own[:, 0, _FITS_PRONOUN] != own[:, 1, _FITS_PRONOUN]
    no_cue = ~(own[:, :, _NAMED].any(axis=1) | general[:, _OF_THE_OTHER].any(axis=1) | by_pronoun)
    follows_up = asks_of_one * (1 - general[:, _NAMES_BOTH]) * (1 - general[:, _IS_BEFORE_BIRTH])
    by_name = asks_of_one[:, None] * own[:, :, _ASKED_BY_NAME]
    breaches = np.zeros((len(asks), len(STATES), len(CHOICES)))
    for state, (asked, last, _) in enumerate(STATES):
        # A prompt that names one twin is about that twin.
        breaches[:, state] += by_name.sum(axis=1, keepdims=True) - np.pad(by_name, ((0, 0), (0, 1)))
        # A prompt with "he" or "she" is not about both, and nor is one that follows up on one twin.
        breaches[:, state, -1] += asks_of_one * general[:, _HAS_PRONOUN[0]] + follows_up * (asked is not None)
        # With no cue, nobody turns to the other twin, and the interviewer keeps to the one whom they asked about.
        for child in (child for child in (0, 1) if child != asked):
            breaches[:, state, child] += no_cue * ((child != last) + asks * (asked is not None))
    return breaches


def describe_steps(conversation: Conversation, names: Sequence[str]) -> Floats:
    """Features by sentence, state, choice and feature."""
    asks, own, general = _find_cues(conversation, names)
    earlier, earlier_general = (np.concatenate([np.zeros_like(each[:1]), each[:-1]]) for each in (own, general))
    speaker = np.column_stack([asks, 1 - asks])
    answer = (1 - asks) * np.append(0, asks[:-1])

    def by_speaker(values: Floats) -> Floats:
        """A weight that both speakers share, and a smaller one for each."""
        return np.hstack([values, *(values * speaker[:, [k]] / 2 for k in (0, 1))])

    context = np.column_stack([by_speaker(general), answer])

    def describe(asked: int | None, last: int, was_both: bool, child: int | None) -> Floats:
        both = child is None
        one = last if child is None else child
        switched = one != last
        strayed = asked is not None and last != asked
        returning = np.column_stack([speaker, general, earlier[:, last, _NAMING], earlier_general[:, _OF_THE_OTHER]])
        return np.hstack(
            [
                by_speaker(own[:, one] - own[:, 1 - one]) * (not both),
                (own[:, 0] + own[:, 1]) * both,
                earlier[:, one] * (not both) * general[:, _HAS_PRONOUN],
                context * both,
                context * switched,
                np.column_stack([speaker, answer]) * (both != was_both),
                speaker * (switched and was_both),
                speaker * (both and was_both),
                speaker * (both and asked is None),
                speaker * (both and asked is not None and asked == last) * general[:, _HAS_NOBODY],
                speaker * (not both and asked is not None and one != asked),
                returning * (switched and strayed),
            ]
        )

    return np.moveaxis(np.array([[describe(*state, child) for child in CHOICES] for state in STATES]), 2, 0)


def to_chances(scores: Floats, moves: NDArray[np.intp]) -> tuple[Floats, float]:
    """The probability of each state and choice at each sentence, and the log of the sum over all paths.

    This is the forward-backward algorithm.
    """
    ahead = np.full((len(scores) + 1, len(STATES)), -np.inf)
    behind = np.zeros_like(ahead)
    ahead[0] = START
    for early, late in enumerate(reversed(range(len(scores)))):
        np.logaddexp.at(ahead[early + 1], moves[early], ahead[early, :, None] + scores[early])
        behind[late] = np.logaddexp.reduce(scores[late] + behind[late + 1, moves[late]], axis=1)
    whole = np.logaddexp.reduce(ahead[-1])
    later = behind[np.arange(1, len(behind))[:, None, None], moves]
    return np.exp(ahead[:-1, :, None] + scores + later - whole), float(whole)


def split_twins(conversation: Conversation, names: Sequence[str], weights: Sequence[float]) -> list[int | None]:
    """Each sentence's likeliest twin, or None for both."""
    scores = describe_steps(conversation, names) @ np.array(weights) - _PENALTY * _count_breaches(conversation, names)
    chances, _ = to_chances(scores, find_moves(conversation))
    return [CHOICES[choice] for choice in chances.sum(axis=1).argmax(axis=1)]
