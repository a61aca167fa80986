"""Windows of sound to words, with times and confidence. A window whose result looks wrong is decoded again."""

import logging
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from dyadscope.conversation import Word
from dyadscope.speech.spectrum import Floats
from dyadscope.speech.whisper import FRAME_MS, MOST_TOKENS, Decoded, Engine, Prompt
from dyadscope.speech.whisper_cpu import CpuWhisper
from dyadscope.speech.whisper_ctranslate import CTranslateWhisper, has_gpu

logger = logging.getLogger(__name__)

_NO_SPEECH = 0.6
_LEAST_LOG_PROBABILITY = -1.0
_MOST_COMPRESSION = 2.4
_ENGLISH_ONLY_END = 50_256
# Whisper copies the style of its prompt. This one brings back lost punctuation, but can end a window early.
_STYLE = " Well, what's that over there? I don't know."
_UNPUNCTUATED = re.compile(r"(?:[\w']+ ){45}")


def _open(folder: Path, cores: int) -> Engine:
    if has_gpu():
        try:
            return CTranslateWhisper(folder, "cuda")
        except RuntimeError as error:
            logger.warning("The graphics card can't be used (%s), so the processor is.", error)
    if (folder / "step.onnx").exists():
        return CpuWhisper(folder, cores)
    return CTranslateWhisper(folder, "cpu", cores)


def _to_score(decoded: Decoded) -> float:
    return float(np.log(decoded.probabilities).mean())


def _is_noise(decoded: Decoded) -> bool:
    """Whisper's own test, or else a window in which it half doubts there is speech and finds only a hesitant word."""
    if not decoded.tokens or (decoded.no_speech > _NO_SPEECH and _to_score(decoded) < _LEAST_LOG_PROBABILITY):
        return True
    return decoded.no_speech > _NO_SPEECH / 3 and len(set(decoded.tokens)) <= 6 and decoded.probabilities[0] < 0.5


class Recogniser:
    """`terms` are names and words to expect."""

    def __init__(self, folder: Path, *, cores: int, terms: Sequence[str] = ()) -> None:
        self.engine = _open(folder, cores)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.terms = f" {', '.join(terms)}." if terms else ""

    def _to_prompt(self, hint: str) -> Prompt:
        def special(name: str) -> int:
            return int(self.tokenizer.token_to_id(f"<|{name}|>") or 0)

        task = () if special("endoftext") == _ENGLISH_ONLY_END else ("en", "transcribe")
        start = [special(name) for name in ("startoftranscript", *task, "notimestamps")]
        hint_tokens = self.tokenizer.encode(hint, add_special_tokens=False).ids[-200:]
        before = [special("startofprev"), *hint_tokens] if hint else []
        # The token for no speech has had two names, but one place.
        return Prompt(hint=before, start=start, end=special("endoftext"), no_speech=start[-1] - 1)

    def _looks_wrong(self, decoded: Decoded) -> bool:
        text = self.tokenizer.decode(decoded.tokens)
        repetitive = len(text) > _MOST_COMPRESSION * len(zlib.compress(text.encode()))
        loops = repetitive or len(decoded.tokens) >= MOST_TOKENS - 1
        return loops or _to_score(decoded) < _LEAST_LOG_PROBABILITY or bool(_UNPUNCTUATED.search(text))

    def _to_words(self, decoded: Decoded) -> list[Word]:
        tokens, probabilities, frames, _ = decoded
        pieces = [self.tokenizer.id_to_token(token) or "" for token in tokens]
        opens = [i for i, piece in enumerate(pieces) if piece.startswith("Ġ") or not i]
        words = []
        for first, stop in zip(opens, [*opens[1:], len(tokens)], strict=False):
            # The time and the doubt of a punctuation mark are not the word's.
            said = [i for i in range(first, stop) if any(map(str.isalnum, pieces[i].lstrip("Ġ")))] or [first]
            confidence = round(float(np.prod([probabilities[i] for i in said])), 3)
            if text := self.tokenizer.decode(tokens[first:stop]).strip():
                words.append(Word(frames[said[0]] * FRAME_MS, frames[said[-1] + 1] * FRAME_MS, text, confidence))
        return words

    def hear(self, sounds: Sequence[Floats], tick: Callable[[], None]) -> list[list[Word]]:
        """Each window's words, timed from its start. `tick` is called as each is encoded."""
        heard = []
        windows = self.engine.decode(sounds, self._to_prompt(self.terms), tick, carefully=False)
        for sound, decoded in zip(sounds, windows, strict=True):
            is_noise = _is_noise(decoded)
            if not is_noise and self._looks_wrong(decoded):
                (again,) = self.engine.decode(
                    [sound], self._to_prompt(self.terms + _STYLE), lambda: None, carefully=True
                )
                decoded = again if again.tokens and not self._looks_wrong(again) else decoded
            heard.append([] if is_noise else self._to_words(decoded))
        return heard
