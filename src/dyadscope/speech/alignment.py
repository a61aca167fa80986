"""Times a typed transcript by a recording. Its words stay as typed; the recogniser's only lend their times."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein, Opcodes

from dyadscope.conversation import Conversation, InputError, Notice, Speaker, Word
from dyadscope.conversation.clock import to_clock
from dyadscope.conversation.notes import NOTE

_LEAST_MATCHED = 0.3
_WORD_MS = 300
_LONGEST_MISMATCH = 10
_MISMATCH = "The typed transcript and the recording differ by whole stretches of talk"


def _plain(word: str) -> str:
    return "".join(filter(str.isalnum, word.casefold()))


def _find_edges(partners: Mapping[int, Word], count: int, length_ms: int | None) -> list[int]:
    """The start and end of each of `count` typed words. Those with no partner share the time between neighbours."""
    first, last = min(partners), max(partners)
    places = [0, *(edge for i in partners for edge in (2 * i + 1, 2 * i + 2)), 2 * count + 1]
    times = [
        max(partners[first].start_ms - _WORD_MS * first, 0),
        *(ms for word in partners.values() for ms in (word.start_ms, word.end_ms)),
        partners[last].end_ms + _WORD_MS * (count - 1 - last),
    ]
    in_order = np.minimum(np.maximum.accumulate(times), length_ms or math.inf)
    edges: list[int] = np.interp(np.arange(1, 2 * count + 1), places, in_order).astype(int).tolist()
    return edges


def _list_untyped(steps: Opcodes, heard: Sequence[Word]) -> list[str]:
    return [
        f"{to_clock(heard[step.dest_start].start_ms)} to {to_clock(heard[step.dest_end - 1].start_ms)}"
        for step in steps
        if step.tag == "insert" and step.dest_end - step.dest_start > _LONGEST_MISMATCH
    ]


def align(typed: Conversation, heard: Conversation) -> Conversation:
    """The typed speakers stand. A transcript that names none gets the recording's."""
    spoken = [
        (line, word)
        for line, said in enumerate(typed.utterances)
        for word in NOTE.sub(" ", said.text).split()
        if _plain(word)
    ]
    recognised = [(said.speaker, word) for said in heard.utterances for word in said.words if _plain(word.text)]
    steps = Levenshtein.opcodes([_plain(word) for _, word in spoken], [_plain(word.text) for _, word in recognised])
    matched = sum(step.src_end - step.src_start for step in steps if step.tag == "equal")
    if matched < max(_LEAST_MATCHED * len(spoken), 1):
        raise InputError(
            f"few of its words are heard in {heard.source}. Check that they belong together.", file=typed.source
        )
    partners = {
        step.src_start + i: recognised[step.dest_start + i]
        for step in steps
        if step.tag in ("equal", "replace")
        for i in range(step.src_end - step.src_start)
    }
    edges = _find_edges({i: word for i, (_, word) in partners.items()}, len(spoken), heard.length_ms)
    words: list[list[Word]] = [[] for _ in typed.utterances]
    voices = [Counter[str]() for _ in typed.utterances]
    for i, (line, text) in enumerate(spoken):
        voice, partner = partners.get(i, ("", None))
        words[line].append(Word(edges[2 * i], edges[2 * i + 1], text, rise=partner.rise if partner else None))
        if voice:
            voices[line][voice] += 1

    named = any(speaker.name for speaker in typed.speakers)
    utterances = []
    for said, own, votes in zip(typed.utterances, words, voices, strict=True):
        speaker = said.speaker if named or not votes else votes.most_common(1)[0][0]
        start, end = (own[0].start_ms, own[-1].end_ms) if own else (None, None)
        utterances.append(replace(said, speaker=speaker, start_ms=start, end_ms=end, words=tuple(own)))
    known = {speaker.name: speaker for speaker in (*heard.speakers, *typed.speakers)}
    guessed = tuple(
        said.line or 0 for said, own, votes in zip(typed.utterances, words, voices, strict=True) if own and not votes
    )
    untyped = _list_untyped(steps, [word for _, word in recognised])
    unheard = any(step.tag == "delete" and step.src_end - step.src_start > _LONGEST_MISMATCH for step in steps)
    notices = [*typed.notices, *(heard.notices if not named else ())]
    if guessed:
        notices.append(Notice("Not heard, so timed by the lines around it", guessed))
    if untyped:
        notices.append(Notice(f"Heard but not typed, so left out: {', '.join(untyped)}"))
    return replace(
        heard,
        speakers=tuple(known.get(name, Speaker(name)) for name in dict.fromkeys(said.speaker for said in utterances)),
        utterances=tuple(utterances),
        notices=tuple(notices),
        doubt=_MISMATCH if untyped or unheard else "" if named else heard.doubt,
    )
