"""All that the review app asks of a study. Each method takes and gives plain data."""

import io
import json
import threading
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from dyadscope.api.study import analysis, checking, deleting, editing, exporting, following, ratings, views
from dyadscope.api.study.background import Background
from dyadscope.api.study.running import Settings, find_left
from dyadscope.api.study.study import Study
from dyadscope.api.study.uploads import add_example
from dyadscope.api.study.views import Json, for_app
from dyadscope.api.targets import SUFFIXES, TABLES
from dyadscope.api.writing import to_files
from dyadscope.conversation import MODEL_PREFIX, PERSON, InputError
from dyadscope.features.text import to_phrase
from dyadscope.formats.delimited import to_delimited, to_file_bytes
from dyadscope.formats.draft import tidy
from dyadscope.formats.reading import RECORDINGS
from dyadscope.formats.records import to_column, to_key
from dyadscope.speech.audio import decode
from dyadscope.speech.progress import quiet
from dyadscope.store import documents
from dyadscope.store.database import ConflictError, to_json
from dyadscope.store.documents import Document
from dyadscope.store.files import find_file

_VIDEOS = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi")
_PEAKS = 1500


def to_person(who: str) -> str:
    if (name := tidy(who)[:60]).lower().startswith(MODEL_PREFIX) or name in ("dyadscope", "import"):
        raise InputError("that name is kept for the program. Give your own.")
    return name or PERSON


@lru_cache(maxsize=8)
def _to_peaks(path: Path) -> Json:
    recording = decode(path, quiet)
    levels = np.sqrt(
        [part.max() for part in np.array_split(recording.levels.sum(axis=1), min(_PEAKS, len(recording.levels)))]
    )
    return {
        "length": recording.length_ms,
        "peaks": (levels / (np.quantile(levels, 0.99) + 1e-9)).clip(0, 1).round(2).tolist(),
    }


