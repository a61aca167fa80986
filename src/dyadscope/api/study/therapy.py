"""Personae for a study's therapy conversations. They are learned from all of them together."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from dyadscope.api.batch import Batch
from dyadscope.api.corpus import Corpus
from dyadscope.api.narratives import find_personae
from dyadscope.api.plan import Plan
from dyadscope.api.study.analysis import PERSONAE
from dyadscope.conversation import InputError
from dyadscope.formats.source import ReadOptions
from dyadscope.methods.personae.bags import Selection
from dyadscope.methods.personae.cast import Cast
from dyadscope.methods.personae.reading import Parsed
from dyadscope.store import documents
from dyadscope.store.database import Database, to_json
from dyadscope.store.documents import Document
from dyadscope.store.files import CACHE, make_private


def _describe_characters(
    cast: Cast, parses: Sequence[Parsed], loaded: Sequence[Document]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each with the place of its conversation."""
    telling = cast.repertoire.to_telling_words(3) if cast.repertoire else []
    for place, character in enumerate(cast.characters):
        label = cast.to_label(place)
        keys = loaded[character.conversation].keys
        units = parses[character.conversation].utterances[character.sentences].tolist()
        described = {
            "speaker": character.speaker,
            "role": character.role,
            "character": character.name,
            "persona": label,
            "probability": label and round(float(cast.shares[place].max()), 3),
            "persona_words": label and ", ".join(word for own in telling[cast.personae[place]] for word in own),
            "words": ", ".join(word for word, _ in Counter(character.words).most_common(8)),
            "units": sorted({keys[unit] for unit in units}),
        }
        yield character.conversation, described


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
    corpus = Corpus([each.conversation for each in loaded], Batch(ReadOptions()))
    plan = Plan(cache=make_private(database.folder, CACHE), **options)
    findings: list[dict[str, Any]] = [{"characters": [], "notes": corpus.notes} for _ in loaded]
    try:
        parses, casts = find_personae(corpus, Selection(), plan)
    except InputError as error:
        parses, casts = [], []
        corpus.notes.append(error.problem.partition(". ")[0].capitalize() + ".")
    for cast in casts:
        for place, described in _describe_characters(cast, parses, loaded):
            findings[place]["characters"].append(described)
    with database.writing() as connection:
        connection.executemany(
            "UPDATE conversations SET findings = ? WHERE id = ?",
            ((to_json(own), each.id) for own, each in zip(findings, loaded, strict=True)),
        )
        connection.execute("INSERT OR REPLACE INTO settings VALUES ('personae', ?)", [to_json(key)])
