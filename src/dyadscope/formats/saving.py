"""Writes a file whole or not at all, and never over an input."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from dyadscope.conversation import Code, Conversation, InputError, Utterance
from dyadscope.formats.reading import read


def _identify(path: Path) -> tuple[int, int] | Path:
    """The same for every name of one file, links and other letter cases included."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def check_targets(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    protected = {_identify(path) for path in inputs if os.path.exists(path)}  # noqa: PTH110 (never raises)
    for path in paths:
        if os.path.exists(path) and _identify(path) in protected:  # noqa: PTH110
            raise InputError("this is an input file, and is never overwritten. Give --out another name.", file=path)


def _signed(conversations: Iterable[Conversation]) -> Iterator[tuple[Utterance, Code]]:
    return ((said, said.code) for each in conversations for said in each.utterances if said.code)


def check_corrections(paths: Iterable[Path], conversations: Iterable[Conversation]) -> None:
    """Refuse to replace a file that holds a person's codes or responses which the new one would lack."""
    existing = [path for path in paths if os.path.isfile(path) and path.suffix != ".html"]  # noqa: PTH113
    new = list(_signed(conversations)) if existing else []
    labels = {(said.text, code.label) for said, code in new}
    theirs = {(code.coder, label) for _, code in new for label in code.label.upper().split()}
    responses = {(said.text, said.response) for said, _ in new}
    rows = {(said.text, code.coder, code.confidence, code.runner_up) for said, code in new}

    def is_lost(said: Utterance, code: Code) -> bool:
        if said.response and said.response.by_person and (said.text, said.response) not in responses:
            return True
        if code.by_model:  # A row whose code alone differs from the model's was edited by hand.
            same_row = (said.text, code.coder, code.confidence, code.runner_up) in rows
            return same_row and (said.text, code.label) not in labels
        return any((code.coder, label) not in theirs for label in code.label.upper().split())

    for path in existing:
        try:
            old = read(path)
        except InputError:
            continue
        if lost := next((said for said, code in _signed(old) if is_lost(said, code)), None):
            problem = "it holds a person's codes, which would be lost. Give --out another name, or delete it first."
            raise InputError(problem, file=path, line=lost.line)


def save(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Only its owner can read the new file, since it may hold a family's words."""
    draft = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".dyadscope-", delete=False) as file:
            draft = Path(file.name)
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        remedy = "Close it in other programs, and check the folder and the space on the disk."
        raise InputError(f"it can't be written ({error.strerror}). {remedy}", file=path) from error
    finally:
        if draft:
            draft.unlink(missing_ok=True)
