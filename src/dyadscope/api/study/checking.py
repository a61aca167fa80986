"""Reliability: a second person codes or rates a random subset blind, and the two are then compared."""

import random
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from dyadscope.api.agreeing import to_report
from dyadscope.api.agreeing_units import compare_units
from dyadscope.api.study import analysis, ratings
from dyadscope.api.study.editing import find_labels
from dyadscope.conversation import Code, Conversation, InputError, Utterance
from dyadscope.learning.coded_lines import hide_codes
from dyadscope.report.agreement import ratings_to_section
from dyadscope.report.document import Report
from dyadscope.store import documents
from dyadscope.store.database import Database, now
from dyadscope.store.documents import Document


class Check(NamedTuple):
    """Its row, the conversation as it was when drawn, and the blind codes so far."""

    row: sqlite3.Row
    document: Document
    codes: dict[float, str]


def draw(database: Database, coder: str, share: float) -> None:
    """From the conversations that this coder has neither been given nor worked on."""
    if not 0 < share <= 1:
        raise InputError("the share is from 1 to 100 percent.")
    with database.writing() as connection:
        ready = connection.execute("SELECT id, revision FROM conversations WHERE method != ''").fetchall()
        sql = (
            "SELECT conversation FROM checks WHERE coder = :who "
            "UNION SELECT conversation FROM revisions WHERE who = :who "
            "UNION SELECT conversation FROM ratings WHERE who = :who"
        )
        seen = {row[0] for row in connection.execute(sql, {"who": coder})}
        if not (fresh := [row for row in ready if row[0] not in seen]):
            raise InputError(f"no conversation is left that {coder} has not seen.")
        drawn = random.sample(fresh, min(max(round(share * len(ready)), 1), len(fresh)))
        connection.executemany(
            "INSERT INTO checks VALUES (NULL, ?, ?, ?, ?, NULL, NULL)",
            ((id, coder, revision, now()) for id, revision in drawn),
        )


def load_check(database: Database, check: int) -> Check:
    with database.reading() as connection:
        if (row := connection.execute("SELECT * FROM checks WHERE id = ?", [check]).fetchone()) is None:
            raise InputError("that conversation is no longer in the study.")
        sql = "SELECT key, code FROM blind_codes WHERE check_id = ? ORDER BY id"
        codes = dict(connection.execute(sql, [check]).fetchall())
        return Check(row, documents.load(connection, row["conversation"], row["revision"]), codes)


def load_open_check(database: Database, check: int) -> Check:
    found = load_check(database, check)
    if found.row["finished"]:
        raise InputError("this blind coding is finished, and can no longer change.")
    return found


def _to_units_by_key(document: Document) -> dict[float, Utterance]:
    return dict(zip(document.keys, document.conversation.utterances, strict=True))


def code_blind(database: Database, check: int, key: float, label: str) -> None:
    document = load_open_check(database, check).document
    said = _to_units_by_key(document).get(key)
    if said is None or label not in find_labels(document, said.speaker):
        raise InputError(f"{label} is not a code for this line.")
    database.change("INSERT INTO blind_codes VALUES (NULL, ?, ?, ?, ?)", [check, key, label, now()])


def finish(database: Database, check: int) -> None:
    row, document, codes = load_open_check(database, check)
    if not (codes or ratings.find_ratings(database, document.id, row["id"])):
        raise InputError("nothing has been coded or rated yet.")
    with database.writing() as connection:
        # The first coding is compared as it stands now, so that settling differences later can't raise the agreement.
        sql = (
            "UPDATE checks "
            "SET finished = ?, against = (SELECT revision FROM conversations WHERE id = conversation) "
            "WHERE id = ?"
        )
        connection.execute(sql, [now(), check])


def to_blind_coding(document: Document, codes: dict[float, str], coder: str) -> Conversation:
    hidden = hide_codes(document.conversation)
    units = (
        replace(said, code=Code(codes[key], coder) if key in codes else None)
        for key, said in zip(document.keys, hidden.utterances, strict=True)
    )
    return replace(hidden, utterances=tuple(units))


