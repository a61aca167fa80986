"""A model's card: what it predicts, what it learned from and what it was checked against. Saved as JSON."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dyadscope.conversation import Conversation, InputError

FORMAT = 1
"""Raise this when the files, the text features or the context features change meaning."""


def _to_letters(conversation: Conversation) -> str:
    text = "".join(said.text for said in conversation.utterances)
    return "".join(filter(str.isalnum, text.lower()))


def to_fingerprints(conversations: Iterable[Conversation]) -> list[str]:
    """Of their letters alone, so that it doesn't matter how they are cut."""
    texts = map(_to_letters, conversations)
    return sorted({hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts if text})


@contextmanager
def explain_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The libraries that read the files share no narrower base class.
        raise InputError(f"the model's files are damaged ({error}). Copy it again.", file=folder) from error


@dataclass(frozen=True)
class Card:
    """`labels` lists each role's labels, in the order of the model's outputs.

    `kind` is "network" or "linear" for a coder, or else "rater" or "personae". `readable_text` says what of the
    training text its files give away. `speakers` has the roles of labels that most training conversations used.
    """

    name: str
    labels: dict[str, list[str]]
    base: str
    trained_on: str
    checked_against: str
    temperature: float = 1.0
    settings: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    kind: str = "network"
    readable_text: str = ""
    speakers: dict[str, str] = field(default_factory=dict)
    seen: list[str] = field(default_factory=list)
    """A hash of each training conversation, by which to tell a score that is not held out."""

    def __post_init__(self) -> None:
        labels = [label for own in self.labels.values() for label in own]
        about = [self.name, self.base, self.trained_on, self.checked_against, self.kind]
        texts = [*about, *labels, *self.speakers.values()]
        if not (all(text.isprintable() for text in texts) and self.temperature > 0 and isinstance(self.settings, dict)):
            raise TypeError("a card holds plain text and a positive temperature")

    @classmethod
    def from_folder(cls, folder: Path) -> "Card":
        try:
            fields = json.loads((folder / "card.json").read_bytes())
            if fields.pop("format") > FORMAT:
                raise InputError("this model is from a newer dyadscope. Update dyadscope to use it.", file=folder)
            return cls(**fields)
        except (OSError, json.JSONDecodeError, UnicodeError, AttributeError, KeyError, TypeError) as error:
            raise InputError(
                "not a dyadscope model: it has no readable card.json. Name the folder that holds one, "
                "or leave out --model. For recordings, Whisper's model is chosen with --speech-model.",
                file=folder,
            ) from error

    def warn_if_seen(self, conversations: Sequence[Conversation]) -> list[str]:
        seen = len({*to_fingerprints(conversations)} & {*self.seen})
        if not seen:
            return []
        return [
            f"These scores are too high: {self.name} learned from {seen} of these conversations. "
            "Its card has held-out ones."
        ]

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=2)
        (folder / "card.json").write_text(text + "\n", encoding="utf-8")
