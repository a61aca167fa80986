"""Describes a whole conversation of two people for a rater: what each says, and how the two fit together."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from dyadscope.features.text import Phrase, is_acknowledgement, word_set

Floats = NDArray[np.float32]

# The three parts of a working alliance (Bordin, 1979), going well and badly, in our own words.
THEMES = {
    "goal": (
        "We want the same thing out of this.",
        "That is exactly what I want to work towards.",
        "That isn't what I came here for.",
    ),
    "task": ("That's a good idea, I will try it.", "This is really helping me.", "I've tried that, and it won't work."),
    "bond": (
        "Thank you, I feel that you understand me.",
        "I'm sorry you're going through that, it sounds so hard.",
        "You aren't listening to me.",
    ),
}
_FUNCTION_WORDS = [
    word_set(words)
    for words in (
        "i me my you your we us our he him his she her they them their i'm i've you're we're",
        "it its it's this that that's these those something anything nothing everything",
        "a an the",
        "in on at to for of with about from by into over after before",
        "and but or so because if when while though",
        "am is are was were be been have has had do does did will would can could should",
        "very really just so too quite always maybe still even also",
        "no not never don't can't won't isn't didn't doesn't",
        "all some much many more most few any every lot",
    )
]


def to_ending(turns: NDArray[np.intp]) -> NDArray[np.intp]:
    """The last third of someone's turns."""
    return turns[2 * len(turns) // 3 :]


def match_style(one: Sequence[Phrase], two: Sequence[Phrase]) -> Floats:
    """Language style matching (Ireland and Pennebaker, 2010), for each kind of function word."""
    counts = [Counter(word for phrase in side for word in phrase) for side in (one, two)]
    a, b = (
        np.array([sum(own[word] for word in kind) for kind in _FUNCTION_WORDS]) / max(own.total(), 1) for own in counts
    )
    return np.asarray(1 - np.abs(a - b) / (a + b + 1e-4), np.float32)


def measure_turns(phrases: Sequence[Phrase], vectors: Floats, sides: Sequence[NDArray[np.intp]]) -> Floats:
    """Turn-taking and style matching. `sides` has each person's turns, and `vectors` are of unit length."""
    sizes = np.array([len(phrase) for phrase in phrases])
    values = []
    owners = {turn: side for side, turns in enumerate(sides) for turn in turns.tolist()}
    for side, turns in enumerate(sides):
        own = [phrases[turn] for turn in turns]
        replies = [(one, two) for one, two in pairwise(sorted(owners)) if owners[two] == side != owners[one]]
        replies = replies or [(0, 0)]
        values += [
            np.log1p(len(turns)),
            np.log1p(sizes[turns].sum()),
            np.log1p(sizes[turns]).mean(),
            np.log1p(sizes[turns]).std(),
            np.log1p(sizes[to_ending(turns)]).mean(),
            sizes[turns].sum() / max(sizes.sum(), 1),
            len(replies) / len(turns),
            np.mean(["?" in phrase for phrase in own]),
            np.mean([is_acknowledgement(phrase) for phrase in own]),
            np.mean([vectors[one] @ vectors[two] for one, two in replies]),
        ]
    matching = match_style(*([phrases[turn] for turn in turns] for turns in sides))
    return np.array([*values, matching.mean(), *matching], np.float32)


def measure_themes(vectors: Floats, themes: Floats, turns: NDArray[np.intp]) -> Floats:
    """How near someone's turns come to each theme: on average, at their nearest, and towards the end."""
    likeness = vectors @ themes.T
    return np.concatenate(
        [likeness[turns].mean(axis=0), likeness[turns].max(axis=0), likeness[to_ending(turns)].max(axis=0)]
    )
