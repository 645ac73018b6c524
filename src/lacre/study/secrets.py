"""Keeping the credentials of a URL out of everything that Lacre writes."""

import re
from urllib.parse import quote, unquote

# People paste passwords as they are, so one may hold a space, a quote, a slash or an @.
_NEXT_KEY = r""", ?["']?\w+["']?:[ "]"""
_PASSWORD = rf"""[^\s/:]*:(?!//|\d+(?:[/?\s"',]|$))(?:(?!://|{_NEXT_KEY})[^\n])*"""
# What looks like a port and a path may be a password that starts with digits.
_DIGITS_FIRST = r"[^\s/:]+:\d+/[^\s?]*[^\s?/]"
_TOKEN = r"[^\s/]+"
_LOGIN = re.compile(rf"(?<=://)(?:{_PASSWORD}|{_DIGITS_FIRST}|{_TOKEN})(?=@[\w\[])")
# The query runs to the quote that opened the address or, without one, to where a YAML value ends.
_QUERY = re.compile(
    r"""(?P<start>(?P<quote>["'])?\b[\w+.-]{1,30}://[^\n?"]*\?)"""
    r"""(?P<query>(?=[^\s"']*=|[\w%-]{12})"""
    r"""(?(quote)(?:\\.|''|(?!(?P=quote)(?![\w&%=]))[^\n])*|(?:(?!, | +\#| ?\}|: )[^\r\n])*))"""
)


def redact(text: str) -> str:
    """The text with the login and the query string of each URL in it hidden."""
    return _QUERY.sub(r"\g<start>***", _LOGIN.sub("***", text))


def split_login(url: str) -> tuple[str, str | None]:
    """The URL without its login, and the login."""
    scheme, _, rest = url.partition("://")
    server = re.split(r"[/?#]", rest)[0]
    if "@" in server:
        login = server.rpartition("@")[0]
    elif "@" in rest and re.fullmatch(r"[^:\[]*:(?!\d+$).*", server):
        # No port follows the colon, so this is a password that goes on past a slash.
        found = re.match(r".*?(?=@[\w.-]+(?::\d+)?(?:[/?]|$))", rest)
        login = found[0] if found else rest.rpartition("@")[0]
    else:
        return url, None
    return f"{scheme}://{rest[len(login) + 1 :]}", login


def scrub(text: str, *secrets: str | None) -> str:
    """Another library's message, without the given passwords or the credentials of given URLs."""
    words = set()
    for secret in filter(None, secrets):
        if "://" not in secret:
            words.add(secret)
        for login in _LOGIN.findall(secret):
            user, _, password = login.partition(":")
            # A library may cut the address at a slash or an @ and quote only a part.
            parts = [user, *re.split(r"[/@?#\s]", password)]
            words.update([login, password], (part for part in parts if len(part) >= 6))
        for found in _QUERY.finditer(secret):
            pairs = found["query"].split("&")
            words.update(pair.partition("=")[2] or pair for pair in pairs if len(pair) > 8)
    words |= {spell(word) for word in words for spell in (unquote, quote)}
    text = redact(text)
    for word in sorted(filter(None, words), key=len, reverse=True):
        text = text.replace(word, "***")
    return text
