"""Recognised words to utterances: whose each word is, where sentences end, and what Whisper made up."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from dyadscope.conversation import Utterance, Word
from dyadscope.conversation.notes import NOTE, STOCK_PHRASE
from dyadscope.speech.attribution import attribute
from dyadscope.speech.diarization import to_name
from dyadscope.speech.packing import Clip

_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\.)[.?!][\"')]*$")
_BELIEVABLE = 0.4
_LONGEST_PAUSE_MS = 450


def _to_sentences(turn: Iterable[Word]) -> Iterator[list[Word]]:
    """A pause inside a sentence ends a line too. The comma tells the unit cutter that the sentence goes on."""
    sentence: list[Word] = []
    for word in turn:
        last = sentence[-1] if sentence else None
        if last and (_SENTENCE_END.search(last.text) or word.start_ms - last.end_ms > _LONGEST_PAUSE_MS):
            yield [*sentence[:-1], replace(last, text=last.text + "," * last.text[-1].isalnum())]
            sentence = []
        sentence.append(word)
    yield sentence


def to_utterances(heard: Iterable[tuple[Clip, Sequence[Word]]]) -> list[Utterance]:
    """A sentence each, in order of their start. One that another voice talks over stays whole."""
    runs = sorted(
        (
            (voice, [word for _, word in run])
            for clip, words in heard
            for voice, run in groupby(
                zip(attribute(words, (turn[:2] for turn in clip.turns)), words, strict=True), key=lambda pair: pair[0]
            )
        ),
        key=lambda run: run[1][0].start_ms,
    )
    utterances = [
        Utterance(
            to_name(voice),
            " ".join(word.text for word in words),
            words[0].start_ms,
            words[-1].end_ms,
            words=tuple(words),
        )
        for voice, turn in groupby(runs, key=lambda run: run[0])
        for words in _to_sentences(word for _, run in turn for word in run)
    ]
    return sorted(utterances, key=lambda said: said.start_ms or 0)


def is_invented(said: Utterance) -> bool:
    """Noise comes out as a note, a stock phrase that Whisper is unsure of, or words that take no time to say."""
    if not any(map(str.isalnum, NOTE.sub("", said.text))):
        return True
    if len(said.words) > 1 and (said.end_ms or 0) - (said.start_ms or 0) < 40 * len(said.words):
        return True
    return bool(STOCK_PHRASE.fullmatch(said.text)) and (said.words[0].confidence or 0) < _BELIEVABLE
