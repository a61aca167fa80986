"""Converts Whisper from its makers' safetensors, without torch: to ONNX for a CPU, and to CTranslate2 for a GPU."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

from dyadscope.models.whisper_graphs import Weights, to_linear, write_graphs


def _write_ctranslate2(get: Weights, config: dict[str, Any], source: Path, folder: Path) -> None:
    def fill(spec: Any, *names: str) -> None:
        spec.weight, spec.bias = to_linear(get, *names)

    def fill_norm(spec: Any, name: str) -> None:
        spec.layer_norm.gamma, spec.layer_norm.beta = to_linear(get, name)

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


def convert_whisper(source: Path, folder: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    shards = [safe_open(path, "numpy") for path in sorted(source.glob("model*.safetensors"))]
    homes = {name.removeprefix("model."): (shard, name) for shard in shards for name in shard.keys()}  # noqa: SIM118

    def get(name: str) -> NDArray[np.float32]:
        shard, key = homes[name]
        return np.asarray(shard.get_tensor(key), dtype=np.float32)

    _write_ctranslate2(get, config, source, folder)
    write_graphs(get, config, json.loads((folder / "config.json").read_bytes())["alignment_heads"], folder)
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(source / name, folder / name)
