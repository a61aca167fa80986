"""Converts a BERT sentence encoder from its makers' safetensors to ONNX in 8 bits, without torch."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
from onnx import helper
from safetensors.numpy import load_file

from dyadscope.models.graph import Graph, floats


def convert_bert(source: Path, folder: Path) -> None:
    """The graph takes a batch of token numbers with no padding, and gives the states at three depths."""
    weights = load_file(source / "model.safetensors")
    config = json.loads((source / "config.json").read_bytes())
    graph = Graph()

    def linear(values: str, name: str) -> str:
        return graph.add("Add", graph.multiply(values, weights[f"{name}.weight"].T), weights[f"{name}.bias"])

    def add_and_norm(one: str, two: str, name: str) -> str:
        scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return graph.add("LayerNormalization", graph.add("Add", one, two), scale, shift, epsilon=1e-12)

    places = weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
    positions = graph.add("Slice", places, np.array([0], np.int64), graph.add("Shape", "ids", start=1))
    states = add_and_norm(graph.look_up(weights["embeddings.word_embeddings.weight"], "ids"), positions, "embeddings")
    depth, layers = config["num_hidden_layers"], []
    for layer in (f"encoder.layer.{number}" for number in range(depth)):
        parts = [linear(states, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        heard = graph.add("MultiHeadAttention", *parts, num_heads=config["num_attention_heads"], domain="com.microsoft")
        states = add_and_norm(states, linear(heard, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = graph.add("Gelu", linear(states, f"{layer}.intermediate.dense"))
        states = add_and_norm(states, linear(wide, f"{layer}.output.dense"), f"{layer}.output")
        layers.append(states)
    outputs = [floats(layers[depth * quarters // 4 - 1]) for quarters in (2, 3, 4)]
    ids = helper.make_tensor_value_info("ids", onnx.TensorProto.INT64, ("rows", "tokens"))
    onnx.save(graph.to_model([ids], outputs), folder / "sentences.onnx")
    shutil.copyfile(source / "tokenizer.json", folder / "sentences.json")
