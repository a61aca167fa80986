"""Notices a coach whose voice was taken for a parent's, by what is said."""

import math
from dataclasses import replace

from dyadscope.conversation import Conversation, Notice, Role
from dyadscope.roles.talk import score_talk, to_phrases

_SURE = 0.9
_FEWEST_LINES = 2
_DOUBT = "Some of the parent's lines sound like a therapist's, so two voices may have been taken for one"


def doubt_hidden_coach(conversation: Conversation) -> Conversation:
    """For recorded play with no therapist found. A coach's praise would otherwise count as the parent's."""
    found = set(conversation.roles.values())
    if not conversation.length_ms or Role.CHILD not in found or Role.THERAPIST in found:
        return conversation
    if all(speaker.pitch_hz is None for speaker in conversation.speakers):  # A person named the speakers.
        return conversation
    lines = tuple(
        said.line or 0
        for said in conversation.said_by(Role.PARENT)
        if (phrases := to_phrases([said.text])) and score_talk(phrases)["coach"] > math.log(_SURE)
    )
    if len(lines) < _FEWEST_LINES:
        return conversation
    notice = Notice(f"{_DOUBT}; try --speakers {len(conversation.speakers) + 1}", lines)
    return replace(conversation, doubt=conversation.doubt or _DOUBT, notices=(*conversation.notices, notice))
