"""The coder's network, in torch. Only training imports this; a saved coder runs on ONNX Runtime.

The encoder reads each phrase alone, so a phrase is encoded once however often it is said or serves as context.
A small head then decides the code from the phrase, its neighbours and the context features.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from dyadscope.features.context import FEATURES, SLOTS

_NARROW = 48
_WIDE = 256
# Distant lines rarely decide a code, and are easy to memorise.
_SLOT_DROPOUT = (0.15, 0.4, 0.5, 0.5, 0.05, 0.1)


class Encoder(nn.Module):
    """Gives each phrase a vector, and each token the odds that a new unit starts there."""

    def __init__(self, base: PreTrainedModel) -> None:
        super().__init__()
        self.base = base
        self.width = width = base.config.hidden_size
        self.salience = nn.Linear(width, 1)
        self.cut = nn.Sequential(nn.Linear(2 * width, 64), nn.GELU(), nn.Linear(64, 2))

    def read(self, ids: Tensor, **packing: Tensor) -> tuple[Tensor, Tensor]:
        """Per token: what to average into the phrase's vector, and cut logits without and with a comma.

        Half of the vector is the base's own word embeddings, weighted by salience. Those stay as pretrained,
        so they still know synonyms that the training data lacks.
        """
        words = self.base.get_input_embeddings()(ids)
        states = self.base(inputs_embeds=words, **packing).last_hidden_state
        before = torch.cat([states[:, :1], states[:, :-1]], dim=1)
        gist = words * self.salience(states).sigmoid()
        return torch.cat([states, gist], dim=-1), self.cut(torch.cat([before, states], dim=-1))

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Encode phrases that all have the same number of tokens."""
        parts, cuts = self.read(ids)
        return parts.mean(dim=1), cuts


class Head(nn.Module):
    """Gives logits for each line's label."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.width = width
        self.own = nn.Linear(width, _WIDE)
        self.narrow = nn.Sequential(nn.Linear(width, _NARROW), nn.Tanh())
        self.probe = nn.Linear(width, _NARROW)
        self.around = nn.Linear((len(SLOTS) + 1) * _NARROW, _WIDE, bias=False)
        self.numbers = nn.Sequential(nn.Linear(FEATURES + 2, 96), nn.GELU(), nn.Linear(96, _WIDE))
        self.mix = nn.Sequential(
            nn.GELU(), nn.Dropout(0.1), nn.Linear(_WIDE, _WIDE), nn.GELU(), nn.Linear(_WIDE, labels)
        )
        self.direct = nn.Linear(width, labels)
        self.drop = nn.Dropout(0.1)

    def forward(self, vectors: Tensor, rows: Tensor, features: Tensor) -> Tensor:
        """`rows` names each line's own vector, then one per slot. Row 0 stands for no line."""
        states = self.drop(vectors[:, : self.width])
        gists = functional.normalize(vectors[:, self.width :], dim=-1)
        own, slots = states[rows[:, 0]], rows[:, 1:]
        present = slots > 0
        if self.training:
            present = present & (torch.rand(slots.shape) >= torch.tensor(_SLOT_DROPOUT))
        around = self.narrow(states)[slots] * present.unsqueeze(-1)
        around = torch.cat([around.flatten(1), around[:, -2] * self.probe(own)], dim=-1)
        likeness = (gists[rows[:, :1]] * gists[slots[:, -2:]]).sum(dim=-1)
        numbers = self.numbers(2 * torch.cat([features, likeness], dim=-1))
        logits: Tensor = self.direct(own) + self.mix(self.own(own) + self.around(around) + numbers)
        return logits
