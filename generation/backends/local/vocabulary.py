"""Turns messages and texts into tokens and back. A control token written inside a text stays text."""

from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

from generation.backends.protocol import Message

REASONING_TAGS = ("<think>", "</think>")


class BadRequest(Exception):
    """A fault of one request, which the others need not share."""


class Vocabulary:
    def __init__(self, tokenizer: Any, end_tokens: int | Sequence[int] | None) -> None:
        self.tokenizer = tokenizer
        self.has_template = bool(tokenizer.chat_template)
        stated = [end_tokens] if isinstance(end_tokens, int) else end_tokens or []
        self.end_tokens = frozenset(token for token in (*stated, tokenizer.eos_token_id) if token is not None)
        added = tokenizer.added_tokens_decoder.items()
        self._unwritten = {token for token, entry in added if entry.special and entry.content not in REASONING_TAGS}
        self._opening = [token for token in tokenizer.encode("a")[:1] if token == tokenizer.bos_token_id]

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        """A model without a chat template continues the messages' plain text."""
        if not self.has_template:
            return self.texts([plain_text(messages)])[0] or self.text_start()
        return self._templated(messages)

    def answer_prompt(self, messages: Sequence[Message]) -> list[int]:
        """The chat template's prompt up to where the answer starts: for a reasoning model, after an empty thought."""
        prompt = self._templated(messages, enable_thinking=False)
        if not self.opens_reasoning(prompt):
            return prompt
        while self.decode(prompt[-1:]).isspace():
            prompt.pop()
        return prompt + self.tokenizer.encode(f"\n\n{REASONING_TAGS[1]}\n\n", add_special_tokens=False)

    def _templated(self, messages: Sequence[Message], **variables: bool) -> list[int]:
        try:
            return self.tokenizer.apply_chat_template(
                [dict(message) for message in messages],
                add_generation_prompt=True,
                sanitize_control_tokens=True,
                return_dict=False,
                tokenizer_kwargs={"verbose": False},
                **variables,
            )
        except (TemplateError, ValueError) as error:
            raise BadRequest(f"the model's chat template rejects these messages: {error}") from error

    def texts(self, texts: Sequence[str]) -> list[list[int]]:
        """Each opens with the beginning-of-text token, if the model uses one."""
        return [self._opening + tokens for tokens in self._encode(texts)]

    def replies(self, prompt: list[int], replies: Sequence[str]) -> list[list[int]]:
        """The prompt followed by each reply, in the tokens that the model would write."""
        encoded = self._encode(replies)
        if self.tokenizer.decode(prompt[-1:]).endswith("\n"):
            # SentencePiece puts a space before a text, but not after a line break.
            newline, *joined = self._encode(["\n", *(f"\n{reply}" for reply in replies)])
            cut = len(newline)
            encoded = [both[cut:] if both[:cut] == newline else own for both, own in zip(joined, encoded, strict=True)]
        return [prompt + tokens for tokens in encoded]

    def text_start(self) -> list[int]:
        """What precedes a text that has no context, so that its first token has a probability too."""
        for token in (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id):
            if token is not None:
                return [token]
        raise BadRequest("the context is empty, and the model has no token that starts a text")

    def decode(self, tokens: Sequence[int]) -> str:
        written = [token for token in tokens if token not in self._unwritten]
        return self.tokenizer.decode(written, clean_up_tokenization_spaces=False)

    def opens_reasoning(self, prompt: Sequence[int]) -> bool:
        return self.has_template and self.decode(prompt[-8:]).rstrip().endswith(REASONING_TAGS[0])

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        return self.tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True, verbose=False).input_ids


def plain_text(messages: Sequence[Message]) -> str:
    return "\n\n".join(message["content"] for message in messages)
