"""MLflow renders every description as Markdown, with HTML and bare addresses as links."""

import re

_LONGEST = 4000
# An underscore inside a word, and a colon before a space, mean nothing there and stay readable.
_MARKUP = re.compile(
    r"[\\`*\[\]<>&#|~@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+= \t]",
    re.MULTILINE | re.IGNORECASE,
)


def literal(text: str) -> str:
    """Markdown that shows exactly this text."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", text)[:_LONGEST]
