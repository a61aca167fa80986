"""The training loop that every fine-tuned model shares. Needs the torch extra."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from transformers import get_linear_schedule_with_warmup

from dyadscope.features.encoders import DEVICE
from dyadscope.speech.progress import Progress


def optimise(
    network: nn.Module, base: nn.Module, batches: Sequence[Any], rates: tuple[float, float], progress: Progress
) -> None:
    """`network` gives a batch's loss. `rates` are for its pretrained `base`, and for the rest."""
    network.to(DEVICE).train()
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    pretrained = set(base.parameters())
    groups = [
        {"params": [weight for weight in weights if (weight in pretrained) == in_base], "lr": rate}
        for in_base, rate in zip((True, False), rates, strict=True)
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 16, len(batches))
    for step, batch in enumerate(batches, 1):
        with torch.device(DEVICE):
            loss = network(batch)
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        progress("Fine-tuning", step, len(batches))
    network.eval()
