"""People's ratings of speech samples and therapy conversations. A later one stands in for an earlier."""

import json
import math

from dyadscope.api.study.analysis import EMOTION, PERSONAE
from dyadscope.conversation import InputError
from dyadscope.formats.records import to_column
from dyadscope.methods.emotion.scheme import SCALE
from dyadscope.report.document import Table
from dyadscope.store.database import Database, now
from dyadscope.store.documents import Document

NAMES = {EMOTION: ("warmth", "negativity"), PERSONAE: ("alliance",)}
_GROUPINGS = ("family", "therapist", "client", "visit")

Ratings = dict[tuple[str, str, str], float]
"""By rater, child and name."""


def save_rating(
    database: Database,
    document: Document,
    child: str,
    name: str,
    value: float | None,
    who: str,
    check: int | None = None,
) -> None:
    """None takes a rating back."""
    name = to_column(name)
    if name not in NAMES.get(document.method, ()) or child not in (document.children or ("",)):
        raise InputError("this conversation has no such rating.")
    low, high = SCALE if document.method == EMOTION else (0, 1000)
    if value is not None and not (math.isfinite(value) and low <= value <= high):
        raise InputError(f"{name} is a number from {low} to {high}.")
    sql = "INSERT INTO ratings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
    database.change(sql, [document.id, child, name, value, who, now(), check])


def find_ratings(database: Database, id: int, check: int | None = None, until: str = "9") -> Ratings:
    """Those made in the open, or those of one blind `check`."""
    sql = "SELECT who, child, name, value FROM ratings WHERE conversation = ? AND check_id IS ? AND at <= ? ORDER BY id"
    latest = {(who, child, name): value for who, child, name, value in database.query(sql, [id, check, until])}
    return {key: value for key, value in latest.items() if value is not None}


def to_table(database: Database) -> Table:
    """A details table that `train --ratings` can read."""
    records: dict[tuple[object, ...], dict[str, object]] = {}
    sql = (
        "SELECT conversations.name, details, child, who, check_id, ratings.name, value "
        "FROM ratings JOIN conversations ON conversations.id = conversation "
        "ORDER BY name_key, ratings.id"
    )
    for conversation, details, child, who, check, name, value in database.query(sql):
        people = {column: own for column, own in json.loads(details).items() if column in _GROUPINGS}
        first = {"conversation": conversation, "child": child, **people, "rater": who, "blind": check is not None}
        records.setdefault((conversation, child, who, check), first)[name] = value
    if not records:
        raise InputError("nobody has entered a rating in the app yet. Ratings from --details stay in their own table.")
    return Table.from_records("ratings", list(records.values()))
