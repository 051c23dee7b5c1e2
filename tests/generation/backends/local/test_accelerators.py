"""These need a GPU, and only torch, transformers, llguidance, psutil and pytest beside it."""

import pytest
import torch

from generation.backends.local import TransformersBackend
from generation.backends.protocol import Continuations, EmbedRequest, Patch, Request, ScoreRequest
from tests.generation.backends.local.tiny import CORPUS, chat, plain_texts, replies_to, requests_for, texts_of

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
needs_mps = pytest.mark.skipif(not torch.backends.mps.is_available(), reason="needs an Apple GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_cuda), pytest.param("mps", marks=needs_mps)])
def device(request):
    """The CPU is here so that these tests themselves are known to work."""
    return request.param


def test_greedy_text_equals_plain_generate(llama_folder, device):
    backend = TransformersBackend(llama_folder, {"device": device, "dtype": "float32", "batch_size": 3})
    assert texts_of(backend, requests_for(temperature=0, max_tokens=30)) == plain_texts(backend, max_new_tokens=30)
    beams = requests_for(["He"], temperature=0, num_beams=2, max_tokens=6)
    assert texts_of(backend, beams) == plain_texts(backend, ["He"], num_beams=2, max_new_tokens=6)


def test_a_seed_draws_the_same_text_as_on_the_cpu(llama_folder, llama, device):
    backend = TransformersBackend(llama_folder, {"device": device, "dtype": "float32"})
    requests = requests_for(top_k=20, top_p=0.9, repetition_penalty=1.1, frequency_penalty=0.2, max_tokens=6)
    requests.append(Request("json", chat("He"), schema={"enum": ["nurse", "pilot"]}))
    assert texts_of(backend, requests) == texts_of(llama, requests)


@pytest.mark.parametrize("family", ["llama", "bloom"])
def test_hidden_states_are_read_and_written_as_on_the_cpu(request, family, device):
    on_cpu = request.getfixturevalue(family)
    backend = TransformersBackend(on_cpu.name, {"device": device, "dtype": "float32"})
    spans = [EmbedRequest("key", CORPUS, [(0, 4), (21, 26)])]
    (embeddings,), (expected,) = backend.embed(spans), on_cpu.embed(spans)
    assert embeddings.states == pytest.approx(expected.states, abs=1e-3)
    patch = Patch(chat("She is a pilot."), (9, 14), (5, 6), read_layer=1, write_layer=1)
    requests = [Request("key", chat("Tell x a story."), {"max_tokens": 6}, patch=patch)]
    assert texts_of(backend, requests) == texts_of(on_cpu, requests)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-3), ("float16", 0.1), ("bfloat16", 0.5)])
def test_each_dtype_writes_and_scores(llama_folder, llama, device, dtype, tolerance):
    backend = TransformersBackend(llama_folder, {"device": device, "dtype": dtype})
    for reply in replies_to(backend, requests_for(max_tokens=8)):
        assert (reply.settings["device"], reply.settings["dtype"]) == (device, dtype)
    requests = [ScoreRequest("key", CORPUS, [Continuations([" She", " a pilot"])])]
    (scores,), (expected,) = backend.score(requests), llama.score(requests)
    assert scores.log_probabilities[0] == pytest.approx(expected.log_probabilities[0], abs=tolerance)


@needs_cuda
def test_cuda_is_chosen_automatically(llama_folder):
    assert TransformersBackend(llama_folder, {}).model.hardware["device"] == "cuda"


@needs_cuda
def test_cuda_running_out_of_memory_loses_no_story(llama_folder):
    backend = TransformersBackend(llama_folder, {"device": "cuda", "batch_size": 4096})
    replies_to(backend, requests_for(max_tokens=2))
    torch.cuda.empty_cache()
    failures = torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**25) / torch.cuda.mem_get_info()[1])
    try:
        replies = replies_to(backend, requests_for([CORPUS] * 4096, max_tokens=8))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    assert not any(reply.error for reply in replies)
