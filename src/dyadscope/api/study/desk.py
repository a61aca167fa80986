"""All that the review app asks of a study. Each method takes and gives plain data."""

import json
import threading
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from dyadscope.api.study import (
    analysis,
    checking,
    deleting,
    downloads,
    editing,
    following,
    listing,
    media,
    ratings,
    views,
)
from dyadscope.api.study.background import Background
from dyadscope.api.study.details import tidy_details
from dyadscope.api.study.running import Settings
from dyadscope.api.study.study import Study
from dyadscope.api.study.uploads import add_example
from dyadscope.api.study.views import Json, for_app
from dyadscope.conversation import MODEL_PREFIX, PERSON, Conversation, InputError
from dyadscope.features.text import to_phrase
from dyadscope.formats.draft import tidy
from dyadscope.formats.records import to_column, to_key
from dyadscope.store import documents
from dyadscope.store.database import ConflictError, to_json
from dyadscope.store.documents import Document

_WARMING_DELAY_S = 0.3
_WARMING_LOT = 40


def to_person(who: str) -> str:
    name = tidy(who)[:60]
    if name.lower().startswith(MODEL_PREFIX) or name in ("dyadscope", "import"):
        raise InputError("that name is kept for the program. Give your own.")
    return name or PERSON


def _warm_encoder(conversation: Conversation, model: Path | None) -> None:
    """Read the lines in the background, so that the first key press need not wait for the encoder."""
    phrases = [to_phrase(said.text) for said in conversation.utterances]

    def read() -> None:
        for start in range(0, len(phrases), _WARMING_LOT):
            analysis.load_predictor(model).read(filter(None, phrases[start : start + _WARMING_LOT]))

    timer = threading.Timer(_WARMING_DELAY_S, read)
    timer.daemon = True
    timer.start()


def _needs_reload(old: Document, new: Document) -> bool:
    return (
        old.method != new.method
        or old.stretches != new.stretches
        or old.conversation.speakers != new.conversation.speakers
        or old.conversation.doubt != new.conversation.doubt
    )


