"""Messages and numbers in the report's language, from gettext catalogues in `locale/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

_LANGUAGE = ContextVar("language", default="en")
_LOCALES = {"en": "en_US", "pt": "pt_BR"}


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _LANGUAGE.set(language)
    try:
        yield
    finally:
        _LANGUAGE.reset(token)


def locale() -> str:
    return _LOCALES[_LANGUAGE.get()]


@cache
def _catalogue(name: str) -> dict[str, str]:
    from babel.messages.pofile import read_po

    with (Path(__file__).parent / "locale" / f"{name}.po").open("rb") as file:
        return {str(each.id): str(each.string) for each in read_po(file) if each.string}


def _(message: str, /, **values: object) -> str:
    """The message in the current language, with its `{names}` filled in."""
    if _LANGUAGE.get() != "en":
        message = _catalogue(locale()).get(message, message)
    shown = {k: number(v) if isinstance(v, int | float) else v for k, v in values.items()}
    return message.format(**shown)


def N_(message: str) -> str:
    """Mark a message for the catalogue where it is defined; `_` translates it where it is shown."""
    return message


def number(value: float) -> str:
    """A count in full, or a measure to the digits that a reader can use."""
    if not isinstance(value, int) and abs(value) >= 1e12:
        text = f"{value:.4g}"
    elif isinstance(value, int) or abs(value) >= 1000:
        text = f"{value:,.0f}"
    elif value and abs(value) < 0.001:
        text = f"{value:.2g}"
    else:
        text = f"{value:.{1 if abs(value) >= 100 else 2 if abs(value) >= 10 else 3}f}"
    return punctuate(text)


def percent(share: float) -> str:
    return punctuate(f"{share:.1%}")


def stated_percent(share: float) -> str:
    """One that was chosen and not measured, such as the 90% of an interval, has no idle zero."""
    return punctuate(f"{100 * share:g}%")


def punctuate(text: str) -> str:
    """A number written the English way, with the current language's marks."""
    return text if _LANGUAGE.get() == "en" else text.translate(str.maketrans(",.", ".,"))
