"""Writes a file whole or not at all, and never over an input."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from dyadscope.conversation import InputError


def _identify(path: Path) -> tuple[int, int] | Path:
    """The same for every name of one file, links and other letter cases included."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def check_targets(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    protected = {_identify(path) for path in inputs if os.path.exists(path)}  # noqa: PTH110 (never raises)
    for path in paths:
        if os.path.exists(path) and _identify(path) in protected:  # noqa: PTH110
            raise InputError("this is an input file, and is never overwritten. Give --out another name.", file=path)


def save(path: Path, content: bytes) -> None:
    """Only its owner can read the new file, since it may hold a family's words."""
    draft = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".dyadscope-", delete=False) as file:
            draft = Path(file.name)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        remedy = "Close it in other programs, and check the folder and the space on the disk."
        raise InputError(f"it can't be written ({error.strerror}). {remedy}", file=path) from error
    finally:
        if draft:
            draft.unlink(missing_ok=True)
