"""Recognised words to utterances: whose each word is, where sentences end, and what Whisper made up."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from dyadscope.conversation import Utterance, Word
from dyadscope.conversation.notes import NOT_AFTER_TITLE, NOTE, STOCK_PHRASE
from dyadscope.speech.attribution import attribute
from dyadscope.speech.diarization import to_name
from dyadscope.speech.packing import Clip

_SENTENCE_END = re.compile(NOT_AFTER_TITLE + r"(?<!\.)[.?!][\"')]*$")
_BELIEVABLE = 0.4
_LONGEST_PAUSE_MS = 450


def _to_sentences(turn: Iterable[Word]) -> Iterator[list[Word]]:
    """A pause inside a sentence ends a line too. The comma tells the unit cutter that the sentence goes on."""
    sentence: list[Word] = []
    for word in turn:
        last = sentence[-1] if sentence else None
        if last and (_SENTENCE_END.search(last.text) or word.start_ms - last.end_ms > _LONGEST_PAUSE_MS):
            if last.text[-1].isalnum():
                sentence[-1] = replace(last, text=f"{last.text},")
            yield sentence
            sentence = []
        sentence.append(word)
    yield sentence


def _to_runs(clip: Clip, words: Sequence[Word]) -> Iterator[tuple[int, list[Word]]]:
    """Each run of one voice's words in a clip, after that voice."""
    voices = attribute(words, ((turn.span, turn.voice) for turn in clip.turns))
    for voice, run in groupby(zip(voices, words, strict=True), key=lambda pair: pair[0]):
        yield voice, [word for _, word in run]


def to_utterances(heard: Iterable[tuple[Clip, Sequence[Word]]]) -> list[Utterance]:
    """A sentence each, in order of their start. One that another voice talks over stays whole."""
    runs = [run for clip, words in heard for run in _to_runs(clip, words)]
    runs.sort(key=lambda run: run[1][0].start_ms)
    utterances = [
        Utterance(
            speaker=to_name(voice),
            text=" ".join(word.text for word in words),
            start_ms=words[0].start_ms,
            end_ms=words[-1].end_ms,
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
