"""Puts back together the sentences that a screen's width, or a tier of single words, has cut up."""

import re
from collections.abc import Sequence
from dataclasses import replace

from dyadscope.conversation import Conversation, Utterance, Word
from dyadscope.conversation.notes import NOT_AFTER_TITLE, NOTE
from dyadscope.formats.draft import MOST_CHARACTERS

_GAP_MS = 2000
_DANGLING = frozenset(
    "a an the to for with and or of at on by from my your that like is mr. mrs. ms. prof. dr.".split()
)
_FINISHED = re.compile(NOT_AFTER_TITLE + r"[.?!…。？！][\"'”’)]*$")


def _to_words(piece: Utterance) -> tuple[Word, ...]:
    if piece.words or piece.start_ms is None or piece.end_ms is None:
        return piece.words
    return (Word(piece.start_ms, piece.end_ms, piece.text),)


def join(pieces: Sequence[Utterance]) -> Utterance:
    """One utterance, which keeps the times of its pieces as its `words`."""
    if len(pieces) == 1:
        return pieces[0]
    return replace(
        pieces[0],
        text=" ".join(piece.text for piece in pieces if piece.text),
        end_ms=max((piece.end_ms for piece in pieces if piece.end_ms is not None), default=None),
        words=tuple(word for piece in pieces for word in _to_words(piece)),
    )


def _runs_on(last: Utterance, piece: Utterance) -> bool:
    spoken = NOTE.sub("", last.text).rstrip()
    if not spoken or _FINISHED.search(spoken[-12:]) or last.code or piece.code or last.speaker != piece.speaker:
        return False
    opening = piece.text.split(maxsplit=2)
    fresh_start = len(opening) > 1 and opening[0][0].isupper() and not piece.text.isupper()
    if fresh_start and opening[0].split("'")[0] != "I" and spoken.split()[-1].lower() not in _DANGLING:
        return False
    return last.end_ms is None or piece.start_ms is None or piece.start_ms - last.end_ms < _GAP_MS


def rejoin(conversation: Conversation) -> Conversation:
    """Join a piece to the one before it when one speaker's sentence runs on with no pause."""
    groups: list[list[Utterance]] = []
    size = 0
    for piece in conversation.utterances:
        size += len(piece.text) + 1
        if groups and size < MOST_CHARACTERS and _runs_on(groups[-1][-1], piece):
            groups[-1].append(piece)
        else:
            groups.append([piece])
            size = len(piece.text)
    return replace(conversation, utterances=tuple(map(join, groups)))
