"""Whisper on CTranslate2: for an NVIDIA card, and for a model that comes only in that form."""

from collections.abc import Callable, Sequence
from pathlib import Path

import ctranslate2
import numpy as np

from dyadscope.speech.spectrum import Floats
from dyadscope.speech.whisper import MOST_TOKENS, Decoded, Prompt, count_frames, to_features


def has_gpu() -> bool:
    return bool(ctranslate2.get_cuda_device_count())


class CTranslateWhisper:
    def __init__(self, folder: Path, device: str, threads: int = 0) -> None:
        self.model = ctranslate2.models.Whisper(str(folder), device, compute_type="auto", intra_threads=threads)
        if device == "cuda":  # NVIDIA's libraries are loaded, or found missing, only when first needed.
            silence = to_features(np.zeros(1, np.float32), self.model.n_mels)
            self.model.encode(ctranslate2.StorageView.from_array(silence))

    def decode(
        self, sounds: Sequence[Floats], prompt: Prompt, tick: Callable[[], None], carefully: bool
    ) -> list[Decoded]:
        """With `carefully`, it searches with a beam."""
        features = np.concatenate([to_features(sound, self.model.n_mels) for sound in sounds])
        states = self.model.encode(ctranslate2.StorageView.from_array(features))
        results = self.model.generate(
            states,
            [prompt.hint + prompt.start] * len(sounds),
            beam_size=5 if carefully else 1,
            repetition_penalty=1.1 if carefully else 1,
            max_length=2 * MOST_TOKENS,
            return_no_speech_prob=True,
        )
        texts = [[token for token in result.sequences_ids[0] if token < prompt.end] for result in results]
        # It counts the spectrogram's frames, which are two to one of ours, and adds the prompt's last token itself.
        lengths = [2 * count_frames(sound) for sound in sounds]
        alignments = self.model.align(states, prompt.start[:-1], [tokens or [0] for tokens in texts], lengths)
        decoded = []
        for tokens, result, found in zip(texts, results, alignments, strict=True):
            token_of, frame_of = np.array(found.alignments).reshape(-1, 2).T
            firsts = np.minimum(np.searchsorted(token_of, np.arange(len(tokens) + 1)), len(frame_of) - 1)
            decoded.append(Decoded(tokens, found.text_token_probs, frame_of[firsts].tolist(), result.no_speech_prob))
            tick()
        return decoded
