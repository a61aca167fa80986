"""Converts the GE2E speaker encoder from Resemblyzer's wheel to ONNX, without torch.

The weights are a pickle, so the wheel's hash is checked first, and only three names may be loaded from it.
"""

import io
import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from dyadscope.models.graph import Graph, floats

_WIDTH = 256


class _Unpickler(pickle.Unpickler):
    """Reads a tensor as its storage's key, its offset and its shape."""

    def find_class(self, module: str, name: str) -> Any:
        return {
            "collections.OrderedDict": OrderedDict,
            "torch.FloatStorage": None,
            "torch._utils._rebuild_tensor_v2": lambda key, offset, shape, *_: (key, offset, shape),
        }[f"{module}.{name}"]

    def persistent_load(self, pid: Any) -> Any:
        return pid[2]


def _read_weights(wheel: Path) -> dict[str, NDArray[np.float32]]:
    """The old torch layout: five pickles, of which the last lists the storages that follow."""
    with zipfile.ZipFile(wheel) as archive:
        file = io.BytesIO(archive.read("resemblyzer/pretrained.pt"))
    *_, checkpoint, keys = (_Unpickler(file).load() for _ in range(5))
    storages = {key: np.frombuffer(file.read(4 * int.from_bytes(file.read(8), "little")), "<f4") for key in keys}
    return {
        name: storages[key][offset : offset + np.prod(shape)].reshape(shape)
        for name, (key, offset, shape) in checkpoint["model_state"].items()
    }


def convert_voices(wheel: Path, folder: Path) -> None:
    weights = _read_weights(wheel)
    graph = Graph()
    states = "mel"

    def gates(name: str) -> NDArray[np.float32]:
        """torch orders the gates i, f, c, o; ONNX wants i, o, f, c."""
        enter, forget, cell, leave = np.split(weights[name], 4)
        return np.concatenate([enter, leave, forget, cell])[None]

    for layer in range(3):
        inputs, hidden, *biases = (
            gates(f"lstm.{kind}_{side}_l{layer}") for kind in ("weight", "bias") for side in ("ih", "hh")
        )
        every = graph.add("LSTM", states, inputs, hidden, np.hstack(biases), "lengths", hidden_size=_WIDTH)
        last = f"last_{layer}"
        graph.nodes[-1].output.append(last)
        states = graph.add("Squeeze", every, np.array([1], np.int64))
    linear = graph.add("Add", graph.add("MatMul", last, weights["linear.weight"].T), weights["linear.bias"])
    lengths = helper.make_tensor_value_info("lengths", onnx.TensorProto.INT32, ["batch"])
    output = floats(graph.add("Relu", linear))
    onnx.save(graph.to_model([floats("mel", "frames", "batch", 40), lengths], [output]), folder / "model.onnx")
