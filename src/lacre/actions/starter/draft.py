"""What `lacre init` sees in a file before it knows which kind of study to write."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lacre.audit.column_roles import looks_like_time, words_of
from lacre.columns.errors import StudyError
from lacre.columns.text import is_number
from lacre.columns.time_axis import Times, TimeScale
from lacre.columns.types import Schema, decide_type
from lacre.reading.request import SourceTable

# Spellings of "missing" in public data that no one means as a value.
_MISSING = r"#NULO#?|#NE#?|#N/[AD]|#DIV/0!"
_DATE_PARTS = ({"year", "yr", "ano"}, {"month", "mes", "mês"}, {"day", "dia"})
TIME_WORDS = {"date", "data", "dt", "time", "timestamp", "period", "periodo", "período"}.union(
    {"quarter", "trimestre", "week", "semana"}, *_DATE_PARTS
)


def quoted(value: object) -> str:
    """JSON is YAML, so quoting as JSON keeps any name a name."""
    plain = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w./-]*", value)
    if plain and str(value).lower() not in ("true", "false", "null"):
        return str(value)
    if isinstance(value, list):
        return f"[{', '.join(map(quoted, value))}]"
    return json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class RowTime:
    """When each row took place."""

    name: str
    scale: TimeScale
    times: Times
    columns: list[str]
    """The file's columns that hold it."""
    definition: str | None = None
    """How to derive it, if the file has the year, the month and the day apart."""

    @property
    def distinct(self) -> int:
        return pd.Series(self.times.clock).nunique()

    def derive_lines(self, indent: str = "") -> Iterator[str]:
        if self.definition:
            yield f"{indent}derive: {{{self.name}: {quoted(self.definition)}}}"


@dataclass(frozen=True)
class Draft:
    source: str
    options: dict[str, str]
    """Keys that say how to read the source."""
    table: SourceTable

    @cached_property
    def missing(self) -> list[str]:
        text = self.table.rows.select_dtypes("str")
        return sorted({v for n in text for v in text[n][text[n].str.fullmatch(_MISSING)].unique()})

    def source_lines(self, indent: str) -> Iterator[str]:
        keys = {"source": self.source, **self.options, "missing": self.missing}
        yield from (f"{indent}{key}: {quoted(value)}" for key, value in keys.items() if value)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """With each column as numbers, dates, categories or text."""
        raw = self.table.rows
        schema = Schema({name: decide_type(raw[name]) for name in raw}, [*self.missing])
        return schema.apply(raw, self.table.provenance.spelling)[0]

    @cached_property
    def time(self) -> RowTime | None:
        """Of the times that nearly every row has, the one that tells most rows apart."""
        filled = (each for each in self._times() if np.isnan(each.times.clock).mean() < 0.1)
        return max(filled, key=lambda each: each.distinct, default=None)

    def _times(self) -> Iterator[RowTime]:
        rows = self.rows
        for name, cells in rows.items():
            named = is_number(cells) and words_of(name) & TIME_WORDS
            if named or looks_like_time(name, cells):
                with suppress(StudyError):
                    if (scale := TimeScale.of(name, cells, None)) and scale.dated:
                        yield RowTime(name, scale, scale.read(cells), [name])
        numbers = [name for name in rows if is_number(rows[name]) and len(words_of(name)) == 1]
        year, month, day = (
            next((name for name in numbers if words_of(name) <= words), "") for words in _DATE_PARTS
        )
        if year and month:
            parts = {"year": rows[year], "month": rows[month], "day": rows[day] if day else 1}
            dates, scale = pd.to_datetime(pd.DataFrame(parts), errors="coerce"), TimeScale(True)
            cells = [f'"{name}"::int' if name else "1" for name in (year, month, day)]
            columns = [name for name in (year, month, day) if name]
            definition = f"make_date({', '.join(cells)})"
            yield RowTime("row_date", scale, scale.read(dates), columns, definition)

    def labels(self, *besides: str | None) -> dict[str, int]:
        """The columns that could say whose row it is, each with its number of values."""
        taken = {*besides, *(self.time.columns if self.time else ())}
        return {
            name: cells.nunique()
            for name, cells in self.rows.items()
            if name not in taken
            and cells.dtype.kind != "M"
            and cells.isna().mean() < 0.5
            and not (is_number(cells) and (cells.dropna() % 1).any())
        }
