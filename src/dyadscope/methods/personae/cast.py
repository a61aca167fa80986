"""One role's characters across a corpus, with the persona of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dyadscope.conversation import Role
from dyadscope.methods.personae.bags import Character
from dyadscope.methods.personae.chain import Floats
from dyadscope.methods.personae.model import Fit
from dyadscope.methods.personae.repertoire import Repertoire


@dataclass(frozen=True)
class Cast:
    """One role's characters. `shares` has the probabilities of the personae, for those with words enough."""

    role: Role
    characters: Sequence[Character]
    repertoire: Repertoire | None = None
    shares: Mapping[int, Floats] = field(default_factory=dict)
    fit: Fit | None = None
    tried: Mapping[tuple[int, int], float] = field(default_factory=dict)

    @cached_property
    def personae(self) -> dict[int, int]:
        return {place: int(own.argmax()) for place, own in self.shares.items()}

    def to_label(self, place: int) -> str | None:
        return self.repertoire.to_label(self.personae[place]) if self.repertoire and place in self.personae else None

    def to_stability(self) -> float:
        """The mean over characters, so that an empty persona does not count."""
        return round(float(self.fit.to_stability()[list(self.personae.values())].mean()), 2) if self.fit else np.nan
