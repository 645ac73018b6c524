"""The study that made a version, pointed at where the data is today."""

from typing import TypeVar

from ruamel.yaml import YAML

from lacre.study.schema import Study
from lacre.study.secrets import redact
from lacre.study.sections.data import Join, Reading

Source = TypeVar("Source", bound=Reading)
# These say where a table's cells are in its file, and not what the cells mean.
_LAYOUT = [key for key in Reading.model_fields if key != "missing"]


def study_of_version(stored: str | None, today: Study) -> Study:
    """Today's file gives only what is no part of a model: addresses, outputs, alerts, language.

    The stored copy cannot give the addresses, because it is without their secrets and files move.
    """
    if stored is None:
        return today
    keys = YAML(typ="safe", pure=True).load(stored)
    made = Study(**{**keys, "name": today.name, "schedule": None, "score": None, "notify": None})
    joins = [_moved(join, _counterpart(join, today.data.join)) for join in made.data.join]
    data = _moved(made.data, today.data).model_copy(update={"join": joins})
    current = {key: getattr(today, key) for key in ("score", "notify", "language")}
    study = made.model_copy(update={**current, "data": data})
    study._file = today.file
    return study


def _moved(made: Source, today: Source | None) -> Source:
    """Another file than the one that the version read is read with the options written for it."""
    if today is None:
        return made
    keys = ["source"] if _same_address(made, today) else _LAYOUT
    return made.model_copy(update={key: getattr(today, key) for key in keys})


def _counterpart(made: Join, joins: list[Join]) -> Join | None:
    """Today's join of the same file; or else the only one that fetches the same columns."""
    same = [join for join in joins if _same_address(made, join)]
    alike = [join for join in joins if (join.by, join.columns) == (made.by, made.columns)]
    return same[0] if same else alike[0] if len(alike) == 1 else None


def _same_address(made: Reading, today: Reading) -> bool:
    return made.source == (redact(today.source) if isinstance(today.source, str) else today.source)
