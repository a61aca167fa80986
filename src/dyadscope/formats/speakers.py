"""Tells a speaker's label ("Mom: ...") from speech that happens to hold a colon ("Listen: stop")."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from dyadscope.conversation.labels import role_from_label

_PREFIX = re.compile(
    r"(?:>> ?|[-•] )?[*_]{0,2}(?:\[([^\[\]:]{1,60})\]:|([^\W\d_][^:?!\"“”]{0,59}):(?!//)(?!(?<=\d:)\d\d))[*_]{0,2} ?"
)
_SPEECH = frozenset(
    "listen look okay ok oh well now so see remember wait yes no hey watch first next then ready guess say "
    "rule warning question answer also and but again here one two three please careful stop i you we it he she "
    "they this that there what let's here's that's it's i'm you're tell think".split()
)
_PARTICLES = frozenset("de da del van von der la le bin al el of the".split())


def split_prefix(text: str) -> tuple[str, str]:
    """The possible label before a colon, and the rest."""
    match = _PREFIX.match(text) if ":" in text[:70] else None
    if not match:
        return "", text
    return (match.group(1) or match.group(2)).strip(" *_"), text[match.end() :]


@lru_cache(maxsize=4096)
def _is_label(label: str, repeated: bool) -> bool:
    words = re.sub(r"\(.*\)", "", label).replace(",", " ").replace("’", "'").split()
    if not words or len(words) > 8:
        return False
    if len(label) == 1:
        return True
    if words[0].lower() in _SPEECH and not (repeated and label.title() in ("You", "One", "Two")):
        return False
    named = all(not word[0].islower() or word in _PARTICLES for word in words)
    ends_in_role = role_from_label(words[-1]) is not None
    relative = words[0].endswith("'s") and role_from_label(words[0][:-2]) is not None
    hinted = repeated or ends_in_role or words[-1].isdigit() or relative
    return named or len(words) == 1 or (len(words) <= 3 and hinted)


def find_labels(candidates: Iterable[str]) -> set[str]:
    """Which of the candidates in one file name a speaker."""
    counts = Counter(candidates)
    folded = Counter(label.casefold() for label in counts.elements())
    return {label for label in counts if label and _is_label(label, folded[label.casefold()] > 1)}


def split_labels(texts: Iterable[str]) -> list[tuple[str, str]]:
    """Each text's speaker, or "", and its words."""
    split = [(text, *split_prefix(text)) for text in texts]
    labels = find_labels(label for _, label, _ in split)
    return [(label, rest) if label in labels else ("", text) for text, label, rest in split]
