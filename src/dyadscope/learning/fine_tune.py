"""Fine-tunes a pretrained encoder to label lines and find where units start.

Needs the torch extra.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dyadscope.conversation import Conversation, Role
from dyadscope.features.encoders import load_encoder
from dyadscope.learning.examples import UNKNOWN, Stretch, to_stretches
from dyadscope.learning.network import Encoder, Head
from dyadscope.learning.optimiser import optimise
from dyadscope.learning.restore import restore
from dyadscope.learning.vocabulary import Encoded, Vocabulary
from dyadscope.models.library import Library
from dyadscope.speech.progress import Progress, quiet

_ROW = 40
_CUT_WEIGHT = 0.7


@dataclass(frozen=True)
class Settings:
    base: str = "sentence-transformers/all-MiniLM-L6-v2"
    layers: int | None = None
    """Keep only this many of the base's layers, from the bottom."""
    epochs: int = 4
    batch_lines: int = 96
    encoder_rate: float = 1.5e-4
    head_rate: float = 1.5e-3
    run_ons: float | None = 0.3
    """The share of sentences that are also shown run together with the next, to learn cuts from. None learns none."""
    seed: int = 0


class Network(nn.Module):
    """An encoder and a head, with the labels that each role can get."""

    def __init__(self, base: str, labels: Mapping[Role, Sequence[str]], *, layers: int | None = None) -> None:
        super().__init__()
        self.labels = labels
        self.roles = list(labels)
        self.pairs = [(role, label) for role in labels for label in labels[role]]
        tokenizer, pretrained = load_encoder(Library().get_encoder(base), attn_implementation="eager")
        self.vocabulary = Vocabulary(tokenizer.backend_tokenizer)
        pretrained.pooler = None
        for name, module in pretrained.named_modules():
            if isinstance(module, nn.Dropout) and name.endswith("self.dropout"):  # On attention, where it is slow.
                module.p = 0.0
        if layers:
            pretrained.encoder.layer = pretrained.encoder.layer[:layers]
        pretrained.get_input_embeddings().requires_grad_(False)
        self._first_position = getattr(pretrained.embeddings, "padding_idx", -1) + 1  # RoBERTa's is 2.
        self.encoder = Encoder(pretrained)
        self.head = Head(self.encoder.width, len(self.pairs))
        self._barred = torch.tensor([[owner is not role for owner, _ in self.pairs] for role in self.roles])

    def encode(self, encoded: Sequence[Encoded]) -> tuple[Tensor, Tensor, list[int]]:
        """Vectors, flat cut logits, and each phrase's offset in them. Short phrases share a row."""
        width = max(_ROW, *(len(phrase.ids) for phrase in encoded))
        used: list[int] = []
        offsets = [0] * len(encoded)
        for i in sorted(range(len(encoded)), key=lambda i: -len(encoded[i].ids)):
            size = len(encoded[i].ids)
            row = next((row for row, taken in enumerate(used) if taken + size <= width), len(used))
            if row == len(used):
                used.append(0)
            offsets[i] = row * width + used[row]
            used[row] += size
        ids, positions, owners = np.zeros((3, len(used) * width), dtype=np.int64)
        for i, (phrase, offset) in enumerate(zip(encoded, offsets, strict=True)):
            place = slice(offset, offset + len(phrase.ids))
            ids[place] = phrase.ids
            positions[place] = range(len(phrase.ids))
            owners[place] = i + 1
        owner = torch.as_tensor(owners).view(-1, width)
        parts, cuts = self.encoder.read(
            torch.as_tensor(ids).view(-1, width),
            position_ids=torch.as_tensor(positions + self._first_position).view(-1, width),
            attention_mask=(owner[:, None, :, None] != owner[:, None, None, :]) * -1e4,
        )
        sums = torch.zeros(len(encoded) + 1, parts.shape[-1]).index_add(0, owner.flatten(), parts.flatten(0, 1))
        sizes = torch.tensor([torch.inf] + [len(phrase.ids) for phrase in encoded])
        return sums / sizes[:, None], cuts.flatten(0, 1), offsets

    def forward(self, batch: Sequence[Stretch]) -> Tensor:
        """The loss on a batch."""
        lines = [line for stretch in batch for line in stretch.lines]
        examples = [cuts for stretch in batch for cuts in stretch.cuts]
        phrases = list(dict.fromkeys([line.phrase for line in lines] + [cuts.phrase for cuts in examples]))
        number = {phrase: i for i, phrase in enumerate(phrases)}
        encoded = self.vocabulary.encode(phrases)
        vectors, cut_logits, offsets = self.encode(encoded)

        rows = []
        for stretch in batch:
            own = np.array([number[line.phrase] + 1 for line in stretch.lines] + [0])
            rows.append(np.column_stack([own[:-1], own[stretch.neighbours]]))
        features = torch.as_tensor(np.concatenate([stretch.features for stretch in batch]))
        label_logits = self.head(vectors, torch.as_tensor(np.concatenate(rows)), features)
        roles = torch.tensor([self.roles.index(line.role) if line.role in self.roles else 0 for line in lines])
        labels = torch.as_tensor(np.concatenate([stretch.targets for stretch in batch]))
        label_logits = label_logits.masked_fill(self._barred.to(roles.device)[roles], -1e4)

        places = []
        for cuts in examples:
            i = number[cuts.phrase]
            words = zip(encoded[i].starts, cuts.commas, cuts.targets, strict=False)
            places += [(offsets[i] + start, comma, target) for start, comma, target in words if target != UNKNOWN]
        starts, commas, targets = torch.tensor(places, dtype=torch.long).view(-1, 3).T
        label_loss = functional.cross_entropy(label_logits, labels, reduction="sum")
        cut_logits = cut_logits[starts, commas]
        cut_loss = functional.binary_cross_entropy_with_logits(cut_logits, targets.float(), reduction="sum")
        return (label_loss + _CUT_WEIGHT * cut_loss) / len(lines)


def _to_batches(stretches: list[Stretch], size: int, random: Random) -> Iterator[list[Stretch]]:
    random.shuffle(stretches)
    batch, lines = [], 0
    for stretch in stretches:
        batch.append(stretch)
        lines += len(stretch.lines)
        if lines >= size or stretch is stretches[-1]:
            yield batch
            batch, lines = [], 0


def fine_tune(
    conversations: Sequence[Conversation],
    labels: Mapping[Role, Sequence[str]],
    settings: Settings,
    *,
    vary: Callable[[Conversation, Random], Conversation] = lambda conversation, _: conversation,
    start: Path | None = None,
    progress: Progress = quiet,
) -> Network:
    """Train on conversations that are cut into units. `vary` rewrites one afresh for each epoch.

    A code with `probabilities`, such as a teacher's, is learned as those. `start` is a saved model to go on from.
    """
    torch.manual_seed(settings.seed)
    random = Random(settings.seed)
    network = Network(settings.base, labels, layers=settings.layers)
    if start:
        restore(network.encoder, network.head, start)
    numbers: dict[tuple[Role | None, str], int] = {pair: i for i, pair in enumerate(network.pairs)}
    batches: list[list[Stretch]] = []
    for _ in range(settings.epochs):
        varied = [vary(conversation, random) for conversation in conversations]
        stretches = [stretch for each in varied for stretch in to_stretches(each, numbers, settings.run_ons, random)]
        batches += _to_batches(stretches, settings.batch_lines, random)
    optimise(network, network.encoder.base, batches, (settings.encoder_rate, settings.head_rate), progress)
    return network.cpu()
