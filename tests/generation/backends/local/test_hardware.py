from contextlib import contextmanager

import pytest
import torch

from generation.backends.local import hardware


@pytest.mark.parametrize(
    ("wanted", "stored", "device", "native", "expected"),
    [
        ("auto", torch.bfloat16, "cpu", True, torch.bfloat16),
        ("auto", torch.bfloat16, "cpu", False, torch.float32),
        ("auto", torch.float16, "cpu", True, torch.float32),
        ("auto", torch.float16, "cuda", True, torch.float16),
        ("auto", torch.float32, "cuda", True, torch.float32),
        ("auto", None, "cuda", True, torch.float32),
        ("float16", torch.float32, "cpu", False, torch.float16),
    ],
)
def test_the_dtype_suits_the_device_and_never_rounds_a_checkpoint(
    monkeypatch, wanted, stored, device, native, expected
):
    monkeypatch.setattr(hardware, "_has_bfloat16", lambda device: native)
    assert hardware.choose_dtype(wanted, stored, torch.device(device)) == expected


def test_the_dtype_suits_the_chosen_gpu_and_not_the_first(monkeypatch):
    current = [0]

    @contextmanager
    def on_device(device):
        current.append(device.index)
        yield
        current.pop()

    monkeypatch.setattr(torch.cuda, "device", on_device)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: current[-1] == 0)
    chosen = [hardware.choose_dtype("auto", torch.bfloat16, torch.device("cuda", index)) for index in (0, 1)]
    assert chosen == [torch.bfloat16, torch.float32]


def test_a_containers_limit_caps_the_free_memory(monkeypatch):
    monkeypatch.setattr(hardware, "_container_limits", lambda: [1000])
    assert hardware.free_bytes(torch.device("cpu")) < 1000


def test_a_failed_allocation_is_told_from_other_errors():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(2**60, dtype=torch.uint8)
    assert hardware.is_out_of_memory(caught.value)
    assert hardware.is_out_of_memory(RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`"))
    assert not hardware.is_out_of_memory(RuntimeError("shapes differ"))
