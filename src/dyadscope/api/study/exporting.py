"""A study as a result that can be written in any format, or as one of its other tables."""

import codecs
import json
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from dyadscope.api.interviews import load_emotion_model
from dyadscope.api.result import Result
from dyadscope.api.study import analysis, following, ratings
from dyadscope.api.study.running import Settings
from dyadscope.api.targets import TABLES
from dyadscope.conversation import InputError
from dyadscope.formats import table
from dyadscope.formats.delimited import to_delimited
from dyadscope.formats.saving import check_corrections, check_targets, save
from dyadscope.methods.dpics.sheet import Sheet
from dyadscope.methods.emotion.measures import measure
from dyadscope.methods.emotion.scheme import Rules
from dyadscope.report import emotion
from dyadscope.report.document import Table
from dyadscope.store import documents
from dyadscope.store.database import Database
from dyadscope.store.documents import Document
from dyadscope.store.files import find_file

_CHARACTER = ("speaker", "character", "persona", "probability", "role")


def load_all(database: Database, ids: Sequence[int] | None = None, method: str | None = None) -> Iterator[Document]:
    """One at a time, by name."""
    for id, own in database.query("SELECT id, method FROM conversations WHERE revision > 0 ORDER BY name_key"):
        if (ids is None or id in ids) and method in (None, own):
            with database.reading() as connection:
                document = documents.load(connection, id)
            yield document


def _check_any(database: Database, ids: Sequence[int] | None = None) -> None:
    if next(load_all(database, ids), None) is None:
        raise InputError("there is no transcript to export yet. Add files, and run the study.", file=database.folder)


def _find_inputs(database: Database) -> tuple[Path, ...]:
    rows = database.query("SELECT files FROM conversations")
    return database.path, *filter(None, (find_file(database.folder, row[0], "transcript") for row in rows))


def to_result(database: Database, ids: Sequence[int] | None = None) -> Result:
    _check_any(database, ids)
    settings, loaded = Settings.from_study(database), list(load_all(database, ids))
    sheets = tuple(
        sheet for each in loaded for sheet in analysis.score(each, settings.goals) if isinstance(sheet, Sheet)
    )
    card = analysis.load_predictor(settings.model).coder.card if sheets else None
    return Result(tuple(each.conversation for each in loaded), sheets, card=card, inputs=_find_inputs(database))


def stream_csv(database: Database) -> Iterator[str]:
    sql = "SELECT 1 FROM units WHERE removed IS NULL AND json_extract(more, '$.response[2]') LIMIT 1"
    header = (*table.COLUMNS, *["response"] * bool(database.query(sql)))
    yield to_delimited([header])
    for document in load_all(database):
        _, *rows = table.to_table([document.conversation])
        yield to_delimited([*row, None][: len(header)] for row in rows)


def write_csv(database: Database, path: Path) -> Path:
    _check_any(database)
    check_targets([path], _find_inputs(database))
    check_corrections([path], (document.conversation for document in load_all(database)))
    beyond_ascii = database.query(
        "SELECT 1 FROM units JOIN conversations ON id = conversation WHERE removed IS NULL "
        "AND name || speaker || text || ifnull(coder, '') GLOB '*[^ -~]*' LIMIT 1"
    )
    # Excel takes a table for UTF-8 only if it has a byte-order mark.
    save(path, chain([codecs.BOM_UTF8] * bool(beyond_ascii), map(str.encode, stream_csv(database))))
    return path


def to_findings(document: Document) -> Iterator[emotion.Finding]:
    rules, scales = Rules(), load_emotion_model().card.settings["scales"]
    for sample in analysis.to_document_samples(document):
        problem = rules.find_problem(sample.words)
        yield emotion.Finding(sample, None if problem else measure(sample, scales, rules), None, problem)


def to_table(database: Database, name: str) -> Table:
    if name == "emotion":
        return emotion.to_table(
            [each for document in load_all(database, method=analysis.EMOTION) for each in to_findings(document)]
        )
    if name == "personae":
        rows = database.query("SELECT name, findings FROM conversations ORDER BY name_key")
        cells = (
            (row[0], *map(each.get, _CHARACTER)) for row in rows for each in json.loads(row[1]).get("characters", ())
        )
        return Table(name, "", ("conversation", *_CHARACTER), cells)
    if name == "details":
        rows = database.query("SELECT name, details FROM conversations ORDER BY name_key")
        return Table.from_records(name, [{"conversation": row[0], **json.loads(row[1])} for row in rows])
    if name == "history":
        sql = (
            "SELECT name, line, speaker, text, code, coder, at, action, removed IS NULL FROM units "
            "JOIN conversations ON id = units.conversation "
            "JOIN revisions ON revisions.conversation = id AND number = added "
            "WHERE code IS NOT NULL ORDER BY name_key, key, added"
        )
        return Table(
            name,
            "",
            ("conversation", "line", "speaker", "text", "code", "coder", "time", "action", "current"),
            database.query(sql),
        )
    if name not in TABLES:
        raise InputError(f'"{name}" is not one of a study\'s tables: {", ".join(TABLES)}.')
    return ratings.to_table(database) if name == "ratings" else following.to_table(database)
