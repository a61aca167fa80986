"""Gives every speaker a role."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dyadscope.conversation import Conversation, Notice, Role, Speaker
from dyadscope.conversation.labels import name_roles
from dyadscope.features.sentences import to_sentences
from dyadscope.features.text import Phrase, from_tokens, to_tokens
from dyadscope.learning.coder import Predictor, softmax

_SAMPLE = 150
_PLAUSIBLE = 0.1

Shares = dict[Role, float]


def _measure_talk(conversation: Conversation, names: set[str], predictor: Predictor) -> dict[str, Shares]:
    """For each named speaker, how well each role fits a typical sentence of theirs. The shares sum to 1."""
    said: dict[str, list[Phrase]] = defaultdict(list)
    for utterance in conversation.utterances:
        if utterance.speaker in names:
            said[utterance.speaker] += map(from_tokens, to_sentences(to_tokens(utterance.text)))
    shares = {}
    for name, phrases in said.items():
        if phrases:
            odds = predictor.predict_roles(phrases[:: len(phrases) // _SAMPLE + 1])
            means = softmax(np.log(odds + 1e-3).mean(axis=0))
            shares[name] = dict(zip(predictor.coder.roles, means.tolist(), strict=True))
    return shares


def _from_talk(shares: dict[str, Shares], taken: set[Role | None]) -> dict[str, Role]:
    """Each speaker's likeliest role, except that play needs a parent and a child if any could be them."""
    roles = {name: max(own, key=own.__getitem__) for name, own in shares.items()}
    for needed, other in ((Role.CHILD, Role.PARENT), (Role.PARENT, Role.CHILD)):
        if needed in taken or needed in roles.values():
            continue
        spare = other in taken or list(roles.values()).count(other) > 1
        free = [name for name in roles if roles[name] is not other or spare]
        best = max(free, key=lambda name: shares[name].get(needed, 0), default=None)
        if best is not None and shares[best].get(needed, 0) >= _PLAUSIBLE:
            roles[best] = needed
    return roles


def _merge_initials(conversation: Conversation) -> Conversation:
    """Take "M" for "Mom" when it talks like her and fits nobody else."""
    merged = {}
    for short in conversation.speakers:
        if len(short.name) == 1 and short.basis == "talk":
            fits = [
                full.name
                for full in conversation.speakers
                if full.role is short.role and full is not short and full.name[:1].upper() == short.name.upper()
            ]
            if len(fits) == 1:
                merged[short.name] = fits[0]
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


def assign_roles(conversation: Conversation, chosen: Mapping[str, Role], predictor: Predictor) -> Conversation:
    """`chosen` holds the user's choices, by speaker name in lower case."""
    speakers = list(name_roles(conversation.speakers, chosen))
    if unknown := {speaker.name for speaker in speakers if speaker.role is None}:
        found = _from_talk(_measure_talk(conversation, unknown, predictor), {speaker.role for speaker in speakers})
        speakers = [
            speaker if speaker.role else Speaker(speaker.name, found.get(speaker.name, Role.OTHER), "talk")
            for speaker in speakers
        ]
    return _merge_initials(replace(conversation, speakers=tuple(speakers)))
