"""Brings a new transcript of a conversation into the study, around all that a person did to the old one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from dyadscope.conversation import Conversation, Utterance
from dyadscope.features.text import to_tokens
from dyadscope.learning.matching import match_units
from dyadscope.methods.dpics.units import cut_line


def is_touched(unit: Utterance) -> bool:
    return bool(unit.marks or (unit.code and not unit.code.by_model) or (unit.response and unit.response.by_person))


def _find_keepers(owners: Sequence[int | None], old: Conversation) -> list[int | None]:
    """For each word of a new line, the place of the touched unit that stands in for it, if any does."""
    kept = [i if i is not None and is_touched(old.utterances[i]) else None for i in owners]
    edited = {i for i in kept if i is not None and old.utterances[i].marks}

    def is_new(word: int) -> bool:
        return owners[word] is None and kept[word] is None

    # New words inside a kept unit, or beside an edited one, are those that the person took out.
    for word in range(1, len(kept)):
        before = kept[word - 1]
        if is_new(word) and (before in edited or before in kept[word + 1 :]):
            kept[word] = before
    for word in reversed(range(len(kept) - 1)):
        after = kept[word + 1]
        if is_new(word) and after in edited:
            kept[word] = after
    return kept


def keep_touched(old: Conversation, new: Conversation) -> Conversation:
    """A unit that a person coded or edited stays whole, in the place of the new words that line up with it."""
    if not any(map(is_touched, old.utterances)) and all(speaker.basis != "user" for speaker in old.speakers):
        return new
    owners = match_units(old.utterances, new.utterances).owners
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    pieces: list[Utterance | int] = []
    lines: dict[int, int | None] = {}
    for said, own in zip(new.utterances, owners, strict=True):
        votes[said.speaker].update(old.utterances[i].speaker for i in own if i is not None)
        kept = _find_keepers(own, old)
        lines |= {i: said.line for i in kept if i is not None and i not in lines}
        starts = [word for word in range(len(to_tokens(said.text))) if not word or kept[word] != kept[word - 1]] or [0]
        for start, part in zip(starts, cut_line(said, starts), strict=True):
            place = kept[start]
            pieces.append(part if place is None else place)
    # Voices are numbered afresh in each transcription.
    names = {name: own.most_common(1)[0][0] if own and new.length_ms else name for name, own in votes.items()}
    units: list[Utterance] = []
    waiting = [i for i, unit in enumerate(old.utterances) if is_touched(unit)]
    for piece in (*pieces, len(old.utterances)):
        if isinstance(piece, Utterance):
            units.append(replace(piece, speaker=names[piece.speaker]))
            continue
        while waiting and waiting[0] <= piece:
            line = lines.get(waiting[0], units[-1].line if units else 1)
            units.append(replace(old.utterances[waiting.pop(0)], line=line))
    speakers = {each.name: each for each in (*new.speakers, *old.speakers)}
    speaking = dict.fromkeys(unit.speaker for unit in units)
    return replace(new, utterances=tuple(units), speakers=tuple(speakers[name] for name in speaking))
