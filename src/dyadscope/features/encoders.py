"""Texts to vectors from any Hugging Face encoder, as the papers do it. Needs the torch extra."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from dyadscope.conversation import InputError
from dyadscope.models.runtime import to_batches
from dyadscope.speech.progress import Progress

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WINDOW = 512


def load_encoder(folder: Path | str, **settings: Any) -> tuple[Any, Any]:
    """A tokenizer and its model. Neither a model's own code nor pickled weights are ever loaded."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(
            folder, trust_remote_code=False, use_safetensors=True, dtype=torch.float32, **settings
        )
        return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False), model.to(DEVICE)
    except (OSError, ValueError, KeyError) as error:
        problem = f"it can't be loaded as a text encoder ({str(error).splitlines()[0]}). Name one such as roberta."
        raise InputError(problem, file=folder) from error


@torch.inference_mode()
def encode_lines(folder: Path, texts: Sequence[str], progress: Progress) -> NDArray[np.float32]:
    """The mean of each text's states in the last layer."""
    tokenizer, model = load_encoder(folder)
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    ids = tokenizer(list(rows), truncation=True, max_length=WINDOW)["input_ids"]
    vectors = np.zeros((len(ids), model.config.hidden_size), np.float32)
    batches = list(to_batches([len(each) for each in ids], 1024))
    for done, batch in enumerate(batches, 1):
        states = model(torch.tensor([ids[i] for i in batch], device=DEVICE)).last_hidden_state
        vectors[batch] = states.mean(1).cpu().numpy()
        progress("Reading the words", done, len(batches))
    return vectors[[rows[text] for text in texts]]


@torch.inference_mode()
def encode_documents(folder: Path, texts: Sequence[str], progress: Progress) -> NDArray[np.float32]:
    """The mean and SD of the last three layers, over windows that overlap by half."""
    tokenizer, model = load_encoder(folder)
    vectors = {}
    distinct = dict.fromkeys(texts)
    for done, text in enumerate(distinct, 1):
        windows = tokenizer(
            text, truncation=True, max_length=WINDOW, stride=WINDOW // 2, return_overflowing_tokens=True
        )
        outputs = (model(torch.tensor([ids], device=DEVICE), output_hidden_states=True) for ids in windows["input_ids"])
        states = torch.cat([torch.cat(each.hidden_states[-3:], dim=-1)[0] for each in outputs])
        vectors[text] = torch.cat([states.mean(0), states.std(0)]).cpu().numpy()
        progress("Reading the words", done, len(distinct))
    return np.stack([vectors[text] for text in texts])
