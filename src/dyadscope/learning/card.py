"""A model's card: what it predicts, what it learned from and what it was checked against. Saved as JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dyadscope.conversation import InputError

FORMAT = 1
"""Raise this when the files, the text features or the context features change meaning."""


@dataclass(frozen=True)
class Card:
    """`labels` lists each role's labels, in the order of the head's outputs."""

    name: str
    labels: dict[str, list[str]]
    base: str
    trained_on: str
    checked_against: str
    temperature: float = 1.0
    settings: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)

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

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=2)
        (folder / "card.json").write_text(text + "\n", encoding="utf-8")
