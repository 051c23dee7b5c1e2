"""Keeps the digits of the logits that are scored.

A logit near 20 moves in steps of 0.125 in bfloat16, so a judge's two likeliest labels would often be exactly tied.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn.functional import linear


def narrow_head(network: Any) -> torch.nn.Linear | None:
    """The layer that gives the logits, if it computes in 16 bits."""
    head = network.get_output_embeddings()
    return head if type(head) is torch.nn.Linear and head.weight.dtype.itemsize == 2 else None


@contextmanager
def exact_logits(network: Any, head: torch.nn.Linear | None, tokens: Iterable[int]) -> Iterator[None]:
    """In the block, these tokens' logits are summed in float32. `head` is the `narrow_head` as it was loaded."""
    if head is None:
        yield
        return
    wanted = sorted(set(tokens))
    weight, bias = head.weight[wanted].float(), None if head.bias is None else head.bias[wanted].float()

    def refine(layer: Any, inputs: tuple[torch.Tensor, ...], output: torch.Tensor) -> torch.Tensor:
        logits = output.float()
        logits[..., wanted] = linear(inputs[0].float(), weight, bias)
        return logits

    with network.get_output_embeddings().register_forward_hook(refine):
        yield
