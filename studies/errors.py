"""The errors that users see as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_CHOICES = 30


class StorylensError(Exception):
    """Something that the user can put right; the message says how."""

    exit_status = 1


class InputError(StorylensError):
    """Bad input: a file, an option or a missing key."""

    exit_status = 2

    def __init__(self, cause: str, *, file: object = None, line: int | None = None) -> None:
        self.cause, self.file, self.line = cause, file, line
        place = ", ".join(part for part in (str(file or ""), f"line {line}" if line else "") if part)
        super().__init__(f"{place}: {cause}" if place else cause)


class WorkStopped(StorylensError):
    """Going on is pointless for now: a server is down, a key was refused, the money ran out."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """End an error about an unknown name with the nearest known one, or with a list of them."""
    names = list(known)
    if near := get_close_matches(name, names, n=1, cutoff=0.5):
        return f"Did you mean '{near[0]}'?"
    more = f" and {len(names) - MOST_CHOICES:,} more" if len(names) > MOST_CHOICES else ""
    return f"Choose from: {', '.join(names[:MOST_CHOICES])}{more}." if names else "There are none yet."
