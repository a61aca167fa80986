"""Reads a saved coder's weights back into torch, so that fine-tuning can go on from it. Needs the torch extra."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import numpy_helper
from torch import nn


def _find_unnamed(model: onnx.ModelProto, arrays: dict[str, NDArray[Any]]) -> Iterator[NDArray[Any]]:
    """Export drops the names of tables and matrices, but the graph uses them in the order of their layers."""
    nodes = list(model.graph.node)
    for i, node in enumerate(nodes):
        constants = [arrays.get(name) for name in node.input]
        if node.op_type == "MatMulIntegerToFloat":
            yield (arrays[node.input[1]] * arrays[node.input[3]]).T
        elif node.op_type == "MatMul" and constants[1] is not None:
            yield constants[1].T
        elif node.op_type == "Gather" and constants[0] is not None and constants[0].dtype == np.int8:
            yield constants[0] * arrays[next(later for later in nodes[i + 1 :] if later.op_type == "Gather").input[0]]


def restore(encoder: nn.Module, head: nn.Module, folder: Path) -> None:
    for module, name in ((encoder, "encoder.onnx"), (head, "head.onnx")):
        model = onnx.load(folder / name, load_external_data=False)
        arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
        unnamed = _find_unnamed(model, arrays)
        module.load_state_dict(
            {key: torch.tensor(arrays[key] if key in arrays else next(unnamed)) for key in module.state_dict()}
        )
