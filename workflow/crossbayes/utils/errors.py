"""Errors in user input, which are shown without a traceback."""

from collections.abc import Iterable
from copy import copy
from difflib import get_close_matches
from typing import Self


class UserError(ValueError):
    """Invalid input. It prints as `file: key: cause hint`, without the fields that are empty.

    Args:
        cause: What is wrong, as a sentence.
        hint: How to correct it, as a sentence.
        key: The study key with the invalid value, such as `fits.stan.sampling`.
        file: The name of the file with the invalid content.
    """

    def __init__(self, cause: str, hint: str = "", *, key: str = "", file: str = "") -> None:
        super().__init__(cause)
        self.cause, self.hint, self.key, self.file = cause, hint, key, file

    def __str__(self) -> str:
        message = f"{self.cause} {self.hint}" if self.hint else str(self.cause)
        return ": ".join(filter(None, (self.file, self.key, message)))

    def replace(self, **fields: str) -> Self:
        """Return a copy with new values for `fields`."""
        error = copy(self)
        vars(error).update(fields)
        return error


class FitError(UserError):
    """An engine could not fit the model. The report shows the message."""


def suggest_choice(word: str, choices: Iterable[str]) -> str:
    """Return a hint with the closest match for `word` in `choices`, or else a list of them."""
    known = list(choices)
    if nearest := get_close_matches(word, known, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(known[:20])}{', ...' if len(known) > 20 else ''}."
