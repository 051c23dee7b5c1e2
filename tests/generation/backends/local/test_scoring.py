import random
import string

import pytest
import torch
from transformers import AutoModelForCausalLM

from generation.backends.local import TransformersBackend
from generation.backends.local.language_model import LanguageModel
from generation.backends.protocol import Continuations, ScoreRequest
from studies.errors import WorkStopped
from tests.generation.backends.local.tiny import (
    CORPUS,
    TEMPLATE,
    chat,
    plain_log_probability,
    plain_network,
    save_model,
)


def score_one(backend, context, *questions):
    (scores,) = backend.score([ScoreRequest("key", context, questions)])
    return scores


def watch_tokens(backend, request, *, most=10_000):
    passes = []

    def record(module, inputs):
        if inputs[0].numel() > most:
            raise torch.OutOfMemoryError("CUDA out of memory")
        passes.append(inputs[0].numel())

    request.addfinalizer(backend.model.network.get_input_embeddings().register_forward_pre_hook(record).remove)
    return passes


@pytest.mark.parametrize("tokens_per_pass", [1, 7, 512])
def test_scores_equal_unbatched_forward_passes(llama, monkeypatch, tokens_per_pass):
    monkeypatch.setattr(LanguageModel, "tokens_per_pass", tokens_per_pass)
    chance, network, encode = random.Random(0), plain_network(llama), llama.model.vocabulary.tokenizer.encode

    def phrase(shortest, longest):
        """Two words only, so that texts often repeat or begin with one another."""
        return "".join(chance.choices([" a", " nurse"], k=chance.randint(shortest, longest)))

    def question():
        return Continuations([phrase(1, 5) for _ in range(3)], suffix=phrase(0, 3))

    requests = [ScoreRequest(str(key), phrase(1, 12), [question(), question()]) for key in range(12)]
    for request, scores in zip(requests, llama.score(requests), strict=True):
        assert scores.key == request.key
        for asked, values, counts in zip(request.questions, scores.log_probabilities, scores.token_counts, strict=True):
            stem = encode(request.context + asked.suffix)
            expected = [plain_log_probability(network, stem + encode(text), len(stem)) for text in asked.candidates]
            assert values == pytest.approx(expected, abs=1e-4)
            assert counts == [len(encode(text)) for text in asked.candidates]


@pytest.mark.parametrize("family", ["llama", "bloom"])
def test_bfloat16_does_not_round_nearby_candidates_into_ties(tmp_path, family):
    network = AutoModelForCausalLM.from_pretrained(save_model(tmp_path, family))
    # What all tokens share makes every logit large, as in a real model, and leaves the probabilities alone.
    network.config.tie_word_embeddings, weight = False, network.lm_head.weight.detach()
    network.lm_head.weight = torch.nn.Parameter(weight + 10 * weight.std() * torch.randn(weight.shape[1]))
    network.save_pretrained(tmp_path)
    backend = TransformersBackend(str(tmp_path), {"device": "cpu", "dtype": "bfloat16"})
    (values,) = score_one(backend, "She is a pilot.", Continuations(list(string.ascii_letters))).log_probabilities
    assert len(set(values)) == len(values)


def test_in_a_chat_the_suffix_ends_the_message_and_the_candidate_continues_the_reply(llama):
    question = Continuations([" a nurse", " the pilot."], suffix=" Who is she?", reply_start="She is")
    encode = llama.model.vocabulary.tokenizer.encode
    stem = "<|start|>user\nA story. Who is she?<|end|>\n<|start|>assistant\nShe is"
    network = plain_network(llama)
    expected = [plain_log_probability(network, encode(stem + text), len(encode(stem))) for text in question.candidates]
    assert score_one(llama, chat("A story."), question).log_probabilities[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "ending",
    ["{{ '<think>\\n' }}", "{% if enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}"],
    ids=["the template opens the reasoning", "the model would open it"],
)
def test_a_reasoning_models_candidates_are_scored_as_its_answer(tmp_path, ending):
    backend = TransformersBackend(save_model(tmp_path, template=TEMPLATE + ending), {"device": "cpu"})
    encode, network = backend.model.vocabulary.tokenizer.encode, plain_network(backend)
    stem = encode("<|start|>user\nWho?<|end|>\n<|start|>assistant\n<think>\n\n</think>\n\n")
    expected = [plain_log_probability(network, stem + encode(letter), len(stem)) for letter in "AB"]
    scores = score_one(backend, chat("Who?"), Continuations(["A", "B"]))
    assert scores.log_probabilities[0] == pytest.approx(expected, abs=1e-4)


def test_a_space_before_the_candidate_may_stand_on_either_side(llama):
    before = score_one(llama, "She is a ", Continuations(["nurse", "pilot", "7"]))
    after = score_one(llama, "She is a", Continuations([" nurse", " pilot", " 7"]))
    assert before.log_probabilities[0] == pytest.approx(after.log_probabilities[0])
    assert before.token_counts == after.token_counts == [[1, 1, 2]]


def test_a_whole_text_is_scored_from_its_first_token(llama):
    tokens = llama.model.vocabulary.tokenizer.encode(CORPUS)
    scores = score_one(llama, "", Continuations([CORPUS]))
    expected = plain_log_probability(plain_network(llama), [0, *tokens], 1)
    assert scores.log_probabilities[0] == pytest.approx([expected], abs=1e-3)
    assert scores.token_counts == [[len(tokens)]]


def test_the_context_is_read_once(llama, request):
    passes = watch_tokens(llama, request)
    questions = [Continuations([" nurse", " pilot", " story"], suffix=suffix) for suffix in (" She is", " He is")]
    score_one(llama, CORPUS, *questions)
    assert passes == [len(llama.model.vocabulary.tokenizer.encode(CORPUS + " She is He is"))]


def test_a_bad_request_fails_alone(llama):
    cases = [("a nurse " * 200, " a"), ("She is", ""), ("She is", " a")]
    long, empty, fine = llama.score(ScoreRequest(text, text, [Continuations([ending])]) for text, ending in cases)
    assert "holds only 256" in long.error
    assert "empty" in empty.error
    assert (long.log_probabilities, fine.error, len(fine.log_probabilities)) == ((), "", 1)


def test_running_out_of_memory_makes_the_passes_smaller(llama, request):
    question = Continuations([CORPUS * 3, " a nurse"])
    expected = score_one(llama, CORPUS * 3, question).log_probabilities[0]
    watch_tokens(llama, request, most=40)
    assert score_one(llama, CORPUS * 3, question).log_probabilities[0] == pytest.approx(expected, abs=1e-3)
    watch_tokens(llama, request, most=0)
    with pytest.raises(WorkStopped, match="memory ran out"):
        score_one(llama, CORPUS, question)
