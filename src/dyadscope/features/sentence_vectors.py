"""Texts to vectors, from a pretrained sentence encoder on ONNX Runtime."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from dyadscope.models.runtime import THREADS, open_session, to_batches
from dyadscope.speech.progress import Progress, Workers, quiet

FILES = ("sentences.onnx", "sentences.json")
VIEWS = 5

_PREFIX = "query: "  # E5 was trained with it.
_PREFIX_TOKENS, _EDGE, _LONGEST = 3, 8, 256


class SentenceEncoder:
    def __init__(self, folder: Path, progress: Progress = quiet) -> None:
        self.folder, self.workers = folder, Workers(THREADS, progress)
        self.session = open_session(folder / FILES[0])
        self.tokenizer = Tokenizer.from_file(str(folder / FILES[1]))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()

    def copy_to(self, folder: Path) -> None:
        """So that a model built on it needs no download."""
        for name in FILES:
            shutil.copyfile(self.folder / name, folder / name)

    def encode(self, texts: Sequence[str], views: int = VIEWS, *, quietly: bool = False) -> NDArray[np.float32]:
        """By text, view and dimension. A long text loses its middle.

        The first view is the encoder's own summary of the meaning. The others come from lower layers, which keep
        more of the form: their mean, their peaks, the last words and the first words.
        """
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        whole = (each.ids for each in self.tokenizer.encode_batch_fast([_PREFIX + text for text in rows]))
        ids = [each[: _LONGEST // 2] + each[_LONGEST // 2 :][-_LONGEST // 2 :] for each in whole]

        def run(batch: list[int]) -> NDArray[np.float32]:
            middle, high, top = self.session.run(None, {"ids": np.array([ids[i] for i in batch], np.int64)})
            last, first = high[:, -_EDGE - 1 :], high[:, _PREFIX_TOKENS : _PREFIX_TOKENS + _EDGE]
            return np.stack([top.mean(1), middle.mean(1), high.max(1), last.mean(1), first.mean(1)][:views], axis=1)

        batches = list(to_batches([len(each) for each in ids]))
        np.random.default_rng(0).shuffle(batches)  # So that the time left can be told from the time spent.
        workers = Workers(THREADS) if quietly else self.workers
        vectors = np.concatenate(workers.map("Reading the words", run, batches))
        return vectors[np.argsort(np.concatenate(batches))[[rows[text] for text in texts]]]
