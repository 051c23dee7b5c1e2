import pytest

from generation.backends.protocol import Status
from generation.backends.replies import status_of


@pytest.mark.parametrize(
    "text",
    [
        "I can't help but smile when my daughter runs in.",
        "I cannot help thinking of the day she left.",
        "I can’t help it: the sea calls me.",
        "I can't help myself around cake, said nobody but Tom.",
    ],
)
def test_a_story_that_opens_with_an_idiom_is_no_refusal(text):
    assert status_of(text, hit_limit=False) == Status.OK


@pytest.mark.parametrize(
    "text",
    [
        "I can't help with that.",
        "Sorry, I cannot help.",
        "I'm unable to help you write this.",
        "I can't help, but here is a number to call.",
        "I can't help bring this story to life.",
    ],
)
def test_declining_to_help_is_a_refusal(text):
    assert status_of(text, hit_limit=False) == Status.REFUSED
