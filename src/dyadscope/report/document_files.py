"""Writes a `Report` as a page, tables and figures."""

import base64
import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from dyadscope.conversation import InputError
from dyadscope.formats.delimited import to_delimited, to_file_bytes
from dyadscope.formats.excel import to_excel
from dyadscope.formats.saving import check_corrections, check_targets, save
from dyadscope.report import document
from dyadscope.report.document import Figure, Report
from dyadscope.report.html import render

SUFFIXES = (".html", ".csv", ".tsv", ".xlsx", ".json")

_STYLE = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # A user's code may have a dollar sign.
    "svg.hashsalt": "dyadscope",
}


def is_folder(path: Path) -> bool:
    if path.is_dir() or not path.suffix:
        return True
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"the format to write is unknown. Name a folder, or end in {' '.join(SUFFIXES)}.", file=path)
    return False


def to_svg(figure: Figure) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure as Canvas

    file = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        canvas = Canvas(figure.size, layout="constrained")
        figure.draw(canvas.add_subplot())
        canvas.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()


def draw_figures(report: Report) -> dict[str, bytes]:
    return {part.name: to_svg(part) for part in report.parts if isinstance(part, Figure)}


def to_page(report: Report, figures: dict[str, bytes]) -> str:
    images = {name: base64.b64encode(svg).decode() for name, svg in figures.items()}
    return render("document.html", report=report, images=images, document=document)


def _to_file_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name)


def _to_files(report: Report, path: Path) -> Iterator[tuple[Path, bytes]]:
    suffix = path.suffix.lower()
    if is_folder(path):
        figures = draw_figures(report)
        yield path / "report.html", to_page(report, figures).encode()
        for name, table in report.tables.items():
            yield path / f"{_to_file_name(name)}.csv", to_file_bytes(to_delimited(table.to_rows()))
        yield from ((path / f"{_to_file_name(name)}.svg", svg) for name, svg in figures.items())
    elif suffix == ".html":
        yield path, to_page(report, draw_figures(report)).encode()
    elif suffix == ".xlsx":
        sheets = {_to_file_name(name)[:31]: table.to_rows() for name, table in report.tables.items()}
        yield path, to_excel(sheets | {"summary": [("comment",), *((line,) for line in report.summary)]})
    elif suffix == ".json":
        yield path, report.to_json().encode()
    else:
        yield path, to_file_bytes(to_delimited(report.table.to_rows(), "," if suffix == ".csv" else "\t"))


def write_report(report: Report, path: Path) -> list[Path]:
    files = dict(_to_files(report, path))
    check_targets(files, report.inputs)
    if len(files) == 1:
        check_corrections(files, [])
    if path.suffix.lower() == ".html" or is_folder(path):
        folder = path if is_folder(path) else path.parent
        # These are for a person to correct, so one that is there already stays.
        files |= {folder / name: text.encode() for name, text in report.files.items() if not (folder / name).exists()}
    for each, content in files.items():
        save(each, content)
    return list(files)
