"""The HTML templates. Everything put into one is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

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
    environment.filters.update(number=number, interval=interval)
    environment.tests["estimate"] = lambda cell: isinstance(cell, Estimate)
    return environment.get_template(name)
