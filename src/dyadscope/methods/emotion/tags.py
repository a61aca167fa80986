"""The tags of Mirheidari et al., such as mum-t1-away: who speaks, about which twin, on which topic."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from dyadscope.conversation import Conversation, InputError, Notice, Role, Speaker, Utterance
from dyadscope.conversation.clock import to_clock
from dyadscope.conversation.labels import role_from_label

BOTH = "both"
TWINS = ("t1", "t2")

_TAG = re.compile(r"([a-z]+)\s*[-_–]\s*(t1|t2|both)\s*[-_–]\s*(\w[\w -]*)", re.I)
_LIKE_TAG = re.compile(r"\w+(?:[-_–]\w+)+")
_MS_PER_WORD = 400
_SLACK_MS = 500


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
    return _retag(
        conversation, [(said, *_need_tag(said.speaker, said, conversation)) for said in conversation.utterances]
    )


def check_length(labels: Conversation, length_ms: int) -> None:
    if late := next((said for said in labels.utterances if (said.end_ms or 0) > length_ms + _SLACK_MS), None):
        problem = f"this ends at {to_clock(late.end_ms or 0)}, past the end of the audio at {to_clock(length_ms)}."
        raise InputError(f"{problem} Check that the two files belong together.", file=labels.source, line=late.line)


def apply_tags(conversation: Conversation, labels: Conversation) -> Conversation:
    """Each line takes the tag that covers most of it. The tags, not the voices, then say who speaks."""
    tags = [(said.start_ms or 0, said.end_ms or 0, _need_tag(said.text, said, labels)) for said in labels.utterances]
    if any(said.start_ms is None for said in conversation.utterances):
        problem = "it has no times, so the tags can't be placed. Give the recording too, or put the tags as speakers."
        raise InputError(problem, file=conversation.source)
    starts = [start for start, _, _ in tags]
    # A point label lasts until the next.
    ends = [end if end > start else later for (start, end, _), later in zip(tags, [*starts[1:], 2**40], strict=True)]
    tagged, outside, roles = [], [], conversation.roles
    for said in conversation.utterances:
        start = said.start_ms or 0
        end = said.end_ms or start + _MS_PER_WORD * len(said.text.split())
        shares = [(min(end, ends[i]) - max(start, starts[i]), i) for i in range(bisect_left(starts, end + 1))]
        # Where two people talk at once, the line's own speaker breaks the tie.
        share, i = max(
            shares, key=lambda own: own[0] * (1.5 if tags[own[1]][2][0] is roles[said.speaker] else 1), default=(0, 0)
        )
        outside += [said.line or 0] * (share <= 0)
        tagged.append((said, *tags[i][2]) if share > 0 else (said, Role.OTHER, f"{BOTH}-untagged"))
    notices = (Notice("No tag covers these, so they were not rated", tuple(dict.fromkeys(outside))),) * bool(outside)
    return replace(_retag(conversation, tagged), notices=conversation.notices + notices)


def to_tags(conversation: Conversation) -> list[str]:
    """Each line's tag. Others than the caregiver and the interviewer have none."""
    prefixes = {
        name: {"parent": "mum", "interviewer": "int"}.get(role or "") for name, role in conversation.roles.items()
    }
    return [f"{prefix}-{said.about}" if (prefix := prefixes[said.speaker]) else "" for said in conversation.utterances]


def has_rough_times(conversation: Conversation) -> bool:
    """Whether its times are those that `to_labels` made up."""
    return all(
        (said.end_ms or 0) - (said.start_ms or 0) == _MS_PER_WORD * len(said.text.split())
        for said in conversation.utterances
    )


def to_labels(conversation: Conversation) -> str:
    """Audacity labels. A transcript with no times gets rough ones, and its words, so that it can be read back."""
    timed, labels, at = all(said.end_ms is not None for said in conversation.utterances), [], 0
    for tag, run in groupby(zip(to_tags(conversation), conversation.utterances, strict=True), key=lambda pair: pair[0]):
        own = [said for _, said in run] * bool(tag)
        if timed and own:
            labels.append((own[0].start_ms or 0, max(said.end_ms or 0 for said in own), tag))
        for said in () if timed else own:
            labels.append((at, at := at + _MS_PER_WORD * len(said.text.split()), f"{tag}: {said.text}"))
    return "".join(f"{start / 1000:.6f}\t{end / 1000:.6f}\t{label}\n" for start, end, label in labels)
