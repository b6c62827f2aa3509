"""The usual ways to run roberta-base, each at its best setting. Its head is untrained, which costs the same time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import transformers
from common import seconds

from affectory.core.runtime.cpu import usable_cores

BASELINE = "FacebookAI/roberta-base"
Runner = Callable[[Sequence[str]], object]


def best_rate(runners: dict[str, Runner], texts: Sequence[str]) -> tuple[str, float]:
    """The setting is chosen on a fifth of the texts."""
    for run in runners.values():
        run(texts[:2])
    best = min(runners, key=lambda name: seconds(runners[name], texts[: len(texts) // 5]))
    return best, len(texts) / seconds(runners[best], texts)


def usual_pipeline(device: str) -> transformers.Pipeline:
    transformers.logging.set_verbosity_error()
    return transformers.pipeline("text-classification", BASELINE, device=device, model_kwargs={"num_labels": 28})


def pipeline_runners(pipeline: transformers.Pipeline) -> dict[str, Runner]:
    sizes = (1, 4, 8, 16, 32) if pipeline.device.type == "cpu" else (16, 32, 64, 128, 256, 512)
    return {
        f"batch {size}": lambda texts, size=size: pipeline(
            list(texts), batch_size=size, truncation=True, max_length=512
        )
        for size in sizes
    }


def onnx_runners(pipeline: transformers.Pipeline, folder: Path) -> dict[str, Runner]:
    """Batches are sorted by length, and one text a thread is tried too: the baseline gets every advantage."""
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    names = ["input_ids", "attention_mask"]
    example = pipeline.tokenizer(["one short text", "another"], padding=True, return_tensors="pt")
    axes = {name: {0: "texts", 1: "tokens"} for name in names}
    inputs = tuple(example[name] for name in names)
    torch.onnx.export(pipeline.model, inputs, folder / "float.onnx", input_names=names, dynamic_axes=axes, dynamo=False)
    quantize_dynamic(folder / "float.onnx", folder / "int8.onnx")

    def runner(size: int, threads: int) -> Runner:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = usable_cores() // threads
        session = onnxruntime.InferenceSession(folder / "int8.onnx", options)

        def run(texts: Sequence[str]) -> object:
            ordered = sorted(texts, key=len)
            parts = (ordered[start : start + size] for start in range(0, len(ordered), size))
            batches = [
                dict(pipeline.tokenizer(part, padding=True, truncation=True, return_tensors="np")) for part in parts
            ]
            with ThreadPoolExecutor(threads) as pool:
                return list(pool.map(lambda batch: session.run(None, batch), batches))

        return run

    settings = [(size, threads) for size in (1, 8, 32) for threads in {1, usable_cores()}]
    return {f"batch {size}, {threads} at a time": runner(size, threads) for size, threads in settings}
