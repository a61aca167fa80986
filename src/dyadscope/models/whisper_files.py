"""Converts Whisper from its makers' safetensors, without torch.

The result is a CTranslate2 model, and the encoder again as two ONNX graphs. Those are faster on a CPU, and let
`speech.recogniser` merge frames between them.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

from dyadscope.models.graph import Graph, floats

Weights = Callable[[str], NDArray[np.float32]]

FRONT_SHARE = 0.5
"""The share of the encoder's layers that see every frame."""


def _linear(get: Weights, *names: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The weights and biases of layers, stacked. Whisper's keys have no bias."""
    weights = [get(f"{name}.weight") for name in names]
    biases = [
        np.zeros(len(weight), np.float32) if name.endswith("k_proj") else get(f"{name}.bias")
        for name, weight in zip(names, weights, strict=True)
    ]
    return np.concatenate(weights), np.concatenate(biases)


def _write_ctranslate2(get: Weights, config: dict[str, Any], source: Path, folder: Path) -> None:
    def fill(spec: Any, *names: str) -> None:
        spec.weight, spec.bias = _linear(get, *names)

    def fill_norm(spec: Any, name: str) -> None:
        spec.layer_norm.gamma, spec.layer_norm.beta = _linear(get, name)

    def fill_attention(spec: Any, name: str, *groups: str) -> None:
        fill_norm(spec, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, groups, strict=True):
            fill(linear, *(f"{name}.{part}_proj" for part in group.split()))

    spec = WhisperSpec(
        *(config[f"{side}_{size}"] for side in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    )
    for side in ("encoder", "decoder"):
        stack = getattr(spec, side)
        stack.position_encodings.encodings = get(f"{side}.embed_positions.weight")
        fill_norm(stack, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            fill_attention(layer.self_attention, f"{name}.self_attn", "q k v", "out")
            if side == "decoder":
                fill_attention(layer.attention, f"{name}.encoder_attn", "q", "k v", "out")
            fill_norm(layer.ffn, f"{name}.final_layer_norm")
            fill(layer.ffn.linear_0, f"{name}.fc1")
            fill(layer.ffn.linear_1, f"{name}.fc2")
    fill(spec.encoder.conv1, "encoder.conv1")
    fill(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = get("decoder.embed_tokens.weight")

    vocabulary = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    tokens = sorted(vocabulary, key=vocabulary.__getitem__)
    spec.register_vocabulary(tokens + [f"<|{i * 0.02:.2f}|>" for i in range(config["vocab_size"] - len(tokens))])
    generation = json.loads((source / "generation_config.json").read_bytes())
    later_layers = range(config["decoder_layers"] // 2, config["decoder_layers"])
    every_head = [(layer, head) for layer in later_layers for head in range(config["decoder_attention_heads"])]
    spec.config.alignment_heads = generation.get("alignment_heads", every_head)
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))


def _add_layer(graph: Graph, states: str, get: Weights, name: str, heads: int) -> str:
    def linear(values: str, part: str) -> str:
        weights, bias = _linear(get, f"{name}.{part}")
        product = graph.multiply(values, weights.T)
        return graph.add("Add", product, bias) if bias.any() else product

    normal = graph.add("LayerNormalization", states, *_linear(get, f"{name}.self_attn_layer_norm"))
    parts = [linear(normal, f"self_attn.{part}_proj") for part in "qkv"]
    attended = graph.add("MultiHeadAttention", *parts, num_heads=heads, domain="com.microsoft")
    states = graph.add("Add", states, linear(attended, "self_attn.out_proj"))
    normal = graph.add("LayerNormalization", states, *_linear(get, f"{name}.final_layer_norm"))
    return graph.add("Add", states, linear(graph.add("Gelu", linear(normal, "fc1")), "fc2"))


def _write_encoder(get: Weights, config: dict[str, Any], folder: Path) -> None:
    layers, heads, width = config["encoder_layers"], config["encoder_attention_heads"], config["d_model"]
    split = round(layers * FRONT_SHARE)
    graph, states = Graph(), "mel"
    for stride in (1, 2):
        states = graph.add("Conv", states, *_linear(get, f"encoder.conv{stride}"), pads=[1, 1], strides=[stride])
        states = graph.add("Gelu", states)
    states = graph.add("Add", graph.add("Transpose", states, perm=[0, 2, 1]), get("encoder.embed_positions.weight"))
    for number in range(split):
        states = _add_layer(graph, states, get, f"encoder.layers.{number}", heads)
    onnx.save(graph.to_model([floats("mel", 1, config["num_mel_bins"], 3000)], [floats(states)]), folder / "front.onnx")

    graph, states = Graph(), "frames"
    for number in range(split, layers):
        states = _add_layer(graph, states, get, f"encoder.layers.{number}", heads)
    states = graph.add("LayerNormalization", states, *_linear(get, "encoder.layer_norm"))
    onnx.save(graph.to_model([floats("frames", 1, "count", width)], [floats(states)]), folder / "back.onnx")


def convert_whisper(source: Path, folder: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    shards = [safe_open(path, "numpy") for path in sorted(source.glob("model*.safetensors"))]
    homes = {name.removeprefix("model."): (shard, name) for shard in shards for name in shard.keys()}  # noqa: SIM118

    def get(name: str) -> NDArray[np.float32]:
        shard, key = homes[name]
        return np.asarray(shard.get_tensor(key), dtype=np.float32)

    _write_ctranslate2(get, config, source, folder)
    _write_encoder(get, config, folder)
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(source / name, folder / name)
