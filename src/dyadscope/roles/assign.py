"""Gives every speaker a role."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations

from dyadscope.conversation import Conversation, InputError, Notice, Role, Speaker
from dyadscope.conversation.labels import name_roles
from dyadscope.roles.coach import doubt_hidden_coach
from dyadscope.roles.talk import PARTS, score_talk, to_phrases

# The kinds of conversation. Each has its first two parts, and may have more speakers in any of its parts.
SETTINGS = (("playing parent", "child", "coach"), ("therapist", "client"), ("interviewer", "caregiver"))

# Not Mommy or Mama, which two mothers may use to tell themselves apart.
_SYNONYMS = (("mom", "mum", "mother", "mot"), ("dad", "father", "fat"), ("child", "chi"))
_MISSING_PART = -4.0
_MISFIT = -12.0
_CHILD_HZ = 250

Scores = Mapping[str, Mapping[str, float]]


def choose_parts(scores: Scores) -> dict[str, str]:
    """The likeliest setting, and each speaker's part in it, from their log probabilities."""
    choices = []
    for parts in SETTINGS:
        free = {name: max(parts, key=own.__getitem__) for name, own in scores.items()}
        # The two who lose least by taking each main part are the only ones worth trying in it.
        keen = {
            name
            for part in parts[:2]
            for name in sorted(scores, key=lambda name: scores[name][free[name]] - scores[name][part])[:2]
        }
        choices += [(0.0, free | dict(zip(pair, parts, strict=False))) for pair in permutations(sorted(keen), 2)]
        choices.append((_MISSING_PART, free))
    _, best = max(choices, key=lambda choice: choice[0] + sum(scores[name][part] for name, part in choice[1].items()))
    return best


def is_play(texts: list[str], top_hz: float) -> bool:
    """Whether some lines, of any speakers, are a parent's play with a child. A high voice makes that likelier."""
    scores = score_talk(to_phrases(texts))
    return sum(math.exp(scores[part]) for part in SETTINGS[0]) > (0.35 if top_hz > _CHILD_HZ else 0.65)


def _score(speaker: Speaker, texts: list[str], top_hz: float) -> dict[str, float]:
    scores = score_talk(to_phrases(texts))
    if speaker.role:
        return {part: score + _MISFIT * (PARTS[part] is not speaker.role) for part, score in scores.items()}
    if speaker.pitch_hz:
        # Parents raise their pitch to a child's, so a high voice says little. A low one says much.
        octaves = math.log2(speaker.pitch_hz / _CHILD_HZ) + math.log2(speaker.pitch_hz / top_hz)
        scores["child"] += min(6 * octaves, 1.0)
    return scores


def _from_talk(conversation: Conversation, speakers: tuple[Speaker, ...]) -> tuple[Speaker, ...]:
    texts = defaultdict(list)
    for said in conversation.utterances:
        texts[said.speaker].append(said.text)
    top_hz = max(speaker.pitch_hz or 0 for speaker in speakers)
    talkers = [each for each in speakers if each.role is not Role.OTHER and to_phrases(texts[each.name][:200])]
    parts = choose_parts({each.name: _score(each, texts[each.name], top_hz) for each in talkers})
    return tuple(
        each if each.role else replace(each, role=PARTS.get(parts.get(each.name, ""), Role.OTHER), basis="talk")
        for each in speakers
    )


def _swap_roles(conversation: Conversation) -> Conversation:
    """Exchange the roles of the two speakers who talk most."""
    amounts: dict[str, int] = defaultdict(int)
    for said in conversation.utterances:
        amounts[said.speaker] += len(said.text)
    if len(conversation.speakers) < 2:
        raise InputError(
            "--swap needs two speakers, and it has one. Use --speaker NAME=ROLE.", file=conversation.source
        )
    one, two = sorted(conversation.speakers, key=lambda speaker: -amounts[speaker.name])[:2]
    roles = {one.name: two.role, two.name: one.role}
    speakers = (
        replace(each, role=roles[each.name], basis="user") if each.name in roles else each
        for each in conversation.speakers
    )
    return replace(conversation, speakers=tuple(speakers))


def _is_same(other: Speaker, named: Speaker) -> bool:
    """Whether `other` is Mother, a mistyped Mmo, or an M who talks like her, beside a speaker `named` Mom."""
    short, full = other.name.lower(), named.name.lower()
    if other.role is not named.role or "user" in (other.basis, named.basis):
        return False
    if other.basis == "talk":
        return short == full[:1] or (named.basis == "label" and sorted(short) == sorted(full))
    return any(short in words and full in words[: words.index(short)] for words in _SYNONYMS)


def _merge_labels(conversation: Conversation) -> Conversation:
    merged: dict[str, str] = {}
    for other in conversation.speakers:
        fits = [named for named in conversation.speakers if named is not other and _is_same(other, named)]
        firsts = [named for named in fits if not any(each is not named and _is_same(named, each) for each in fits)]
        if len(firsts) == 1:
            merged[other.name] = firsts[0].name
    merged = {name: target for name, target in merged.items() if target not in merged}
    if not merged:
        return conversation
    return replace(
        conversation,
        speakers=tuple(speaker for speaker in conversation.speakers if speaker.name not in merged),
        utterances=tuple(
            replace(said, speaker=merged.get(said.speaker, said.speaker)) for said in conversation.utterances
        ),
        notices=conversation.notices + tuple(Notice(f'"{one}" was read as "{two}"') for one, two in merged.items()),
    )


def assign_roles(conversation: Conversation, chosen: Mapping[str, Role], *, swap: bool = False) -> Conversation:
    """`chosen` holds the user's choices, by speaker name in lower case."""
    speakers = name_roles(conversation.speakers, chosen)
    if any(speaker.role is None for speaker in speakers):
        speakers = _from_talk(conversation, speakers)
    conversation = _merge_labels(replace(conversation, speakers=speakers))
    return doubt_hidden_coach(_swap_roles(conversation) if swap else conversation)
