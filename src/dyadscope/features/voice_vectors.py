"""A voice as the mean and SD of Whisper's states, halfway up its encoder, where they still hold how it sounds."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dyadscope.conversation import InputError
from dyadscope.features.prosody import to_pieces
from dyadscope.models.runtime import open_session
from dyadscope.speech.spectrum import PER_MS, RATE, Floats, Samples, to_floats
from dyadscope.speech.whisper import FRAME_MS, to_features

_WINDOW = 8 * RATE
_MOST_SECONDS = 90
"""Of a longer sample, an even spread of windows is read. The statistics have settled by then."""


class VoiceEncoder:
    """Several threads may use one."""

    def __init__(self, folder: Path) -> None:
        if not (folder / "front.onnx").exists():
            raise InputError("voice features need a Whisper that dyadscope converted, such as small.en.", file=folder)
        self.session = open_session(folder / "front.onnx")
        self.bands = self.session.get_inputs()[0].shape[1]

    def encode(self, clips: Sequence[Samples]) -> Floats:
        pieces = list(to_pieces(clips, _WINDOW)) or [np.zeros(RATE, np.int16)]
        share = min(_MOST_SECONDS * RATE / sum(map(len, pieces)), 1)
        states = []
        for i in np.linspace(0, len(pieces) - 1, max(round(share * len(pieces)), 1)).round().astype(int):
            sound, ms = to_floats(pieces[i]), len(pieces[i]) // PER_MS
            sound *= 0.05 / (sound.std() + 1e-4)  # How near the microphone stood says nothing of the speaker.
            frames = self.session.run(None, {"mel": to_features(sound, self.bands, ms + 200)})[0][0]
            states.append(frames[: ms // FRAME_MS])
        joined = np.vstack(states)
        return np.concatenate([joined.mean(axis=0), joined.std(axis=0)])
