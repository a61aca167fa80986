"""The only place that loads ONNX Runtime, so that its telemetry is off before it starts."""

import os
from pathlib import Path
from typing import Any

# Official builds report usage on every platform unless this is set before the first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()  # Older Windows builds know only this switch.


def open_session(path: Path, *, threads: int = 1) -> Any:
    """Load a model for the CPU. `threads` is how many share one run; several runs may go on at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # Failures are raised; the log would repeat them on standard error.
    options.enable_mem_pattern = False  # Batch shapes rarely repeat.
    # Idle threads would otherwise spin, and slow the next model's.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
