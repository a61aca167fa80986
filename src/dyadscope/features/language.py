"""Whether a text is plainly not English. The test is lenient: a toddler's English is mostly nouns."""

from collections.abc import Callable, Iterable
from itertools import islice

from dyadscope.features.text import MARKS, UNINTELLIGIBLE, Phrase, word_set

_SAMPLE = 600
_FEWEST = 8
# Common English words that are rare in other languages, unlike "a", "no", "me", "in", "was" and "die".
_ENGLISH = word_set(
    "the you your you're it it's that that's this these those they and what what's where who how why with are "
    "there there's here here's don't can can't have has going gonna want wanna like look put get got make one "
    "good job let's i'm i'll yes yeah not all of up out at she him his my thank thanks please does did now too "
    "big little more just know see think very right nice come go be would could should for about"
)


def is_plainly_foreign(phrases: Iterable[Phrase], is_known: Callable[[str], bool]) -> bool:
    """`is_known` says whether a word is in an English vocabulary."""
    spoken = (word for phrase in phrases for word in phrase if word not in MARKS and word != UNINTELLIGIBLE)
    words = [word for word in islice(spoken, _SAMPLE) if not word.isdigit()]
    letters = "".join(words)
    if len(letters) >= _FEWEST and sum(letter > "ɏ" for letter in letters) > len(letters) / 2:
        return True
    if len(words) < _FEWEST or sum(word in _ENGLISH for word in words) > len(words) / 10:
        return False
    return sum(is_known(word.partition("'")[0]) for word in words) < 0.85 * len(words)
