"""The CPU path: ONNX Runtime in int8, one window a call and a thread a core."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime

from ...values import Floats
from ..models.folder import GRAPH, ModelFolder
from ..windows import Window


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class CpuRuntime:
    def __init__(self, folder: ModelFolder) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Without VNNI, x86 overflows on 8-bit products unless this makes the weights unsigned.
        options.add_session_config_entry("session.x64quantprecision", "1")
        # The fused add and layer norm takes three times as long as the two apart.
        self._session = onnxruntime.InferenceSession(
            folder.path / GRAPH, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
        self._cores = usable_cores()
        self.description = f"CPU ({self._cores} {'core' if self._cores == 1 else 'cores'})"

    def read(self, windows: Sequence[Window]) -> Floats:
        with ThreadPoolExecutor(self._cores) as threads:
            return np.concatenate(list(threads.map(self._read_one, windows)))

    def _read_one(self, window: Window) -> Floats:
        return self._run("readings", window)

    def attention(self, window: Window) -> Floats:
        """`HeadOutputs.attention`."""
        return self._run("attention", window)[0]

    def _run(self, output: str, window: Window) -> Floats:
        return self._session.run([output], {"ids": window.ids[None], "knowledge": window.knowledge[None]})[0]