class Desk:
    def __init__(self, study: Study, models: str | None = None) -> None:
        self.study = study
        self.database = study.database
        self.background = Background(study, models)
        self._open: dict[int, Document] = {}
        self._settings = Settings.from_study(self.database)

    def _load(self, id: int) -> tuple[Any, Document]:
        """The conversation that is being edited stays in memory while it is the latest."""
        with self.database.reading() as connection:
            row = documents.find_row(connection, id)
            document = self._open.get(id)
            if (
                not document
                or document.revision != row["revision"]
                or document.conversation.details != json.loads(row["details"])
            ):
                document = documents.load(connection, id)
        self._open = {id: document}
        return row, document

    def list_conversations(self) -> Json:
        return {"study": self.study.folder.name, **listing.list_conversations(self.database)}

    def add_example(self) -> list[int]:
        ids = add_example(self.database)
        self.background.run()
        return ids

    def retry(self) -> None:
        self.background.run(retry=True)

    def to_status(self) -> Json:
        return self.background.to_status()

    def find_media(self, id: int) -> Path | None:
        return media.find_recording(self.database, id)

    def to_waveform(self, id: int) -> Json:
        path = self.find_media(id)
        return media.to_waveform(path) if path else {}

    def _to_frame(self, document: Document) -> Json:
        """What stays the same whoever codes it."""
        return {
            "id": document.id,
            "name": document.conversation.name,
            "method": document.method,
            "children": document.children,
            "media": media.to_kind(self.find_media(document.id)),
            "schemes": views.to_schemes(document.method),
            "speakers": views.to_speakers(document.conversation),
            "ratingNames": ratings.NAMES.get(document.method, ()),
        }

    def _list_ratings(self, id: int, check: int | None = None) -> list[list[object]]:
        return [[*key, value] for key, value in ratings.find_ratings(self.database, id, check).items()]

    def _to_results(self, document: Document, sheets: Any, findings: str) -> Json:
        cards = list(views.to_cards(document, sheets, json.loads(findings)))
        return {"revision": document.revision, "canUndo": document.undo_to is not None, "cards": cards}

    def open(self, id: int) -> Json:
        row, document = self._load(id)
        self._settings = Settings.from_study(self.database)
        conversation = document.conversation
        roles = conversation.roles
        if document.method == analysis.DPICS:
            _warm_encoder(conversation, self._settings.model)
        units = [
            views.to_unit(key, said, roles[said.speaker], document.method)
            for key, said in zip(document.keys, conversation.utterances, strict=True)
        ]
        return {
            **self._to_frame(document),
            **self._to_results(document, analysis.score(document, self._settings.goals), row["findings"]),
            "units": units,
            "details": conversation.details,
            "waiting": self._settings.is_left(row),
            "problem": for_app(row["problem"]),
            "doubt": conversation.doubt,
            "notices": [for_app(str(notice)) for notice in conversation.notices],
            "timed": analysis.is_timed(conversation),
            "stretches": views.to_stretch_rows(document),
            "ratings": self._list_ratings(id),
        }

    def look(self, id: int) -> Json:
        """Enough to tell whether the page is out of date. Personae can change with no new revision."""
        row, document = self._load(id)
        cards = self._to_results(document, (), row["findings"]) if document.method == analysis.PERSONAE else {}
        return {"revision": row["revision"], "problem": for_app(row["problem"]), **cards}

    def edit(self, id: int, revision: int | None, action: str, who: str = "", **values: Any) -> Json:
        """Make one change to the `revision` that the person sees, and give what differs after it."""
        row, old = self._load(id)
        who = to_person(who)
        if revision not in (None, old.revision):
            raise ConflictError("this conversation was changed elsewhere in the meantime, so this change was not made.")
        if action == "undo" and old.undo_to is not None:
            with self.database.reading() as connection:
                new = documents.load(connection, id, old.undo_to)
        elif action in editing.ACTIONS:
            editor = editing.Editor(old, who, self._settings.model)
            new = replace(getattr(editor, action)(**values), undo_to=old.revision)
        else:
            raise InputError("there is nothing to undo.")
        sheets = analysis.score(new, self._settings.goals)
        with self.database.writing() as connection:
            confirmed = [values["key"]] if action == "code" else []
            new = documents.save(connection, old, new, who, action, analysis.summarise(new, sheets), confirmed)
            if action == "roles":
                connection.execute("UPDATE conversations SET problem = '' WHERE id = ?", [id])
        self._open = {id: new}
        if new.method == analysis.PERSONAE:
            self.background.run()
        changed, gone = documents.find_changes(old, new)
        roles = new.conversation.roles
        units = [views.to_unit(key, said, roles[said.speaker], new.method) for key, said in changed.items()]
        results = self._to_results(new, sheets, row["findings"])
        return results | {"changed": units, "gone": gone, "reload": _needs_reload(old, new)}

    def set_detail(self, id: int, name: str, value: str, was: str) -> Json:
        name = to_column(name)
        if not name or len(value) > 500:
            raise InputError("a detail needs a name, and holds up to 500 characters.")
        with self.database.writing() as connection:
            details: Json = json.loads(documents.find_row(connection, id)["details"])
            if details.pop(name, "") != was:
                raise ConflictError("this detail was changed elsewhere in the meantime, so this change was not made.")
            if tidied := tidy(value):
                details |= tidy_details([{name: tidied}])[0]
            connection.execute(
                "UPDATE conversations SET details = ?, family_key = ? WHERE id = ?",
                [to_json(details), to_key(details.get("family", "")), id],
            )
        self.background.run()
        return details

    def rate(
        self, id: int, child: str, name: str, value: float | None, who: str = "", check: int | None = None
    ) -> None:
        if check:
            row, document, _ = checking.load_open_check(self.database, check)
            rater = row["coder"]
        else:
            _, document = self._load(id)
            rater = to_person(who)
        ratings.save_rating(self.database, document, child, name, value, rater, check)

    def delete(self, family: str | None = None, id: int | None = None) -> list[str]:
        self._open = {}
        media.to_waveform.cache_clear()
        with self.background.paused():
            return deleting.delete(self.database, family=family, id=id).describe()

    def follow(self, family: str) -> Json:
        goals = Settings.from_study(self.database).goals
        visits = following.find_visits(self.database, family)
        caregivers = dict.fromkeys(visit["caregiver"] for visit in visits if "id" in visit)
        examples = {name: following.find_examples(self.database, family, name, goals) for name in caregivers}
        return {
            "visits": visits,
            "disorder": following.find_disorder(visits),
            "goals": asdict(goals) | {"ecbi": following.ECBI_GOAL},
            "examples": examples,
        }

    def save_visit(self, family: str, entry: str, values: Mapping[str, Any], saves: int, who: str = "") -> None:
        if not family.strip():
            raise InputError("give the family a name or a number.")
        following.save_visit(self.database, family, entry, values, saves, to_person(who))

    def list_checks(self) -> list[Json]:
        return listing.list_checks(self.database)

    def draw(self, coder: str, percent: float) -> None:
        if not coder.strip():
            raise InputError("give the second coder's name.")
        checking.draw(self.database, to_person(coder), percent / 100)

    def open_blind(self, check: int) -> Json:
        """Nothing of the model's or the first coder's is in this."""
        row, document, codes = checking.load_open_check(self.database, check)
        units = []
        for key, said in zip(document.keys, document.conversation.utterances, strict=True):
            unit = views.to_words(key, said)
            if key in codes:
                unit |= {"code": codes[key], "person": row["coder"]}
            units.append(unit)
        frame = self._to_frame(document)
        if document.method != analysis.DPICS:
            frame["schemes"] = {}
        given = self._list_ratings(document.id, check)
        return frame | {"check": check, "coder": row["coder"], "units": units, "ratings": given, "cards": []}

    def code_blind(self, check: int, key: float, label: str) -> None:
        checking.code_blind(self.database, check, key, label)

    def finish_blind(self, check: int) -> None:
        checking.finish(self.database, check)

    def compare(self, coder: str) -> Json:
        from dyadscope.report.document import Table, to_text

        report = checking.to_agreement(self.database, coder)
        shown = (
            part for part in report.parts if isinstance(part, Table) and part.name.endswith(("-codes", "-agreement"))
        )
        tables = [
            {
                "title": each.title,
                "header": each.header,
                "rows": [list(map(to_text, row)) for row in each.rows],
                "note": each.note,
            }
            for each in shown
        ]
        return {
            "summary": report.summary,
            "tables": tables,
            "differences": list(checking.find_differences(self.database, coder)),
        }

    def list_models(self) -> Json:
        return listing.list_models(self.database)

    def teach(self) -> None:
        from dyadscope.api.study.teaching import teach

        self.background.start(lambda progress: teach(self.database, progress))

    def adopt(self, name: str | None) -> None:
        from dyadscope.api.study.teaching import adopt

        adopt(self.database, name)
        self._settings = Settings.from_study(self.database)
        self.background.run()

    def export(self, kind: str, id: int | None) -> tuple[str, bytes]:
        return downloads.to_download(self.database, kind, id)
