"""Puts a new model in its folder, whole or not at all."""

import logging
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from dyadscope.api.batch import AnyPath
from dyadscope.conversation import InputError
from dyadscope.formats.draft import tidy
from dyadscope.learning.card import Card
from dyadscope.report.document import Table

logger = logging.getLogger("dyadscope")

_PARTS = {".onnx", ".safetensors"}
_NAMES = {"card.json", "tokenizer.json", "sentences.json", "words.json"}


def check_folder(out: AnyPath) -> Path:
    """Only an empty folder or an earlier model is ever replaced."""
    folder = Path(out).expanduser().resolve()
    inside = [path for path in folder.iterdir() if path.name != ".DS_Store"] if folder.is_dir() else []
    is_model = (folder / "card.json").is_file() and all(path.suffix in _PARTS or path.name in _NAMES for path in inside)
    if folder.is_file() or (inside and not is_model) or folder == Path.cwd():
        raise InputError("it holds other files. Give the model a new folder of its own.", file=Path(out))
    return folder


def to_name(folder: Path) -> str:
    return tidy(folder.name) or "model"


def _set_aside(folder: Path) -> None:
    """The model that is replaced is kept, until it is replaced again."""
    if not any(folder.iterdir()):
        folder.rmdir()
        return
    previous = check_folder(folder.with_name(f"{folder.name}.previous"))
    if previous.exists():
        shutil.rmtree(previous)
    folder.rename(previous)
    logger.warning("The model that was in %s is now in %s.", folder.name, previous.name)


def save_model(folder: Path, write: Callable[[Path], Card]) -> Card:
    """Only its owner can read the folder."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".dyadscope-") as name:
            draft = Path(name, "new")
            draft.mkdir(mode=0o700)
            card = write(draft)
            card.write(draft)
            if folder.exists():
                _set_aside(check_folder(folder))
            draft.rename(folder)
    except OSError as error:
        problem = f"it can't be written ({error.strerror}). Check the space on the disk."
        raise InputError(problem, file=folder) from error
    return card


def to_card_table(card: Card) -> Table:
    rows = [("Learned from", card.trained_on), ("Built on", card.base), ("Its files", card.readable_text)]
    return Table("card", "The model's card", ("Name", card.name), rows, brief=True)
