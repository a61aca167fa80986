"""How far one phrase gives back the words of another: the evidence for a reflection.

Words match across inflection ("fell", "falling"), a change of speaker ("my", "your"), baby forms ("doggie")
and a small child's pronunciation ("twuck").
"""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel

from dyadscope.features.text import ACKNOWLEDGEMENTS, MARKS, NO, UNINTELLIGIBLE, Phrase, word_set

_SILENT = ACKNOWLEDGEMENTS - {"all", "right"} | MARKS | NO | {UNINTELLIGIBLE, "a", "an", "the", "da", "de"}
_FUNCTION = word_set(
    "you it that this these those he she they we him her them his their our its be do have to of for with at "
    "or if will can not there here what where who how why one some just too very really gonna going get honey"
)
_NEGATIONS = word_set("not never nothing nobody cannot")
_SAME = {
    form: forms.split()[0]
    for forms in (
        "you i me my mine your yours myself yourself ya,be is are am was were been,do does did,have has had,"
        "get got,go went goes gone,fall fell,break broke broken,make made,eat ate eaten,find found,see saw,"
        "come came,take took,give gave,build built,draw drew drawn,sit sat,run ran,throw threw,fly flew,"
        "drive drove,catch caught,stick stuck,hide hid,lose lost,sleep slept asleep,win won,want wanna,"
        "foot feet,tooth teeth,man men,mouse mice,that dat,this dis,there dere,them dem em,can ca,will wo,"
        "cat kitty kitten,dog puppy,rabbit bunny,mom mommy mama mummy mum,dad daddy dada,another nother"
    ).split(",")
    for form in forms.split()
}
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ies|ie|ed|es|s|y|e)$")
_DOUBLED = re.compile(r"(\w)\1+")
_SOUNDS = str.maketrans("rlcqgdbvzy", "wwkkktpfsi")
_NEAR = 0.72


class Content(NamedTuple):
    """A phrase reduced to what could be echoed. `topic` is the stems less the function words."""

    stems: frozenset[str]
    topic: frozenset[str]
    negated: bool


NOTHING = Content(frozenset(), frozenset(), False)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> tuple[str, bool]:
    word = word.removesuffix("n't").partition("'")[0]
    word = _SAME.get(word, word)
    if word in _FUNCTION:
        return word, False
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word)), True


@lru_cache(maxsize=1 << 16)
def _sound(stem: str) -> str:
    return _DOUBLED.sub(r"\1", stem.replace("th", "t").replace("sh", "s").translate(_SOUNDS))


def to_content(phrase: Phrase) -> Content:
    stems = [_stem(word) for word in phrase if word not in _SILENT]
    return Content(
        frozenset(stem for stem, _ in stems),
        frozenset(stem for stem, topical in stems if topical),
        any(word in _NEGATIONS or word.endswith("n't") for word in phrase),
    )


def share(words: frozenset[str], among: frozenset[str]) -> float:
    """The share of `words` that are `among` the others; 0 when there are none."""
    return len(words & among) / len(words) if words else 0.0


def sound_alikes(words: frozenset[str], among: frozenset[str]) -> int:
    """How many of `words` are not `among` the others, yet sound like one of them."""
    others = [_sound(other) for other in among - words]
    return sum(
        any(Indel.normalized_similarity(sound, other) >= _NEAR for other in others)
        for sound in map(_sound, words - among)
    )
