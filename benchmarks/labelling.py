"""Pre-labelling against roberta-base, on short posts and on long essays. Start-up is timed apart.

`--device cuda` times a GPU, `--model large` the large model, and `--without project` leaves out what needs SQLAlchemy.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from baselines import best_rate, onnx_runners, pipeline_runners, usual_pipeline
from common import AFFECTORY, distinct, print_table, process, scratch, seconds

import affectory
from affectory.core.runtime.cpu import usable_cores
from affectory.core.training.corpora import data_folder, load_corpus
from affectory.workflows.label import Labeller, load_labeller

COUNTS = {
    "cpu": {"posts": (10_000, 600), "essays": (400, 40)},
    "cuda": {"posts": (200_000, 5000), "essays": (20_000, 1000)},
}
"""Of the texts for Affectory, and for a baseline."""


def texts_of(kind: str, count: int) -> list[str]:
    """Reddit comments, or whole editorials."""
    if kind == "posts":
        return distinct(load_corpus("goemotions", "train").texts, count)
    sentences = pd.read_csv(data_folder(None) / "vader/editorials.csv", keep_default_na=False, dtype=str)
    return distinct(sentences.groupby(sentences["id"].str.split("_").str[0])["text"].agg(" ".join), count)


def operations(labeller: Labeller, texts: list[str]) -> float:
    """The encoder's multiplications and additions."""
    config, lengths = labeller.folder.manifest.encoder_config, labeller.predictor.windower.windows(texts).lengths
    a_token = config["hidden_size"] * (4 * config["hidden_size"] + 2 * config["intermediate_size"] + 2 * lengths)
    return 2.0 * config["num_hidden_layers"] * (lengths * a_token).sum()


def peak_operations(side: int = 768, repeats: int = 200) -> float:
    """A second, when every core multiplies large int8 matrices."""
    make, random = onnx.helper, np.random.default_rng(0)
    weights = onnx.numpy_helper.from_array(random.integers(-63, 64, (side, side), np.int8), "b")
    ends = [
        [make.make_tensor_value_info(*own, (side, side))]
        for own in (("a", onnx.TensorProto.UINT8), ("c", onnx.TensorProto.INT32))
    ]
    graph = make.make_graph([make.make_node("MatMulInteger", ["a", "b"], ["c"])], "peak", *ends, [weights])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = make.make_model(graph, opset_imports=[make.make_opsetid("", 18)], ir_version=10)
    session, given = (
        onnxruntime.InferenceSession(model.SerializeToString(), options),
        {"a": random.integers(0, 255, (side, side), np.uint8)},
    )
    with ThreadPoolExecutor(usable_cores()) as threads:
        took = min(
            seconds(lambda: list(threads.map(lambda _: session.run(None, given) and None, range(repeats))))
            for _ in range(3)
        )
    return 2 * side**3 * repeats / took


def main(asked: argparse.Namespace, folder: Path) -> None:
    chosen, on_cpu = {"model": asked.model, "device": asked.device}, asked.device == "cpu"
    labeller, pipeline = load_labeller(**chosen), usual_pipeline(asked.device)
    baselines = {"`transformers.pipeline`": pipeline_runners(pipeline)}
    if on_cpu:
        baselines["ONNX Runtime int8"] = onnx_runners(pipeline, folder)

    def command(name: str, texts: list[str], *options: object) -> tuple[float, float]:
        pd.DataFrame({"text": texts}).to_csv(folder / "in.csv", index=False)
        return process(*AFFECTORY, name, folder / "in.csv", "--model", asked.model, "--device", asked.device, *options)

    few, output = texts_of("posts", 10), ("-o", folder / "out.csv")
    cold = min(command("label", few, *output)[0] for _ in range(3 if on_cpu else 1))
    for kind, (count, baseline_count) in COUNTS[asked.device].items():
        texts = texts_of(kind, count // (40 if on_cpu and labeller.folder.manifest.architecture.adapter else 1))
        rates = {}
        for name, runners in baselines.items():
            setting, rate = best_rate(runners, texts_of(kind, baseline_count))
            rates[f"roberta-base, {name} ({setting})"] = rate
        usual = list(rates.values())
        labeller.encode(texts[: len(texts) // 20 + 1])
        rates["The bare model"] = bare = len(texts) / seconds(labeller.encode, texts)
        rates["`affectory.label`"] = len(texts) / seconds(affectory.label, texts, **chosen)
        if "command" not in asked.without:
            took, memory = command("label", texts, *output)
            rates[f"`affectory label`, {memory:.0f} MB at most"] = len(texts) / (took - cold)
        if "project" not in asked.without:
            start_up = min(command("import", few, "--project", f"{kind} {n}")[0] for n in range(2))
            took = command("import", texts, "--project", kind)[0] - start_up
            rates["`affectory import`, with the app's job"] = len(texts) / took
        print_table(
            [kind.title(), "Texts a second", *(f"× {name}" for name in baselines), "Of the bare model"],
            (
                [name, f"{rate:,.1f}", *(f"{rate / own:.1f}" for own in usual), f"{rate / bare:.0%}"]
                for name, rate in rates.items()
            ),
        )
        reached = operations(labeller, texts) / len(texts) * bare
        words = np.mean([len(text.split()) for text in texts])
        print(f"\n{words:.0f} words a text. {reached / 1e9:,.0f} G operations a second on the {labeller.device}.")
        if on_cpu:
            print(
                f"That is {reached / (peak := peak_operations()):.0%} of its {peak / 1e9:.0f} on large int8 matrices."
            )
        else:
            some = texts[: baseline_count // 10]
            apart = 8 * np.abs(labeller.encode(some).vad - load_labeller(asked.model, "cpu").encode(some).vad)
            print(f"Scale points from the CPU's results: {apart.mean():.3f} on average, {apart.max():.2f} at most.")
    importing = process(sys.executable, "-c", "import transformers.pipelines")[0]
    print(f"\nTen texts from a cold process: {cold:.2f} s, {cold / importing:.2f} × `import transformers.pipelines`")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=list(COUNTS), default="cpu")
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--without", nargs="*", choices=["command", "project"], default=[])
    with scratch() as own:
        main(parser.parse_args(), own)
