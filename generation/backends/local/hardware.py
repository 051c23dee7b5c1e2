"""What this machine offers: the device, the number format that suits it, and its free memory."""

import platform
from pathlib import Path

import psutil
import torch

from studies.errors import InputError


def choose_device(wanted: str) -> torch.device:
    if wanted == "auto":
        wanted = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    device = torch.device(wanted)
    no_cuda = device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()
    if no_cuda or (device.type == "mps" and not torch.backends.mps.is_available()):
        raise InputError(f"torch {torch.__version__} finds no device '{wanted}' on this machine. Use device: auto.")
    return device


def choose_dtype(wanted: str, stored: torch.dtype | None, device: torch.device) -> torch.dtype:
    """The checkpoint's own 16-bit format where the device computes it natively, otherwise float32.

    A float32 checkpoint is never rounded: GPT-2's logits lie near -100, where bfloat16 moves in steps of 0.5.
    """
    if wanted != "auto":
        return getattr(torch, wanted)
    if stored == torch.bfloat16 and _has_bfloat16(device):
        return torch.bfloat16
    if stored == torch.float16 and device.type != "cpu":
        return torch.float16
    return torch.float32


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        with torch.cuda.device(device):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "mps":
        return torch.backends.mps.is_macos_or_newer(14, 0)
    return torch.cpu._is_avx512_bf16_supported()


def suits_cpu_kernels(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether oneDNN and FBGEMM, which torch ships for x86, can do the work."""
    on_x86 = device.type == "cpu" and platform.machine() in ("x86_64", "AMD64") and torch.backends.mkldnn.is_available()
    return on_x86 and (dtype == torch.float32 or (dtype == torch.bfloat16 and _has_bfloat16(device)))


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + unused
    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    used = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(limit - used for limit in _container_limits())])


def _container_limits() -> list[int]:
    """Docker and Slurm kill a process that passes its control group's limit, however much the host has free."""
    try:
        group = Path(Path("/proc/self/cgroup").read_text().strip().rpartition(":/")[2])
        files = [Path("/sys/fs/cgroup", folder, "memory.max") for folder in (group, *group.parents)]
        limits = [file.read_text().strip() for file in files if file.exists()]
    except OSError:
        return []
    return [int(limit) for limit in limits if limit.isdigit()]


def is_out_of_memory(error: BaseException) -> bool:
    """Only torch's allocator for CUDA has an exception of its own for this."""
    phrases = ("out of memory", "can't allocate memory", "not enough memory", "CUBLAS_STATUS_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(phrase in str(error) for phrase in phrases)
