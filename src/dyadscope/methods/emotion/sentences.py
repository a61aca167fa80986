"""Cuts an interview's turns into sentences: at the punctuation, and by the model where there is none."""

from collections.abc import Iterable
from dataclasses import replace

from dyadscope.conversation import Conversation, Role, Utterance
from dyadscope.features.sentences import to_sentences
from dyadscope.features.text import Token, from_tokens, to_tokens
from dyadscope.learning.coder import Predictor
from dyadscope.methods.dpics.units import cut_line

_LONGEST = 55
_WINDOW = 40
_MARGIN = 8
_LEAST_GAP = 4


def _find_cuts(sentence: list[Token], predictor: Predictor) -> list[int]:
    """Where sentences start in a long run of words. The likeliest cuts come first, until none is left too long."""
    starts = range(0, len(sentence) - 2 * _MARGIN, _WINDOW - 2 * _MARGIN)
    phrases = [from_tokens(sentence[start : start + _WINDOW]) for start in starts]
    readings = predictor.read(phrases)
    odds: dict[int, float] = {}
    for start, phrase in zip(starts, phrases, strict=True):
        logits = readings[phrase].cuts[:, 0].tolist()
        skip = _MARGIN if start else 1
        odds.update(enumerate(logits[skip:], start + skip))
    cuts = [0, len(sentence)]
    for place in sorted(odds, key=odds.__getitem__, reverse=True):
        before, after = max(cut for cut in cuts if cut < place), min(cut for cut in cuts if cut > place)
        if min(place - before, after - place) >= _LEAST_GAP and (odds[place] > 0 or after - before > _WINDOW):
            cuts.append(place)
    return sorted(cuts)[:-1]


def _find_starts(said: Utterance, predictor: Predictor) -> list[int]:
    starts, at = [], 0
    for sentence in to_sentences(to_tokens(said.text)):
        for first in range(0, len(sentence), 1000):  # In parts, so that the time grows in step with the length.
            part = sentence[first : first + 1000]
            starts += [at + first + cut for cut in (_find_cuts(part, predictor) if len(part) > _LONGEST else [0])]
        at += len(sentence)
    return starts


def _goes_on(last: Utterance, said: Utterance) -> bool:
    broken_off = bool(last.words) and last.text.endswith(",")
    return broken_off and (last.speaker, last.about) == (said.speaker, said.about) and not (last.code or said.code)


def _join_broken(utterances: Iterable[Utterance]) -> list[Utterance]:
    lines: list[Utterance] = []
    for said in utterances:
        if lines and _goes_on(lines[-1], said):
            last = lines.pop()
            said = replace(last, text=f"{last.text} {said.text}", end_ms=said.end_ms, words=last.words + said.words)
        lines.append(said)
    return lines


def cut_sentences(conversation: Conversation, predictor: Predictor) -> Conversation:
    """A line that a person coded stays whole. A line that a pause broke off is joined to its end."""
    roles = conversation.roles
    sentences = []
    for said in _join_broken(conversation.utterances):
        whole = said.code or roles[said.speaker] is not Role.PARENT
        sentences += [said] if whole else cut_line(said, _find_starts(said, predictor))
    return replace(conversation, utterances=tuple(sentences))
