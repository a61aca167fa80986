"""Reliability: a second person codes or rates a random subset blind, and the two are then compared."""

import random
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dyadscope.api.agreeing import compare_units, to_report
from dyadscope.api.study import analysis, ratings
from dyadscope.api.study.editing import find_labels
from dyadscope.conversation import Code, Conversation, InputError
from dyadscope.learning.coded_lines import hide_codes
from dyadscope.report.agreement import Section, ratings_to_section
from dyadscope.report.document import Report
from dyadscope.store import documents
from dyadscope.store.database import Database, now
from dyadscope.store.documents import Document


def draw(database: Database, coder: str, share: float) -> None:
    """From the conversations that this coder has neither been given nor worked on."""
    if not 0 < share <= 1:
        raise InputError("the share is from 1 to 100 percent.")
    with database.writing() as connection:
        ready = connection.execute("SELECT id, revision FROM conversations WHERE method != ''").fetchall()
        sql = (
            "SELECT conversation FROM checks WHERE coder = :who UNION SELECT conversation FROM revisions WHERE "
            "who = :who UNION SELECT conversation FROM ratings WHERE who = :who"
        )
        seen = {row[0] for row in connection.execute(sql, {"who": coder})}
        if not (fresh := [row for row in ready if row[0] not in seen]):
            raise InputError(f"no conversation is left that {coder} has not seen.")
        drawn = random.sample(fresh, min(max(round(share * len(ready)), 1), len(fresh)))
        connection.executemany(
            "INSERT INTO checks VALUES (NULL, ?, ?, ?, ?, NULL, NULL)",
            ((id, coder, revision, now()) for id, revision in drawn),
        )


def load_check(database: Database, check: int) -> tuple[sqlite3.Row, Document, dict[float, str]]:
    """Its row, the conversation as it was when drawn, and the blind codes so far."""
    with database.reading() as connection:
        if (row := connection.execute("SELECT * FROM checks WHERE id = ?", [check]).fetchone()) is None:
            raise InputError("that conversation is no longer in the study.")
        codes = dict(
            connection.execute("SELECT key, code FROM blind_codes WHERE check_id = ? ORDER BY id", [check]).fetchall()
        )
        return row, documents.load(connection, row["conversation"], row["revision"]), codes


def load_open_check(database: Database, check: int) -> tuple[sqlite3.Row, Document, dict[float, str]]:
    if (found := load_check(database, check))[0]["finished"]:
        raise InputError("this blind coding is finished, and can no longer change.")
    return found


def code_blind(database: Database, check: int, key: float, label: str) -> None:
    document = load_open_check(database, check)[1]
    said = dict(zip(document.keys, document.conversation.utterances, strict=True)).get(key)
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
            "UPDATE checks SET finished = ?, against = (SELECT revision FROM conversations WHERE id = "
            "conversation) WHERE id = ?"
        )
        connection.execute(sql, [now(), check])


def to_blind_coding(document: Document, codes: dict[float, str], coder: str) -> Conversation:
    hidden = hide_codes(document.conversation)
    units = (
        replace(said, code=Code(codes[key], coder) if key in codes else None)
        for key, said in zip(document.keys, hidden.utterances, strict=True)
    )
    return replace(hidden, utterances=tuple(units))


def find_finished(
    database: Database, coder: str | None = None
) -> Iterator[tuple[sqlite3.Row, Document, dict[float, str]]]:
    for (check,) in database.query(
        "SELECT id FROM checks WHERE finished IS NOT NULL AND coder = coalesce(?, coder)", [coder]
    ):
        yield load_check(database, check)


def to_agreement(database: Database, coder: str) -> Report:
    """A is the study's coding when the second coder finished, and B is theirs."""
    pairs, unchecked, rated = [], 0, dict[str, dict[str, tuple[float, float]]]()
    for row, document, codes in find_finished(database, coder):
        with database.reading() as connection:
            first = documents.load(connection, document.id, row["against"]).conversation
        if codes and document.method == analysis.DPICS:
            pairs.append((first, to_blind_coding(document, codes, coder)))
            unchecked += sum(bool(said.code and said.code.by_model) for said in first.utterances)
        theirs = {
            key[1:]: value for key, value in ratings.find_ratings(database, document.id, until=row["finished"]).items()
        }
        for (_, child, name), value in ratings.find_ratings(database, document.id, row["id"]).items():
            if (child, name) in theirs:
                rated.setdefault(name, {})[f"{first.name} {child}".strip()] = theirs[child, name], value
    sections: list[Section] = [
        *(compare_units(pairs) if pairs else ()),
        *map(ratings_to_section, rated, rated.values()),
    ]
    if not sections:
        raise InputError(f"nothing that {coder} finished has a first coding or rating to compare with.")
    notes = [
        f"A is the study's first coding. B is {coder}, blind.",
        *[f"{unchecked} of A's codes are the model's, unchecked."] * bool(unchecked),
    ]
    return to_report(sections, notes)


def find_differences(database: Database, coder: str) -> Iterator[dict[str, Any]]:
    """A difference is settled once a person has given the unit its code, or the rating, after the blind coding."""
    for row, drawn, codes in find_finished(database, coder):
        with database.reading() as connection:
            first, latest = (documents.load(connection, drawn.id, revision) for revision in (row["against"], None))
            sql = (
                "SELECT key FROM units WHERE conversation = ? AND added > ? AND removed IS NULL AND coder NOT "
                "LIKE 'model:%'"
            )
            settled = {key for (key,) in connection.execute(sql, [drawn.id, row["against"]])}
        asked, current = (dict(zip(each.keys, each.conversation.utterances, strict=True)) for each in (drawn, latest))
        where = {"id": drawn.id, "conversation": drawn.conversation.name}
        for place, (key, said) in enumerate(zip(first.keys, first.conversation.utterances, strict=True)):
            same = key in codes and key in current and asked[key].text == said.text == current[key].text
            if same and said.code and said.code.label != codes[key]:
                before, final = first.conversation.utterances[place - 1] if place else None, current[key].code
                context = {"key": key, "before": before and f"{before.speaker}: {before.text}", "text": said.text}
                yield (
                    where
                    | context
                    | {
                        "first": said.code.label,
                        "second": codes[key],
                        "settled": final and key in settled and final.label,
                    }
                )
        earlier = {
            key[1:]: value for key, value in ratings.find_ratings(database, drawn.id, until=row["finished"]).items()
        }
        later = {
            (child, name): value
            for child, name, value in database.query(
                "SELECT child, name, value FROM ratings WHERE conversation = ? AND check_id IS NULL AND at > "
                "? ORDER BY id",
                [drawn.id, row["finished"]],
            )
        }
        for (_, child, name), value in ratings.find_ratings(database, drawn.id, row["id"]).items():
            if earlier.get((child, name), value) != value:
                yield where | {
                    "child": child,
                    "rating": name,
                    "text": f"{name} {child}",
                    "first": earlier[child, name],
                    "second": value,
                    "settled": later.get((child, name)),
                }
