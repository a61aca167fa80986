"""A study as a result that can be written in any format, or as one of its other tables."""

import json
from collections.abc import Iterator, Sequence

from dyadscope.api.interviews import load_emotion_model
from dyadscope.api.result import Result
from dyadscope.api.study import analysis, following, ratings
from dyadscope.api.study.running import Settings
from dyadscope.api.targets import TABLES
from dyadscope.conversation import InputError
from dyadscope.methods.dpics.sheet import Sheet
from dyadscope.methods.emotion.measures import measure
from dyadscope.methods.emotion.scheme import Rules
from dyadscope.report import emotion
from dyadscope.report.document import Table
from dyadscope.store import documents
from dyadscope.store.database import FILE, Database
from dyadscope.store.documents import Document
from dyadscope.store.files import find_file

_CHARACTER = ("speaker", "character", "persona", "probability")


def load_all(database: Database, ids: Sequence[int] | None = None, method: str | None = None) -> Iterator[Document]:
    """One at a time, by name."""
    for id, own in database.query("SELECT id, method FROM conversations WHERE revision > 0 ORDER BY name_key"):
        if (ids is None or id in ids) and method in (None, own):
            with database.reading() as connection:
                document = documents.load(connection, id)
            yield document


def to_result(database: Database, ids: Sequence[int] | None = None) -> Result:
    settings, loaded = Settings.from_study(database), list(load_all(database, ids))
    if not loaded:
        raise InputError("there is no transcript to export yet. Add files, and run the study.", file=database.folder)
    sheets = tuple(
        sheet for each in loaded for sheet in analysis.score(each, settings.goals) if isinstance(sheet, Sheet)
    )
    places = (
        find_file(database.folder, row[0], "transcript") for row in database.query("SELECT files FROM conversations")
    )
    card, inputs = (
        analysis.load_predictor(settings.model).coder.card if sheets else None,
        (database.folder / FILE, *filter(None, places)),
    )
    return Result(tuple(each.conversation for each in loaded), sheets, card=card, inputs=inputs)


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
