"""Text to the words that were spoken.

Models see only a `Phrase`. It has no letter case, quotes, commas, full stops or notes, so none of those can
change a code. It keeps the two marks that stand for the voice: "?" for rising pitch, and a final "..."
for trailing off.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from dyadscope.conversation.notes import NOTE, UNHEARD

Phrase = tuple[str, ...]

UNINTELLIGIBLE = "xxx"
MARKS = frozenset({"?", "..."})


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


YES = word_set("yes yeah yep yup yea yah")
NO = word_set("no nope nah")
LEAD_INS = word_set("oh okay well now alright so hey um uh er and but then ooh ah")
FILLERS = word_set("um uh er erm")
ACKNOWLEDGEMENTS = (
    YES
    | LEAD_INS
    | FILLERS
    | word_set("mhm mm hm hmm mmm uhhuh huh wow whoa aha aw aww sure right all uhoh oops whoops yay ha")
)

_APOSTROPHES = "’‘`´ʼ′"
_PIECE = re.compile(rf"(?P<note>{NOTE.pattern})|[^\W_]+(?:['{_APOSTROPHES}][^\W_]+)*")
_STRAIGHTEN = str.maketrans(dict.fromkeys(_APOSTROPHES, "'"))
_CONTRACTIONS = word_set(
    "don't doesn't didn't can't won't isn't aren't wasn't weren't haven't hasn't couldn't wouldn't shouldn't "
    "ain't i'm i've you're you've you'll you'd we've they're they've they'll he's she's that's there's "
    "here's what's where's who's how's let's it'll that'll what're where'd"
)
_SPELLINGS = {word.replace("'", ""): word for word in _CONTRACTIONS} | {
    "ok": "okay",
    "xx": UNINTELLIGIBLE,
    "yyy": UNINTELLIGIBLE,
    "mmhm": "mhm",
    "mmhmm": "mhm",
    "mhmm": "mhm",
    "cuz": "cause",
    "coz": "cause",
}


class Token(NamedTuple):
    """A spoken word in its plain spelling, its place in the text, and the punctuation after it."""

    word: str
    start: int
    end: int
    after: str


@lru_cache(maxsize=1 << 16)
def _plain(word: str) -> str:
    word = unicodedata.normalize("NFKC", word.translate(_STRAIGHTEN)).casefold()
    return _SPELLINGS.get(word, word)


@lru_cache(maxsize=4096)  # Each stage asks again for a conversation's lines. Callers must not change the list.
def to_tokens(text: str) -> list[Token]:
    """Find the spoken words. A note that stands for unheard speech becomes "xxx"; other notes are skipped."""
    spoken = [piece for piece in _PIECE.finditer(text) if not piece.lastgroup or UNHEARD.search(piece.group())]
    stops = [piece.start() for piece in spoken[1:]] + [len(text)]
    tokens = []
    for piece, stop in zip(spoken, stops, strict=False):
        after = text[piece.end() : stop]
        if len(after) > 2:
            after = NOTE.sub("", after)
        word = UNINTELLIGIBLE if piece.lastgroup else _plain(piece.group())
        tokens.append(Token(word, piece.start(), piece.end(), after.replace("…", "...")))
    return tokens


def trails_off(after: str) -> bool:
    """Whether the punctuation after a word shows a pause or a broken-off sentence."""
    return ".." in after or "--" in after or "—" in after or "–" in after


def from_tokens(tokens: list[Token]) -> Phrase:
    phrase = []
    for token in tokens:
        phrase.append(token.word)
        if "?" in token.after:
            phrase.append("?")
    if tokens and phrase[-1] != "?" and trails_off(tokens[-1].after):
        phrase.append("...")
    return tuple(phrase)


@lru_cache(maxsize=4096)
def to_phrase(text: str) -> Phrase:
    """What a model sees of a text.

    >>> to_phrase("(laughs) OK, WHAT’S that?")
    ('okay', "what's", 'that', '?')
    """
    return from_tokens(to_tokens(text))


def is_acknowledgement(phrase: Phrase) -> bool:
    """Whether a phrase is too slight to count as a remark: "Oh, yeah.", "Mhm.", "I see."."""
    words = [word for word in phrase if word != "..."]
    return (len(words) <= 3 and ACKNOWLEDGEMENTS.issuperset(words)) or words[-2:] == ["i", "see"]
