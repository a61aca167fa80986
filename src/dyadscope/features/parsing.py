"""spaCy's English pipeline."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from dyadscope.models.library import Library

_PACKAGE = "en_core_web_sm"


def find_parser(library: Library) -> Path | str:
    """The model that spaCy's own download installed, or else our copy of it."""
    from spacy.util import is_package

    return _PACKAGE if is_package(_PACKAGE) else library.get_parser()


@lru_cache(maxsize=1)
def load_parser(model: Path | str) -> Any:
    import spacy

    return spacy.load(model, exclude=["ner", "senter"])


def to_tags(texts: list[str], model: Path | str) -> list[list[str]]:
    """Each text's part-of-speech tags."""
    documents = load_parser(model).pipe(texts, disable=["parser", "attribute_ruler", "lemmatizer"], batch_size=256)
    return [[token.tag_ for token in document] for document in documents]
