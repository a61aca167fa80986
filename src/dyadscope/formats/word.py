"""Word documents: typed, in tables, or from Teams or Word's Transcribe. A "line" counts lines and table rows."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import docx
from docx.oxml.ns import qn

from dyadscope.conversation import Conversation, Notice
from dyadscope.conversation.clock import CLOCK
from dyadscope.formats.draft import Draft
from dyadscope.formats.source import Source
from dyadscope.formats.table import Row, read_rows
from dyadscope.formats.table_header import find_header
from dyadscope.formats.typed import add_typed

_PARAGRAPH, _TABLE, _ROW, _CELL, _TEXT = (qn(f"w:{tag}") for tag in ("p", "tbl", "tr", "tc", "t"))
_MARKS = {qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:tab"): "\t", qn("w:noBreakHyphen"): "-", _PARAGRAPH: "\n"}
_NOT_SHOWN = (
    qn("w:moveFrom"),
    qn("w:pPr"),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
_STRUCK = (qn("w:strike"), qn("w:dstrike"))
_ELSEWHERE = re.compile(r"word/(header|footer|footnotes|endnotes|comments)\d*\.xml")


def _find(element: Any, *tags: str) -> Iterator[Any]:
    """The outermost descendants with these tags, such as paragraphs inside a content control."""
    for child in element:
        if child.tag in tags:
            yield child
        else:
            yield from _find(child, *tags)


def _to_text(element: Any) -> str:
    """Unlike the library's `text`, this has tracked insertions and text boxes."""
    parts = (part.text or "" if part.tag == _TEXT else _MARKS[part.tag] for part in element.iter(_TEXT, *_MARKS))
    return "".join(parts).removeprefix("\n")


def _to_line(cells: list[str]) -> str:
    """A row of a table with no header, as it would be typed."""
    cells = [" ".join(cell.split()) for cell in cells if cell.strip()]
    times = [cell for cell in cells if re.fullmatch(rf"[\[(]?{CLOCK}[\])]?", cell)]
    rest = [cell for i, cell in enumerate(cells) if cell not in times and not (i == 0 and cell.rstrip(".").isdigit())]
    stamp = " - ".join(time.strip("[]()") for time in times[:2])
    return f"{stamp} " + (f"{rest[0].rstrip(':')}: {' '.join(rest[1:])}" if len(rest) > 1 else "".join(rest))


def read_word(source: Source) -> list[Conversation]:
    body = docx.Document(io.BytesIO(source.data)).element.body
    for hidden in list(body.iter(*_NOT_SHOWN)):
        hidden.clear()
    struck = [
        mark.getparent().getparent() for mark in body.iter(*_STRUCK) if mark.get(qn("w:val")) not in ("0", "false")
    ]
    for run in struck:
        if run.tag == qn("w:r"):
            run.clear()
    lines: list[tuple[int, str]] = []
    rows: list[Row] = []
    for block in _find(body, _PARAGRAPH, _TABLE):
        if block.tag == _PARAGRAPH:
            lines += enumerate(_to_text(block).split("\n"), len(lines) + 1)
            continue
        for row in _find(block, _ROW):
            rows.append((len(lines) + 1, [_to_text(cell).strip() for cell in _find(row, _CELL)]))
            lines.append((len(lines) + 1, _to_line(list(rows[-1][1]))))
    notices = [
        Notice(f"The document's {part[1]} text was not read")
        for part in map(_ELSEWHERE.fullmatch, source.archive.namelist())
        if part and re.search(rb"<w:t[ >]", source.archive.read(part.string))
    ]
    if struck:
        notices.append(Notice("Text that is struck through was not read"))
    header = find_header([cells for _, cells in rows], source.options.columns)
    if header and ((len(header.places) > 1 and "text" in header.places) or header.voices or source.options.columns):
        conversations = read_rows(rows, header, source)
        in_tables = {line for line, _ in rows}
        if outside := tuple(line for line, text in lines if text.strip() and line not in in_tables):
            notices.append(Notice("Skipped as outside the table", outside))
    else:
        draft = Draft(source)
        add_typed(lines, draft)
        conversations = [draft.finish()]
    added = tuple(dict.fromkeys(notices))
    return [replace(each, notices=each.notices + added) for each in conversations[:1]] + conversations[1:]
