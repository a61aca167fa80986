"""Conversations and their parts. All are frozen: a stage returns a changed copy. Times are whole milliseconds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal

MODEL_PREFIX = "model:"
PERSON = "person"


class Role(StrEnum):
    PARENT = "parent"
    CHILD = "child"
    INTERVIEWER = "interviewer"
    THERAPIST = "therapist"
    CLIENT = "client"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Speaker:
    """One voice. `basis` says where the role came from. The pitch is known only from a recording."""

    name: str
    role: Role | None = None
    basis: Literal["file", "label", "talk", "user"] | None = None
    pitch_hz: float | None = None


@dataclass(frozen=True, slots=True, order=True)
class Word:
    """A timed word, or a run of them such as a caption. `rise` is how far the pitch rises at its end, in semitones."""

    start_ms: int
    end_ms: int
    text: str
    confidence: float | None = None
    rise: float | None = None


@dataclass(frozen=True, slots=True)
class Code:
    """A label and who gave it. `probabilities` holds a model's likelier labels, best first."""

    label: str
    coder: str = PERSON
    confidence: float | None = None
    runner_up: str | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict, compare=False)

    @property
    def by_model(self) -> bool:
        return self.coder.startswith(MODEL_PREFIX)


@dataclass(frozen=True, slots=True)
class Response:
    """What followed a command or question, and why we say so. With no `label`, only a person can tell."""

    label: str | None
    reason: str = ""
    by_person: bool = False


@dataclass(frozen=True, slots=True)
class Utterance:
    """A stretch of one speaker's talk. `line` is where it starts in the source file, counted from 1.

    In a speech sample, `about` is the twin and the topic, as in "t1-away". `marks` are what a person noted in
    review, such as "warning" or "edited".
    """

    speaker: str
    text: str
    start_ms: int | None = None
    end_ms: int | None = None
    line: int | None = None
    code: Code | None = None
    response: Response | None = None
    words: tuple[Word, ...] = ()
    about: str = ""
    marks: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that the user should know about a file, such as what was skipped and on which lines."""

    text: str
    lines: tuple[int, ...] = ()

    def __str__(self) -> str:
        if len(self.lines) < 2:
            return self.text + "".join(f" (line {line})" for line in self.lines)
        shown = ", ".join(map(str, self.lines[:8])) + (", ..." if len(self.lines) > 8 else "")
        return f"{self.text} ({len(self.lines)} lines: {shown})"


@dataclass(frozen=True, slots=True)
class Conversation:
    """Who spoke and what they said, in order. Utterances may overlap in time."""

    name: str
    speakers: tuple[Speaker, ...]
    utterances: tuple[Utterance, ...]
    source: Path | None = None
    notices: tuple[Notice, ...] = ()
    digest: str | None = field(default=None, compare=False)
    """The SHA-256 of the source, as it was read."""
    length_ms: int | None = None
    """The length of the recording, if it was made from one."""
    doubt: str = ""
    """Why its counts can't be trusted for a verdict, such as voices that separate poorly."""
    details: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What its own table or a details table says of it, such as its `family`, by column name in lower case."""

    @property
    def roles(self) -> dict[str, Role | None]:
        """Each speaker's role, by name."""
        return {speaker.name: speaker.role for speaker in self.speakers}

    def said_by(self, role: Role) -> Iterator[Utterance]:
        roles = self.roles
        return (utterance for utterance in self.utterances if roles[utterance.speaker] is role)
