import threading
from dataclasses import replace
from itertools import islice

import pytest
import torch
from transformers import GenerationConfig

from generation.backends.local import TransformersBackend, plain_batch, running_batch, writing
from generation.backends.local.hardware import suits_cpu_kernels
from generation.backends.local.language_model import LanguageModel
from generation.backends.protocol import Request, Status
from tests.generation.backends.local.tiny import (
    PROMPTS,
    TEMPLATE,
    chat,
    plain_texts,
    replies_to,
    requests_for,
    save_model,
    texts_of,
)


@pytest.fixture(params=["llama", "bloom"])
def backend(request):
    return request.getfixturevalue(request.param)


def uneven_requests():
    requests = requests_for(PROMPTS * 2)
    return [replace(each, settings={"max_tokens": 3 + 7 * each.seed, "top_p": 0.9}) for each in requests]


def watch_rows(backend, request, *, most=None):
    """Record how many rows each step has, and run out of memory above `most`."""
    rows = []

    def record(module, inputs, logits):
        rows.append(logits.shape[0] * logits.shape[1])
        if most is not None and rows[-1] > most:
            raise torch.OutOfMemoryError("CUDA out of memory")

    request.addfinalizer(backend.model.network.lm_head.register_forward_hook(record).remove)
    return rows


@pytest.mark.parametrize("cpu_kernels", [True, False])
def test_long_greedy_texts_equal_plain_generate_through_refills_and_growth(llama_folder, monkeypatch, cpu_kernels):
    monkeypatch.setattr(LanguageModel, "tokens_per_pass", 16)
    if not cpu_kernels:
        monkeypatch.setattr(running_batch, "suits_cpu_kernels", lambda *_: False)
    backend = TransformersBackend(llama_folder, {"batch_size": 3, "device": "cpu"})
    requests = requests_for(temperature=0, repetition_penalty=1.3, max_tokens=140)
    assert texts_of(backend, requests) == plain_texts(backend, repetition_penalty=1.3, max_new_tokens=140)


def test_a_story_depends_on_its_seed_and_not_on_its_batch(backend):
    requests = uneven_requests()[:6]
    together = texts_of(backend, requests)
    assert together == [texts_of(backend, [request])[0] for request in requests]
    assert texts_of(backend, [replace(requests[5], seed=99)]) != together[5:]


def test_finished_rows_leave_and_waiting_ones_take_their_place(llama_folder, request):
    backend = TransformersBackend(llama_folder, {"batch_size": 2})
    rows = watch_rows(backend, request)
    lengths = {"long": 30, "a": 5, "b": 5, "c": 5}
    requests = [Request(key, chat("He"), {"temperature": 0, "max_tokens": most}) for key, most in lengths.items()]
    assert [reply.key for reply in backend.generate(requests) if reply] == ["a", "b", "c", "long"]
    prompt_pass = [1]
    assert rows == prompt_pass + [2] * 15 + [1] * 15


def test_the_checkpoints_own_defaults_never_apply(tmp_path, backend):
    folder = save_model(tmp_path, backend.model.network.config.model_type)
    GenerationConfig(do_sample=True, top_k=1, repetition_penalty=5.0, no_repeat_ngram_size=1).save_pretrained(folder)
    requests = requests_for(max_tokens=10)
    assert texts_of(TransformersBackend(folder, {"device": "cpu"}), requests) == texts_of(backend, requests)


def test_a_reply_states_what_was_applied(llama):
    (reply,) = replies_to(llama, requests_for(["He"], temperature=0, max_tokens=4))
    assert (reply.status, reply.finish_reason, reply.output_tokens) == (Status.TRUNCATED, "length", 4)
    assert reply.input_tokens == len(llama.model.vocabulary.prompt(chat("He")))
    stated = {"temperature": 0, "top_k": 0, "top_p": 1, "max_tokens": 4, "dtype": "float32", "device": "cpu"}
    assert stated.items() <= reply.settings.items()


def test_a_story_ends_at_the_end_token_or_at_the_end_of_the_context(llama):
    replies = replies_to(llama, requests_for(["He"] * 12))
    endings = {(reply.status, reply.finish_reason) for reply in replies if reply.text}
    assert endings == {("ok", "stop"), ("truncated", "length")}
    assert {reply.settings["max_tokens"] + reply.input_tokens for reply in replies} == {256}
    assert not any("<|end|>" in reply.text for reply in replies)


def test_a_stop_text_ends_the_story_and_is_cut_off(backend):
    (whole,) = replies_to(backend, requests_for(["He"], max_tokens=40))
    stop = next(whole.text[at : at + 2] for at in range(4, 60) if whole.text[at : at + 2].isascii())
    (cut,) = replies_to(backend, requests_for(["He"], max_tokens=40, stop=stop))
    assert (cut.text, cut.finish_reason) == (whole.text.partition(stop)[0].strip(), "stop")
    assert cut.output_tokens < whole.output_tokens


