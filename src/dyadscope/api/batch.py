"""Reads the user's files and works through their conversations, so that one bad file stops nothing else."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

from dyadscope.api.hearing import Speech
from dyadscope.api.result import Result
from dyadscope.conversation import Conversation, InputError, Role
from dyadscope.conversation.labels import role_from_label
from dyadscope.formats.paths import TRANSCRIPTS, expand, to_names
from dyadscope.formats.reading import RECORDINGS, is_recording, read, to_stem
from dyadscope.formats.source import ReadOptions
from dyadscope.formats.table_header import check_columns
from dyadscope.speech.progress import Progress, quiet

logger = logging.getLogger("dyadscope")

AnyPath = str | PathLike[str]
Input = AnyPath | Conversation | Result | Iterable[AnyPath | Conversation]
T = TypeVar("T")

_ROUTINE, _ROUTINE_SHOWN = ("Skipped as a title", "Skipped as a detail"), 3


def check_table(given: object) -> None:
    if not isinstance(given, str | PathLike | None):
        raise InputError("the details or ratings must be a file. Save a DataFrame with .to_csv(), and give that.")


def to_roles(given: Mapping[str, str] | None) -> dict[str, Role]:
    """The user's choice of roles, by name in lower case."""
    roles = {}
    for name, word in (given or {}).items():
        if (role := role_from_label(word)) is None:
            raise InputError(f'"{word}" is not a role. Use one of: {", ".join(Role)}.')
        roles[name.strip().casefold()] = role
    return roles


