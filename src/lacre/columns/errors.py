"""The error for faulty input, and the wording that such errors share.

It lives this low because a registered model raises it too.
"""

import difflib
from collections.abc import Iterable


class StudyError(ValueError):
    """The study or its data is at fault. Trying again cannot help; the message says what can."""


def did_you_mean(word: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known word, or lists some when none is near."""
    options = {str(option).casefold(): str(option) for option in known}
    near = difflib.get_close_matches(str(word).casefold(), options, n=1, cutoff=0.55)
    if near:
        return f"Did you mean '{options[near[0]]}'?"
    return f"Choose from: {listing(options.values(), 20)}."


def listing(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, quoted, and a count of the rest."""
    texts = [f"'{str(value)[:60]}'" for value in values]
    rest = f" (+{len(texts) - limit})" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest
