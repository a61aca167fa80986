"""Whisper as three ONNX graphs, in the form that `speech.whisper_cpu` runs.

`front` is the first half of the encoder, for up to 30 seconds. `back` is the rest, and gives the keys and values that
the decoder attends to. `step` is the decoder, and also gives the attention from which words are timed.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from dyadscope.models.graph import Graph, floats

Weights = Callable[[str], NDArray[np.float32]]

_HEAD = 64
_BY_HEAD, _KEYS_BY_HEAD = [0, 2, 1, 3], [0, 2, 3, 1]


def to_linear(get: Weights, *names: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The weights and biases of layers, stacked. Whisper's keys have no bias."""
    weights = [get(f"{name}.weight") for name in names]
    biases = [
        np.zeros(len(weight), np.float32) if name.endswith("k_proj") else get(f"{name}.bias")
        for name, weight in zip(names, weights, strict=True)
    ]
    return np.concatenate(weights), np.concatenate(biases)


def _whole(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


class _Whisper(Graph):
    def __init__(self, get: Weights) -> None:
        super().__init__()
        self.get = get

    def linear(self, values: str, name: str, scale: float = 1) -> str:
        weights, bias = to_linear(self.get, name)
        product = self.multiply(values, weights.T * np.float32(scale))
        return self.add("Add", product, bias * np.float32(scale)) if bias.any() else product

    def norm(self, values: str, name: str) -> str:
        return self.add("LayerNormalization", values, *to_linear(self.get, name))

    def split(self, values: str, order: list[int]) -> str:
        return self.add("Transpose", self.add("Reshape", values, _whole(0, 0, -1, _HEAD)), perm=order)

    def feed_forward(self, states: str, layer: str) -> str:
        wide = self.add("Gelu", self.linear(self.norm(states, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        return self.add("Add", states, self.linear(wide, f"{layer}.fc2"))

    def encode(self, states: str, numbers: range, heads: int) -> str:
        for layer in (f"encoder.layers.{number}" for number in numbers):
            normal = self.norm(states, f"{layer}.self_attn_layer_norm")
            parts = [self.linear(normal, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
            attended = self.add("MultiHeadAttention", *parts, num_heads=heads, domain="com.microsoft")
            states = self.add("Add", states, self.linear(attended, f"{layer}.self_attn.out_proj"))
            states = self.feed_forward(states, layer)
        return states

    def attend(self, normal: str, name: str, keys: str, values: str, mask: str = "") -> tuple[str, str]:
        """What the decoder draws from `values`, and its attention to them."""
        scores = self.add("MatMul", self.split(self.linear(normal, f"{name}.q_proj", _HEAD**-0.5), _BY_HEAD), keys)
        attention = self.add("Softmax", self.add("Add", scores, mask) if mask else scores)
        drawn = self.add("Transpose", self.add("MatMul", attention, values), perm=_BY_HEAD)
        return self.linear(self.add("Reshape", drawn, _whole(0, 0, -1)), f"{name}.out_proj"), attention


def _to_front(get: Weights, config: dict[str, Any]) -> onnx.ModelProto:
    graph, states = _Whisper(get), "mel"
    for stride in (1, 2):
        states = graph.add("Conv", states, *to_linear(get, f"encoder.conv{stride}"), pads=[1, 1], strides=[stride])
        states = graph.add("Gelu", states)
    positions = graph.add(
        "Slice", get("encoder.embed_positions.weight"), _whole(0), graph.add("Shape", states, start=2)
    )
    states = graph.add("Add", graph.add("Transpose", states, perm=[0, 2, 1]), positions)
    states = graph.encode(states, range(config["encoder_layers"] // 2), config["encoder_attention_heads"])
    return graph.to_model([floats("mel", 1, config["num_mel_bins"], "frames")], [floats(states)])


def _to_back(get: Weights, config: dict[str, Any]) -> onnx.ModelProto:
    graph, layers = _Whisper(get), config["encoder_layers"]
    states = graph.encode("frames", range(layers // 2, layers), config["encoder_attention_heads"])
    states = graph.norm(states, "encoder.layer_norm")
    outputs = [
        floats(graph.split(graph.linear(states, f"decoder.layers.{number}.encoder_attn.{part}_proj"), order))
        for number in range(config["decoder_layers"])
        for part, order in (("k", _KEYS_BY_HEAD), ("v", _BY_HEAD))
    ]
    return graph.to_model([floats("frames", 1, "count", config["d_model"])], outputs)


def _to_step(get: Weights, config: dict[str, Any], timing_heads: Sequence[Sequence[int]]) -> onnx.ModelProto:
    graph, table = _Whisper(get), get("decoder.embed_tokens.weight")
    positions = graph.add("Gather", get("decoder.embed_positions.weight"), "positions")
    states = graph.add("Add", graph.look_up(table, "tokens"), positions)
    kept, timing = [], []
    for number in range(config["decoder_layers"]):
        layer = f"decoder.layers.{number}"
        keys, values = 2 * number, 2 * number + 1
        normal = graph.norm(states, f"{layer}.self_attn_layer_norm")
        for part, order, index, axis in (("k", _KEYS_BY_HEAD, keys, 3), ("v", _BY_HEAD, values, 2)):
            new = graph.split(graph.linear(normal, f"{layer}.self_attn.{part}_proj"), order)
            kept.append(graph.add("Concat", f"past_{index}", new, axis=axis))
        states = graph.add("Add", states, graph.attend(normal, f"{layer}.self_attn", kept[-2], kept[-1], "mask")[0])
        normal = graph.norm(states, f"{layer}.encoder_attn_layer_norm")
        drawn, attention = graph.attend(normal, f"{layer}.encoder_attn", f"sound_{keys}", f"sound_{values}")
        states = graph.feed_forward(graph.add("Add", states, drawn), layer)
        if heads := [head for owner, head in timing_heads if owner == number]:
            timing.append(graph.add("Gather", attention, _whole(*heads), axis=1))
    last = np.int64(-1)
    logits = graph.multiply(graph.norm(graph.add("Gather", states, last, axis=1), "decoder.layer_norm"), table.T)
    attention = graph.add("Gather", graph.add("Concat", *timing, axis=1), last, axis=2)
    inputs = [helper.make_tensor_value_info(name, onnx.TensorProto.INT64, None) for name in ("tokens", "positions")]
    inputs += [floats("mask"), *(floats(f"{kind}_{index}") for kind in ("past", "sound") for index in range(len(kept)))]
    return graph.to_model(inputs, [floats(name) for name in (logits, attention, *kept)])


def write_graphs(get: Weights, config: dict[str, Any], timing_heads: Sequence[Sequence[int]], folder: Path) -> None:
    onnx.save(_to_front(get, config), folder / "front.onnx")
    onnx.save(_to_back(get, config), folder / "back.onnx")
    onnx.save(_to_step(get, config, timing_heads), folder / "step.onnx")
