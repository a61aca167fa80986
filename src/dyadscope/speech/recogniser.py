"""Whisper on windows of up to 30 seconds: words, with times and confidence.

Three things make it faster than the usual way on a CPU. The encoder runs on ONNX Runtime. Partway through it,
neighbouring frames that are alike are merged, so its last layers and the decoder see fewer. And decoding is greedy,
with a beam search over every frame only for a window whose result looks wrong.
"""

import logging
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from dyadscope.conversation import Word
from dyadscope.models.runtime import open_session
from dyadscope.speech.spectrum import PER_MS, Floats, to_mel

logger = logging.getLogger(__name__)

WINDOW_MS = 30_000

_FRAME_MS = 20
_FRAMES = WINDOW_MS // _FRAME_MS
_KEPT = 0.6
_LONGEST_RUN = 4
_MOST_TOKENS = 224
_NO_SPEECH = 0.6
_LEAST_LOG_PROBABILITY = -1.0
_MOST_COMPRESSION = 2.4
# Whisper copies the style of its prompt, so this keeps it punctuating.
_STYLE = "Okay, what's that? Yes, it is."


class _Encoded(NamedTuple):
    """The encoder's output for a batch and, per window, the first 20 ms frame that each row stands for."""

    states: Any
    starts: list[NDArray[np.intp]]


def merge_frames(frames: Floats, spoken: int, rows: int) -> tuple[Floats, NDArray[np.intp]]:
    """Average runs of similar frames, down to `rows`. The padding after the first `spoken` is merged first."""
    centred = frames - frames[:spoken].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6
    change = 1 - np.einsum("ij,ij->i", centred[:-1], centred[1:])
    change[spoken:] -= 2
    change[_LONGEST_RUN - 1 : spoken : _LONGEST_RUN] += 2
    change[spoken :: 2 * _LONGEST_RUN] += 4
    starts = np.append(0, np.sort(np.argsort(-change)[: rows - 1]) + 1)
    sizes = np.diff(starts, append=len(frames)).astype(np.float32)
    return np.add.reduceat(frames, starts) / sizes[:, None], starts


def _open_on_gpu(folder: Path) -> Any:
    if not ctranslate2.get_cuda_device_count():
        return None
    try:
        model = ctranslate2.models.Whisper(str(folder), "cuda", compute_type="auto")
        # NVIDIA's libraries are loaded only when first needed.
        model.encode(ctranslate2.StorageView.from_array(np.zeros((1, model.n_mels, 2 * _FRAMES), np.float32)))
    except RuntimeError as error:
        logger.warning("The graphics card can't be used (%s), so the processor is.", error)
        return None
    return model


