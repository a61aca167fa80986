"""Recognised words to utterances: whose each word is, where sentences end, and what Whisper made up."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from dyadscope.conversation import Utterance, Word
from dyadscope.conversation.notes import NOTE, STOCK_PHRASE
from dyadscope.speech.packing import Clip

_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\.)[.?!][\"')]*$")
_SWITCH_AT_MARK, _SWITCH = 0.2, 1.2
_BELIEVABLE = 0.4
_LONGEST_PAUSE_MS = 5000


def to_name(voice: int) -> str:
    return f"Speaker {voice + 1}"


def attribute(words: Sequence[Word], clip: Clip) -> list[int]:
    """Each word's voice. Word times are rough, so a change of voice is looked for at punctuation first."""
    near = [
        turn for turn in clip.turns if turn.span.start_ms < clip.span.end_ms and turn.span.end_ms > clip.span.start_ms
    ]
    paths: dict[int, tuple[float, list[int]]] = {turn.voice: (0.0, []) for turn in near or clip.turns}
    switch = 0.0
    for word in words:
        start, end = word.start_ms - 20, word.end_ms + 20
        heard = dict.fromkeys(paths, 0.0)
        for (low, high), voice, _ in near:
            heard[voice] += max(min(high, end) - max(low, start), 0) / (end - start)
        leader = max(paths.values())
        stays = {voice: max(path, (leader[0] - switch, leader[1])) for voice, path in paths.items()}
        paths = {voice: (score + heard[voice], [*path, voice]) for voice, (score, path) in stays.items()}
        switch = _SWITCH if word.text[-1].isalnum() else _SWITCH_AT_MARK
    return max(paths.values())[1]


def _to_sentences(words: Iterable[Word]) -> Iterator[list[Word]]:
    sentence: list[Word] = []
    for word in words:
        if sentence and (
            _SENTENCE_END.search(sentence[-1].text) or word.start_ms - sentence[-1].end_ms > _LONGEST_PAUSE_MS
        ):
            yield sentence
            sentence = []
        sentence.append(word)
    yield sentence


def to_utterances(heard: Iterable[tuple[Clip, Sequence[Word]]]) -> list[Utterance]:
    """A sentence each, in order of their start. One that another voice talks over stays whole."""
    runs = sorted(
        (
            (voice, [word for _, word in run])
            for clip, words in heard
            for voice, run in groupby(zip(attribute(words, clip), words, strict=True), key=lambda pair: pair[0])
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
