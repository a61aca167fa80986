"""The features of Martinez et al. (2019): each conversation's personae, from models fitted to the training part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from dyadscope.conversation import Role
from dyadscope.methods.personae.bags import Character, choose_words, to_bags
from dyadscope.methods.personae.chain import Floats
from dyadscope.methods.personae.characters import OTHER, SELF
from dyadscope.methods.personae.model import PAPER, SHORT_SWEEPS, choose_sizes, fit
from dyadscope.methods.personae.repertoire import Repertoire, compare_repertoires

ROLES = (Role.THERAPIST, Role.CLIENT)
SLOTS = tuple((role, name) for role in ROLES for name in (SELF, OTHER))
SLOT_NAMES = ("therapist's I", "therapist's you", "client's I", "client's you")
PAIRINGS = ((1, 3), (1, 2), (0, 2), (0, 3))
"""The first is the paper's choice: each speaker's "you"."""
SIMILARITIES = {
    "the client, as each tells of them": (1, 2),
    "the therapist, as each tells of them": (0, 3),
    "each one's self": (0, 2),
    "each one's other": (1, 3),
}
NGRAMS = tuple(f"{kind}{who}" for who in (":therapist", ":client", "") for kind in ("unigrams", "bigrams"))

_RELATIONS = 3
"""Agent, patient and attribute, but not possession."""


@dataclass(frozen=True)
class Columns:
    """Picks the vectors of some slots from `PersonaFeatures`, or with no slots its similarities."""

    slots: tuple[int, ...]

    def __call__(self, features: Floats) -> Floats:
        vectors, similarities = np.split(features, [-len(SIMILARITIES)], axis=1)
        by_slot = vectors.reshape(len(features), len(SLOTS), -1)
        return by_slot[:, self.slots].reshape(len(features), -1) if self.slots else similarities


ROWS = {
    **{f"personae: {SLOT_NAMES[one]} and {SLOT_NAMES[two]}": Columns((one, two)) for one, two in PAIRINGS},
    "personae: therapist alone": Columns((0, 1)),
    "personae: client alone": Columns((2, 3)),
    "story similarity": Columns(()),
}


class PersonaFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Its input is each conversation's characters. A character with too few words gets the average vector."""

    def __init__(self, personae: int | None, topics: int | None, seed: int) -> None:
        self.personae, self.topics, self.seed = personae, topics, seed

    def fit(self, conversations: Sequence[Sequence[Character]], _: Any = None) -> Self:
        self.repertoires_ = {}
        for role in ROLES:
            characters = [each for own in conversations for each in own if each.role is role]
            words = choose_words(characters)
            bags, kept = to_bags(characters, words, _RELATIONS)
            if len(kept) < 4:
                raise ValueError(f"the {role}s say too little about anyone")
            personae, topics = choose_sizes(bags)
            sizes = min(self.personae or personae, len(kept)), self.topics or topics
            fitted = fit(bags, sizes, seed=self.seed, chains=1, most_sweeps=SHORT_SWEEPS)
            self.repertoires_[role] = Repertoire(role, fitted.model, words)
        return self

    def assign(self, conversations: Sequence[Sequence[Character]]) -> np.ndarray:
        """Each conversation's most probable persona in each slot, or -1."""
        found = np.full((len(conversations), len(SLOTS)), -1)
        for role, repertoire in self.repertoires_.items():
            own = [
                (row, each) for row, characters in enumerate(conversations) for each in characters if each.role is role
            ]
            for place, shares in repertoire.infer([each for _, each in own]).items():
                row, character = own[place]
                if (role, character.name) in SLOTS:
                    found[row, SLOTS.index((role, character.name))] = shares.argmax()
        return found

    def transform(self, conversations: Sequence[Sequence[Character]]) -> Floats:
        found = self.assign(conversations)
        models = [self.repertoires_[role].model for role, _ in SLOTS]
        # A last row, which -1 picks, is the average persona.
        weights = [
            np.vstack([np.eye(len(model.psi)), model.shares])[own] for model, own in zip(models, found.T, strict=True)
        ]
        vectors = [own @ model.psi.reshape(len(model.psi), -1) for own, model in zip(weights, models, strict=True)]
        width = _RELATIONS * (self.topics or PAPER)
        padded = [np.pad(own, ((0, 0), (0, width - own.shape[1]))) for own in vectors]
        alike = compare_repertoires(*self.repertoires_.values())
        similarities = [((weights[one] @ alike) * weights[two]).sum(axis=1) for one, two in SIMILARITIES.values()]
        return np.column_stack([*padded, *similarities])
