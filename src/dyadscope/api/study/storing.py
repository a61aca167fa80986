"""Puts one conversation into a study, or brings it up to date around whatever a person did to it."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from dyadscope.api.study.merging import keep_touched
from dyadscope.conversation import Conversation
from dyadscope.formats.records import to_key
from dyadscope.store import documents
from dyadscope.store.database import to_json
from dyadscope.store.files import MEDIA, find_file, to_places

logger = logging.getLogger("dyadscope")


def _to_digest(conversation: Conversation, files: Mapping[str, Path | None]) -> str:
    """Of the words rather than of their file, which may hold other conversations too."""
    digest = hashlib.sha256(
        repr((conversation.speakers, [replace(said, line=None) for said in conversation.utterances])).encode()
    )
    for path in filter(None, (files.get("tags"), None if conversation.utterances else files["recording"])):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _find_place(
    connection: sqlite3.Connection, folder: Path, conversation: Conversation, digest: str
) -> tuple[str, sqlite3.Row | None]:
    """Its name, and its row if it is there already. Another file of the same name is another conversation."""
    for number in count(1):
        name = f"{conversation.name} ({number})" if number > 1 else conversation.name
        row = connection.execute("SELECT * FROM conversations WHERE name_key = ?", [name.casefold()]).fetchone()
        paths = [find_file(folder, row["files"], kind) for kind in ("transcript", "recording")] if row else []
        if row is None or row["digest"] == digest or (conversation.source and conversation.source.resolve() in paths):
            break
    return name, row


def store_conversation(
    connection: sqlite3.Connection, folder: Path, conversation: Conversation, files: dict[str, Path | None]
) -> tuple[int, str]:
    """Its number, and whether it was "added", "updated" or "unchanged"."""
    digest = _to_digest(conversation, files)
    name, row = _find_place(connection, folder, conversation, digest)
    details = {**(json.loads(row["details"]) if row else {}), **conversation.details}
    if row and (kept := find_file(folder, row["files"], "recording")) and kept.is_relative_to(folder / MEDIA):
        # The upload that is there stays, so that no copy of it is left unlisted.
        files = {**files, "recording": kept}
    values = [
        to_key(details.get("family", "")),
        to_json(details),
        to_places(folder, files),
        digest,
        not conversation.utterances,
    ]
    if row is None:
        sql = (
            "INSERT INTO conversations (family_key, details, files, digest, heard, name, name_key) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)"
        )
        if name != conversation.name and conversation.source:
            message = '%s: another file is "%s" in the study, so this one was added beside it, as "%s".'
            logger.warning(message, conversation.source, conversation.name, name)
        id = connection.execute(sql, [*values, name, name.casefold()]).lastrowid or 0
    else:
        connection.execute(
            "UPDATE conversations SET family_key = ?, details = ?, files = ?, digest = ?, heard = ? WHERE id = ?",
            [*values, id := row["id"]],
        )
        if row["digest"] == digest:
            return id, "unchanged" if details == json.loads(row["details"]) else "updated"
    if conversation.utterances:
        old = documents.load(connection, id)
        new = replace(old.with_conversation(keep_touched(old.conversation, conversation)), method="", undo_to=None)
        documents.save(connection, old, new, "import", "read", {"units": len(new.keys)})
    return id, "updated" if row else "added"
