"""The JSON of Whisper and WhisperX. A "line" is a segment's number."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from dyadscope.conversation import Conversation, Utterance, Word
from dyadscope.conversation.notes import STOCK_PHRASE
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.source import Source

_ISOLATED_MS = 10_000
_NO_SPEECH = 0.6
_UNPUNCTUATED_WORDS = 80


def to_ms(seconds: Any) -> int | None:
    return None if seconds is None or seconds != seconds else max(round(float(seconds) * 1000), 0)


def _to_text(*words: dict[str, Any]) -> str:
    return tidy(" ".join(word.get("word") or word.get("text") or "" for word in words))


def _to_words(words: Sequence[dict[str, Any]]) -> tuple[Word, ...]:
    """A word with no time, such as a numeral, shares that of its neighbour."""
    timed: list[Word] = []
    waiting = ""
    for word in words:
        text = _to_text(word)
        start, end = to_ms(word.get("start")), to_ms(word.get("end"))
        sure = word.get("probability")  # WhisperX's "score" is about the time, not the word.
        if start is not None and end is not None:
            timed.append(Word(start, max(start, end), waiting + text, None if sure is None else float(sure)))
            waiting = ""
        elif timed:
            timed[-1] = replace(timed[-1], text=f"{timed[-1].text} {text}")
        else:
            waiting += f"{text} "
    return tuple(timed)


def _to_utterances(segment: dict[str, Any], number: int) -> Iterator[Utterance]:
    """A segment, split where its words change speaker. A word with no speaker goes with the one before."""
    words = segment.get("words") or []
    spoken = _to_text(*words)
    text = tidy(segment.get("text") or "") or spoken
    speaker = next((word["speaker"] for word in words if word.get("speaker")), None)
    whole = Utterance(
        speaker=tidy(str(segment.get("speaker") or speaker or "")),
        text=text,
        start_ms=to_ms(segment.get("start")),
        end_ms=to_ms(segment.get("end")),
        line=number,
    )
    # Where someone corrected the text but not the words, the text is right.
    if "".join(filter(str.isalnum, spoken)) != "".join(filter(str.isalnum, text)) or not words:
        yield whole
        return
    owners = [speaker := word.get("speaker") or speaker for word in words]
    if len(set(owners)) == 1:
        yield replace(whole, words=_to_words(words))
        return
    for owner, pairs in groupby(zip(owners, words, strict=True), key=lambda pair: pair[0]):
        run = [word for _, word in pairs]
        timed = _to_words(run)
        start, end = (timed[0].start_ms, max(word.end_ms for word in timed)) if timed else (None, None)
        yield Utterance(tidy(str(owner)), _to_text(*run), start, end, number, words=timed)


def _is_invented(segments: Sequence[dict[str, Any]], i: int) -> bool:
    """Whisper writes "Thank you." into silence, and that would count as praise."""
    segment = segments[i]
    if not STOCK_PHRASE.fullmatch(text := (segment.get("text") or "")[:80]):
        return False
    if "watching" in text.lower() and not re.search(r"\bme\b", text) and i == len(segments) - 1:
        return True
    near = [(other.get("text") or "", other.get("speaker")) for other in segments[max(i - 2, 0) : i + 3]]
    repeated = any(near[j : j + 3] == [(text, segment.get("speaker"))] * 3 for j in range(3))
    gaps = [
        (to_ms(segments[j + 1].get("start")) or 0) - (to_ms(segments[j].get("end")) or 0)
        for j in (i - 1, i)
        if 0 <= j < len(segments) - 1
    ]
    return (segment.get("no_speech_prob") or 0) > _NO_SPEECH or repeated or min(gaps, default=0) >= _ISOLATED_MS


def read_whisper(segments: Sequence[dict[str, Any]], source: Source) -> list[Conversation]:
    draft, unpunctuated = Draft(source), 0
    for i, segment in enumerate(segments):
        invented = _is_invented(segments, i)
        for said in _to_utterances(segment, i + 1):
            if invented:
                draft.notice("Probably invented by Whisper in a silence, so kept as a note and not coded", i + 1)
                said = replace(said, text=f"[probably not said: {said.text}]", words=())
            draft.add(said)
            unpunctuated = 0 if re.search(r"[.?!]", said.text) else unpunctuated + len(said.text.split())
            if unpunctuated > _UNPUNCTUATED_WORDS:
                draft.notice("Whisper stopped punctuating, so some questions may pass for statements", i + 1)
    return [draft.finish()]
