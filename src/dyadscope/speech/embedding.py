"""A vector for the voice in each stretch of sound, from the GE2E speaker encoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dyadscope.models.runtime import open_session
from dyadscope.speech.audio import Recording, Span
from dyadscope.speech.progress import Workers
from dyadscope.speech.spectrum import PER_MS, Floats, Samples, to_floats, to_mel

_PART = 1600 * PER_MS  # The length that the encoder was trained on.
_MOST_PARTS = 2
_LEVEL = 10 ** (-30 / 20)
_BATCH = 32


def to_unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9), dtype=np.float32)


def embed(recording: Recording, groups: Sequence[Sequence[Span]], model: Path, workers: Workers) -> Floats:
    """A vector for each group of spans, heard end to end. A long one is sampled in parts, which are averaged."""
    session = open_session(model)
    parts: list[tuple[int, Samples]] = []
    for owner, spans in enumerate(groups):
        sound = np.concatenate([recording.cut(span) for span in spans]) if len(spans) > 1 else recording.cut(spans[0])
        pieces = np.array_split(sound, max(round(len(sound) / _PART), 1))
        parts += [(owner, piece) for piece in pieces[:: -(-len(pieces) // _MOST_PARTS)]]
    parts.sort(key=lambda part: len(part[1]))

    def listen(batch: Sequence[tuple[int, Samples]]) -> Floats:
        sounds = [np.pad(to_floats(samples), (0, 400 * (len(samples) < 400))) for _, samples in batch]
        mels = [to_mel(sound * (_LEVEL / (np.sqrt(np.square(sound).mean()) + 1e-7)), 40) for sound in sounds]
        lengths = np.array([len(mel) for mel in mels], dtype=np.int32)
        padded = np.stack([np.pad(mel, ((0, lengths.max() - len(mel)), (0, 0))) for mel in mels], axis=1)
        return to_unit(session.run(None, {"mel": padded, "lengths": lengths})[0][0])

    heard = workers.map("Telling voices apart", listen, [parts[i : i + _BATCH] for i in range(0, len(parts), _BATCH)])
    sums = np.zeros((len(groups), heard[0].shape[1]), dtype=np.float32)
    np.add.at(sums, [owner for owner, _ in parts], np.concatenate(heard))
    return to_unit(sums)
