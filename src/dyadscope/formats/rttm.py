"""RTTM: who speaks when, with no words. It gives speakers to a timed transcript."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, groupby

from dyadscope.conversation import Conversation, InputError, Notice, Role, Speaker, Utterance, Word
from dyadscope.conversation.clock import parse_time
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.source import Source

TURN = re.compile(r"^ *SPEAKER[ \t]+\S+[ \t]+\S+[ \t]+[\d.,]+[ \t]+[\d.,]+[ \t]", re.M)

_NEAR_MS = 500


def read_rttm(source: Source) -> list[Conversation]:
    """A conversation for each recording in the file. Its utterances have no text."""
    drafts: dict[str, Draft] = {}
    skipped = []
    for line, text in enumerate(source.text.split("\n"), 1):
        fields = tidy(text).split()
        if not fields:
            continue
        if fields[0] != "SPEAKER":
            skipped.append(line)
            continue
        start, duration = map(parse_time, fields[3:5]) if len(fields) >= 8 else (None, None)
        if start is None or duration is None:
            raise source.error("fields 4, 5 and 8 must be the start, the duration and the speaker.", line)
        recording, speaker = fields[1], fields[7]
        if recording not in drafts:
            drafts[recording] = Draft(source, recording)
        drafts[recording].utterances.append(Utterance(speaker, "", start, start + duration, line))
    for line in skipped:
        next(iter(drafts.values())).notice("Skipped as not a speaker's turn", line)
    for draft in drafts.values():
        draft.utterances.sort(key=lambda said: said.start_ms or 0)
    return [draft.finish() for draft in drafts.values()]


def _to_sentences(said: Utterance) -> Iterator[Word]:
    """With no word times, a line's sentences share its time by their length."""
    if said.start_ms is not None and said.end_ms is not None:
        pace = (said.end_ms - said.start_ms) / max(len(said.text), 1)
        for match in re.finditer(r"\S.*?(?:[.?!](?= )|$)", said.text):
            start, end = (said.start_ms + round(edge * pace) for edge in match.span())
            yield Word(start, end, match.group())


class _Turns:
    def __init__(self, conversation: Conversation) -> None:
        self.turns = [(said.start_ms or 0, said.end_ms or 0, said.speaker) for said in conversation.utterances]
        self.starts = [start for start, _, _ in self.turns]
        self.reach = list(accumulate((end for _, end, _ in self.turns), max))

    def find_speaker(self, start: int, end: int) -> str | None:
        """Who speaks most in a span or, failing that, just beside it."""
        for low, high in ((start, end), (start - _NEAR_MS, end + _NEAR_MS)):
            spoken = Counter[str]()
            for begin, finish, speaker in self.turns[bisect_right(self.reach, low) : bisect_left(self.starts, high)]:
                spoken[speaker] += max(min(finish, high) - max(begin, low), 0)
            if spoken.total():
                return spoken.most_common(1)[0][0]
        return None

    def split(self, said: Utterance) -> Iterator[Utterance]:
        start = said.start_ms
        speaker = (start is not None and self.find_speaker(start, said.end_ms or start + 2 * _NEAR_MS)) or ""
        pieces = said.words or tuple(_to_sentences(said))
        owners = []
        for word in pieces:  # A word in a silence goes with the one before.
            speaker = self.find_speaker(word.start_ms, word.end_ms) or speaker
            owners.append(speaker)
        if len(set(owners)) < 2 or said.code:
            yield replace(said, speaker=Counter(owners).most_common(1)[0][0] if owners else speaker)
            return
        for owner, pairs in groupby(zip(owners, pieces, strict=True), key=lambda pair: pair[0]):
            words = tuple(word for _, word in pairs)
            text, end = " ".join(word.text for word in words), max(word.end_ms for word in words)
            yield Utterance(owner, text, words[0].start_ms, end, said.line, words=words)


def give_speakers(conversation: Conversation, recordings: list[Conversation], *, by_name: bool) -> Conversation:
    """Replace a transcript's speakers with an RTTM's. With several of either, the recording's name must match."""
    stem = conversation.name.rpartition("/")[2]
    fitting = [each for each in recordings if each.name == stem or (len(recordings) == 1 and not by_name)]
    if not fitting or any(said.text for said in fitting[0].utterances):
        raise InputError(f'it is not an RTTM file with turns for "{stem}".', file=recordings[0].source)
    if all(said.start_ms is None for said in conversation.utterances):
        raise InputError("it has no times, so an RTTM can't give it speakers.", file=conversation.source)
    turns = _Turns(fitting[0])
    utterances = tuple(part for said in conversation.utterances for part in turns.split(said))
    unknown = tuple(said.line or 0 for said in utterances if not said.speaker)
    notices = (Notice("Nobody speaks then in the RTTM, so kept but not coded", unknown),) if unknown else ()
    names = dict.fromkeys(said.speaker for said in utterances)
    speakers = tuple(Speaker(name) if name else Speaker(name, Role.OTHER, "file") for name in names)
    return replace(conversation, speakers=speakers, utterances=utterances, notices=conversation.notices + notices)
