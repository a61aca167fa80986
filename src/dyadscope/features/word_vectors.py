"""A text as the mean of its known words' vectors. The vectors are read from a file, or learned from training texts."""

import gzip
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from dyadscope.conversation import InputError
from dyadscope.formats.source import explain_errors

Floats = NDArray[np.float32]
Words = Sequence[str]

SIZE, WINDOW = 100, 5
_GLOVE_STEPS, _GLOVE_RATE, _GLOVE_CAP = 60, 0.1, 10


def to_means(texts: Sequence[Words], vectors: Mapping[str, Floats]) -> Floats:
    """A text with no known word gets zeros."""
    rows = {word: row for row, word in enumerate(vectors)}
    known = [[rows[word] for word in text if word in rows] for text in texts]
    shares = np.array([1 / len(each) for each in known for _ in each], np.float32)
    places = [row for each in known for row in each], np.cumsum([0, *map(len, known)])
    weights = sparse.csr_array((shares, *places), shape=(len(texts), len(rows)))
    return np.asarray(weights @ np.stack(list(vectors.values())), np.float32)


def read_vectors(path: Path, wanted: Container[str]) -> dict[str, Floats]:
    """From GloVe's or word2vec's text format, or word2vec's binary one. Only the wanted words are kept."""
    from gensim.models import KeyedVectors

    with explain_errors(path, "word vectors (text, or word2vec's .bin)"):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            counted = len(file.readline().split()) == 2
        binary = ".bin" in path.suffixes or path.name.startswith("word2vec-")
        table = KeyedVectors.load_word2vec_format(
            str(path.resolve()), binary=binary, no_header=not counted, unicode_errors="replace"
        )
    if not (vectors := {word: table[word].copy() for word in table.index_to_key if word in wanted}):
        raise InputError("it has a vector for none of the words in the transcripts.", file=path)
    return vectors


def train_glove(texts: Iterable[Words], seed: int) -> dict[str, Floats]:
    """GloVe (Pennington, Socher and Manning, 2014), by AdaGrad on all pairs at once. gensim has no trainer for it."""
    pairs: Counter[tuple[str, str]] = Counter()
    for text in texts:
        pairs.update(dict.fromkeys(zip(text, text, strict=True), 0))
        for gap in range(1, WINDOW + 1):
            for one, two in zip(text, text[gap:], strict=False):
                pairs[one, two] += 60 // gap
                pairs[two, one] += 60 // gap
    words, ends = np.unique(list(pairs), return_inverse=True)
    counts = sparse.csr_array((np.array(list(pairs.values()), np.float32) / 60, tuple(ends.reshape(-1, 2).T)))
    counts.eliminate_zeros()
    rows, columns = counts.tocoo().coords
    weights, logs = np.minimum(counts.data / _GLOVE_CAP, 1) ** 0.75, np.log(counts.data)
    # The counts are symmetric, so words and contexts start apart but play the same part. The last column is the bias.
    sides = np.random.default_rng(seed).normal(0, 0.05, (2, len(words), SIZE + 1)).astype(np.float32)
    squares = np.full_like(sides, 1e-4)
    for _ in range(_GLOVE_STEPS):
        own, other = sides
        fitted = np.einsum("ij,ij->i", own[rows, :-1], other[columns, :-1]) + own[rows, -1] + other[columns, -1]
        counts.data = weights * (fitted - logs)
        partners = sides.copy()
        partners[:, :, -1] = 1
        slopes = np.stack([counts @ partners[1], counts.T @ partners[0]])
        squares += slopes**2
        sides -= _GLOVE_RATE * slopes / np.sqrt(squares)
    return dict(zip(words.tolist(), sides.sum(axis=0)[:, :-1], strict=True))


class LearnedVectors(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`method` is word2vec, fasttext or glove."""

    def __init__(self, method: str, seed: int) -> None:
        self.method, self.seed = method, seed

    def fit(self, texts: Sequence[Words], _: Any = None) -> Self:
        if self.method == "glove":
            self.vectors_ = train_glove(texts, self.seed)
            return self
        from gensim.models import FastText, Word2Vec

        # With one worker, the same seed gives the same vectors.
        epochs = int(np.clip(200_000 / (sum(map(len, texts)) + 1), 3, 10))
        settings = {"vector_size": SIZE, "window": WINDOW, "min_count": 1, "sg": 1, "epochs": epochs, "workers": 1}
        trainer, more = (FastText, {"bucket": 50_000}) if self.method == "fasttext" else (Word2Vec, {})
        table = trainer([list(text) for text in texts], seed=self.seed, **settings, **more).wv
        self.vectors_ = dict(zip(table.index_to_key, table.vectors, strict=True))
        return self

    def transform(self, texts: Sequence[Words]) -> Floats:
        return to_means(texts, self.vectors_)
