"""Writes a trained network as a model folder, all but its card. Needs the torch extra."""

import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from dyadscope.features.context import FEATURES, SLOTS
from dyadscope.learning.fine_tune import Network
from dyadscope.models.graph import OPSET, quantize


def _to_onnx(module: nn.Module, inputs: dict[str, Tensor], free_axes: int, outputs: list[str]) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It lists every library that it could have used.
    warnings.filterwarnings("ignore", ".*LeafSpec", FutureWarning)
    program = torch.onnx.export(
        module,
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=[dict.fromkeys(range(free_axes), torch.export.Dim.DYNAMIC) for _ in inputs],
        opset_version=OPSET,
        verbose=False,
    )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    # The exporter attaches stack traces, which name folders on the training machine.
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        del part.metadata_props[:]
    return model


def write_model(network: Network, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    network.eval()
    encoder = _to_onnx(network.encoder, {"ids": torch.ones(3, 7, dtype=torch.long)}, 2, ["vectors", "cuts"])
    head_inputs = {
        "vectors": torch.ones(5, 2 * network.encoder.width),
        "rows": torch.ones(3, len(SLOTS) + 1, dtype=torch.long),
        "features": torch.ones(3, FEATURES),
    }
    onnx.save(quantize(encoder), folder / "encoder.onnx")
    onnx.save(_to_onnx(network.head, head_inputs, 1, ["labels"]), folder / "head.onnx")
    network.vocabulary.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
