"""The papers' ways to turn text into features, by name. They serve single lines and whole documents alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

from dyadscope.conversation import InputError
from dyadscope.features.cache import Cache
from dyadscope.features.parsing import find_parser, to_tags
from dyadscope.features.sentence_vectors import SentenceEncoder
from dyadscope.features.text import MARKS, to_phrase
from dyadscope.features.word_vectors import LearnedVectors, read_vectors, to_means
from dyadscope.learning.search import Block, UnitScaler, to_objects
from dyadscope.models.catalogue import ENCODERS
from dyadscope.models.extras import require
from dyadscope.models.library import Library
from dyadscope.speech.progress import Progress, quiet

VECTORS = ("word2vec", "glove", "fasttext")
NAMES = ("bow", "tfidf", *VECTORS, "e5", *ENCODERS, "specialtime")


@dataclass(frozen=True)
class Sources:
    """Where features come from and are kept. `vectors` gives a file or a gensim name for any of `VECTORS`."""

    library: Library = field(default_factory=Library)
    cache: Cache = field(default_factory=Cache)
    vectors: Mapping[str, str] = field(default_factory=dict)
    progress: Progress = quiet
    seed: int = 0

    def __post_init__(self) -> None:
        if unknown := self.vectors.keys() - VECTORS:
            raise InputError(f'--vectors has "{min(unknown)}" before the "=". Use one of: {", ".join(VECTORS)}.')

    @cached_property
    def sentences(self) -> SentenceEncoder:
        return SentenceEncoder(self.library.get_sentences(), self.progress)


def is_encoder(name: str) -> bool:
    """Whether it is a short name, a hub name or a folder."""
    return name in ENCODERS or "/" in name or "\\" in name


def with_pairs(words: Sequence[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words))]


@dataclass(frozen=True)
class Texts:
    """Long `documents` are encoded in windows. `split` gives a text's words."""

    texts: list[str]
    sources: Sources
    documents: bool = False
    split: Callable[[str], Sequence[str]] = to_phrase

    @cached_property
    def words(self) -> Any:
        return to_objects([self.split(text) for text in self.texts])

    def _encode(self, name: str) -> Any:
        require("torch", f"The encoder {name}")
        folder = self.sources.library.get_encoder(name)

        def compute() -> Any:
            from dyadscope.features.encoders import encode_documents, encode_lines

            return (encode_documents if self.documents else encode_lines)(folder, self.texts, self.sources.progress)

        stamps = sorted(path.stat().st_mtime for path in folder.glob("*.safetensors"))
        return self.sources.cache.get("encoder", [str(folder), stamps, self.documents, self.texts], compute)

    def _to_vectors(self, name: str) -> Block:
        if name != "glove" or name in self.sources.vectors:
            require("research", name)
        if name not in self.sources.vectors:
            return Block(self.words, make_pipeline(LearnedVectors(name, self.sources.seed), UnitScaler()))
        path = self.sources.library.get_vectors(self.sources.vectors[name])
        wanted = {word for words in self.words for word in words} - MARKS
        key = [str(path), path.stat().st_mtime, self.words.tolist()]
        means = self.sources.cache.get("vectors", key, lambda: to_means(self.words, read_vectors(path, wanted)))
        return Block(means, UnitScaler())

    def to_blocks(self, name: str) -> tuple[Block, ...]:
        if name == "bow":
            return (Block(self.words, CountVectorizer(analyzer=list, dtype=float)),)
        if name == "tfidf":
            return (Block(self.words, TfidfVectorizer(analyzer=list)),)
        if name in VECTORS:
            return (self._to_vectors(name),)
        if name == "specialtime":
            tags = to_objects(to_tags(self.texts, find_parser(self.sources.library)))
            return tuple(Block(terms, TfidfVectorizer(analyzer=with_pairs)) for terms in (self.words, tags))
        if name == "e5":
            vectors = self.sources.cache.get("e5", self.texts, lambda: self.sources.sentences.encode(self.texts, 1))
            return (Block(vectors[:, 0], UnitScaler()),)
        if is_encoder(name):
            return (Block(self._encode(name), UnitScaler()),)
        raise InputError(f'"{name}" is not a kind of features. Use {", ".join(NAMES)}, or an encoder\'s hub name.')