class Desk:
    def __init__(self, study: Study, models: str | None = None) -> None:
        self.study, self.database, self.background = study, study.database, Background(study, models)
        self._open: dict[int, Document] = {}
        self._settings = Settings.from_study(self.database)

    def _load(self, id: int) -> tuple[Any, Document]:
        """The conversation that is being edited stays in memory while it is the latest."""
        with self.database.reading() as connection:
            row, document = documents.find_row(connection, id), self._open.get(id)
            if (
                not document
                or document.revision != row["revision"]
                or document.conversation.details != json.loads(row["details"])
            ):
                document = documents.load(connection, id)
        self._open = {id: document}
        return row, document

    def list_conversations(self) -> Json:
        left, rows = set(find_left(self.database, Settings.from_study(self.database), retry=False)), []
        for id, name, method, problem, details, summary in self.database.query(
            "SELECT id, name, method, problem, details, summary FROM conversations ORDER BY id DESC"
        ):
            summary, waiting = json.loads(summary), id in left
            goals = list(dict.fromkeys(each["goals"] for each in summary.pop("sheets", ())))
            rows.append(
                {
                    "id": id,
                    "name": name,
                    "method": method,
                    "waiting": waiting,
                    "problem": problem and not waiting and for_app(problem),
                    "details": json.loads(details),
                    "goals": goals,
                    **summary,
                }
            )
        families = [row["details"].get("family") for row in rows] + [
            json.loads(content).get("family") for (content,) in self.database.query("SELECT content FROM visits")
        ]
        names = sorted({to_key(name): name for name in families if name}.values())
        return {"study": self.study.folder.name, "conversations": rows, "families": names}

    def add_example(self) -> list[int]:
        ids = add_example(self.database)
        self.background.run()
        return ids

    def retry(self) -> None:
        self.background.run(retry=True)

    def to_status(self) -> Json:
        return self.background.to_status()

    def find_media(self, id: int) -> Path | None:
        with self.database.reading() as connection:
            path = find_file(self.database.folder, documents.find_row(connection, id)["files"], "recording")
        return path if path and path.suffix.lower() in RECORDINGS else None

    def to_waveform(self, id: int) -> Json:
        return _to_peaks(path) if (path := self.find_media(id)) else {}

    def _to_frame(self, document: Document) -> Json:
        """What stays the same whoever codes it."""
        media, conversation = self.find_media(document.id), document.conversation
        kind = media and ("missing" if not media.is_file() else "video" if media.suffix.lower() in _VIDEOS else "audio")
        names = {"id": document.id, "name": conversation.name, "method": document.method, "children": document.children}
        return names | {
            "media": kind,
            "schemes": views.to_schemes(document.method),
            "speakers": views.to_speakers(conversation),
            "ratingNames": ratings.NAMES.get(document.method, ()),
        }

    def _to_results(self, document: Document, sheets: Any, findings: str) -> Json:
        cards = list(views.to_cards(document, sheets, json.loads(findings)))
        return {"revision": document.revision, "canUndo": document.undo_to is not None, "cards": cards}

    def open(self, id: int) -> Json:
        (row, document), self._settings = self._load(id), Settings.from_study(self.database)
        conversation, roles, model = document.conversation, document.conversation.roles, self._settings.model
        if document.method == analysis.DPICS:  # So that the first key press need not wait for the encoder.
            phrases = [to_phrase(said.text) for said in conversation.utterances]
            self._warming = threading.Timer(
                0.3,
                lambda: [
                    analysis.load_predictor(model).read(filter(None, phrases[i : i + 40]))
                    for i in range(0, len(phrases), 40)
                ],
            )
            self._warming.daemon = True
            self._warming.start()
        units = [
            views.to_unit(key, said, roles[said.speaker], document.method)
            for key, said in zip(document.keys, conversation.utterances, strict=True)
        ]
        return {
            **self._to_frame(document),
            **self._to_results(document, analysis.score(document, self._settings.goals), row["findings"]),
            "units": units,
            "details": conversation.details,
            "waiting": row["run_key"] != self._settings.to_key(row),
            "problem": for_app(row["problem"]),
            "doubt": conversation.doubt,
            "notices": [for_app(str(notice)) for notice in conversation.notices],
            "timed": analysis.is_timed(conversation),
            "stretches": views.to_stretch_rows(document),
            "ratings": [[*key, value] for key, value in ratings.find_ratings(self.database, id).items()],
        }

    def look(self, id: int) -> Json:
        """Enough to tell whether the page is out of date. Personae can change with no new revision."""
        row, document = self._load(id)
        cards = self._to_results(document, (), row["findings"]) if document.method == analysis.PERSONAE else {}
        return {"revision": row["revision"], "problem": for_app(row["problem"]), **cards}

    def edit(self, id: int, revision: int | None, action: str, who: str = "", **values: Any) -> Json:
        """Make one change to the `revision` that the person sees, and give what differs after it."""
        (row, old), who = self._load(id), to_person(who)
        if revision not in (None, old.revision):
            raise ConflictError("this conversation was changed elsewhere in the meantime, so this change was not made.")
        if action == "undo" and old.undo_to is not None:
            with self.database.reading() as connection:
                new = documents.load(connection, id, old.undo_to)
        elif action in editing.ACTIONS:
            new = replace(
                getattr(editing.Editor(old, who, self._settings.model), action)(**values), undo_to=old.revision
            )
        else:
            raise InputError("there is nothing to undo.")
        sheets = analysis.score(new, self._settings.goals)
        with self.database.writing() as connection:
            confirmed = [values["key"]] if action == "code" else []
            new = documents.save(connection, old, new, who, action, analysis.summarise(new, sheets), confirmed)
            if action == "roles":
                connection.execute("UPDATE conversations SET problem = '' WHERE id = ?", [id])
        self._open, (changed, gone), roles = {id: new}, documents.find_changes(old, new), new.conversation.roles
        if new.method == analysis.PERSONAE:
            self.background.run()
        whole = (old.method, old.stretches, old.conversation.speakers, old.conversation.doubt) != (
            new.method,
            new.stretches,
            new.conversation.speakers,
            new.conversation.doubt,
        )
        units = [views.to_unit(key, said, roles[said.speaker], new.method) for key, said in changed.items()]
        return self._to_results(new, sheets, row["findings"]) | {"changed": units, "gone": gone, "reload": whole}

    def set_detail(self, id: int, name: str, value: str, was: str) -> Json:
        if not (name := to_column(name)) or len(value) > 500:
            raise InputError("a detail needs a name, and holds up to 500 characters.")
        with self.database.writing() as connection:
            details = json.loads(documents.find_row(connection, id)["details"])
            if details.pop(name, "") != was:
                raise ConflictError("this detail was changed elsewhere in the meantime, so this change was not made.")
            details |= {name: tidy(value)} if tidy(value) else {}
            connection.execute(
                "UPDATE conversations SET details = ?, family_key = ? WHERE id = ?",
                [to_json(details), to_key(details.get("family", "")), id],
            )
        self.background.run()
        return details  # type: ignore[no-any-return]

    def rate(
        self, id: int, child: str, name: str, value: float | None, who: str = "", check: int | None = None
    ) -> None:
        row, document, _ = checking.load_open_check(self.database, check) if check else (*self._load(id), None)
        ratings.save_rating(
            self.database, document, child, name, value, row["coder"] if check else to_person(who), check
        )

    def delete(self, family: str | None = None, id: int | None = None) -> list[str]:
        self._open = {}
        _to_peaks.cache_clear()
        with self.background.paused():
            return deleting.delete(self.database, family=family, id=id).describe()

    def follow(self, family: str) -> Json:
        goals, visits = Settings.from_study(self.database).goals, following.find_visits(self.database, family)
        caregivers = dict.fromkeys(visit["caregiver"] for visit in visits if "id" in visit)
        examples = {name: following.find_examples(self.database, family, name, goals) for name in caregivers}
        return {"visits": visits, "goals": asdict(goals) | {"ecbi": following.ECBI_GOAL}, "examples": examples}

    def save_visit(self, family: str, entry: str, values: Mapping[str, Any], saves: int, who: str = "") -> None:
        if not family.strip():
            raise InputError("give the family a name or a number.")
        following.save_visit(self.database, family, entry, values, saves, to_person(who))

    def list_checks(self) -> list[Json]:
        sql = (
            "SELECT checks.id, coder, finished, name, method FROM checks JOIN conversations ON conversations.id "
            "= conversation ORDER BY coder, checks.id"
        )
        return list(map(dict, self.database.query(sql)))

    def draw(self, coder: str, percent: float) -> None:
        if not coder.strip():
            raise InputError("give the second coder's name.")
        checking.draw(self.database, to_person(coder), percent / 100)

    def open_blind(self, check: int) -> Json:
        """Nothing of the model's or the first coder's is in this."""
        row, document, codes = checking.load_open_check(self.database, check)
        pairs = zip(document.keys, document.conversation.utterances, strict=True)
        units = [
            views.to_words(key, said) | ({"code": codes[key], "person": row["coder"]} if key in codes else {})
            for key, said in pairs
        ]
        given = [[*key, value] for key, value in ratings.find_ratings(self.database, document.id, check).items()]
        schemes: Json = {} if document.method == analysis.DPICS else {"schemes": {}}
        return (
            self._to_frame(document)
            | schemes
            | {"check": check, "coder": row["coder"], "units": units, "ratings": given, "cards": []}
        )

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
        models = [
            {"name": name, "at": at, **json.loads(scores)}
            for name, at, scores in self.database.query("SELECT name, at, scores FROM models ORDER BY rowid DESC")
        ]
        (checked,) = self.database.query(
            "SELECT total(json_extract(summary, '$.checked')) FROM conversations WHERE method = 'dpics'"
        )[0]
        return {"models": models, "adopted": self.database.get_setting("model"), "checked": int(checked)}

    def teach(self) -> None:
        from dyadscope.api.study.teaching import teach

        self.background.start(lambda progress: teach(self.database, progress))

    def adopt(self, name: str | None) -> None:
        from dyadscope.api.study.teaching import adopt

        adopt(self.database, name)
        self._settings = Settings.from_study(self.database)
        self.background.run()

    def export(self, kind: str, id: int | None) -> tuple[str, bytes]:
        """A file's name and content. Several files come as a zip."""
        if kind in TABLES:
            return f"{kind}.csv", to_file_bytes(to_delimited(exporting.to_table(self.database, kind).to_rows()))
        if kind not in SUFFIXES:
            raise InputError("that is not a format.")
        written, failures = to_files(
            exporting.to_result(self.database, None if id is None else [id]), kind, Path(), True
        )
        if failures and not written:
            raise failures[0]
        written += [(Path("left-out.txt"), "\n".join(map(str, failures)))] * bool(failures)
        if len(written) == 1:
            return written[0][0].name, content if isinstance(content := written[0][1], bytes) else content.encode()
        with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
            for path, content in written:
                zipped.writestr(path.name, content)
        return f"{kind}.zip", archive.getvalue()
