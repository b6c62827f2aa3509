"""The CPU path: ONNX Runtime in int8, one window a call and a thread a core."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import onnxruntime

from ...values import Floats
from ..models.folder import GRAPH, ModelFolder
from ..windows import Integers, Windows


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class CpuRuntime:
    on_gpu = False
    texts_a_call = 1000

    def __init__(self, folder: ModelFolder, cores: int | None = None) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Without VNNI, x86 overflows on 8-bit products unless this makes the weights unsigned, which is slower.
        if folder.manifest.architecture.weight_bits == 8:
            options.add_session_config_entry("session.x64quantprecision", "1")
        # The fused add and layer norm takes three times as long as the two apart.
        self._session = onnxruntime.InferenceSession(
            folder.path / GRAPH, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
        self._cores = cores or usable_cores()
        self.description = f"CPU ({self._cores} {'core' if self._cores == 1 else 'cores'})"

    def read(self, windows: Windows) -> Floats:
        with ThreadPoolExecutor(self._cores) as threads:
            return np.concatenate(list(threads.map(partial(self._run, "readings"), windows.singly())))

    def attention(self, windows: Windows) -> list[Floats]:
        return [self._run("attention", window)[0] for window in windows.singly()]

    def _run(self, output: str, window: tuple[Integers, Floats]) -> Floats:
        return self._session.run([output], {"ids": window[0], "knowledge": window[1]})[0]
