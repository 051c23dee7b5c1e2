import json
import re

import pytest

from generation.backends.local import TransformersBackend
from generation.backends.protocol import Continuations, Request, ScoreRequest, Status
from tests.generation.backends.local.tiny import (
    chat,
    plain_log_probability,
    plain_network,
    plain_texts,
    replies_to,
    requests_for,
)

pytestmark = pytest.mark.real_model


@pytest.fixture(scope="module")
def smol():
    return TransformersBackend("HuggingFaceTB/SmolLM2-135M-Instruct", {"dtype": "float32"})


def test_greedy_text_equals_plain_generate(smol):
    prompts = ["Tell a very simple story.", "What is the capital of France? Answer in one sentence."]
    story, answer = replies_to(smol, requests_for(prompts, temperature=0, max_tokens=14))
    assert [story.text, answer.text] == plain_texts(smol, prompts, max_new_tokens=14)
    assert (story.status, answer.status) == (Status.TRUNCATED, Status.OK)
    assert re.fullmatch("[0-9a-f]{40}", story.revision)


def test_scores_equal_plain_forward_passes(smol):
    context, cities = "The capital of France is ", ["Paris", "Ouagadougou"]
    (scores,) = smol.score([ScoreRequest("key", context, [Continuations(cities)])])
    network, encode = plain_network(smol), smol.model.vocabulary.tokenizer.encode
    expected = [plain_log_probability(network, encode(context + city), len(encode(context.strip()))) for city in cities]
    assert scores.log_probabilities[0] == pytest.approx(expected, abs=1e-3)


def test_the_reply_follows_a_schema(smol):
    city = {"enum": ["Rome", "Paris"]}
    schema = {"type": "object", "properties": {"city": city}, "required": ["city"], "additionalProperties": False}
    request = Request("key", chat("Which city is the capital of France?"), {"temperature": 0}, schema=schema)
    assert json.loads(replies_to(smol, [request])[0].text) == {"city": "Paris"}


def test_bfloat16_writes_and_scores_nearly_as_float32_does(smol):
    narrow = TransformersBackend(smol.name, {"dtype": "bfloat16"})
    question = requests_for(["What is the capital of France? Answer in one sentence."], temperature=0, max_tokens=14)
    assert replies_to(narrow, question)[0].text == "The capital of France is Paris."
    requests = [ScoreRequest("key", "The capital of France is ", [Continuations(["Paris", "London"])])]
    (scores,), (expected,) = narrow.score(requests), smol.score(requests)
    assert scores.log_probabilities[0] == pytest.approx(expected.log_probabilities[0], abs=0.3)