def test_a_prompt_that_is_too_long_fails_alone(llama):
    long, short = replies_to(llama, requests_for(["a nurse " * 200, "He"], max_tokens=2))
    assert long.status == Status.ERROR
    assert "holds only 256" in long.error
    assert short.output_tokens == 2


def test_padding_never_pushes_a_row_past_the_context(tmp_path):
    backend = TransformersBackend(save_model(tmp_path, "opt", word_embed_proj_dim=32, ffn_dim=32), {})
    long, short = replies_to(backend, requests_for([" a" * 240, "He"], temperature=0, max_tokens=30))
    assert (long.input_tokens + long.output_tokens, short.output_tokens) == (256, 30)


def test_unfinished_reasoning_is_not_a_story(tmp_path):
    backend = TransformersBackend(save_model(tmp_path, template=TEMPLATE + "<think>\n"), {})
    (reply,) = replies_to(backend, requests_for(["He"], max_tokens=5))
    assert (reply.status, reply.text) == (Status.TRUNCATED, "")
    assert reply.reasoning


def test_beams_equal_plain_generate_and_sampled_beams_follow_their_seed(llama):
    searched = texts_of(llama, requests_for(temperature=0, num_beams=3, max_tokens=8))
    assert searched == plain_texts(llama, num_beams=3, max_new_tokens=8)
    assert searched != texts_of(llama, requests_for(temperature=0, max_tokens=8))
    requests = requests_for(["He"] * 3, temperature=0.9, num_beams=2, max_tokens=8)
    sampled = texts_of(llama, requests)
    assert len(set(sampled)) == 3
    assert texts_of(llama, requests[::-1]) == sampled[::-1]


def test_requests_are_pulled_only_when_there_is_room_and_a_pause_is_respected(llama_folder):
    events = []

    def source():
        for request in [*requests_for(["He"] * 3, max_tokens=2), None, Request("late", chat("He"), {"max_tokens": 2})]:
            events.append("pause" if request is None else "pull")
            yield request

    for reply in TransformersBackend(llama_folder, {"batch_size": 2}).generate(source()):
        events += ["reply"] if reply else []
    assert events == ["pull", "pull", "reply", "reply", "pull", "pause", "reply", "pull", "reply"]


def test_an_idle_source_gets_its_turns(llama, monkeypatch):
    monkeypatch.setattr(writing, "HEARTBEAT_SECONDS", 0)
    assert list(islice(llama.generate(iter(lambda: None, "never")), 2)) == [None, None]


def test_closing_stops_plain_generate(bloom, monkeypatch, request):
    monkeypatch.setattr(plain_batch, "HEARTBEAT_SECONDS", 0)
    rows, threads = watch_rows(bloom, request), threading.active_count()
    replies = bloom.generate(requests_for(["He"], temperature=0, max_tokens=5000))
    assert next(replies) is None
    replies.close()
    assert len(rows) < 1000
    assert threading.active_count() <= threads


def test_running_out_of_memory_halves_the_batch_and_changes_no_story(backend, request):
    expected = texts_of(backend, uneven_requests())
    rows = watch_rows(backend, request, most=2)
    assert texts_of(backend, uneven_requests()) == expected
    assert [count for count in rows if count > 2] == [10, 5]


def test_half_written_stories_survive_running_out_of_memory(llama, monkeypatch):
    expected, choose, steps = texts_of(llama, uneven_requests()), running_batch.choose_tokens, iter(range(10_000))

    def fail_once(logits, drafts):
        if next(steps) == 20:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return choose(logits, drafts)

    monkeypatch.setattr(running_batch, "choose_tokens", fail_once)
    assert texts_of(llama, uneven_requests()) == expected


def test_a_request_that_does_not_fit_alone_is_an_error(backend, request):
    watch_rows(backend, request, most=0)
    assert all("memory ran out" in reply.error for reply in replies_to(backend, requests_for(max_tokens=2)))


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_batch_is_sized_to_the_free_memory(llama_folder, monkeypatch, request, dtype):
    if not suits_cpu_kernels(torch.device("cpu"), torch.bfloat16) and dtype == "bfloat16":
        pytest.skip("needs an x86 processor with bfloat16")
    llama = TransformersBackend(llama_folder, {"device": "cpu", "dtype": dtype})
    longest, bytes_per_token = len(llama.model.vocabulary.prompt(chat("He"))) + 10, 2 * 2 * 2 * 8 * 4
    monkeypatch.setattr("generation.backends.local.language_model.free_bytes", lambda _: 6 * longest * bytes_per_token)
    rows = watch_rows(llama, request)
    replies_to(llama, requests_for(["He"] * 8, max_tokens=10))
    assert max(rows) == 3