def find_finished(database: Database, coder: str | None = None) -> Iterator[Check]:
    sql = "SELECT id FROM checks WHERE finished IS NOT NULL AND coder = coalesce(?, coder)"
    for (check,) in database.query(sql, [coder]):
        yield load_check(database, check)


def _pair_ratings(database: Database, check: Check) -> Iterator[tuple[str, str, float, float]]:
    """The child, the rating's name, its value in the open when the check was finished, and its blind value."""
    in_the_open = ratings.find_ratings(database, check.document.id, until=check.row["finished"])
    first = {(child, name): value for (_, child, name), value in in_the_open.items()}
    for (_, child, name), value in ratings.find_ratings(database, check.document.id, check.row["id"]).items():
        if (child, name) in first:
            yield child, name, first[child, name], value


def to_agreement(database: Database, coder: str) -> Report:
    """A is the study's coding when the second coder finished, and B is theirs."""
    pairs = []
    unchecked = 0
    rated: dict[str, dict[str, tuple[float, float]]] = {}
    for check in find_finished(database, coder):
        with database.reading() as connection:
            first = documents.load(connection, check.document.id, check.row["against"]).conversation
        if check.codes and check.document.method == analysis.DPICS:
            pairs.append((first, to_blind_coding(check.document, check.codes, coder)))
            unchecked += sum(bool(said.code and said.code.by_model) for said in first.utterances)
        for child, name, one, two in _pair_ratings(database, check):
            rated.setdefault(name, {})[f"{first.name} {child}".strip()] = one, two
    sections = compare_units(pairs) if pairs else []
    sections += [ratings_to_section(name, own) for name, own in rated.items()]
    if not sections:
        raise InputError(f"nothing that {coder} finished has a first coding or rating to compare with.")
    notes = [f"A is the study's first coding. B is {coder}, blind."]
    if unchecked:
        notes.append(f"{unchecked} of A's codes are the model's, unchecked.")
    return to_report(sections, notes)


def _find_code_differences(database: Database, check: Check) -> Iterator[dict[str, Any]]:
    row, drawn, codes = check
    with database.reading() as connection:
        first = documents.load(connection, drawn.id, row["against"])
        latest = documents.load(connection, drawn.id)
        sql = (
            "SELECT key FROM units "
            "WHERE conversation = ? AND added > ? AND removed IS NULL AND coder NOT LIKE 'model:%'"
        )
        settled = {key for (key,) in connection.execute(sql, [drawn.id, row["against"]])}
    asked, current = _to_units_by_key(drawn), _to_units_by_key(latest)
    for place, (key, said) in enumerate(zip(first.keys, first.conversation.utterances, strict=True)):
        same_words = key in codes and key in current and asked[key].text == said.text == current[key].text
        if same_words and said.code and said.code.label != codes[key]:
            before = first.conversation.utterances[place - 1] if place else None
            final = current[key].code
            yield {
                "key": key,
                "before": before and f"{before.speaker}: {before.text}",
                "text": said.text,
                "first": said.code.label,
                "second": codes[key],
                "settled": final and key in settled and final.label,
            }


def _find_rating_differences(database: Database, check: Check) -> Iterator[dict[str, Any]]:
    sql = "SELECT child, name, value FROM ratings WHERE conversation = ? AND check_id IS NULL AND at > ? ORDER BY id"
    rows = database.query(sql, [check.document.id, check.row["finished"]])
    later = {(child, name): value for child, name, value in rows}
    for child, name, first, second in _pair_ratings(database, check):
        if first != second:
            yield {
                "child": child,
                "rating": name,
                "text": f"{name} {child}",
                "first": first,
                "second": second,
                "settled": later.get((child, name)),
            }


def find_differences(database: Database, coder: str) -> Iterator[dict[str, Any]]:
    """A difference is settled once a person has given the unit its code, or the rating, after the blind coding."""
    for check in find_finished(database, coder):
        where = {"id": check.document.id, "conversation": check.document.conversation.name}
        for difference in (*_find_code_differences(database, check), *_find_rating_differences(database, check)):
            yield where | difference
