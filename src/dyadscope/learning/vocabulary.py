"""Phrases to an encoder's token numbers, the same way in training and in use."""

from typing import NamedTuple

from tokenizers import Tokenizer

from dyadscope.features.text import Phrase

LONGEST = 96
"""The most tokens of one phrase that an encoder reads."""


class Encoded(NamedTuple):
    """Token numbers, and the position of each word's first token."""

    ids: list[int]
    starts: list[int]


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer = tokenizer
        self._first, self._last = tokenizer.encode("").ids

    def encode(self, phrases: list[Phrase]) -> list[Encoded]:
        """Encode each phrase. One that is too long loses its end, but keeps a final question mark."""
        words = list({word for phrase in phrases for word in phrase})
        # An apostrophe or a second dot would cost a token and tell nothing. RoBERTa marks a word by its space.
        spelled = [" " + word.replace("'", " ").replace("...", ".") for word in words]
        encodings = self.tokenizer.encode_batch_fast(spelled, add_special_tokens=False)
        pieces = {word: encoding.ids for word, encoding in zip(words, encodings, strict=True)}
        encoded = []
        for phrase in phrases:
            ids, starts = [self._first], []
            for word in phrase:
                starts.append(min(len(ids), LONGEST - 2))
                ids += pieces[word]
            if len(ids) >= LONGEST:
                ids[LONGEST - 2 :] = ids[-1:]
            encoded.append(Encoded([*ids, self._last], starts))
        return encoded

    def knows(self, word: str) -> bool:
        """Whether a word is common enough to be one token."""
        return len(self.tokenizer.encode(word, add_special_tokens=False).ids) == 1
