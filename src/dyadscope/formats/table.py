"""The utterance table: rows to conversations and back, whichever kind of file holds them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from dyadscope.conversation import PERSON, Code, Conversation, Response, Utterance
from dyadscope.conversation.clock import to_seconds
from dyadscope.conversation.labels import role_from_label
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.source import Source
from dyadscope.formats.speakers import split_labels
from dyadscope.formats.table_header import Header, to_words
from dyadscope.formats.table_times import to_spans

COLUMNS = ("conversation", "speaker", "role", "start", "end", "text", "code", "confidence", "runner_up", "coder")

Row = tuple[int, Sequence[str]]
"""A line number and its cells."""

_Record = tuple[int, dict[str, str]]
"""A line number and its cells, by our names for the columns."""

_NOT_SPEAKERS = frozenset({"total", "totals", "sum", "note", "notes"})
_NO_CODE = ("", "NA", "N/A", "NAN", "-", "NULL")


def _check(header: Header, line: int, source: Source) -> None:
    found = ", ".join(tidy(cell)[:30] for cell in header.cells[:20] if cell.strip())
    for column, name in source.options.columns.items():
        if column not in header.places:
            raise source.error(f'there is no column "{name}". The columns are: {found}.', line)
    if not header.has_words:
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


def _add_rows(rows: list[_Record], header: Header, draft: Draft) -> None:
    times = [(cells.get("start", ""), cells.get("end", ""), cells.get("duration", "")) for _, cells in rows]
    spans = to_spans(times, [line for line, _ in rows], draft, milliseconds=header.milliseconds)
    if "speaker" in header.places or header.voices:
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


def _to_records(rows: Sequence[Row], header: Header) -> Iterator[_Record]:
    voices = header.voices
    for line, row in rows:
        if row == header.cells or not "".join(row).strip():
            continue
        cells = {column: tidy(row[i]) if i < len(row) else "" for column, i in header.places.items()}
        spoken = [
            {"speaker": name, "text": tidy(row[i])} for i, name in voices.items() if i < len(row) and row[i].strip()
        ]
        if spoken:
            yield from ((line, cells | each) for each in spoken)
        else:  # A row with no words is a total or a footnote, whose other cells mean something else.
            is_speech = cells.get("text") and cells.get("speaker", "").lower().rstrip(":") not in _NOT_SPEAKERS
            yield line, cells if is_speech else {"text": "", "speaker": ""}


def _put_in_order(draft: Draft) -> None:
    """Some programs export one speaker's rows after the other's."""
    starts = [said.start_ms for said in draft.utterances if said.start_ms is not None]
    turns = sum(one.speaker != two.speaker for one, two in pairwise(draft.utterances)) + 1
    if len(starts) == len(draft.utterances) and turns == len({said.speaker for said in draft.utterances}) > 1:
        draft.utterances.sort(key=lambda said: said.start_ms or 0)


def _find_details(rows: Sequence[Sequence[str]], header: Header) -> dict[str, str]:
    """The further columns that hold one value for a whole conversation."""
    details: dict[str, str] = {}
    for place, cell in enumerate(header.cells):
        if place not in header.places.values() and place not in header.voices and to_words(cell):
            values = {tidy(row[place]) for row in rows if place < len(row)} - {""}
            if len(values) == 1:
                details[to_words(cell)] = values.pop()
    return details


def _group(records: Sequence[_Record], header: Header, default: str) -> tuple[dict[str, list[_Record]], dict[str, str]]:
    """Each conversation's records, and its family, by its name. A blank cell carries on from the one above."""
    # A column such as "participant" names a family only if each of its values has several speakers.
    pairs = {(cells.get("family"), cells.get("speaker")) for _, cells in records if cells.get("family")}
    families = Counter(family for family, _ in pairs)
    named = to_words(header.cells[header.places["family"]]) if families else ""
    has_families = named.startswith(("family", "dyad")) or families.total() > 1.5 * len(families)
    family, visit, keys = "", "", []
    for _, cells in records:
        family, visit = cells.get("family") or family, cells.get("conversation") or visit
        keys.append((family if has_families else "", visit))
    # The family joins the name only where it is needed to tell conversations apart.
    by_family = len({(a.casefold(), b.casefold()) for a, b in keys}) > len({visit.casefold() for _, visit in keys})
    groups: dict[str, list[_Record]] = defaultdict(list)
    names: dict[str, str] = {}
    family_of: dict[str, str] = {}
    for (family, visit), record in zip(keys, records, strict=True):
        given = "/".join(filter(None, (family if by_family else "", visit))) or default
        given = names.setdefault(given.casefold(), given)
        groups[given].append(record)
        family_of[given] = family
    return groups, family_of


def read_rows(rows: Sequence[Row], header: Header, source: Source, *, name: str | None = None) -> list[Conversation]:
    """One conversation for each value of the conversation column, or one called `name`."""
    _check(header, rows[header.row][0], source)
    records = list(_to_records(rows[header.row + 1 :], header))
    groups, family_of = _group(records, header, name or source.name)
    titles = [line for line, row in rows[: header.row] if "".join(row).strip()]
    cells_at = dict(rows)
    conversations: list[Conversation] = []
    for conversation, group in groups.items():
        draft = Draft(source, conversation)
        if not conversations:
            for line in titles:
                draft.notice("Skipped as a title, above the header", line)
        _add_rows(group, header, draft)
        _put_in_order(draft)
        details = _find_details([cells_at[line] for line, cells in group if cells.get("text")], header)
        if family_of[conversation]:
            details["family"] = family_of[conversation]
        conversations.append(replace(draft.finish(), details=details))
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
            if judged:
                row.append(said.response.label if said.response and said.response.by_person else None)
            yield row
