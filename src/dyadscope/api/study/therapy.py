"""Personae for a study's therapy conversations. They are learned from all of them together."""

import hashlib
from collections import Counter
from typing import Any

from dyadscope.api.batch import Batch
from dyadscope.api.corpus import Corpus
from dyadscope.api.narratives import find_personae
from dyadscope.api.plan import Plan
from dyadscope.api.study.analysis import PERSONAE
from dyadscope.conversation import InputError
from dyadscope.formats.source import ReadOptions
from dyadscope.methods.personae.bags import Selection
from dyadscope.store import documents
from dyadscope.store.database import Database, to_json
from dyadscope.store.files import CACHE, make_private


def update_personae(database: Database, **options: Any) -> None:
    """Each conversation's findings are its characters, with their personae and the units that tell of them."""
    rows = database.query("SELECT id, revision FROM conversations WHERE method = ? ORDER BY id", [PERSONAE])
    key = hashlib.sha256(repr(list(map(tuple, rows))).encode()).hexdigest()
    if not rows or key == database.get_setting("personae"):
        return
    loaded = []
    for row in rows:
        with database.reading() as connection:
            loaded.append(documents.load(connection, row["id"]))
    corpus, plan = (
        Corpus([each.conversation for each in loaded], Batch(ReadOptions())),
        Plan(cache=make_private(database.folder, CACHE), **options),
    )
    findings: list[dict[str, Any]] = [{"characters": [], "notes": corpus.notes} for _ in loaded]
    try:
        parses, casts = find_personae(corpus, Selection(), plan)
    except InputError as error:
        parses, casts = [], []
        corpus.notes.append(error.problem.partition(". ")[0].capitalize() + ".")
    for cast in casts:
        telling = cast.repertoire.to_telling_words(3) if cast.repertoire else []
        for place, each in enumerate(cast.characters):
            label, keys = cast.to_label(place), loaded[each.conversation].keys
            findings[each.conversation]["characters"].append(
                {
                    "speaker": each.speaker,
                    "character": each.name,
                    "persona": label,
                    "probability": label and round(float(cast.shares[place].max()), 3),
                    "persona_words": label and ", ".join(word for own in telling[cast.personae[place]] for word in own),
                    "words": ", ".join(word for word, _ in Counter(each.words).most_common(8)),
                    "units": sorted({keys[i] for i in parses[each.conversation].sentences[each.sentences, 0].tolist()}),
                }
            )
    with database.writing() as connection:
        connection.executemany(
            "UPDATE conversations SET findings = ? WHERE id = ?",
            ((to_json(own), each.id) for own, each in zip(findings, loaded, strict=True)),
        )
        connection.execute("INSERT OR REPLACE INTO settings VALUES ('personae', ?)", [to_json(key)])
