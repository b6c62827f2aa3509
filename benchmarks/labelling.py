"""Pre-labelling against roberta-base in `transformers.pipeline` and in ONNX Runtime int8.

Each baseline runs at the best of several batch sizes, on the first 1,000 of the same sentences.
`--no-memory` leaves out the long run on 100,000 rows.
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import torch
import transformers
from common import AFFECTORY, distinct_sentences, print_table, process, scratch, seconds

import affectory
from affectory.core.runtime.cpu import usable_cores

BASELINE = "FacebookAI/roberta-base"
COUNT, BASELINE_COUNT, TRIAL_COUNT = 10_000, 1000, 192
Runner = Callable[[Sequence[str]], object]


def best_rate(runners: dict[str, Runner], texts: Sequence[str]) -> tuple[str, float]:
    for run in runners.values():
        run(texts[:8])
    best = min(runners, key=lambda name: seconds(runners[name], texts[:TRIAL_COUNT]))
    return best, BASELINE_COUNT / seconds(runners[best], texts[:BASELINE_COUNT])


def pipeline_runners(pipeline: transformers.Pipeline) -> dict[str, Runner]:
    return {
        f"batch {size}": lambda texts, size=size: pipeline(list(texts), batch_size=size) for size in (1, 4, 8, 16, 32)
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
            batches = [dict(pipeline.tokenizer(part, padding=True, return_tensors="np")) for part in parts]
            with ThreadPoolExecutor(threads) as pool:
                return list(pool.map(lambda batch: session.run(None, batch), batches))

        return run

    settings = [(size, threads) for size in (1, 8, 32) for threads in {1, usable_cores()}]
    return {f"batch {size}, {threads} at a time": runner(size, threads) for size, threads in settings}


def main() -> None:
    transformers.logging.set_verbosity_error()
    texts = distinct_sentences(100_000)
    with scratch() as folder:

        def command(name: str, count: int, *options: object) -> tuple[float, float]:
            pd.DataFrame({"text": texts[:count]}).to_csv(folder / "in.csv", index=False)
            return process(*AFFECTORY, name, folder / "in.csv", *options)

        output = ("-o", folder / "out.csv")
        command("label", 10, *output)
        cold = min(command("label", 10, *output)[0] for _ in range(3))
        importing = min(process(sys.executable, "-c", "import transformers.pipelines")[0] for _ in range(3))
        ours = COUNT / (command("label", COUNT, *output)[0] - cold)
        affectory.label(texts[:10])
        in_python = COUNT / seconds(affectory.label, texts[:COUNT])
        command("import", 10, "--project", "first")
        start_up = command("import", 10, "--project", "small")[0]
        in_project = COUNT / (command("import", COUNT, "--project", "large")[0] - start_up)

        pipeline = transformers.pipeline("text-classification", BASELINE, device="cpu", model_kwargs={"num_labels": 28})
        usual_setting, usual = best_rate(pipeline_runners(pipeline), texts)
        int8_setting, int8 = best_rate(onnx_runners(pipeline, folder), texts)
        rates = {
            f"roberta-base, `transformers.pipeline` ({usual_setting})": usual,
            f"roberta-base, ONNX Runtime int8 ({int8_setting})": int8,
            "`affectory label`": ours,
            "`affectory.label`": in_python,
            "`affectory import`, with the job that the app runs": in_project,
        }
        rows = ([name, f"{rate:.0f}", f"{rate / usual:.1f}", f"{rate / int8:.1f}"] for name, rate in rates.items())
        print_table(["Way", "Texts a second", "× pipeline", "× int8"], rows)
        print(
            f"\nTen texts from a cold process: {cold:.2f} s, {cold / importing:.2f} × `import transformers.pipelines`"
        )
        if "--no-memory" not in sys.argv:
            print(f"Peak memory on {len(texts):,} rows: {command('label', len(texts), *output)[1]:.0f} MB")


if __name__ == "__main__":
    main()
