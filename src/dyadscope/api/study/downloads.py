"""A study's results as one file, for the browser to save."""

import io
import zipfile
from pathlib import Path

from dyadscope.api.study import exporting
from dyadscope.api.targets import SUFFIXES, TABLES
from dyadscope.api.writing import to_files
from dyadscope.conversation import InputError
from dyadscope.formats.delimited import to_delimited, to_file_bytes
from dyadscope.store.database import Database


def to_download(database: Database, kind: str, id: int | None) -> tuple[str, bytes]:
    """A file's name and content. Several files come as a zip."""
    if kind in TABLES:
        return f"{kind}.csv", to_file_bytes(to_delimited(exporting.to_table(database, kind).to_rows()))
    if kind not in SUFFIXES:
        raise InputError("that is not a format.")
    result = exporting.to_result(database, None if id is None else [id])
    files, failures = to_files(result, kind, Path(), in_folder=True)
    if failures and not files:
        raise failures[0]
    if failures:
        files.append((Path("left-out.txt"), "\n".join(map(str, failures))))
    if len(files) == 1:
        path, content = files[0]
        return path.name, content if isinstance(content, bytes) else content.encode()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        for path, content in files:
            zipped.writestr(path.name, content)
    return f"{kind}.zip", archive.getvalue()
