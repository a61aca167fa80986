"""Decides where one unit ends and the next starts.

Sentence marks and the manual's explicit rules come first. Whether the rest is one complete thought or two
is the model's call, with a pause as the tie-breaker.
"""

import re
from collections.abc import Iterator, Sequence

from dyadscope.features.sentences import ends_sentence
from dyadscope.features.text import LEAD_INS, NO, YES, Token, trails_off, word_set

PAUSE_MS = 2000

# How sure the model must be of a cut. Where a typist uses marks, one left out is a sign of one thought.
_USUAL = 0.45
_NO_MARK = 0.9
_AFTER_TRAILING_OFF = 0.25
_AFTER_PAUSE = 0.15
_YES_OR_NO = YES | NO
_JOINERS = word_set("and but then")
_NEW_CLAUSE = word_set("i'm i'll you're it's that's he's she's we're they're don't let's please")
_CLAUSE_STARTS = word_set(
    "i i'm i'll you you're you've it it's that that's this these those he he's she she's we we're they they're "
    "there there's here's the a an don't do not let's let put turn look try leave stop come"
)
_TAGS = word_set(
    "okay right alright huh eh hm yeah please honey hon sweetie sweetheart buddy bud dear love darling baby sir"
)
_OPENING = LEAD_INS | _YES_OR_NO | _TAGS
_REASON = re.compile(
    r"(?:because|cause|cos|so that|so (?:\w+'ll|(?:\w+ ){1,2}(?:can|could|can't|won't|don't|doesn't|will)))\b"
)
_SHORT_ANSWER = re.compile(
    r"(?:thank you"
    r"|(?:i|you|he|she|it|we|they|that|there)"
    r"(?:'\w+| (?:sure |really )?(?:am|is|are|was|were|do|does|did|can|ca|will|wo|have|has|may)(?:n't)?)"
    r"(?: not)?)"
)


def is_reason(words: Sequence[str]) -> bool:
    """Whether words open a so or because clause, which belongs to the unit before it."""
    return bool(_REASON.match(" ".join(words[:4])))


def _rest_of_sentence(tokens: Sequence[Token], start: int) -> tuple[list[str], bool]:
    """The next few words, and whether they end in a question mark."""
    words = []
    for token in tokens[start : start + 12]:
        words.append(token.word)
        if ends_sentence(token):
            return words, "?" in token.after
    return words, False


def _yes_stands_alone(last: Token, rest: list[str]) -> bool:
    """Whether a yes or no is a unit, as in "Yes, it's red", but not "No more juice", "Yes, Ana" or "No, you're not"."""
    while rest and rest[-1] in _TAGS:
        rest = rest[:-1]
    if len(rest) < 2 or rest[0] in _YES_OR_NO | _TAGS or _SHORT_ANSWER.fullmatch(" ".join(rest)):
        return False
    return last.word in YES or "," in last.after or rest[0] in _CLAUSE_STARTS


def _needed_odds(last: Token, ahead: Sequence[Token], paused: bool, punctuated: bool) -> float:
    word = ahead[0].word
    if word in _JOINERS and len(ahead) > 2 and ahead[1].word in _NEW_CLAUSE:
        return 0.0 if "," in last.after else _AFTER_PAUSE
    if paused:
        return _AFTER_PAUSE
    if trails_off(last.after):
        return _AFTER_TRAILING_OFF
    return _NO_MARK if punctuated and not last.after.strip() and word not in _JOINERS else _USUAL


def find_starts(
    tokens: Sequence[Token], odds: Sequence[float], gaps_ms: Sequence[int], *, punctuated: bool
) -> Iterator[int]:
    """The words that start a unit. Per word, `odds` is the model's view and `gaps_ms` the silence before."""
    yield 0
    said: set[str] = set()
    for i in range(1, len(tokens)):
        last, word = tokens[i - 1], tokens[i].word
        paused = gaps_ms[i] >= PAUSE_MS
        said.add(last.word)
        opens_with_yes = last.word in _YES_OR_NO | _TAGS and said <= _OPENING and not said.isdisjoint(_YES_OR_NO)
        repeats = said == {word}
        if not (
            ends_sentence(last)
            or opens_with_yes
            or repeats
            or odds[i] > _needed_odds(last, tokens[i : i + 3], paused, punctuated)
        ):
            continue
        rest, asks = _rest_of_sentence(tokens, i)
        if len(said) == 1 and said == set(rest):
            cut = paused
        elif is_reason(rest) and not asks and not opens_with_yes:
            cut = False
        elif ends_sentence(last):
            cut = True
        elif opens_with_yes:
            cut = _yes_stands_alone(last, rest)
        else:  # An empty lead-in, a false start ("You're, uh, you're ...") and a tag are no units of their own.
            restarts = len(said - LEAD_INS) < 2 and said <= LEAD_INS | {word}
            cut = paused or not (restarts or _TAGS.issuperset(rest))
        if cut:
            said = set()
            yield i
