"""Runs a saved coder on ONNX Runtime."""

import copy
import shutil
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from dyadscope.conversation import MODEL_PREFIX, Code, Conversation
from dyadscope.features.context import NOWHERE, SLOTS, Line, to_context
from dyadscope.features.text import MARKS, Phrase, to_phrase
from dyadscope.learning.card import Card, explain_damage
from dyadscope.learning.vocabulary import Vocabulary
from dyadscope.models.runtime import THREADS, open_session, softmax, to_batches

Floats = NDArray[np.float32]

FILES = ("tokenizer.json", "encoder.onnx", "head.onnx")
ADAPTATION = "adaptation.safetensors"

_HEAD_LINES = 1024


class Reading(NamedTuple):
    """A phrase's vector, and per word the logit that a unit starts there: without and with a comma before."""

    vector: Floats
    cuts: Floats


class Described(NamedTuple):
    """The numbers of one role's lines, and a row of `logits` and of `inputs` for each."""

    role: str
    lines: list[int]
    logits: Floats
    inputs: Floats


class Coder:
    """A model folder, loaded. It holds only data: two ONNX graphs, a tokenizer, a card and any adaptation."""

    def __init__(self, folder: Path, *, threads: int | None = None) -> None:
        self.threads = threads or THREADS
        self.folder = folder
        self.card = Card.from_folder(folder)
        self.name = MODEL_PREFIX + self.card.name
        with explain_damage(folder):
            self.vocabulary = Vocabulary(Tokenizer.from_file(str(folder / "tokenizer.json")))
            self.encoder = open_session(folder / "encoder.onnx")
            self.head = open_session(folder / "head.onnx")
            self.adaptation = load_file(folder / ADAPTATION) if self.card.settings.get("adapted") else {}

    def encode(self, batches: list[NDArray[np.int64]]) -> list[list[Floats]]:
        """Run the encoder. For batches this small, a thread each is faster than sharing one among threads."""
        if len(batches) < 2:
            return [self.encoder.run(None, {"ids": ids}) for ids in batches]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(lambda ids: self.encoder.run(None, {"ids": ids}), batches))


def to_code(probabilities: Mapping[str, float], coder: str) -> Code:
    ranked = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
    likely = {label: round(probabilities[label], 3) for label in ranked if probabilities[label] >= 0.001}
    return Code(ranked[0], coder, likely[ranked[0]], ranked[1], likely)


def _join_views(logits: Floats) -> Floats:
    """The first view has all the context, and chooses the label. Any other view changes only how sure that is."""
    whole = softmax(logits[0])
    mean = softmax(logits).mean(0)
    rows = np.arange(len(mean))
    chosen = whole.argmax(1)
    mean[rows, chosen] = mean.max(1) * np.where(mean.argmax(1) == chosen, 1, 1.01)
    return np.log(mean + 1e-12)  # type: ignore[no-any-return]


