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
from dyadscope.features.text import to_tokens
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


def _cut(text: str) -> Iterator[tuple[int, int, int, bool]]:
    """Each sentence's start, stop and words, and whether it may mention a person. A very long one is cut evenly."""
    parts = [
        own[start : start + _LONGEST] for own in to_sentences(to_tokens(text)) for start in range(0, len(own), _LONGEST)
    ]
    for part, (start, stop) in zip(parts, pairwise([*(part[0].start for part in parts), len(text)]), strict=True):
        stems = {token.word.partition("'")[0] for token in part}
        named = any(text[token.start].isupper() for token in part[1:])
        past = len(part) > 2 and any(word.endswith("ed") or word in ("was", "we", "they") for word in stems)
        yield (
            start,
            stop,
            len(part),
            bool(stems & PERSON_WORDS or named or past or (len(part) > 2 and part[1].word.endswith("s"))),
        )


def parse(job: tuple[Sequence[Turn], Path | str]) -> Parsed:
    turns, model = job
    cuts = [(place, *cut) for place, (_, _, text) in enumerate(turns) for cut in _cut(text)]
    wanted = [i for i, cut in enumerate(cuts) if cut[4]]
    texts = (
        " ".join(NOTE.sub(" ", turns[cuts[i][0]][2][cuts[i][1] : cuts[i][2]]).replace("’", "'").split()) for i in wanted
    )
    weights, tuples, strings, people = [0.0] * len(cuts), [], dict[str, int](), People()
    for i, sentence in zip(wanted, load_parser(model).pipe(texts, batch_size=128), strict=True):
        weights[i] = weigh_sentence(sentence)
        for token in sentence:
            character = people.resolve(token, turns[cuts[i][0]][1])
            for relation, word in find_relations(token) if character else ():
                tuples.append(
                    (
                        i,
                        strings.setdefault(character or "", len(strings)),
                        relation,
                        strings.setdefault(word, len(strings)),
                    )
                )
    stories = find_stories([turns[cut[0]][0] for cut in cuts], [cut[3] for cut in cuts], weights)
    sentences = [(*cut[:3], story) for cut, story in zip(cuts, stories, strict=True)]
    return Parsed(
        np.array(sentences, np.int32).reshape(-1, 4), np.array(tuples, np.int32).reshape(-1, 4), list(strings)
    )
