"""The utterance table: rows to conversations and back, whichever kind of file holds them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from dyadscope.conversation import PERSON, Code, Conversation, Response, Utterance
from dyadscope.conversation.clock import to_seconds
from dyadscope.conversation.labels import role_from_label
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.source import Source
from dyadscope.formats.speakers import split_labels
from dyadscope.formats.table_header import Header
from dyadscope.formats.table_times import to_spans

COLUMNS = (
    "conversation",
    "speaker",
    "role",
    "start",
    "end",
    "text",
    "code",
    "confidence",
    "runner_up",
    "coder",
)

Row = tuple[int, Sequence[str]]
"""A line number and its cells."""

_NO_CODE = ("", "NA", "N/A", "NAN", "-", "NULL")


def _check(header: Header, line: int, source: Source) -> None:
    found = ", ".join(tidy(cell)[:30] for cell in header.cells[:20] if cell.strip())
    for column, name in source.options.columns.items():
        if column not in header.places:
            raise source.error(f'there is no column "{name}". The columns are: {found}.', line)
    if "text" not in header.places:
        raise source.error(
            f'there is no column "text" for the words. The columns are: {found}. '
            "Rename one, or name it with --column text=NAME.",
            line,
        )
    names = [cell.strip().casefold() for cell in header.cells]
    if twice := [names[place] for place in header.places.values() if names.count(names[place]) > 1]:
        raise source.error(f'two columns are called "{twice[0]}". Rename the one that should not be read.', line)


def _to_code(cells: dict[str, str]) -> Code | None:
    if cells.get("code", "").upper() in _NO_CODE:
        return None
    written = cells.get("confidence", "").replace(",", ".")
    number = written.rstrip("% ")
    confidence = float(number) / (100 if "%" in written else 1) if number.replace(".", "", 1).isdecimal() else None
    return Code(cells["code"], cells.get("coder") or PERSON, confidence, cells.get("runner_up") or None)


def _add_rows(rows: list[tuple[int, dict[str, str]]], header: Header, draft: Draft) -> None:
    times = [(cells.get("start", ""), cells.get("end", ""), cells.get("duration", "")) for _, cells in rows]
    spans = to_spans(times, [line for line, _ in rows], draft, milliseconds=header.milliseconds)
    if "speaker" in header.places:
        spoken = [(cells["speaker"].removesuffix(":"), cells["text"]) for _, cells in rows]
    else:
        spoken = split_labels(cells["text"] for _, cells in rows)
    # Elsewhere a column of this name may hold anything, such as the child's words.
    judged = all(cells.get("response", "").upper() in ("", "CO", "NC", "NOC", "AN", "NA", "NOA") for _, cells in rows)
    if not judged:
        draft.notice('The column "response" was not read, since it holds more than DPICS response codes')
    for (line, cells), (speaker, text), (start, end) in zip(rows, spoken, spans, strict=True):
        if role := role_from_label(cells.get("role", "")):
            if draft.roles.setdefault(speaker, role) is not role:
                problem = f'"{speaker}" is the {role} here, but the {draft.roles[speaker]} above. Give one role.'
                raise draft.source.error(problem, line)
        elif cells.get("role", "").upper() not in _NO_CODE:
            draft.notice(f'"{cells["role"][:30]}" is not a role that dyadscope knows, so it was not used', line)
        response = Response(cells["response"].upper(), by_person=True) if judged and cells.get("response") else None
        draft.add(Utterance(speaker, text, start, end, line, _to_code(cells), response))


def read_rows(rows: Sequence[Row], header: Header, source: Source, *, name: str | None = None) -> list[Conversation]:
    """One conversation for each value of the conversation column, or one called `name`."""
    _check(header, rows[header.row][0], source)
    groups: dict[str, list[tuple[int, dict[str, str]]]] = defaultdict(list)
    names: dict[str, str] = {}
    current = name or source.name
    for line, row in rows[header.row + 1 :]:
        if row == header.cells or not "".join(row).strip():
            continue
        cells = {column: tidy(row[i]) if i < len(row) else "" for column, i in header.places.items()}
        if not cells["text"]:  # A total or a footnote, whose other cells mean something else.
            cells = {"text": "", "speaker": ""}
        if given := cells.get("conversation"):
            current = names.setdefault(given.casefold(), given)
        groups[current].append((line, cells))
    conversations: list[Conversation] = []
    for conversation, group in groups.items():
        draft = Draft(source, conversation)
        for line, row in rows[: header.row] if not conversations else ():
            if "".join(row).strip():
                draft.notice("Skipped as a title, above the header", line)
        _add_rows(group, header, draft)
        conversations.append(draft.finish())
    return conversations


def to_records(conversation: Conversation) -> Iterator[dict[str, Any]]:
    """The utterance table's columns, then each unit's source `line` and the `response` to it."""
    roles = conversation.roles
    for said in conversation.utterances:
        code, role = said.code, roles[said.speaker]
        yield {
            "conversation": conversation.name,
            "speaker": said.speaker,
            "role": role and role.value,
            "start": to_seconds(said.start_ms),
            "end": to_seconds(said.end_ms),
            "text": said.text,
            "code": code and code.label,
            "confidence": code and code.confidence,
            "runner_up": code and code.runner_up,
            "coder": code and code.coder,
            "line": said.line,
            "response": said.response and said.response.label,
        }


def to_table(conversations: Sequence[Conversation]) -> Iterator[Sequence[Any]]:
    """The utterance table, header first. It has a `response` column only to keep responses that a person gave."""
    judged = any(said.response and said.response.by_person for each in conversations for said in each.utterances)
    yield (*COLUMNS, "response") if judged else COLUMNS
    for conversation in conversations:
        for said, record in zip(conversation.utterances, to_records(conversation), strict=True):
            row = [record[column] for column in COLUMNS]
            yield (
                [*row, said.response.label if said.response and said.response.by_person else None] if judged else row
            )
