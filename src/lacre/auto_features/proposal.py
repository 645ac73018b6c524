"""A feature that might help, and the way in which a kept one becomes part of the study."""

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from lacre.columns.names import fold
from lacre.judging.result import AutoFeature
from lacre.model.sql import locked_sql
from lacre.study.schema import Study


@dataclass(frozen=True)
class Proposal:
    feature: AutoFeature
    values: np.ndarray
    """One number for each row that the search looks at."""


class Names:
    """Gives out names that are plain words, and that no column has."""

    def __init__(self, taken: Collection[str]) -> None:
        self._taken = {fold(name) for name in taken}

    def new(self, *parts: object) -> str:
        name = stem = re.sub(r"[\W_]+", "_", " ".join(map(str, parts))).strip("_")
        number = 1
        while fold(name) in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(fold(name))
        return name


@cache
def _keywords() -> set[str]:
    query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category != 'unreserved'"
    with locked_sql() as cursor:
        return {word for (word,) in cursor.execute(query).fetchall()}


def sql_name(name: str) -> str:
    plain = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name.lower() not in _keywords()
    return name if plain else '"{}"'.format(name.replace('"', '""'))


def sql_value(value: object) -> str:
    if isinstance(value, str):
        return "'{}'".format(value.replace("'", "''"))
    return json.dumps(value).removesuffix(".0")


def keys_with(keys: dict[str, Any], found: Iterable[AutoFeature]) -> dict[str, Any]:
    """A study's keys, as if its author had pasted these features in."""
    features, derive = dict(keys["features"]), dict(keys["derive"])
    for each in found:
        if each.section == "derive":
            derive[each.name] = each.definition
        else:
            features["history"] = {**features["history"], each.name: each.definition}
        if features["include"] is not None:
            features["include"] = [*features["include"], each.name]
    return {**keys, "features": features, "derive": derive}


def study_with(study: Study, found: list[AutoFeature]) -> Study:
    keys = keys_with(study.model_dump(include={"features", "derive"}), found)
    features = type(study.features)(**keys["features"])
    extended = study.model_copy(update={"features": features, "derive": keys["derive"]})
    extended._made_from = {each.name: each.made_from for each in found}
    return extended
