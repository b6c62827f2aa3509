"""The CPU path: ONNX Runtime in int8, with windows of one length in a batch, and a thread a core."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import onnxruntime

from ...values import Floats
from ..models.folder import GRAPH, ModelFolder
from ..windows import Integers, Windows

TOKENS_A_BATCH = 256


def usable_cores() -> int:
    return os.process_cpu_count() or 1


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
        # An older folder's graph takes one window at a time.
        self._tokens_a_batch = 1 if self._session.get_inputs()[0].shape[0] == 1 else TOKENS_A_BATCH
        self._cores = cores or usable_cores()
        self.description = f"CPU ({self._cores} {'core' if self._cores == 1 else 'cores'})"

    def read(self, windows: Windows) -> Floats:
        return np.stack(self._outputs("readings", windows))

    def attention(self, windows: Windows) -> list[Floats]:
        return self._outputs("attention", windows)

    def _outputs(self, name: str, windows: Windows) -> list[Floats]:
        def run(batch: tuple[Integers, Integers, Floats]) -> Iterable[tuple[int, Floats]]:
            places, ids, knowledge = batch
            return zip(places, self._session.run([name], {"ids": ids, "knowledge": knowledge})[0], strict=True)

        with ThreadPoolExecutor(self._cores) as threads:
            found = dict(chain.from_iterable(threads.map(run, windows.by_length(self._tokens_a_batch))))
        return [found[place] for place in range(len(windows))]
