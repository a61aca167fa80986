"""Parses a conversation once, down to all that the persona model and its report need."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dyadscope.conversation import Conversation, Role
from dyadscope.conversation.notes import NOTE
from dyadscope.features.cache import Arrays
from dyadscope.features.parsing import load_parser
from dyadscope.features.sentences import to_sentences
from dyadscope.features.text import Token, to_tokens
from dyadscope.methods.personae.characters import PERSON_WORDS, People
from dyadscope.methods.personae.relations import find_relations
from dyadscope.methods.personae.stories import find_stories, weigh_sentence

VERSION = 1
"""Raise this when the rules change, so that kept parses are not used."""

_LONGEST = 80
_NARRATORS = (Role.CLIENT, Role.PARENT)

Turn = tuple[str, bool, str]
"""A speaker, whether they are there to tell their own story, and their words."""


class Parsed(NamedTuple):
    """`sentences` has a row of utterance, start, stop and story. `tuples` has sentence, character, relation and word.

    Characters and words are places in `strings`.
    """

    sentences: np.ndarray
    tuples: np.ndarray
    strings: list[str]

    @property
    def utterances(self) -> np.ndarray:
        """The utterance that each sentence is in."""
        return self.sentences[:, 0]

    @property
    def stories(self) -> np.ndarray:
        """The story that each sentence is in, counted from 1, or 0."""
        return self.sentences[:, 3]

    def to_arrays(self) -> Arrays:
        return {
            "sentences": self.sentences,
            "tuples": self.tuples,
            "strings": np.frombuffer(json.dumps(self.strings).encode(), np.uint8),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Parsed":
        return cls(arrays["sentences"], arrays["tuples"], json.loads(arrays["strings"].tobytes()))


def to_turns(conversation: Conversation) -> list[Turn]:
    roles = conversation.roles
    return [(said.speaker, roles[said.speaker] in _NARRATORS, said.text) for said in conversation.utterances]


class _Sentence(NamedTuple):
    """`start` and `stop` are places in its turn's text, and `size` is in words."""

    turn: int
    speaker: str
    tells_own: bool
    start: int
    stop: int
    size: int
    text: str
    worth_parsing: bool


def _may_mention_person(tokens: Sequence[Token], text: str) -> bool:
    stems = {token.word.partition("'")[0] for token in tokens}
    if stems & PERSON_WORDS or any(text[token.start].isupper() for token in tokens[1:]):
        return True
    past = any(word.endswith("ed") or word in ("was", "we", "they") for word in stems)
    return len(tokens) > 2 and (past or tokens[1].word.endswith("s"))


def _cut(turns: Sequence[Turn]) -> Iterator[_Sentence]:
    """A very long sentence is cut into parts."""
    for turn, (speaker, tells_own, text) in enumerate(turns):
        parts = [
            sentence[first : first + _LONGEST]
            for sentence in to_sentences(to_tokens(text))
            for first in range(0, len(sentence), _LONGEST)
        ]
        edges = pairwise([*(part[0].start for part in parts), len(text)])
        for part, (start, stop) in zip(parts, edges, strict=True):
            yield _Sentence(
                turn=turn,
                speaker=speaker,
                tells_own=tells_own,
                start=start,
                stop=stop,
                size=len(part),
                text=text[start:stop],
                worth_parsing=_may_mention_person(part, text),
            )


def _to_plain(text: str) -> str:
    return " ".join(NOTE.sub(" ", text).replace("’", "'").split())


def parse(job: tuple[Sequence[Turn], Path | str]) -> Parsed:
    turns, model = job
    sentences = list(_cut(turns))
    wanted = [i for i, sentence in enumerate(sentences) if sentence.worth_parsing]
    parses = load_parser(model).pipe((_to_plain(sentences[i].text) for i in wanted), batch_size=128)
    strings: dict[str, int] = {}

    def to_number(string: str) -> int:
        return strings.setdefault(string, len(strings))

    people = People()
    weights = [0.0] * len(sentences)
    tuples = []
    for i, tokens in zip(wanted, parses, strict=True):
        weights[i] = weigh_sentence(tokens)
        for token in tokens:
            if character := people.resolve(token, sentences[i].tells_own):
                for relation, word in find_relations(token):
                    tuples.append((i, to_number(character), relation, to_number(word)))
    stories = find_stories([each.speaker for each in sentences], [each.size for each in sentences], weights)
    rows = [(each.turn, each.start, each.stop, story) for each, story in zip(sentences, stories, strict=True)]
    return Parsed(np.array(rows, np.int32).reshape(-1, 4), np.array(tuples, np.int32).reshape(-1, 4), list(strings))
