"""The HTML templates. Everything put into one is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from lacre.report.layout import blocks, breakable, whole_numbers
from lacre.study.language import _


@cache
def template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("lacre.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(_=_, blocks=blocks)
    environment.filters.update(coded=_coded, breakable=breakable)
    return environment.get_template(name)


def _coded(text: str) -> Markup:
    """What a message has between backticks is something to type, and is set as code."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return whole_numbers(text)
    return Markup("").join(
        Markup("<code>{}</code>").format(part) if place % 2 else whole_numbers(part)
        for place, part in enumerate(parts)
    )
