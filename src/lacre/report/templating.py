"""The HTML templates. Everything put into one is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from lacre.study.language import _, number


@cache
def template(name: str) -> Template:
    # Every Airflow process imports this file through the plugin, and these two load pandas.
    from lacre.judging.result import Estimate
    from lacre.report.words import interval

    environment = Environment(
        loader=PackageLoader("lacre.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["_"] = _
    environment.filters.update(number=number, interval=interval, coded=_coded)
    environment.tests["estimate"] = lambda cell: isinstance(cell, Estimate)
    return environment.get_template(name)


def _coded(text: str) -> Markup:
    """What a message has between backticks is something to type, and is set as code."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return Markup("{}").format(text)
    return Markup("").join(
        Markup("<code>{}</code>").format(part) if place % 2 else part
        for place, part in enumerate(parts)
    )
