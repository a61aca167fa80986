"""The tags of Mirheidari et al., such as mum-t1-away: who speaks, about which twin, on which topic."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from dyadscope.conversation import Conversation, InputError, Notice, Role, Speaker, Utterance
from dyadscope.conversation.clock import to_clock
from dyadscope.conversation.labels import role_from_label

BOTH = "both"
TWINS = ("t1", "t2")

_TAG = re.compile(r"([a-z]+)\s*[-_–]\s*(t1|t2|both)\s*[-_–]\s*(\w[\w -]*)", re.I)
_LIKE_TAG = re.compile(r"\w+(?:[-_–]\w+)+")
_PREFIXES: dict[Role | None, str] = {Role.PARENT: "mum", Role.INTERVIEWER: "int"}
_MS_PER_WORD = 400
_SLACK_MS = 500
_FOREVER_MS = 2**40


class _Label(NamedTuple):
    start_ms: int
    end_ms: int
    role: Role
    about: str


def parse_tag(label: str) -> tuple[Role, str] | None:
    """The speaker's role, and what the line is about, as in "t1-away"."""
    match = _TAG.fullmatch(label.strip())
    role = match and role_from_label(match[1])
    return (role, f"{match[2]}-{match[3]}".lower()) if match and role in (Role.PARENT, Role.INTERVIEWER) else None


def _need_tag(label: str, said: Utterance, conversation: Conversation) -> tuple[Role, str]:
    if (tag := parse_tag(label)) is None:
        problem = f'"{label[:60]}" is not a tag. Write int or mum, then t1, t2 or both, then a topic: mum-t1-away.'
        raise InputError(problem, file=conversation.source, line=said.line)
    return tag


def _retag(conversation: Conversation, tagged: Sequence[tuple[Utterance, Role, str]]) -> Conversation:
    roles = dict.fromkeys(role for _, role, _ in tagged)
    return replace(
        conversation,
        speakers=tuple(Speaker(role.value, role, "file") for role in roles),
        utterances=tuple(replace(said, speaker=role.value, about=about) for said, role, about in tagged),
    )


def is_tag_file(conversation: Conversation) -> bool:
    """Whether it is labels with tags and no words."""
    labels = [said.text for said in conversation.utterances]
    like = sum(bool(_LIKE_TAG.fullmatch(label) or parse_tag(label)) for label in labels)
    return 2 * like > len(labels) and not any(speaker.name for speaker in conversation.speakers)


def read_speaker_tags(conversation: Conversation) -> Conversation:
    """A transcript may have a tag in the place of each speaker."""
    if not any(parse_tag(speaker.name) for speaker in conversation.speakers):
        return conversation
    tagged = [(said, *_need_tag(said.speaker, said, conversation)) for said in conversation.utterances]
    return _retag(conversation, tagged)


def check_length(labels: Conversation, length_ms: int) -> None:
    if late := next((said for said in labels.utterances if (said.end_ms or 0) > length_ms + _SLACK_MS), None):
        problem = f"this ends at {to_clock(late.end_ms or 0)}, past the end of the audio at {to_clock(length_ms)}."
        raise InputError(f"{problem} Check that the two files belong together.", file=labels.source, line=late.line)


def _guess_length_ms(said: Utterance) -> int:
    return _MS_PER_WORD * len(said.text.split())


def _read_labels(labels: Conversation) -> list[_Label]:
    """A point label lasts until the next."""
    starts = [said.start_ms or 0 for said in labels.utterances]
    read = []
    for said, start, later in zip(labels.utterances, starts, [*starts[1:], _FOREVER_MS], strict=True):
        end = said.end_ms or 0
        read.append(_Label(start, end if end > start else later, *_need_tag(said.text, said, labels)))
    return read


def _find_label(said: Utterance, role: Role | None, labels: Sequence[_Label]) -> _Label | None:
    start = said.start_ms or 0
    end = said.end_ms or start + _guess_length_ms(said)

    def cover(label: _Label) -> float:
        # Where two people talk at once, the line's own speaker breaks the tie.
        return (min(end, label.end_ms) - max(start, label.start_ms)) * (1.5 if label.role is role else 1)

    begun = bisect_left(labels, end + 1, key=lambda label: label.start_ms)
    best = max(labels[:begun], key=cover, default=None)
    return best if best and cover(best) > 0 else None


def apply_tags(conversation: Conversation, labels: Conversation) -> Conversation:
    """Each line takes the tag that covers most of it. The tags, not the voices, then say who speaks."""
    read = _read_labels(labels)
    if any(said.start_ms is None for said in conversation.utterances):
        problem = "it has no times, so the tags can't be placed. Give the recording too, or put the tags as speakers."
        raise InputError(problem, file=conversation.source)
    roles = conversation.roles
    tagged, outside = [], []
    for said in conversation.utterances:
        if label := _find_label(said, roles[said.speaker], read):
            tagged.append((said, label.role, label.about))
        else:
            tagged.append((said, Role.OTHER, f"{BOTH}-untagged"))
            outside.append(said.line or 0)
    notices = conversation.notices
    if outside:
        notices += (Notice("No tag covers these, so they were not rated", tuple(dict.fromkeys(outside))),)
    return replace(_retag(conversation, tagged), notices=notices)


def to_tags(conversation: Conversation) -> list[str]:
    """Each line's tag. Others than the caregiver and the interviewer have none."""
    prefixes = {name: _PREFIXES.get(role) for name, role in conversation.roles.items()}
    return [f"{prefix}-{said.about}" if (prefix := prefixes[said.speaker]) else "" for said in conversation.utterances]


def has_rough_times(conversation: Conversation) -> bool:
    """Whether its times are those that `to_labels` made up."""
    return all((said.end_ms or 0) - (said.start_ms or 0) == _guess_length_ms(said) for said in conversation.utterances)


def to_labels(conversation: Conversation) -> str:
    """Audacity labels. A transcript with no times gets rough ones, and its words, so that it can be read back."""
    timed = all(said.end_ms is not None for said in conversation.utterances)
    labels = []
    at = 0
    for tag, run in groupby(zip(to_tags(conversation), conversation.utterances, strict=True), key=lambda pair: pair[0]):
        if not tag:
            continue
        own = [said for _, said in run]
        if timed:
            labels.append((own[0].start_ms or 0, max(said.end_ms or 0 for said in own), tag))
        else:
            for said in own:
                end = at + _guess_length_ms(said)
                labels.append((at, end, f"{tag}: {said.text}"))
                at = end
    return "".join(f"{start / 1000:.6f}\t{end / 1000:.6f}\t{label}\n" for start, end, label in labels)
