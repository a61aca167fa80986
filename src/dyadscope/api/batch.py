"""Reads the user's files and works through their conversations, so that one bad file stops nothing else."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

from dyadscope.conversation import Conversation, InputError, Role
from dyadscope.conversation.labels import role_from_label
from dyadscope.formats.paths import expand, to_names
from dyadscope.formats.reading import read, to_stem
from dyadscope.formats.source import ReadOptions
from dyadscope.formats.table_header import check_columns

logger = logging.getLogger("dyadscope")

AnyPath = str | PathLike[str]
Input = AnyPath | Conversation | Iterable[AnyPath | Conversation]
T = TypeVar("T")


def to_roles(speakers: Mapping[str, str] | None) -> dict[str, Role]:
    """The user's choice of roles, by name in lower case."""
    roles = {}
    for name, word in (speakers or {}).items():
        if (role := role_from_label(word)) is None:
            raise InputError(f'"{word}" is not a role. Use one of: {", ".join(Role)}.')
        roles[name.strip().casefold()] = role
    return roles


@dataclass
class Batch:
    options: ReadOptions
    inputs: list[Path] = field(default_factory=list)
    conversations: list[Conversation] = field(default_factory=list)
    failures: list[InputError] = field(default_factory=list)

    def _attempt(self, work: Callable[..., T], *arguments: object, **options: object) -> T | None:
        try:
            return work(*arguments, **options)
        except InputError as error:
            self.failures.append(error)
            return None

    def _find_files(self, arguments: Iterable[AnyPath]) -> list[Path]:
        found: dict[Path, Path] = {}
        for argument in arguments:
            files, passed_over = self._attempt(expand, Path(argument)) or ([], [])
            found |= {path.absolute().resolve(): path for path in files}
            if passed_over:
                names = ", ".join(path.name for path in passed_over[:5]) + ", ..." * (len(passed_over) > 5)
                logger.warning(
                    "%s: passed over %d file(s) that are not transcripts: %s",
                    argument,
                    len(passed_over),
                    names,
                )
        return list(found.values())

    def load(self, inputs: Sequence[Input], rttm: AnyPath | None) -> None:
        """An RTTM file beside a transcript of the same name gives that one its speakers."""
        check_columns(self.options.columns)
        items = [
            each for item in inputs for each in ([item] if isinstance(item, str | PathLike | Conversation) else item)
        ]
        self.conversations = [item for item in items if isinstance(item, Conversation)]
        files = self._find_files(item for item in items if not isinstance(item, Conversation))
        sources = [conversation.source for conversation in self.conversations if conversation.source]
        self.inputs = [*files, *sources, *([Path(rttm)] if rttm else [])]
        turns = {(path.parent, path.stem): path for path in files if path.suffix.lower() == ".rttm"}
        pairs = {
            path: Path(rttm) if rttm else turns.get((path.parent, to_stem(path)))
            for path in files
            if path.suffix.lower() != ".rttm"
        }
        names = to_names(path for path in files if path in pairs or path not in pairs.values())
        taken = {conversation.name.casefold() for conversation in self.conversations}
        for path, name in names.items():
            for conversation in self._attempt(read, path, name=name, options=self.options, turns=pairs.get(path)) or []:
                # Two tables may use one name for different conversations.
                if conversation.name.casefold() in taken:
                    conversation = replace(conversation, name=f"{name}/{conversation.name}")
                taken.add(conversation.name.casefold())
                self.conversations.append(conversation)

    def check_speakers(self, roles: Mapping[str, Role]) -> None:
        names = dict.fromkeys(speaker.name for each in self.conversations for speaker in each.speakers)
        unknown = roles.keys() - {name.casefold() for name in names}
        if unknown and any(names):
            raise InputError(f'--speaker names "{min(unknown)}", but the speakers are: {", ".join(list(names)[:20])}.')

    def run(self, work: Callable[[Conversation], T]) -> list[T]:
        """Do `work` on each conversation. Failures are logged, but if nothing succeeds the last is raised."""
        done = []
        for conversation in self.conversations:
            if (result := self._attempt(work, conversation)) is not None:
                done.append(result)
            elif (error := self.failures[-1]).file and sum(
                each.source == error.file for each in self.conversations
            ) > 1:
                error.file = f"{error.file}, conversation {conversation.name}"
        for error in self.failures if done else self.failures[:-1]:
            logger.error("%s", error)
        if not done:
            raise self.failures[-1] if self.failures else InputError("no file was given.")
        return done


def report_notices(conversation: Conversation) -> None:
    for notice in conversation.notices:
        logger.warning("%s: %s.", conversation.name, notice)
