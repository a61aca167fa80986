"""What `code` and `convert` return."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from dyadscope.conversation import Conversation, InputError
from dyadscope.formats import json_file
from dyadscope.formats.delimited import to_delimited
from dyadscope.formats.source import ReadOptions
from dyadscope.formats.table import to_records, to_table

if TYPE_CHECKING:
    import pandas as pd

    from dyadscope.learning.card import Card
    from dyadscope.methods.dpics.sheet import Sheet


@dataclass(frozen=True, repr=False)
class Result:
    """Conversations and, from `code`, their sheets and the model's card. `failures` has the files that failed."""

    conversations: tuple[Conversation, ...]
    sheets: tuple[Sheet, ...] = ()
    failures: tuple[InputError, ...] = ()
    card: Card | None = None
    classes: int = 10
    inputs: tuple[Path, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)

    def __repr__(self) -> str:
        sizes = f"{len(self.conversations)} conversation(s), {len(self.sheets)} sheet(s)"
        return f"<Result: {sizes}, {len(self.failures)} failure(s)>"

    def with_sheets(self) -> Iterator[tuple[Conversation, list[Sheet]]]:
        """Each conversation, with its caregivers' sheets."""
        sheets = defaultdict(list)
        for sheet in self.sheets:
            sheets[sheet.conversation].append(sheet)
        return ((conversation, sheets[conversation.name]) for conversation in self.conversations)

    def by_situation(self) -> Iterator[tuple[Conversation, list[Sheet]]]:
        """Each stretch that was scored, under a name of its own if its conversation has several."""
        for conversation, sheets in self.with_sheets():
            stretches = [list(own) for _, own in groupby(sheets, key=lambda sheet: id(sheet.observation))]
            for number, own in enumerate(stretches, 1):
                name = f"{conversation.name} ({number}: {own[0].situation})"
                yield replace(conversation, name=name) if len(stretches) > 1 else conversation, own

    def to_frame(self) -> pd.DataFrame:
        """The utterance table, with each unit's source `line` and the `response` to it."""
        import pandas as pd

        frame = pd.DataFrame([record for conversation in self.conversations for record in to_records(conversation)])
        return frame.astype({"start": float, "end": float, "confidence": float, "line": "Int64"})

    def to_sheet_frame(self) -> pd.DataFrame:
        """A row per caregiver: counts, rates, composites and the verdict."""
        import pandas as pd

        from dyadscope.report.tables import to_sheet_table

        header, *rows = to_sheet_table(self.sheets)
        return pd.DataFrame(rows, columns=list(header))

    def to_csv(self) -> str:
        """The utterance table."""
        return to_delimited(to_table(self.conversations))

    def to_json(self) -> str:
        from dyadscope.report import tables

        model = self.card and {"name": self.card.name, "checked_against": self.card.checked_against}
        conversations = [
            json_file.to_json(conversation) | {"sheets": [tables.to_json(sheet) for sheet in sheets]}
            for conversation, sheets in self.with_sheets()
        ]
        document = {
            "dyadscope": version("dyadscope"),
            "model": model,
            "conversations": conversations,
            "failures": [str(error) for error in self.failures],
        }
        return json.dumps(document, ensure_ascii=False) + "\n"

    def write(self, path: str | PathLike[str], *, to: str | None = None) -> list[Path]:
        """Save in the format that `to` or the suffix names, and return the files written.

        With `to`, `path` may be a folder. Formats that hold one conversation need a folder for several.
        """
        from dyadscope.api.writing import write

        return write(self, path, to)
