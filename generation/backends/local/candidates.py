"""Decides which tokens of a question's candidates are scored."""

from collections.abc import Sequence
from dataclasses import dataclass

from generation.backends.local.language_model import LanguageModel
from generation.backends.local.prefix_tree import shared_length
from generation.backends.local.vocabulary import BadRequest, Vocabulary, plain_text
from generation.backends.protocol import Continuations, Message


@dataclass
class Candidate:
    tokens: list[int]
    """The context and the candidate."""
    start: int
    """The first token that is scored."""
    log_probability: float = 0.0


def candidates_of(model: LanguageModel, context: Sequence[Message] | str, question: Continuations) -> list[Candidate]:
    """Tokenise each candidate together with the text before it, as the model would have met it.

    A candidate may merge with that text's end ("a " and "nurse" give "a", " nurse"). All of a question's candidates
    are then scored from the earliest such merge, so that their probabilities stay comparable.
    """
    if not all(question.candidates):
        raise BadRequest("a candidate is empty")
    stem, *sequences = _tokenise(model.vocabulary, context, question)
    start = min((min(shared_length(stem, tokens), len(tokens) - 1) for tokens in sequences), default=1)
    if start < 1:
        sequences, start = [model.vocabulary.text_start() + tokens for tokens in sequences], 1
    if (longest := max(map(len, sequences), default=0)) > model.context_length:
        raise BadRequest(
            f"the text has {longest:,} tokens, but '{model.name}' holds only {model.context_length:,}. "
            "Shorten it or choose a model with a longer context."
        )
    return [Candidate(tokens, start) for tokens in sequences]


def _tokenise(vocabulary: Vocabulary, context: Sequence[Message] | str, question: Continuations) -> list[list[int]]:
    endings = [question.reply_start + candidate for candidate in ("", *question.candidates)]
    if isinstance(context, str):
        return vocabulary.texts([context + question.suffix + ending for ending in endings])
    messages = _with_suffix(context, question.suffix)
    if vocabulary.has_template:
        return vocabulary.replies(vocabulary.answer_prompt(messages), endings)
    return vocabulary.texts([f"{plain_text(messages)}\n\n{ending}" for ending in endings])


def _with_suffix(messages: Sequence[Message], suffix: str) -> Sequence[Message]:
    if messages and messages[-1]["role"] == "user":
        return [*messages[:-1], {"role": "user", "content": messages[-1]["content"] + suffix}]
    return [*messages, {"role": "user", "content": suffix}] if suffix else messages
