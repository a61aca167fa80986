"""Turns an encoder's weights and matrix products to 8 bits, with one scale per token.

ONNX Runtime's own dynamic quantizer takes one scale per batch. A phrase's code could then depend on which
other phrases, from any file in the run, happened to be beside it.
"""

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

_SMALLEST = 100_000  # Smaller matrices cost little, and stay as they are.
_WEIGHT_LEVELS = 63  # On x86 without VNNI, products of full 8-bit weights overflow.


class _Rewriter:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, onnx.TensorProto] = {}
        self._scaled: dict[str, tuple[str, str]] = {}

    def constant(self, name: str, value: NDArray[np.generic] | np.generic) -> str:
        self.constants[name] = numpy_helper.from_array(np.asarray(value), name)
        return name

    def add(self, op: str, *inputs: str, output: str = "", **attributes: int | str) -> str:
        output = output or f"quantized_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def _weights(self, name: str, weights: NDArray[np.float32], axis: int, levels: int) -> tuple[str, str]:
        scale = np.abs(weights).max(axis=axis, keepdims=bool(axis)) / levels + np.float32(1e-12)
        whole = np.round(weights / scale).astype(np.int8)
        return self.constant(f"{name}_int8", whole), self.constant(f"{name}_scale", scale)

    def gather(self, node: onnx.NodeProto, table: NDArray[np.float32]) -> None:
        name, indices = node.input
        whole, scale = self._weights(name, table, 1, 127)
        rows = self.add("Cast", self.add("Gather", whole, indices), to=onnx.TensorProto.FLOAT)
        self.add("Mul", rows, self.add("Gather", scale, indices), output=node.output[0])

    def multiply(self, node: onnx.NodeProto, weights: NDArray[np.float32]) -> None:
        values, name = node.input
        step, zero = self.constant("step", np.float32(1 / 127)), self.constant("zero", np.uint8(128))
        if values not in self._scaled:
            peak = self.add("ReduceMax", self.add("Abs", values), self.constant("last", np.array([-1], np.int64)))
            self._scaled[values] = self.add("QuantizeLinear", self.add("Div", values, peak), step, zero), peak
        levels, peak = self._scaled[values]
        whole, scale = self._weights(name, weights, 0, _WEIGHT_LEVELS)
        product = self.add("MatMulIntegerToFloat", levels, whole, step, scale, zero, domain="com.microsoft")
        self.add("Mul", product, peak, output=node.output[0])


def quantize(model: onnx.ModelProto) -> onnx.ModelProto:
    """Return a copy whose embedding tables and large matrix products use 8 bits."""
    graph, rewriter = model.graph, _Rewriter()
    large = {
        tensor.name: numpy_helper.to_array(tensor)
        for tensor in graph.initializer
        if len(tensor.dims) == 2 and tensor.dims[0] * tensor.dims[1] >= _SMALLEST
    }
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in large:
            rewriter.multiply(node, large[node.input[1]])
        elif node.op_type == "Gather" and node.input[0] in large:
            rewriter.gather(node, large[node.input[0]])
        else:
            rewriter.nodes.append(node)
    used = {name for node in rewriter.nodes for name in node.input}
    constants = [tensor for tensor in graph.initializer if tensor.name in used] + [*rewriter.constants.values()]
    return helper.make_model(
        helper.make_graph(rewriter.nodes, graph.name, graph.input, graph.output, constants),
        opset_imports=[*model.opset_import, helper.make_opsetid("com.microsoft", 1)],
        ir_version=model.ir_version,
    )
