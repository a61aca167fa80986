"""Reads CHAT, the format of CLAN and TalkBank."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pylangacq

from dyadscope.conversation import Conversation, Role, Utterance
from dyadscope.conversation.labels import role_from_label
from dyadscope.formats.chat_words import BULLET, EXPLANATION, from_main_line
from dyadscope.formats.credit import from_credit
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.source import Source

CREDIT_TIER = "%xcoder"
NAME_COMMENT = "@Comment:\tSpeaker {} is called {}"

_NAME = re.compile("^" + NAME_COMMENT.format(r"(\w+)", "(.*)$"), re.M)
_MAIN = re.compile(r"\*[^\s:]+:")
_CHILDREN = frozenset({"child", "boy", "girl", "brother", "sister", "sibling", "playmate", "friend"})


class Tier(NamedTuple):
    """A line with its continuation lines. `start` and `stop` count from 0."""

    name: str
    value: str
    start: int
    stop: int


def to_tiers(source: Source, lines: list[str]) -> Iterator[Tier]:
    starts = [i for i, line in enumerate(lines) if line.startswith(("*", "%", "@"))]
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        if lines[start][0] == "*" and not _MAIN.match(lines[start]):
            raise source.error("a colon must follow the speaker, as in *MOT:", start + 1)
        while not lines[stop - 1].strip():
            stop -= 1
        name, _, value = " ".join(lines[start:stop]).partition(":")
        yield Tier(name, value.strip(), start, stop)


def to_blocks(source: Source, lines: list[str]) -> list[list[Tier]]:
    """Each main line, followed by its dependent tiers."""
    blocks: list[list[Tier]] = []
    for tier in to_tiers(source, lines):
        if tier.name[0] == "*":
            blocks.append([tier])
        elif tier.name[0] == "%" and blocks:
            blocks[-1].append(tier)
    return blocks


def from_cod(value: str) -> list[str]:
    return [label.removeprefix("$") for label in tidy(BULLET.sub("", value)).split()]


def _find_roles(headers: str) -> dict[str, Role]:
    """The roles in the header. Beside a target child, other children are bystanders."""
    listed = pylangacq.CHAT.from_strs([headers], strict=False).participants()
    has_target = any(person.role.lower() == "target_child" for person in listed)
    child = Role.OTHER if has_target else Role.CHILD
    roles = {
        person.code: child if person.role.lower() in _CHILDREN else role_from_label(person.role) for person in listed
    }
    return {code: role for code, role in roles.items() if role}


def read_chat(source: Source) -> list[Conversation]:
    draft, lines = Draft(source), source.text.split("\n")
    headers = {tier.name: tier.value for tier in to_tiers(source, lines) if tier.name[0] == "@"}
    names = {code: tidy(name) for code, name in _NAME.findall(source.text)}
    roles = _find_roles(f"@Participants:\t{tidy(headers.get('@Participants', ''))}\n")
    draft.roles = {names.get(code, code): role for code, role in roles.items()}
    for line, text in enumerate(lines, 1):
        if text.startswith(("*", "@")):
            break
        if text.strip():
            draft.notice("Skipped as a title, above the header", line)
    for main, *dependents in to_blocks(source, lines):
        line, speaker = main.start + 1, tidy(main.name[1:])
        if EXPLANATION.search(main.value):
            draft.notice("The transcriber's explanations, [= ...], were left out of the words", line)
        times = [int(ms) for bullet in BULLET.findall(main.value) for ms in bullet]
        labels = [label for tier in dependents if tier.name == "%cod" for label in from_cod(tier.value)]
        credit = next((tidy(tier.value) for tier in dependents if tier.name == CREDIT_TIER), "")
        code = from_credit(" ".join(labels), credit, tidy(headers.get("@Coder", "")))
        start, end = min(times, default=None), max(times, default=None)
        draft.add(Utterance(names.get(speaker, speaker), tidy(from_main_line(main.value)), start, end, line, code))
    return [draft.finish()]
