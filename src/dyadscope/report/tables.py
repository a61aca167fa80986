"""Sheets as data: a row per caregiver, a row per recording with its dictionary, and JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from dyadscope.conversation import Conversation, Role
from dyadscope.conversation.clock import to_seconds
from dyadscope.methods.dpics.composites import OPEN
from dyadscope.methods.dpics.scheme import CHILD_CODES, MERGED_CODES, NONE, PARENT_CODES
from dyadscope.methods.dpics.sheet import Sheet

Table = list[Sequence[Any]]
"""Rows, the header first."""

_REDCAP_COLUMNS = (
    "Variable / Field Name|Form Name|Section Header|Field Type|Field Label|Choices, Calculations, OR Slider Labels|"
    "Field Note|Text Validation Type OR Show Slider Number|Text Validation Min|Text Validation Max|Identifier?|"
    "Branching Logic (Show field only if...)|Required Field?|Custom Alignment|Question Number (surveys only)|"
    "Matrix Group Name|Matrix Ranking?|Field Annotation"
).split("|")
# SPSS and REDCap want short names.
_SHORT = {
    "negative_talk_share": "nta_share",
    "positive_following": "pos_following",
    "parent_prosocial": "prosocial",
    "parent_inappropriate": "inappropriate",
}


class Field(NamedTuple):
    """`kind` is "integer", "number" or, for text, empty."""

    name: str
    description: str
    kind: str
    value: Any


def _round(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


def _observation_fields(sheet: Sheet) -> Iterator[Field]:
    observation, child = sheet.observation, sheet.child_counts
    yield Field("situation", "Situation: clp, plp or cu", "", sheet.situation.value)
    yield Field("minutes", "Length in minutes; blank if unknown", "number", _round(observation.minutes))
    yield Field("start_s", "Start of the stretch, in seconds", "number", to_seconds(observation.start_ms))
    yield Field("end_s", "End of the stretch, in seconds", "number", to_seconds(observation.end_ms))
    for label, name in CHILD_CODES.items():
        yield Field(f"child_{label.lower()}_n", f"Child: {name.lower()}, count", "integer", child and child[label])


def _caregiver_fields(sheet: Sheet) -> Iterator[Field]:
    yield Field("name", "label in the transcript", "", sheet.caregiver)
    names = PARENT_CODES | MERGED_CODES | {NONE: "Units with no code"}
    for label, name in names.items():
        yield Field(f"{label.lower()}_n", f"{name.lower()}, count", "integer", sheet.counts[label])
    for label, rate in sheet.rates.items():
        yield Field(f"{label.lower()}_rate", f"{names[label].lower()}, per five minutes", "number", _round(rate))
    for prefix, counts in (("cmd", sheet.after_commands), ("iq", sheet.after_questions)):
        for label, count in counts.items():
            outcome = "still for a person to judge" if label == OPEN else label
            yield Field(f"{prefix}_{label.lower()}_n", f"responses to {prefix.upper()}: {outcome}", "integer", count)
    for each in sheet.composites:
        if each.name != "child_inappropriate":
            kind, unit = ("integer", "count") if each.kind == "count" else ("number", "share from 0 to 1")
            yield Field(_SHORT.get(each.name, each.name), f"{each.description}, {unit}", kind, _round(each.value))
    yield Field("doubtful_n", "doubtful units, count", "integer", sheet.doubtful)
    yield Field("goals", "goal verdict: met, not met, uncertain or not scored", "", sheet.verdict.status)


def _to_table(records: Sequence[dict[str, Any]]) -> Table:
    header = list(dict.fromkeys(name for record in records for name in record))
    return [header, *([record.get(name) for name in header] for record in records)]


def to_sheet_table(sheets: Iterable[Sheet]) -> Table:
    """A row per caregiver."""
    return _to_table(
        [
            {"conversation": sheet.conversation, "caregiver": sheet.caregiver}
            | {field.name: field.value for field in _caregiver_fields(sheet) if field.name != "name"}
            | {field.name: field.value for field in _observation_fields(sheet)}
            for sheet in sheets
        ]
    )


def to_tally_table(conversations: Iterable[Conversation]) -> Table:
    """A row per speaker and code, for codes of any scheme."""
    tally = Counter(
        (conversation.name, said.speaker, said.code and said.code.label)
        for conversation in conversations
        for said in conversation.utterances
    )
    return [("conversation", "speaker", "code", "count"), *((*key, count) for key, count in tally.items())]


def _recording_fields(conversation: Conversation, sheets: Sequence[Sheet], note: str) -> Iterator[Field]:
    yield Field("record_id", "Recording", "", conversation.name)
    yield from _observation_fields(sheets[0])
    coders = {said.code.coder for said in conversation.said_by(Role.PARENT) if said.code}
    yield Field("coders", "Who gave the parent codes", "", "; ".join(sorted(coders)))
    yield Field("model_note", "What the model was checked against", "", note)
    for number, sheet in enumerate(sheets, 1):
        for field in _caregiver_fields(sheet):
            name = f"parent{number if number > 1 else ''}_{field.name}"
            yield field._replace(name=name, description=f"Caregiver {number}: {field.description}")


def to_summary(coded: Iterable[tuple[Conversation, Sequence[Sheet]]], note: str) -> tuple[Table, Table]:
    """A row per recording, and a data dictionary in REDCap's layout. A blank is not coded; a zero is none."""
    coded = list(coded)
    # So that a column holds the same caregiver in every recording that has them both.
    seen = Counter(sheet.caregiver for _, sheets in coded for sheet in sheets)
    recordings = [
        list(_recording_fields(conversation, sorted(sheets, key=lambda s: (-seen[s.caregiver], s.caregiver)), note))
        for conversation, sheets in coded
    ]
    dictionary: Table = [_REDCAP_COLUMNS]
    for name, description, kind, _ in {field.name: field for fields in recordings for field in fields}.values():
        cells = {
            "Variable / Field Name": name,
            "Form Name": "dpics",
            "Field Type": "text",
            "Field Label": description,
            "Text Validation Type OR Show Slider Number": kind,
            "Identifier?": "y" if name.endswith("_name") else "",
        }
        dictionary.append([cells.get(column, "") for column in _REDCAP_COLUMNS])
    return _to_table([{field.name: field.value for field in fields} for fields in recordings]), dictionary


def to_json(sheet: Sheet) -> dict[str, Any]:
    observation, verdict = sheet.observation, sheet.verdict
    return {
        "caregiver": sheet.caregiver,
        "situation": sheet.situation,
        "minutes": _round(observation.minutes),
        "minutes_from": observation.basis,
        "start": to_seconds(observation.start_ms),
        "end": to_seconds(observation.end_ms),
        "counts": sheet.counts,
        "rates": {label: _round(rate) for label, rate in sheet.rates.items()},
        "child_counts": sheet.child_counts,
        "after_commands": sheet.after_commands,
        "after_questions": sheet.after_questions,
        "composites": {each.name: {"value": _round(each.value), "note": each.note} for each in sheet.composites},
        "doubtful": sheet.doubtful,
        "goals": {
            "status": verdict.status,
            "reason": verdict.reason,
            "criteria": [asdict(criterion) | {"met": criterion.met} for criterion in verdict.criteria],
            "to_check": [{"line": unit.line, "text": unit.text} for unit in verdict.to_check],
        },
    }
