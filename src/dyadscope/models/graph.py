"""Builds ONNX graphs, with large matrix products in 8 bits and one scale per row.

ONNX Runtime's own dynamic quantizer takes one scale per batch. A phrase's code could then depend on which
other phrases, from any file in the run, happened to be beside it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

OPSET = 20

_WEIGHT_LEVELS = 63  # On x86 without VNNI, products of full 8-bit weights overflow.


class Graph:
    """Each method adds nodes, and returns the name of their result. An array given as an input is a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._scaled: dict[str, tuple[str, str]] = {}

    def _name(self, value: ArrayLike) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, op: str, *inputs: ArrayLike, output: str = "", **attributes: Any) -> str:
        output = output or f"value_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, [self._name(each) for each in inputs], [output], **attributes))
        return output

    def look_up(self, table: NDArray[np.float32], rows: str, output: str = "") -> str:
        scale = np.abs(table).max(axis=1, keepdims=True) / 127 + np.float32(1e-12)
        whole = self.add("Gather", np.round(table / scale).astype(np.int8), rows)
        found = self.add("Cast", whole, to=onnx.TensorProto.FLOAT)
        return self.add("Mul", found, self.add("Gather", scale, rows), output=output)

    def multiply(self, values: str, weights: NDArray[np.float32], output: str = "") -> str:
        step, zero = np.float32(1 / 127), np.uint8(128)
        if values not in self._scaled:
            peak = self.add("ReduceMax", self.add("Abs", values), np.array([-1], np.int64))
            self._scaled[values] = self.add("QuantizeLinear", self.add("Div", values, peak), step, zero), peak
        levels, peak = self._scaled[values]
        scale = np.abs(weights).max(axis=0) / _WEIGHT_LEVELS + np.float32(1e-12)
        whole = np.round(weights / scale).astype(np.int8)
        product = self.add("MatMulIntegerToFloat", levels, whole, step, scale, zero, domain="com.microsoft")
        return self.add("Mul", product, peak, output=output)

    def to_model(
        self, inputs: Sequence[onnx.ValueInfoProto], outputs: Sequence[onnx.ValueInfoProto]
    ) -> onnx.ModelProto:
        used = {name for node in self.nodes for name in node.input}
        constants = [tensor for tensor in self.constants if tensor.name in used]
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        graph = helper.make_graph(self.nodes, "dyadscope", inputs, outputs, constants)
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def floats(name: str, *shape: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape or None)


def quantize(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy whose embedding tables and matrix products use 8 bits, but for small ones that cost little."""
    graph = Graph()
    graph.constants += model.graph.initializer
    large = {
        tensor.name: numpy_helper.to_array(tensor)
        for tensor in model.graph.initializer
        if len(tensor.dims) == 2 and tensor.dims[0] * tensor.dims[1] >= 100_000
    }
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in large:
            graph.multiply(node.input[0], large[node.input[1]], node.output[0])
        elif node.op_type == "Gather" and node.input[0] in large:
            graph.look_up(large[node.input[0]], node.input[1], node.output[0])
        else:
            graph.nodes.append(node)
    return graph.to_model(model.graph.input, model.graph.output)
