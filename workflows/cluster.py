"""Pre-labelling on Ray Data. Only this process reads and writes files, so the cluster needs no shared disk."""

import logging
import re
import socket
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from ..core.models.folder import ModelFolder
from ..values import AffectoryError
from .label import Checked, Columns, InProcess, Labeller, Settings

TEXTS_A_BLOCK = {"cuda": 16_000, "cpu": 500}


def _block(content: object, key: int) -> pa.Table:
    """One row, so that Ray neither splits a batch nor changes a cell's type."""
    return pa.table({"content": pa.array([msgspec.msgpack.encode(content)], pa.large_binary()), "key": [key]})


def _content(block: pa.Table) -> tuple[Any, int]:
    return msgspec.msgpack.decode(block["content"][0].as_py()), block["key"][0].as_py()


class _Worker:
    def __init__(self, parcel: bytes, device: str) -> None:
        import ray

        files, settings = ray.get(ray.cloudpickle.loads(parcel))
        self._scratch = tempfile.TemporaryDirectory(prefix="affectory-")
        for name, content in files.items():
            Path(self._scratch.name, name).write_bytes(content)
        folder = ModelFolder.open(Path(self._scratch.name))
        self._labellers = InProcess(replace(settings, folder=folder), Labeller(folder, device, cores=1))

    def __call__(self, block: pa.Table) -> pa.Table:
        texts, key = _content(block)
        return _block(next(self._labellers.columns([texts])), key)


class Cluster:
    """`queue` every file, and then ask for their `columns` in the same order."""

    def __init__(self, ray: Any, settings: Settings, device: str) -> None:
        resources = ray.cluster_resources()
        self._device = "cuda" if device == "cuda" or (device == "auto" and resources.get("GPU")) else "cpu"
        self._unit = "GPU" if self._device == "cuda" else "CPU"
        if not (count := int(resources.get(self._unit, 0))):
            raise AffectoryError(f"The Ray cluster has no {self._unit}. Start a node that has one.")
        self._ray, self._settings, self._count = ray, settings, count
        self._blocks: list[object] = []
        self.place = f"Ray ({count} {self._unit}{'s' * (count > 1)})"
        self.texts_a_call = TEXTS_A_BLOCK[self._device]

    def queue(self, file: Checked) -> int:
        """Gives its number of rows."""
        self._blocks += [self._ray.put(_block(own, hash(tuple(own)))) for own in file.texts(self.texts_a_call)]
        return file.row_count

    def columns(self, batches: Iterable[Sequence[str]]) -> Iterator[Columns]:
        for texts in batches:
            block = next(self._results, None)
            columns, key = _content(block) if block else ([], None)
            if key != hash(tuple(texts)):
                raise AffectoryError("A file changed while it was being labelled. Run the command again.")
            yield columns

    @cached_property
    def _results(self) -> Iterator[pa.Table]:
        """Ray starts a lost worker again, and gives its blocks to the others."""
        ray, folder = self._ray, self._settings.folder
        files = {name: (folder.path / name).read_bytes() for name in folder.files}
        # A pickled reference pins its object, which a restarted worker needs again.
        parcel = ray.cloudpickle.dumps(ray.put((files, self._settings)))
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        most = min(self._count, len(self._blocks))
        labelled = ray.data.from_arrow_refs(self._blocks).map_batches(
            _Worker,
            fn_constructor_args=(parcel, self._device),
            batch_format="pyarrow",
            batch_size=1,
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=most, max_size=most),
            num_cpus=int(self._unit == "CPU"),
            num_gpus=int(self._unit == "GPU"),
        )
        return iter(labelled.iter_batches(batch_size=1, batch_format="pyarrow"))


@contextmanager
def connected(address: str, settings: Settings, device: str) -> Iterator[Cluster]:
    if device not in ("auto", "cpu", "cuda"):
        raise AffectoryError("With --ray, the cluster hands out its GPUs. Use --device auto, cpu or cuda.")
    # With any other address, Ray would start a cluster that is open to the network, or use Ray Client.
    if not (given := re.fullmatch(r"auto|(?P<host>[^/]+):(?P<port>\d+)", address)):
        raise AffectoryError("--ray takes a running cluster's HOST:PORT, or auto. Run the command on one of its nodes.")
    try:
        import ray.data
    except ImportError as error:
        raise AffectoryError("--ray needs Ray. In Affectory's folder, run: pip install '.[ray]'") from error
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    try:
        if given["host"]:
            # Ray itself tries a wrong address for many minutes.
            socket.create_connection((given["host"].strip("[]"), int(given["port"])), timeout=10).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError) as error:
        raise AffectoryError(f"Cannot join a Ray cluster at {address!r}. Check the address. {error}") from error
    try:
        yield Cluster(ray, settings, device)
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise AffectoryError(f"Ray failed: {cause} Every node needs the same version of Affectory.") from error
    finally:
        ray.shutdown()
