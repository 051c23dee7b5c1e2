import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.text.repetition import count_repetition
from analysis.text.tokens import tokenise


@pytest.mark.parametrize(
    ("text", "sentences", "distinct"),
    [
        ("Tom ran. TOM ran! Sue sat.", 3, 2),
        ('"Stop!" said Mrs. Lee. It cost 3.50 dollars. "Why?"', 3, 3),
        ("The Title\n\nA line that\nwraps", 2, 2),
        ("从前有猫。从前有猫。", 2, 1),
        ("वह घर गई। वह घर गई। वह सोई।", 3, 2),
        ("وہ گھر گئی۔ وہ سوئی۔", 2, 2),
        ("...", 0, 0),
    ],
)
def test_sentences(text, sentences, distinct):
    assert count_repetition(tokenise(["Tom ran", text]))[1, 4:].tolist() == [sentences, distinct]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(["a", "A", "b", "c"]), max_size=9), min_size=1, max_size=4))
def test_distinct_ngrams_equal_a_plain_count(stories):
    def distinct(words, n):
        return len({" ".join(words[at : at + n]).lower() for at in range(len(words) - n + 1)})

    counts = count_repetition(tokenise([" ".join(words) for words in stories]))
    assert counts[:, :4].tolist() == [[len(words), *(distinct(words, n) for n in (1, 2, 3))] for words in stories]
