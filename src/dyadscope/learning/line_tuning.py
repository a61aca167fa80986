"""Lin et al.'s best method: an encoder fine-tuned under two dense layers. Needs the torch extra.

It is quick because a batch holds lines of like length, and because the word embeddings and the lower half of the
layers stay as pretrained.
"""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dyadscope.features.encoders import DEVICE, load_encoder
from dyadscope.learning.metrics import Numbers
from dyadscope.learning.optimiser import optimise
from dyadscope.speech.progress import Progress, quiet

EPOCHS = 3
BATCH = 32
_RATES = (1e-4, 2e-4)
_LONGEST = 128
_LEAST_STEPS = 150

Text = str | tuple[str, str]
"""A line, or the line before it and the line."""


class LineClassifier(nn.Module):
    def __init__(self, folder: Path, classes: int) -> None:
        super().__init__()
        self.tokenizer, self.base = load_encoder(folder)
        layers = max((each for each in self.base.modules() if isinstance(each, nn.ModuleList)), key=len)
        self.base.requires_grad_(False)
        layers[len(layers) // 2 :].requires_grad_(True)
        for module in self.base.modules():
            if isinstance(module, nn.Dropout):  # On a CPU, drawing its masks takes a fifth of the time.
                module.p = 0.0
        width = self.base.config.hidden_size
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Dropout(0.2), nn.Linear(width, classes))

    def _to_ids(self, texts: Sequence[Text]) -> list[list[int]]:
        return list(self.tokenizer(list(texts), truncation=True, max_length=_LONGEST)["input_ids"])

    def _to_logits(self, ids: list[list[int]]) -> Tensor:
        inputs = self.tokenizer.pad({"input_ids": ids}, return_tensors="pt").to(DEVICE)
        states = self.base(**inputs).last_hidden_state
        mask = inputs["attention_mask"][..., None]
        return self.head((states * mask).sum(1) / mask.sum(1))  # type: ignore[no-any-return]

    def forward(self, batch: Sequence[tuple[list[int], Any]]) -> Tensor:
        ids, truth = zip(*batch, strict=True)
        return nn.functional.cross_entropy(self._to_logits(list(ids)), torch.tensor(truth))

    def fit(self, texts: Sequence[Text], truth: Numbers, seed: int, epochs: int, progress: Progress = quiet) -> None:
        random = Random(seed)
        batches = []
        examples = list(zip(self._to_ids(texts), truth.tolist(), strict=True))
        size = min(BATCH, max(len(examples) * epochs // _LEAST_STEPS, 8))
        for _ in range(epochs):
            # Length goes with the code, so batches of exactly one length would each teach a bias.
            examples.sort(key=lambda example: len(example[0]) * random.uniform(1, 2))
            own = [examples[start : start + size] for start in range(0, len(examples), size)]
            batches += random.sample(own, len(own))
        optimise(self, self.base, batches, _RATES, progress)

    @torch.inference_mode()
    def predict(self, texts: Sequence[Text]) -> Numbers:
        ids = self._to_ids(texts)
        order = np.argsort([len(each) for each in ids])
        logits = [self._to_logits([ids[i] for i in order[start : start + 64]]) for start in range(0, len(ids), 64)]
        return np.asarray(torch.cat(logits).softmax(1).cpu().numpy()[order.argsort()])


def tune_lines(
    folder: Path, texts: Sequence[Text], truth: Numbers, classes: int, seed: int, epochs: int, progress: Progress
) -> LineClassifier:
    torch.manual_seed(seed)
    classifier = LineClassifier(folder, classes)
    classifier.fit(texts, truth, seed, epochs, progress)
    return classifier
