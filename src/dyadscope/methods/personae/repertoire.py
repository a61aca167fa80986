"""One role's personae: a model with its vocabulary, and how alike two roles' personae are."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from dyadscope.conversation import Role
from dyadscope.methods.personae.bags import Character, to_bags
from dyadscope.methods.personae.chain import Floats
from dyadscope.methods.personae.model import Personae

_PREFIXES = {Role.THERAPIST: "T", Role.CLIENT: "C", Role.PARENT: "P", Role.CHILD: "Ch", Role.INTERVIEWER: "I"}
_ARRAYS = "personae.safetensors"
_WORDS = "words.json"


@dataclass(frozen=True)
class Repertoire:
    role: Role
    model: Personae
    words: Sequence[str]

    def to_label(self, persona: int) -> str:
        """Each role has its own model, so T1 has nothing to do with C1."""
        return f"{_PREFIXES[self.role]}{persona + 1}"

    def infer(self, characters: Sequence[Character]) -> dict[int, Floats]:
        """The probabilities of the personae, by the place of each character that has words enough."""
        bags, kept = to_bags(characters, self.words, self.model.psi.shape[1])
        return dict(zip(kept, self.model.infer(bags), strict=True)) if kept else {}

    def to_usage(self) -> Floats:
        """How likely each word is, by persona and relation."""
        return np.asarray(self.model.psi @ self.model.phi.T)

    def to_telling_words(self, most: int) -> list[list[list[str]]]:
        """By persona and relation, the words that it uses much more than the others do."""
        usage = self.to_usage()
        gains = usage * np.log(usage / np.tensordot(self.model.shares, usage, 1))
        return [[[self.words[w] for w in np.argsort(-own)[:most] if own[w] > 0.004] for own in each] for each in gains]


def compare_repertoires(one: Repertoire, two: Repertoire) -> Floats:
    """For each pair of personae, the overlap of their words (Bhattacharyya), from 0 to 1.

    The two models have different topics, so they can be compared only in words.
    """
    _, first, second = np.intersect1d(one.words, two.words, return_indices=True)
    usage = np.sqrt(one.to_usage()[..., first]), np.sqrt(two.to_usage()[..., second])
    return np.asarray(np.einsum("prw,qrw->pq", *usage) / usage[0].shape[1])


def write_repertoires(repertoires: Mapping[Role, Repertoire], folder: Path) -> None:
    parts = ((role, name, part) for role, own in repertoires.items() for name, part in own.model._asdict().items())
    save_file({f"{role}.{name}": np.ascontiguousarray(part, float) for role, name, part in parts}, folder / _ARRAYS)
    (folder / _WORDS).write_text(json.dumps({role: own.words for role, own in repertoires.items()}), encoding="utf-8")


def read_repertoires(folder: Path) -> dict[Role, Repertoire]:
    arrays = load_file(folder / _ARRAYS)
    repertoires = {}
    for role, words in json.loads((folder / _WORDS).read_bytes()).items():
        psi, phi, shares, alpha = (arrays[f"{role}.{name}"] for name in Personae._fields)
        if phi.shape != (len(words), psi.shape[2]) or not all(word.isprintable() for word in words):
            raise ValueError("its words and weights don't match")
        repertoires[Role(role)] = Repertoire(Role(role), Personae(psi, phi, shares, alpha.item()), words)
    return repertoires
