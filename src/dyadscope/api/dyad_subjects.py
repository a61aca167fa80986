"""Conversations of two people as the subjects of a rater, such as of the alliance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize

from dyadscope.api.plan import Plan
from dyadscope.api.subjects import Settings
from dyadscope.conversation import Conversation, InputError, Role, Utterance
from dyadscope.features.design import Design, Part, hash_terms, to_terms
from dyadscope.features.dyad import THEMES, Floats, measure_themes, measure_turns, to_ending
from dyadscope.features.sentence_vectors import SentenceEncoder
from dyadscope.features.text import to_phrase
from dyadscope.learning.folds import Index
from dyadscope.learning.linear import Linear
from dyadscope.learning.search import Block, Features, UnitScaler, to_objects
from dyadscope.learning.text_features import Texts

# Of each speaker's words: all, the last third, the last two turns and the themes. The last is of their turn-taking.
_WEIGHTS = (0.2, 0.2, 0.2, 0.2, 0.15, 0.15, 0.1, 0.1, 0.15)
_CHUNK = 50
_WORDS_AND_SIGNS = r"\w+|[^\w\s]"  # The default drops "I" and "!", and makes the baseline weaker than it need be.


def _encode(conversations: Sequence[Conversation], encoder: SentenceEncoder, plan: Plan) -> list[Floats]:
    """A unit vector per turn. Conversations go in lots, which keeps both the batches full and the memory small."""
    found = []
    cache = plan.sources.cache
    for start in range(0, len(conversations), _CHUNK):
        lot = conversations[start : start + _CHUNK]
        texts = [said.text for each in lot for said in each.utterances]
        vectors = cache.get("e5-turns", texts, lambda: encoder.encode(texts, 1, quietly=True)[:, 0].astype(np.float16))  # noqa: B023
        found += np.split(vectors, np.cumsum([len(each.utterances) for each in lot])[:-1])
        plan.progress("Reading the words", start + len(lot), len(conversations))
    return found


def _to_spans(sides: Sequence[Index]) -> list[Index]:
    """The turns that are averaged: all of each speaker's, their last third, and their last two."""
    return [*sides, *map(to_ending, sides), *(turns[-2:] for turns in sides)]


