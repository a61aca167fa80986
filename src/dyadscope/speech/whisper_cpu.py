"""Whisper on ONNX Runtime, built for a CPU.

Decoding is greedy and batched, and words are timed from the attention of that same pass. Halfway through the encoder,
neighbouring frames that are alike are merged, so that its second half and the decoder see fewer.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dyadscope.models.runtime import open_session, softmax
from dyadscope.speech.spectrum import Floats
from dyadscope.speech.whisper import FRAMES, MOST_TOKENS, Decoded, Prompt, count_frames, to_features

_KEPT = 0.6
_LONGEST_RUN = 4
_REPEAT_PENALTY, _RECENT = 0.5, 20


def merge_frames(frames: Floats, spoken: int, rows: int) -> tuple[Floats, NDArray[np.intp]]:
    """Average runs of similar frames, down to `rows`, and give the first frame of each.

    The padding after the first `spoken` frames is merged first.
    """
    centred = frames - frames[:spoken].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6
    change = 1 - np.einsum("ij,ij->i", centred[:-1], centred[1:])
    change[spoken:] -= 2
    change[_LONGEST_RUN - 1 : spoken : _LONGEST_RUN] += 2
    change[spoken :: 2 * _LONGEST_RUN] += 4
    starts = np.append(0, np.sort(np.argsort(-change)[: rows - 1]) + 1)
    sizes = np.diff(starts, append=len(frames)).astype(np.float32)
    return np.asarray(np.add.reduceat(frames, starts) / sizes[:, None], np.float32), starts


def find_path(attention: Floats) -> list[int]:
    """The row at which each token starts, by dynamic time warping of attention by token, head and row."""
    attention = attention / (attention.sum(axis=2, keepdims=True) + 1e-9)
    scores = ((attention - attention.mean(axis=0)) / (attention.std(axis=0) + 1e-9)).mean(axis=1)
    rows = np.arange(scores.shape[1])
    best = np.where(rows, -np.inf, 0)
    entries: list[tuple[NDArray[np.intp], NDArray[np.bool_]]] = []
    for gains in np.cumsum(scores, axis=1, dtype=np.float64):
        # A token takes over at some row, from the token before it on that row or the one before.
        handed = np.maximum(best, np.append(-np.inf, best[:-1])) if entries else best
        options = handed - np.append(0, gains[:-1])
        leading = np.maximum.accumulate(options)
        entries.append((np.maximum.accumulate(np.where(options == leading, rows, 0)), handed > best))
        best = gains + leading
    path, row = [], len(rows) - 1
    for entered, stepped in reversed(entries):
        path.append(int(entered[row]))
        row = path[-1] - int(stepped[path[-1]])
    return path[::-1]


class CpuWhisper:
    def __init__(self, folder: Path, threads: int) -> None:
        self.front, self.back, self.step = (
            open_session(folder / f"{part}.onnx", threads=threads) for part in ("front", "back", "step")
        )
        config = json.loads((folder / "config.json").read_bytes())
        self.barred, self.barred_first = config["suppress_ids"], config["suppress_ids_begin"]

    def _encode(
        self, sounds: Sequence[Floats], kept: float, tick: Callable[[], None]
    ) -> tuple[list[Floats], list[NDArray[np.intp]]]:
        """Every window of a batch gets the same number of rows, so short ones are merged less."""
        longest = max(map(count_frames, sounds))
        bands = self.front.get_inputs()[0].shape[1]
        rows = min(longest, round(kept * FRAMES)) + (FRAMES - longest) // (2 * _LONGEST_RUN)
        heard: list[Floats] = []
        starts = []
        for i, sound in enumerate(sounds):
            frames = self.front.run(None, {"mel": to_features(sound, bands)})[0][0]
            frames, firsts = merge_frames(frames, count_frames(sound), rows)
            parts = self.back.run(None, {"frames": frames[None]})
            heard = heard or [np.empty((len(sounds), *part.shape[1:]), np.float32) for part in parts]
            for whole, part in zip(heard, parts, strict=True):
                whole[i] = part[0]
            starts.append(firsts)
            tick()
        return heard, starts

    def _advance(self, tokens: NDArray[np.int64], past: list[Floats], heard: list[Floats]) -> list[Floats]:
        """Logits and attention after some more tokens. `past` is brought up to date."""
        done, count = past[0].shape[3], tokens.shape[1]
        inputs = {
            "tokens": tokens,
            "positions": np.arange(done, done + count, dtype=np.int64),
            "mask": np.triu(np.full((count, done + count), -np.inf, np.float32), done + 1),
            **{f"past_{i}": each for i, each in enumerate(past)},
            **{f"sound_{i}": each for i, each in enumerate(heard)},
        }
        logits, attention, *past[:] = self.step.run(None, inputs)
        return [logits, attention]

    def decode(
        self, sounds: Sequence[Floats], prompt: Prompt, tick: Callable[[], None], carefully: bool
    ) -> list[Decoded]:
        """With `carefully`, no speech is merged and repeats are discouraged."""
        heard, starts = self._encode(sounds, 1.0 if carefully else _KEPT, tick)
        past = [each[..., :0] if i % 2 == 0 else each[:, :, :0] for i, each in enumerate(heard)]
        opening = np.tile(np.array(prompt.hint + prompt.start[:1], np.int64), (len(sounds), 1))
        no_speech = softmax(self._advance(opening, past, heard)[0])[:, prompt.no_speech]
        steps: list[list[tuple[int, float, Floats]]] = [[] for _ in sounds]
        active = np.arange(len(sounds))
        tokens = np.tile(np.array(prompt.start[1:], np.int64), (len(sounds), 1))
        for position in range(MOST_TOKENS):
            logits, attention = self._advance(tokens, past, heard)
            barred = self.barred if position else self.barred + self.barred_first
            logits[:, barred] = -np.inf
            logits = logits[:, : prompt.end + 1]
            for row, window in enumerate(active if carefully else ()):
                np.subtract.at(logits[row], [token for token, _, _ in steps[window][-_RECENT:]], _REPEAT_PENALTY)
            chosen, probabilities = logits.argmax(axis=1), softmax(logits).max(axis=1)
            for row, window in enumerate(active):
                steps[window].append((int(chosen[row]), float(probabilities[row]), attention[row]))
            # A finished window's row goes to the last one still going, so that nothing large is copied twice.
            for row in np.flatnonzero(chosen == prompt.end)[::-1]:
                for each in (*past, *heard, chosen, active):
                    each[row] = each[len(active) - 1]
                active = active[:-1]
            if not len(active):
                break
            past, heard = ([each[: len(active)] for each in arrays] for arrays in (past, heard))
            tokens = chosen[: len(active), None].astype(np.int64)

        decoded = []
        for sound, own, firsts, silent in zip(sounds, steps, starts, no_speech, strict=True):
            said, sure, attended = zip(*own, strict=True)
            path = find_path(np.stack(attended)[:, :, : np.searchsorted(firsts, count_frames(sound))])
            decoded.append(Decoded(list(said[:-1]), sure[:-1], firsts[path].tolist(), float(silent)))
        return decoded
