"""A report as data: text, tables and figures. The terminal, HTML, CSV, Excel and JSON all show this one thing."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dyadscope.conversation import InputError
from dyadscope.formats.delimited import to_delimited

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


def _to_cell(value: Any) -> Any:
    """Plain Python values. A number that could not be computed is a blank."""
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return int(value) if isinstance(value, bool) else value


def to_text(cell: Any, digits: int = 3) -> str:
    cell = _to_cell(cell)
    return "" if cell is None else f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell)


def to_range(low: float, high: float, digits: int = 3) -> str:
    return "" if math.isnan(low) else f"{low:.{digits}f} to {high:.{digits}f}"


def to_p(p: float | None) -> str:
    return "" if p is None or math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


@dataclass
class Table:
    """`name` is its file's or sheet's. A `brief` part is shown in the terminal too.

    With no title it is only data, and with no name it is only shown.
    """

    name: str
    title: str
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]
    note: str = ""
    brief: bool = False
    only_brief: bool = False

    def __post_init__(self) -> None:
        self.rows = [[_to_cell(cell) for cell in row] for row in self.rows]

    @classmethod
    def from_records(cls, name: str, records: Sequence[dict[str, Any]]) -> Table:
        header = list(dict.fromkeys(column for record in records for column in record))
        return cls(name, "", header, ([record.get(column) for column in header] for record in records))

    @property
    def numeric(self) -> list[int]:
        """The columns that are set to the right."""

        def is_number(text: str) -> bool:
            return not text.replace(" to ", "").strip("0123456789.,%()±<-+ ")

        return [i for i in range(1, len(self.header)) if all(is_number(to_text(row[i])) for row in self.rows)]

    def to_texts(self) -> list[list[str]]:
        """The rows for people. Each column has as many decimals as it needs, up to three."""

        def count_decimals(column: Sequence[Any]) -> int:
            numbers = [cell for cell in column if isinstance(cell, float)]
            return next((digits for digits in (1, 2) if all(round(each, digits) == each for each in numbers)), 3)

        decimals = [count_decimals(column) for column in zip(*self.rows, strict=True)]
        return [list(map(to_text, row, decimals)) for row in self.rows]

    def to_rows(self) -> list[Sequence[Any]]:
        return [self.header, *self.rows]


@dataclass(frozen=True)
class Figure:
    """It is drawn only when a page is written. `size` is in inches."""

    name: str
    title: str
    draw: Callable[[Axes], None]
    note: str = ""
    size: tuple[float, float] = (5.6, 4.2)


@dataclass(frozen=True)
class Text:
    """With no `text`, it is a heading."""

    title: str
    text: str = ""
    brief: bool = False


Part = Table | Figure | Text


@dataclass(frozen=True, repr=False)
class Report:
    """What every function returns that gives scores or ratings. `table` is the result for scripts."""

    title: str
    summary: Sequence[str]
    table: Table
    parts: Sequence[Part] = ()
    inputs: Sequence[Path] = ()
    failures: Sequence[InputError] = ()
    files: dict[str, str] = field(default_factory=dict)
    """More files for a folder, by name."""

    def __repr__(self) -> str:
        return f"<Report: {' '.join(self.summary[:1]) or self.title}>"

    @property
    def tables(self) -> dict[str, Table]:
        return {table.name: table for table in (self.table, *self.parts) if isinstance(table, Table) and table.name}

    def to_frame(self, name: str | None = None) -> pd.DataFrame:
        """The main table, or another of `tables`."""
        import pandas as pd

        table = self.tables[name] if name else self.table
        return pd.DataFrame(list(table.rows), columns=list(table.header))

    def to_csv(self) -> str:
        return to_delimited(self.table.to_rows())

    def to_json(self) -> str:
        tables = {
            name: [dict(zip(each.header, row, strict=True)) for row in each.rows] for name, each in self.tables.items()
        }
        notes = {part.title: part.text for part in self.parts if isinstance(part, Text) and part.text}
        document = {"title": self.title, "summary": self.summary, "tables": tables, "notes": notes}
        return json.dumps(document | {"failures": list(map(str, self.failures))}, ensure_ascii=False) + "\n"

    def write(self, path: str | PathLike[str]) -> list[Path]:
        """Save as .html, .csv, .tsv, .xlsx or .json. A folder gets the page, each table and each figure."""
        from dyadscope.report.document_files import write_report

        return write_report(self, Path(path).expanduser())