@dataclass
class Dyads:
    kind: ClassVar[str] = "dyads"
    conversations: list[Conversation]
    plan: Plan
    _vectors: list[Floats] = field(default_factory=list)

    @property
    def children(self) -> list[str]:
        return [""] * len(self.conversations)

    @cached_property
    def roles(self) -> list[str]:
        """The two that speak most, or the only one."""
        amounts = Counter(
            role for each in self.conversations for role in set(each.roles.values()) if role and role is not Role.OTHER
        )
        return sorted((role.value for role, _ in amounts.most_common(2)), reverse=True)

    def take(self, cases: Sequence[int]) -> "Dyads":
        return Dyads([self.conversations[case] for case in cases], self.plan)

    def _to_sides(self, case: int, roles: Sequence[str]) -> list[Index]:
        conversation = self.conversations[case]
        owners = conversation.roles
        return [np.flatnonzero([owners[said.speaker] == role for said in conversation.utterances]) for role in roles]

    def _to_two_sides(self, case: int, roles: Sequence[str]) -> list[Index]:
        """A lone speaker stands on both."""
        sides = self._to_sides(case, roles)
        return sides * 2 if len(sides) == 1 else sides[:2]

    def find_problem(self, case: int, settings: Settings | None = None) -> str:
        roles = settings["roles"] if settings else self.roles
        conversation = self.conversations[case]
        silent = [role for role in roles if not any(to_phrase(said.text) for said in conversation.said_by(Role(role)))]
        if silent:
            return f"no {silent[0]} says anything in it"
        return "" if roles else "nobody in it has a role"

    def choose_settings(self) -> Settings:
        if set(self.plan.features) - {"text"}:
            raise InputError("--features is for speech samples and for `compare`. Leave it out.")
        return {"subjects": self.kind, "voice": False, "words": True, "roles": self.roles}

    def _to_terms(self, case: int, roles: Sequence[str]) -> list[list[str]]:
        """Each turn's, marked with its speaker's side, and again if it is near the end."""
        said = self.conversations[case].utterances
        terms: list[list[str]] = [[] for _ in said]
        for side, turns in enumerate(self._to_sides(case, roles)):
            for mark, own in ((f"{side} ", turns), (f"{side}$ ", to_ending(turns))):
                for turn in own:
                    terms[turn] += to_terms(to_phrase(said[turn].text), mark)
        return terms

    def describe(self, settings: Settings, encoder: SentenceEncoder | None) -> Design:
        assert encoder is not None
        self._vectors = _encode(self.conversations, encoder, self.plan)
        rows = []
        themes = normalize(encoder.encode([text for texts in THEMES.values() for text in texts], 1)[:, 0])
        for case, conversation in enumerate(self.conversations):
            vectors = normalize(self._vectors[case].astype(np.float32))
            sides = self._to_two_sides(case, settings["roles"])
            blocks = [vectors[turns].mean(axis=0) for turns in _to_spans(sides)]
            blocks += [measure_themes(vectors, themes, turns) for turns in sides]
            blocks.append(measure_turns([to_phrase(said.text) for said in conversation.utterances], vectors, sides))
            rows.append(np.concatenate(blocks))
        terms = ([term for own in self._to_terms(case, settings["roles"]) for term in own] for case in range(len(rows)))
        sizes = map(len, blocks)
        parts = tuple(Part(size, weight, by_column=size < 100) for size, weight in zip(sizes, _WEIGHTS, strict=True))
        return Design(np.stack(rows), parts, hash_terms(terms))

    def explain(self, case: int, settings: Settings, linear: Linear) -> list[tuple[float, Utterance]]:
        vectors = normalize(self._vectors[case].astype(np.float32))
        terms = self._to_terms(case, settings["roles"])
        moves = linear.weigh_terms(hash_terms([[term for own in terms for term in own]]), hash_terms(terms))
        sides = self._to_two_sides(case, settings["roles"])
        width = vectors.shape[1]
        for block, turns in enumerate(_to_spans(sides)):
            weights = linear.dense[block * width : (block + 1) * width, 0]
            moves[turns] += (vectors[turns] - vectors[turns].mean(axis=0)) @ weights / len(turns)
        return list(zip(moves.tolist(), self.conversations[case].utterances, strict=True))

    def _to_texts(self, role: str) -> list[str]:
        return [" ".join(said.text for said in each.said_by(Role(role))) for each in self.conversations]

    def to_features(self, name: str) -> Features:
        """A kind may be limited to one speaker, as in "tfidf:client"."""
        kind, _, role = name.partition(":")
        if role and role not in self.roles:
            raise InputError(f'"{name}" names no role of these conversations. They have: {", ".join(self.roles)}.')
        sides = [self._to_texts(each) for each in ([role] if role else self.roles)]
        if kind == "length":
            lengths = np.log1p([[len(text.split()) for text in own] for own in sides]).T
            blocks = [Block(lengths, UnitScaler())]
        elif kind in ("unigrams", "bigrams"):
            joined = to_objects([" ".join(texts) for texts in zip(*sides, strict=True)])
            size = 2 if kind == "bigrams" else 1
            blocks = [Block(joined, CountVectorizer(ngram_range=(size, size), dtype=float))]
        elif kind == "tfidf":
            counter = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=_WORDS_AND_SIGNS)
            blocks = [Block(to_objects(own), counter) for own in sides]
        else:
            blocks = [block for own in sides for block in Texts(own, self.plan.sources, documents=True).to_blocks(kind)]
        return Features(name, tuple(blocks))
