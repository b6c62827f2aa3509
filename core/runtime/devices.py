"""Choosing where a model runs."""

import re
import shutil
from pathlib import Path

from ...values import AffectoryError


def _has_gpu_driver() -> bool:
    """Asked before torch is, because importing torch takes seconds."""
    return bool(shutil.which("nvidia-smi")) or any(Path(device).exists() for device in ("/dev/nvidiactl", "/dev/kfd"))


def _gpu_count() -> int:
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def choose_device(asked: str) -> str:
    """`cpu` or a CUDA device, as torch names them."""
    if asked == "auto":
        return "cuda" if _has_gpu_driver() and _gpu_count() else "cpu"
    if gpu := re.fullmatch(r"cuda(?::(\d+))?", asked):
        if int(gpu[1] or 0) >= _gpu_count():
            raise AffectoryError(f"PyTorch finds no GPU {asked}. Install a CUDA build of torch, or use --device cpu.")
    elif asked != "cpu":
        raise AffectoryError(f"There is no device {asked!r}. Use auto, cpu, cuda or cuda:N.")
    return asked
