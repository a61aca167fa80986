"""Runs a saved coder on ONNX Runtime."""

import os
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from dyadscope.conversation import MODEL_PREFIX, InputError
from dyadscope.features.context import Line, to_context
from dyadscope.features.text import MARKS, Phrase
from dyadscope.learning.card import Card
from dyadscope.learning.vocabulary import Encoded, Vocabulary
from dyadscope.models.runtime import open_session

Floats = NDArray[np.float32]

_BATCH_TOKENS = 384
_MOST_THREADS = 8
_HEAD_LINES = 1024


class Reading(NamedTuple):
    """A phrase's vector, and per word the logit that a unit starts there: without and with a comma before."""

    vector: Floats
    cuts: Floats


class Coder:
    """A model folder, loaded. It holds only data: two ONNX graphs, a tokenizer and a card."""

    def __init__(self, folder: Path, *, threads: int | None = None) -> None:
        self.threads = threads or min(os.cpu_count() or 1, _MOST_THREADS)
        self.card = Card.from_folder(folder)
        self.name = MODEL_PREFIX + self.card.name
        try:
            self.vocabulary = Vocabulary(Tokenizer.from_file(str(folder / "tokenizer.json")))
            self.encoder = open_session(folder / "encoder.onnx")
            self.head = open_session(folder / "head.onnx")
        except Exception as error:  # Neither library has a narrower base class.
            raise InputError(f"the model's files are damaged ({error}). Copy it again.", file=folder) from error

    def encode(self, batches: list[NDArray[np.int64]]) -> list[list[Floats]]:
        """Run the encoder. For batches this small, a thread each is faster than sharing one among threads."""
        if len(batches) < 2:
            return [self.encoder.run(None, {"ids": ids}) for ids in batches]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(lambda ids: self.encoder.run(None, {"ids": ids}), batches))


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)  # type: ignore[no-any-return]


def _to_batches(encoded: list[Encoded]) -> Iterator[list[int]]:
    """Phrases of one length go together, so that no time is spent on padding."""
    order = sorted(range(len(encoded)), key=lambda i: len(encoded[i].ids))
    for length, group in groupby(order, key=lambda i: len(encoded[i].ids)):
        same, size = list(group), _BATCH_TOKENS // length
        yield from (same[start : start + size] for start in range(0, len(same), size))


class Predictor:
    """A coder at work on one job, on any number of threads. It remembers the job's recent phrases."""

    def __init__(self, coder: Coder, *, remembered: int = 20_000) -> None:
        self.coder = coder
        self._remembered = remembered
        self._lock = Lock()
        self._readings: OrderedDict[Phrase, Reading] = OrderedDict()

    def read(self, phrases: Iterable[Phrase]) -> dict[Phrase, Reading]:
        """Encode phrases. One call for many is faster than many calls."""
        wanted = dict.fromkeys(phrases)
        with self._lock:
            readings = {phrase: self._readings[phrase] for phrase in wanted if phrase in self._readings}
        new = [phrase for phrase in wanted if phrase not in readings]
        encoded = self.coder.vocabulary.encode(new)
        batches = list(_to_batches(encoded))
        outputs = self.coder.encode([np.array([encoded[i].ids for i in batch], np.int64) for batch in batches])
        for batch, (vectors, cuts) in zip(batches, outputs, strict=True):
            for row, i in enumerate(batch):
                starts = [at for at, word in zip(encoded[i].starts, new[i], strict=True) if word not in MARKS]
                readings[new[i]] = Reading(vectors[row], cuts[row, starts])
        with self._lock:
            for phrase, reading in readings.items():
                self._readings[phrase] = reading
                self._readings.move_to_end(phrase)
            while len(self._readings) > self._remembered:
                self._readings.popitem(last=False)
        return {phrase: readings[phrase] for phrase in wanted}

    def _run_head(self, phrases: Sequence[Phrase], neighbours: NDArray[np.int64], features: Floats) -> Floats:
        outputs = []
        for start in range(0, len(phrases), _HEAD_LINES):
            stop = min(start + _HEAD_LINES, len(phrases))
            lines = np.column_stack([np.arange(start, stop), neighbours[start:stop]])
            # With -1 (no line) always present and first, it takes row 0, as the head expects.
            needed, rows = np.unique(np.append(lines, -1), return_inverse=True)
            said = [phrases[i] for i in needed[1:]]
            readings = self.read(said)
            vectors = [readings[phrase].vector for phrase in said]
            inputs = {
                "vectors": np.stack([np.zeros_like(vectors[0]), *vectors]),
                "rows": rows[:-1].reshape(lines.shape).astype(np.int64),
                "features": features[start:stop],
            }
            outputs.append(self.coder.head.run(["labels"], inputs)[0])
        return np.concatenate(outputs)

    def predict_labels(self, lines: Sequence[Line]) -> list[dict[str, float]]:
        """Calibrated probabilities of each line's labels, in context. Empty for a role that has none."""
        if not lines:
            return []
        logits = self._run_head([line.phrase for line in lines], *to_context(lines))
        predictions: list[dict[str, float]] = [{} for _ in lines]
        first = 0
        for role, labels in self.coder.card.labels.items():
            own = [i for i, line in enumerate(lines) if line.role == role]
            if labels:
                table = softmax(logits[own, first : first + len(labels)] / self.coder.card.temperature)
                for i, row in zip(own, table.tolist(), strict=True):
                    predictions[i] = dict(zip(labels, row, strict=True))
            first += len(labels)
        return predictions
