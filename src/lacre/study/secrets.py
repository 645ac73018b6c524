"""Keeping the credentials of a URL out of everything that Lacre writes."""

import re
from urllib.parse import unquote

_LOGIN = re.compile(r"(?<=://)[^\s/]+(?=@)")
_QUERY = re.compile(r"(://[^\s?]+\?)([^\s\"']*=[^\s\"']*)")


def redact(text: str) -> str:
    """The text with the login and the query string of each URL in it hidden."""
    return _QUERY.sub(r"\1***", _LOGIN.sub("***", text))


def scrub(text: str, *secrets: str | None) -> str:
    """Another library's message, without the given passwords or the credentials of given URLs."""
    words = set()
    for secret in filter(None, secrets):
        if "://" not in secret:
            words.add(secret)
        for login in _LOGIN.findall(secret):
            words.add(login.partition(":")[2] or login)
        for _, query in _QUERY.findall(secret):
            words.update(pair.partition("=")[2] for pair in query.split("&") if len(pair) > 8)
    words |= {unquote(word) for word in words}
    text = redact(text)
    for word in sorted(filter(None, words), key=len, reverse=True):
        text = text.replace(word, "***")
    return text
