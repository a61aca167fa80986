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

_WEIGHTS = (0.2, 0.2, 0.2, 0.2, 0.15, 0.15, 0.1, 0.1, 0.15)
_CHUNK = 50


def _encode(conversations: Sequence[Conversation], encoder: SentenceEncoder, plan: Plan) -> list[Floats]:
    """A unit vector per turn. Conversations go in lots, which keeps both the batches full and the memory small."""
    found, cache = [], plan.sources.cache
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

    def find_problem(self, case: int, settings: Settings | None = None) -> str:
        roles, conversation = settings["roles"] if settings else self.roles, self.conversations[case]
        silent = [role for role in roles if not any(to_phrase(said.text) for said in conversation.said_by(Role(role)))]
        return f"no {silent[0]} says anything in it" if silent else "nobody in it has a role" * (not roles)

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
        self._vectors, rows = _encode(self.conversations, encoder, self.plan), []
        themes = normalize(encoder.encode([text for texts in THEMES.values() for text in texts], 1)[:, 0])
        for case, conversation in enumerate(self.conversations):
            vectors, sides = (
                normalize(self._vectors[case].astype(np.float32)),
                (self._to_sides(case, settings["roles"]) * 2)[:2],
            )
            blocks = [vectors[turns].mean(axis=0) for turns in _to_spans(sides)]
            blocks += [measure_themes(vectors, themes, turns) for turns in sides]
            blocks.append(measure_turns([to_phrase(said.text) for said in conversation.utterances], vectors, sides))
            rows.append(np.concatenate(blocks))
        terms = ([term for own in self._to_terms(case, settings["roles"]) for term in own] for case in range(len(rows)))
        parts = tuple(
            Part(len(block), weight, len(block) < 100) for block, weight in zip(blocks, _WEIGHTS, strict=True)
        )
        return Design(np.stack(rows), parts, hash_terms(terms))

    def explain(self, case: int, settings: Settings, linear: Linear) -> list[tuple[float, Utterance]]:
        vectors, terms = normalize(self._vectors[case].astype(np.float32)), self._to_terms(case, settings["roles"])
        moves = linear.weigh_terms(hash_terms([[term for own in terms for term in own]]), hash_terms(terms))
        sides, width = (self._to_sides(case, settings["roles"]) * 2)[:2], vectors.shape[1]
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
            return Features(
                name, (Block(np.log1p([[len(text.split()) for text in own] for own in sides]).T, UnitScaler()),)
            )
        if kind in ("unigrams", "bigrams"):
            joined = to_objects([" ".join(texts) for texts in zip(*sides, strict=True)])
            return Features(
                name, (Block(joined, CountVectorizer(ngram_range=(1 + (kind == "bigrams"),) * 2, dtype=float)),)
            )
        if kind == "tfidf":
            return Features(
                name,
                tuple(Block(to_objects(own), TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)) for own in sides),
            )
        return Features(
            name, tuple(block for own in sides for block in Texts(own, self.plan.sources, True).to_blocks(kind))
        )
