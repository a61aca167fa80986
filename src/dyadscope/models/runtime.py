"""The only place that loads ONNX Runtime, so that its telemetry is off before it starts."""

import os
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

# Official builds report usage on every platform unless this is set before the first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from numpy.typing import NDArray

onnxruntime.disable_telemetry_events()  # Older Windows builds know only this switch.

# On Linux a process may be allowed only some of the cores, as in a Slurm job.
_ALLOWED = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
CORES = int(os.environ.get("DYADSCOPE_THREADS") or _ALLOWED or 1)
THREADS = min(CORES, 8)
_BATCH_TOKENS = 384


def softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """SciPy has one, but takes longer to import than a transcript takes to code."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)  # type: ignore[no-any-return]


def to_batches(lengths: Sequence[int], tokens: int = _BATCH_TOKENS) -> Iterator[list[int]]:
    """Texts of one length go together, so that no time is spent on padding."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    for length, group in groupby(order, key=lengths.__getitem__):
        same, size = list(group), max(tokens // length, 1)
        yield from (same[start : start + size] for start in range(0, len(same), size))


def open_session(path: Path, *, threads: int = 1) -> Any:
    """Load a model for the CPU. `threads` is how many share one run; several runs may go on at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # Failures are raised; the log would repeat them on standard error.
    options.enable_mem_pattern = False  # Batch shapes rarely repeat.
    # Idle threads would otherwise spin, and slow the next model's.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
