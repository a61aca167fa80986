"""The app's lists of what a study holds: conversations, blind checks and models."""

import json

from dyadscope.api.study.running import PROBLEM, Settings, find_left
from dyadscope.api.study.views import Json, for_app
from dyadscope.formats.records import to_key
from dyadscope.store.database import Database


def list_conversations(database: Database) -> Json:
    left = set(find_left(database, Settings.from_study(database), retry=False))
    sql = f"SELECT id, name, method, {PROBLEM}, details, summary FROM conversations ORDER BY id DESC"
    rows = []
    for id, name, method, problem, details, summary in database.query(sql):
        summary = json.loads(summary)
        sheets = summary.pop("sheets", ())
        waiting = id in left
        rows.append(
            {
                "id": id,
                "name": name,
                "method": method,
                "waiting": waiting,
                "problem": problem and not waiting and for_app(problem),
                "details": json.loads(details),
                "goals": list(dict.fromkeys(sheet["goals"] for sheet in sheets)),
                **summary,
            }
        )
    families = [row["details"].get("family") for row in rows]
    families += [json.loads(content).get("family") for (content,) in database.query("SELECT content FROM visits")]
    spellings = {to_key(name): name for name in families if name}
    return {"conversations": rows, "families": sorted(spellings.values())}


def list_checks(database: Database) -> list[Json]:
    sql = (
        "SELECT checks.id, coder, finished, name, method "
        "FROM checks JOIN conversations ON conversations.id = conversation "
        "ORDER BY coder, checks.id"
    )
    return [dict(row) for row in database.query(sql)]


def list_models(database: Database) -> Json:
    rows = database.query("SELECT name, at, scores FROM models ORDER BY rowid DESC")
    models = [{"name": name, "at": at, **json.loads(scores)} for name, at, scores in rows]
    sql = "SELECT total(json_extract(summary, '$.checked')) FROM conversations WHERE method = 'dpics'"
    (checked,) = database.query(sql)[0]
    return {"models": models, "adopted": database.get_setting("model"), "checked": int(checked)}