@dataclass
class Batch:
    """It takes recordings if it has `speech`, and `transcripts` unless that is turned off.

    `shelve` is given each conversation as it is read, and returns what is to be held of it.
    """

    options: ReadOptions
    speech: Speech | None = None
    transcripts: bool = True
    shelve: Callable[[Conversation], Conversation] = lambda conversation: conversation
    progress: Progress = quiet
    inputs: list[Path] = field(default_factory=list)
    conversations: list[Conversation] = field(default_factory=list)
    failures: list[InputError] = field(default_factory=list)
    _said: int = 0
    _routine: Counter[str] = field(default_factory=Counter)

    def attempt(self, work: Callable[..., T], *arguments: object) -> T | None:
        try:
            return work(*arguments)
        except InputError as error:
            self.failures.append(error)
            return None

    def _find_files(self, arguments: Iterable[AnyPath]) -> list[Path]:
        suffixes = {*(TRANSCRIPTS if self.transcripts else ()), *(RECORDINGS if self.speech else ())}
        found: dict[Path, Path] = {}
        for argument in map(Path, arguments):
            files, others = self.attempt(expand, argument, suffixes) or ([], [])
            # In a folder, a recording's transcript stands for it.
            typed = {path.with_suffix("") for path in files if path.suffix.lower() in TRANSCRIPTS - {".rttm"}}
            others += [path for path in files if path.suffix.lower() in RECORDINGS and path.with_suffix("") in typed]
            found |= {path.resolve(): path for path in sorted(set(files) - set(others))}
            if others:
                names = ", ".join(path.name for path in others[:5]) + ", ..." * (len(others) > 5)
                logger.warning(
                    "%s: passed over %d file(s) of another kind, or with a transcript beside them: %s",
                    argument,
                    len(others),
                    names,
                )
        return list(found.values())

    def _read(self, path: Path, name: str, turns: Path | None, by_name: bool) -> list[Conversation]:
        if self.transcripts and not is_recording(path):
            return read(path, name=name, options=self.options, turns=turns, by_name=by_name)
        if self.speech is None:
            raise InputError("this is a recording. Use `dyadscope transcribe` or `dyadscope code`.", file=path)
        typed = read(Path(self.speech.text), options=self.options)[0] if self.speech.text else None
        return [self.speech.hear(path, name, typed)]

    def load(self, inputs: Sequence[Input], rttm: AnyPath | None = None, tables: Sequence[Path] = ()) -> None:
        """An RTTM file beside a transcript of the same name gives that one its speakers. `tables` are not read."""
        check_columns(self.options.columns)
        given = [item.conversations if isinstance(item, Result) else item for item in inputs]
        items = [
            each for item in given for each in ([item] if isinstance(item, str | PathLike | Conversation) else item)
        ]
        self.conversations = [self.shelve(item) for item in items if isinstance(item, Conversation)]
        files = self._find_files(item for item in items if not isinstance(item, Conversation))
        skipped = {table.resolve() for table in tables}
        files = [path for path in files if not skipped or path.resolve() not in skipped]
        text = self.speech.text if self.speech else None
        if text and (len(files) != 1 or (self.transcripts and not is_recording(files[0]))):
            raise InputError("--text is the transcript of one recording. Give that recording, and no other file.")
        others = [rttm, text, *tables, *(conversation.source for conversation in self.conversations)]
        self.inputs = [*files, *(Path(other) for other in others if other)]
        turns = {(path.parent, path.stem): path for path in files if path.suffix.lower() == ".rttm"}
        pairs = {
            path: Path(rttm) if rttm else turns.get((path.parent, to_stem(path)))
            for path in files
            if path.suffix.lower() != ".rttm"
        }
        paired, by_name = set(pairs.values()), bool(rttm) and len(pairs) > 1
        taken = {conversation.name.casefold() for conversation in self.conversations}
        names = to_names(path for path in files if path not in paired)
        for done, (path, name) in enumerate(names.items()):
            self.progress("Reading", done, len(names))
            for conversation in self.attempt(self._read, path, name, pairs.get(path), by_name) or []:
                # Two tables may use one name for different conversations.
                if conversation.name.casefold() in taken:
                    logger.warning(
                        '%s also has a "%s". If it is an export, it is listed twice.', path, conversation.name
                    )
                    conversation = replace(conversation, name=f"{name}/{conversation.name}")
                taken.add(conversation.name.casefold())
                self.conversations.append(self.shelve(conversation))

    def check_speakers(self, roles: Mapping[str, Role]) -> None:
        names = dict.fromkeys(speaker.name for each in self.conversations for speaker in each.speakers)
        unknown = roles.keys() - {name.casefold() for name in names}
        if unknown and any(names):
            raise InputError(f'--speaker names "{min(unknown)}", but the speakers are: {", ".join(list(names)[:20])}.')

    def run(self, work: Callable[[Conversation], T]) -> list[T]:
        """Do `work` on each conversation. Failures are logged, but if nothing succeeds the last is raised."""

        def attempt(conversation: Conversation) -> T | InputError:
            try:
                return work(conversation)
            except InputError as error:
                if error.file and sources[error.file] > 1:
                    error.file = f"{error.file}, conversation {conversation.name}"
                return error

        sources = Counter[Path | str | None](conversation.source for conversation in self.conversations)
        # While the model works on one conversation, Python is free for the next.
        with ThreadPoolExecutor(2) as pool:
            outcomes = list(pool.map(attempt, self.conversations))
        done = [outcome for outcome in outcomes if not isinstance(outcome, InputError)]
        self.failures += [outcome for outcome in outcomes if isinstance(outcome, InputError)]
        self.report_failures(bool(done))
        return done

    def report_notices(self, conversation: Conversation) -> None:
        """A title is skipped in file after file. That is said of the first few, so that it buries nothing."""
        for notice in conversation.notices:
            if notice.text.startswith(_ROUTINE):
                self._routine[notice.text] += 1
            if self._routine[notice.text] <= _ROUTINE_SHOWN:
                logger.warning("%s: %s.", conversation.name, notice)

    def report_failures(self, any_done: bool) -> None:
        for text, times in self._routine.items():
            if times > _ROUTINE_SHOWN:
                logger.warning("%d more conversation(s): %s.", times - _ROUTINE_SHOWN, text)
        self._routine.clear()
        for error in self.failures[self._said : None if any_done else -1]:
            logger.error("%s", error)
        self._said = len(self.failures)
        if not any_done:
            raise self.failures[-1] if self.failures else InputError("no file was given.")
