"""Slow features, kept in a folder that the user named so that another run need not compute them again."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors import numpy as tensors

from dyadscope.formats.saving import save

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Cache:
    """With no folder, nothing is kept."""

    folder: Path | None = None

    def _to_path(self, kind: str, key: object) -> Path | None:
        return self.folder and self.folder / f"{kind}-{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}"

    def find(self, kind: str, key: object) -> Arrays | None:
        """`key` is all that the result depends on, as JSON data."""
        with suppress(OSError, SafetensorError):
            if path := self._to_path(kind, key):
                return tensors.load(path.read_bytes())
        return None

    def keep(self, kind: str, key: object, arrays: Arrays) -> Arrays:
        if path := self._to_path(kind, key):
            save(path, tensors.save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))
        return arrays

    def get(self, kind: str, key: object, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        return (self.find(kind, key) or self.keep(kind, key, {"values": compute()}))["values"]
