"""A family's visits over time: coded play, tallies made live, ECBI totals and homework."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dyadscope.api.study import analysis
from dyadscope.api.study.caregivers import join_caregivers
from dyadscope.conversation import Code, InputError, Utterance
from dyadscope.conversation.notes import NOTE
from dyadscope.features.text import to_phrase
from dyadscope.formats.draft import tidy
from dyadscope.formats.records import to_key
from dyadscope.formats.visits import to_dates, to_number, to_order
from dyadscope.methods.dpics.goals import Goals
from dyadscope.methods.dpics.scheme import is_doubtful
from dyadscope.methods.dpics.sheet import Sheet
from dyadscope.report.document import Table
from dyadscope.store import documents
from dyadscope.store.database import ConflictError, Database, now, to_json

SKILLS = ("LP", "RF", "BD")
TALLIED = (*SKILLS, "UP", "TA", "QU", "CMD", "NTA")
ECBI_GOAL = 114

_RANGES = dict.fromkeys(TALLIED, (0, 999)) | {"minutes": (0.1, 120), "ecbi": (36, 252), "homework": (0, 7)}
_EXAMPLES = 3


def save_visit(database: Database, family: str, visit: str, given: Mapping[str, Any], saves: int, who: str) -> None:
    """`visit` names the entry, and `saves` is how often it was saved before. Nothing `given` takes it back."""
    content: dict[str, Any] = {}
    if given:
        (day,) = to_dates([str(given.get("date") or "(blank)")]).values()
        content = {"family": tidy(family), "date": day.isoformat(), "caregiver": tidy(str(given.get("caregiver", "")))}
    for name, (low, high) in _RANGES.items():
        if (value := given.get(name)) is not None:
            if not (isinstance(value, int | float) and low <= value <= high):
                raise InputError(f"{'the ECBI Intensity total' if name == 'ecbi' else name} is from {low:g} to {high}.")
            content[name] = value
    with database.writing() as connection:
        if connection.execute("SELECT count(*) FROM visits WHERE visit = ?", [visit]).fetchone()[0] != saves:
            raise ConflictError("this visit was changed elsewhere in the meantime, so this change was not made.")
        connection.execute(
            "INSERT INTO visits VALUES (NULL, ?, ?, ?, ?, ?)", [visit, to_key(family), to_json(content), who, now()]
        )


def _judge_tally(entry: Mapping[str, Any], goals: Goals) -> str | None:
    """A tally doesn't show how much the child said, so the goal for reflections is never lowered."""
    if entry.get("minutes") != 5 or entry.keys().isdisjoint(TALLIED):
        return None
    reached = all(entry.get(skill, 0) >= getattr(goals, skill.lower()) for skill in SKILLS)
    return "met" if reached and sum(entry.get(code, 0) for code in ("QU", "CMD", "NTA")) <= goals.avoid else "not met"


def _find_entries(database: Database, family_key: str | None) -> list[dict[str, Any]]:
    """The latest save of each entry by hand that was not taken back."""
    entries: dict[str, dict[str, Any]] = {}
    sql = "SELECT visit, content FROM visits WHERE family_key = coalesce(?, family_key) ORDER BY id"
    for visit, content in database.query(sql, [family_key]):
        saves = entries[visit]["saves"] if visit in entries else 0
        entries[visit] = json.loads(content) | {"entry": visit, "saves": saves + 1}
    return [entry for entry in entries.values() if "date" in entry]


def _choose_date(details: Mapping[str, str]) -> str:
    visit = details.get("visit", "")
    date = details.get("date")
    return date if date and (not visit or to_number(visit) is not None) else visit


def _find_coded_play(database: Database, family_key: str | None) -> Iterator[dict[str, Any]]:
    sql = (
        "SELECT id, name, details, summary FROM conversations "
        "WHERE family_key = coalesce(?, family_key) AND family_key != '' ORDER BY id"
    )
    for id, name, details, summary in database.query(sql, [family_key]):
        details = json.loads(details)
        sheets = json.loads(summary).get("sheets", ())
        caregiver = details.get("caregiver") if len({sheet["caregiver"] for sheet in sheets}) == 1 else None
        for sheet in sheets:
            counts = sheet["chains"] or {code: sheet["counts"][code] for code in TALLIED}
            yield {
                "family": details["family"],
                "date": _choose_date(details),
                "caregiver": caregiver or sheet["caregiver"],
                "speaker": sheet["caregiver"],
                "conversation": name,
                "id": id,
                "situation": sheet["situation"],
                "minutes": sheet["minutes"],
                "goals": sheet["goals"],
                **counts,
            }


def find_visits(database: Database, family: str | None = None) -> list[dict[str, Any]]:
    """A row for each caregiver's stretch of play, and for each entry by hand, by family and date."""
    key = family and to_key(family)
    goals = Goals.from_mapping(database.get_setting("goals", {}))
    rows = list(_find_coded_play(database, key))
    rows += [entry | {"goals": _judge_tally(entry, goals)} for entry in _find_entries(database, key)]
    families: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in rows:
        families[to_key(row["family"])].append(row)
    for own in families.values():
        by_visit = defaultdict(set)
        for row in own:
            by_visit[row.get("id") or row["entry"]].add(row["caregiver"])
        caregivers = join_caregivers((row["caregiver"] for row in own), by_visit.values())
        for row in own:
            row.update(family=own[0]["family"], caregiver=caregivers[row["caregiver"]])
        if not find_disorder(own):
            order = to_order(row["date"] for row in own if row["date"])
            own.sort(key=lambda row: order.get(row["date"], float("inf")))
    return [row for own in families.values() for row in own]


def find_disorder(visits: Iterable[Mapping[str, Any]]) -> str:
    """Why a family's visits can't be put in order, if they can't."""
    try:
        to_order(row["date"] for row in visits if row["date"])
    except InputError as error:
        return error.problem
    return ""


def to_table(database: Database) -> Table:
    who = ("family", "date", "caregiver", "conversation", "situation", "minutes")
    columns = (*who, *TALLIED, "commands", "effective", "followed", "goals", "ecbi", "homework")
    return Table("visits", "", columns, (list(map(row.get, columns)) for row in find_visits(database)))


def _rank_example(said: Utterance, code: Code) -> tuple[bool, bool, float]:
    """The lowest is the best."""
    odd_length = not 4 <= len(said.text.split()) <= 14
    return code.by_model, odd_length, -(code.confidence or 1)


def find_examples(database: Database, family: str, caregiver: str, goals: Goals) -> dict[str, list[str]]:
    """The caregiver's best lines of each skill, from the latest visits: those that a person checked, or the surest."""
    found: dict[str, dict[tuple[str, ...], str]] = {skill: {} for skill in SKILLS}
    for visit in reversed(find_visits(database, family)):
        if "id" not in visit or visit["caregiver"] != caregiver:
            continue
        with database.reading() as connection:
            document = documents.load(connection, visit["id"])
        sheets = [each for each in analysis.score(document, goals) if isinstance(each, Sheet)]
        own = [each for each in sheets if each.caregiver == visit["speaker"]]
        units = [
            (said, said.code)
            for sheet in own
            for said in sheet.observation.units
            if said.speaker == sheet.caregiver and said.code and not is_doubtful(said.code)
        ]
        for said, code in sorted(units, key=lambda pair: _rank_example(*pair)):
            if code.label in found and len(said.text) < 140:
                found[code.label].setdefault(to_phrase(said.text), tidy(NOTE.sub(" ", said.text)))
        if all(len(each) >= _EXAMPLES for each in found.values()):
            break
    return {skill: list(own.values())[:_EXAMPLES] for skill, own in found.items()}