class Predictor:
    """A coder at work on one job, on any number of threads. It remembers the job's recent phrases."""

    def __init__(self, coder: Coder, *, remembered: int = 20_000) -> None:
        self.coder = coder
        self.adaptation = dict(coder.adaptation)
        self._remembered = remembered
        self._lock = Lock()
        self._readings: OrderedDict[Phrase, Reading] = OrderedDict()

    def adapted(self, adaptation: Mapping[str, Floats]) -> "Predictor":
        """A predictor with another adaptation, which shares what this one remembers."""
        other = copy.copy(self)
        other.adaptation = dict(adaptation)
        return other

    def read(self, phrases: Iterable[Phrase]) -> dict[Phrase, Reading]:
        """Encode phrases. One call for many is faster than many calls."""
        wanted = dict.fromkeys(phrases)
        with self._lock:
            readings = {phrase: self._readings[phrase] for phrase in wanted if phrase in self._readings}
        new = [phrase for phrase in wanted if phrase not in readings]
        encoded = self.coder.vocabulary.encode(new)
        batches = list(to_batches([len(each.ids) for each in encoded]))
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

    def read_states(self, phrases: list[Phrase]) -> Floats:
        """The half of each phrase's vector that was fine-tuned."""
        readings = self.read(phrases)
        return np.stack([np.split(readings[phrase].vector, 2)[0] for phrase in phrases])

    def copy_to(self, folder: Path) -> None:
        for name in FILES:
            shutil.copyfile(self.coder.folder / name, folder / name)

    def _run_head(self, phrases: Sequence[Phrase], views: list[NDArray[np.int64]], features: Floats) -> Floats:
        """The logits, by view of the neighbours and then by line."""
        outputs = []
        for start in range(0, len(phrases), _HEAD_LINES):
            stop = min(start + _HEAD_LINES, len(phrases))
            lines = np.vstack([np.column_stack([np.arange(start, stop), view[start:stop]]) for view in views])
            # With -1 (no line) always present and first, it takes row 0, as the head expects.
            needed, rows = np.unique(np.append(lines, -1), return_inverse=True)
            said = [phrases[i] for i in needed[1:]]
            readings = self.read(said)
            vectors = [readings[phrase].vector for phrase in said]
            inputs = {
                "vectors": np.stack([np.zeros_like(vectors[0]), *vectors]),
                "rows": rows[:-1].reshape(lines.shape).astype(np.int64),
                "features": np.tile(features[start:stop], (len(views), 1)),
            }
            outputs.append(self.coder.head.run(["labels"], inputs)[0].reshape(len(views), stop - start, -1))
        return np.concatenate(outputs, axis=1)

    def describe(self, lines: Sequence[Line], *, with_inputs: bool) -> Iterator[Described]:
        """What the network makes of each role's lines. The inputs are those that an adaptation weighs."""
        neighbours, features = to_context(lines)
        views = [neighbours]
        if hidden := self.coder.card.settings.get("second_view"):
            views.append(np.where(np.isin(SLOTS, hidden), NOWHERE, neighbours))
        with explain_damage(self.coder.folder):
            logits = self._run_head([line.phrase for line in lines], views, features) / self.coder.card.temperature
        first = 0
        for role, labels in self.coder.card.labels.items():
            own = [i for i, line in enumerate(lines) if line.role == role]
            inputs = np.ones((len(own), 1), np.float32)
            if with_inputs and own:
                readings = self.read(lines[i].phrase for i in own)
                halves = np.stack([readings[lines[i].phrase].vector for i in own]).reshape(len(own), 2, -1)
                halves /= np.linalg.norm(halves, axis=2, keepdims=True) + 1e-9
                inputs = np.hstack([halves.reshape(len(own), -1), features[own] / 4, inputs / 4])
            if labels and own:
                yield Described(role, own, _join_views(logits[:, own, first : first + len(labels)]), inputs)
            first += len(labels)

    def predict_labels(self, lines: Sequence[Line]) -> list[dict[str, float]]:
        """Calibrated probabilities of each line's labels, in context. Empty for a role that has none."""
        if not lines:
            return []
        predictions: list[dict[str, float]] = [{} for _ in lines]
        for role, own, logits, inputs in self.describe(lines, with_inputs=bool(self.adaptation)):
            with explain_damage(self.coder.folder):
                table = softmax(logits + inputs @ self.adaptation[role] if role in self.adaptation else logits)
                for i, row in zip(own, table.tolist(), strict=True):
                    predictions[i] = dict(zip(self.coder.card.labels[role], row, strict=True))
        return predictions


def to_lines(conversation: Conversation) -> dict[int, Line]:
    """The lines that have words, by their place."""
    roles = conversation.roles
    return {
        i: Line(said.speaker, roles[said.speaker], phrase)
        for i, said in enumerate(conversation.utterances)
        if (phrase := to_phrase(said.text))
    }


def code_lines(conversation: Conversation, predictor: Predictor) -> Conversation:
    """Code, with no rules, each line that no person has coded."""
    units = list(conversation.utterances)
    lines = to_lines(conversation)
    for i, probabilities in zip(lines, predictor.predict_labels(list(lines.values())), strict=True):
        given = units[i].code
        if probabilities and (given is None or given.by_model):
            units[i] = replace(units[i], code=to_code(probabilities, predictor.coder.name))
    return replace(conversation, utterances=tuple(units))