class Recogniser:
    """`workers` threads may call `hear` at once. `terms` are names and words to expect."""

    def __init__(self, folder: Path, *, workers: int, threads: int = 1, terms: Sequence[str] = ()) -> None:
        self.model = _open_on_gpu(folder) or ctranslate2.models.Whisper(
            str(folder), compute_type="int8", inter_threads=workers, intra_threads=threads
        )
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.encoder = None
        if self.model.device == "cpu" and (folder / "front.onnx").exists():
            self.encoder = [open_session(folder / f"{part}.onnx", threads=threads) for part in ("front", "back")]
        task = ["<|en|>", "<|transcribe|>"] * self.model.is_multilingual
        self.start = [self.tokenizer.token_to_id(token) for token in ("<|startoftranscript|>", *task)]
        hint = f" {', '.join(terms)}." * bool(terms) + f" {_STYLE}"
        self.prompt = [
            self.tokenizer.token_to_id("<|startofprev|>"),
            *self.tokenizer.encode(hint, add_special_tokens=False).ids[-200:],
            *self.start,
            self.tokenizer.token_to_id("<|notimestamps|>"),
        ]

    def _to_mel(self, sound: Floats) -> Floats:
        power = to_mel(np.pad(sound, (0, WINDOW_MS * PER_MS - len(sound))), self.model.n_mels)
        log = np.log10(np.maximum(power, 1e-10))
        return np.ascontiguousarray(((np.maximum(log, log.max() - 8) + 4) / 4).T[None])

    def _encode(self, sounds: Sequence[Floats], kept: float, tick: Callable[[], None]) -> _Encoded:
        mels, spoken = [self._to_mel(sound) for sound in sounds], [_count_frames(sound) for sound in sounds]
        if self.encoder is None:
            states = self.model.encode(ctranslate2.StorageView.from_array(np.concatenate(mels)))
            return _Encoded(states, [np.arange(_FRAMES)] * len(sounds))
        # Every window of a batch needs the same number of rows. Short windows are merged less.
        rows = min(max(spoken), round(kept * _FRAMES)) + (_FRAMES - max(spoken)) // (2 * _LONGEST_RUN)
        front, back = self.encoder
        outputs, starts = [], []
        for mel, count in zip(mels, spoken, strict=True):
            frames, firsts = merge_frames(front.run(None, {"mel": mel})[0][0], count, min(rows, _FRAMES))
            outputs.append(back.run(None, {"frames": frames[None]})[0])
            starts.append(firsts)
            tick()
        return _Encoded(ctranslate2.StorageView.from_array(np.concatenate(outputs)), starts)

    def _to_tokens(self, result: Any) -> tuple[list[int], bool]:
        """A window's tokens, and whether they look sound. Noise has none."""
        if result.no_speech_prob > _NO_SPEECH and result.scores[0] < _LEAST_LOG_PROBABILITY / 2:
            return [], True
        end = self.tokenizer.token_to_id("<|endoftext|>")
        tokens = [token for token in result.sequences_ids[0] if token < end]
        text = self.tokenizer.decode(tokens).encode()
        loops = len(text) > _MOST_COMPRESSION * len(zlib.compress(text)) or len(tokens) >= _MOST_TOKENS - 1
        return tokens, not (loops or result.scores[0] < _LEAST_LOG_PROBABILITY)

    def _to_words(self, tokens: list[int], found: Any, starts: NDArray[np.intp]) -> list[Word]:
        token_of, row_of = np.array(found.alignments).reshape(-1, 2).T
        firsts = row_of[np.minimum(np.searchsorted(token_of, np.arange(len(tokens) + 1)), len(row_of) - 1)]
        times, probabilities = (starts[firsts] * _FRAME_MS).tolist(), found.text_token_probs
        pieces = [self.tokenizer.id_to_token(token) for token in tokens]
        opens = [i for i, piece in enumerate(pieces) if piece.startswith("Ġ") or not i]
        words = []
        for first, stop in zip(opens, [*opens[1:], len(tokens)], strict=True):
            # The time and the doubt of a punctuation mark are not the word's.
            said = [i for i in range(first, stop) if any(map(str.isalnum, pieces[i].lstrip("Ġ")))] or [first]
            confidence = round(float(np.prod([probabilities[i] for i in said])), 3)
            if text := self.tokenizer.decode(tokens[first:stop]).strip():
                words.append(Word(times[said[0]], times[said[-1] + 1], text, confidence))
        return words

    def hear(self, sounds: Sequence[Floats], tick: Callable[[], None], *, carefully: bool = False) -> list[list[Word]]:
        """Each window's words, timed from its start. `tick` is called as each is encoded."""
        encoded = self._encode(sounds, 1.0 if carefully else _KEPT, tick)
        results = self.model.generate(
            encoded.states,
            [self.prompt] * len(sounds),
            beam_size=5 if carefully else 1,
            repetition_penalty=1.1 if carefully else 1,
            max_length=2 * _MOST_TOKENS,
            return_scores=True,
            return_no_speech_prob=True,
        )
        decoded = [self._to_tokens(result) for result in results]
        # CTranslate2 counts the spectrogram's frames, which are two to a row.
        lengths = [
            2 * int(np.searchsorted(starts, _count_frames(s))) for starts, s in zip(encoded.starts, sounds, strict=True)
        ]
        found = self.model.align(
            encoded.states, self.start, [tokens or [0] for tokens, _ in decoded], lengths, median_filter_width=3
        )
        heard = []
        for sound, (tokens, is_sound), alignment, starts in zip(sounds, decoded, found, encoded.starts, strict=True):
            if is_sound or carefully:
                heard.append(self._to_words(tokens, alignment, starts) if tokens else [])
            else:
                heard += self.hear([sound], lambda: None, carefully=True)
        return heard


def _count_frames(sound: Floats) -> int:
    return max(len(sound) // PER_MS // _FRAME_MS, 8)
