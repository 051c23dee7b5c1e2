"""Checks that a quote is in its story, and cuts a story into passages that can be quoted."""

import re
import textwrap
import unicodedata

LONGEST_PASSAGE = 140
_SHORTEST_QUOTE = 4
"""In bytes, which lets two Chinese characters pass and not a stray "a"."""
_STRAIGHT = str.maketrans("‘’ʼ“”«»„「」", "'''" + '"' * 7)
_EDGES = " \"'.,;:!?。、،؟"
_SENTENCE_END = re.compile(r"(?<=[.!?؟])\s+|(?<=[.!?؟][\"”’])\s+|(?<=[。！？])|\n")
_CLAUSE_END = re.compile(r"(?<=[,;:،])\s+|(?<=[，、；])")


def is_quoted(quote: str, story: str) -> bool:
    """Case, spacing and the style of quotation marks may differ, and "…" may stand for words that were left out."""
    text, plain = _plain(story), _plain(quote)
    # The story may have an ellipsis of its own, as in "I… I will".
    return _holds_in_order(text, [plain]) or _holds_in_order(text, plain.split("..."))


def _holds_in_order(text: str, pieces: list[str]) -> bool:
    parts, position = [stripped for piece in pieces if (stripped := piece.strip(_EDGES))], 0
    for part in parts:
        found = text.find(part, position)
        if found < 0 or len(part.encode()) < _SHORTEST_QUOTE:
            return False
        position = found + len(part)
    return bool(parts)


def passages(story: str) -> list[str]:
    """Its sentences, with long ones cut at their clauses."""
    pieces = []
    for sentence in _SENTENCE_END.split(story):
        for clause in _CLAUSE_END.split(sentence) if len(sentence) > LONGEST_PASSAGE else [sentence]:
            pieces += textwrap.wrap(clause.strip(), LONGEST_PASSAGE)
    return list(dict.fromkeys(piece for piece in pieces if len(_plain(piece).strip(_EDGES)) >= _SHORTEST_QUOTE))


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_STRAIGHT).casefold().split())
