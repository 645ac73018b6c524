"""What a column seems to be, by its name and values: an identifier, or a time."""

import re

import pandas as pd

from lacre.columns.text import fold, is_date, is_number

_ID_WORDS = {"id", "key", "uuid", "index", "row", "code", "codigo", "código", "cpf", "sq", "nr"}
_TIME_WORDS = {"year", "yr", "ano", "date", "data", "time", "period", "periodo", "período", "wave"}
_OCCASION_WORDS = {
    *("of", "election", "survey", "interview", "fiscal", "calendar", "sale", "sold", "reference"),
    *("de", "da", "do", "eleicao", "eleição", "pesquisa", "exercicio", "referencia", "ref"),
}


def words_of(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def named_as_id(name: str) -> bool:
    return bool(words_of(name) & _ID_WORDS)


def looks_like_id(name: str, column: pd.Series) -> bool:
    values = column.dropna()
    if len(values) < 20 or is_date(values) or (is_number(values) and (values % 1).any()):
        return False
    if values.nunique() < 0.98 * len(values):
        return False
    if not is_number(values) or named_as_id(name):
        return True
    counts_up = values.is_monotonic_increasing or values.max() - values.min() < 1.5 * len(values)
    return bool(counts_up) and not looks_like_time(name, column)


def looks_like_time(name: str, column: pd.Series) -> bool:
    values = column.dropna()
    if is_date(values):
        return not any(word.startswith(("birth", "born", "nasc", "dob")) for word in words_of(name))
    if not (is_number(values) and words_of(name) & _TIME_WORDS) or (values % 1).any():
        return False
    return bool(values.between(1800, 2100).all()) and values.nunique() > 1


def dates_the_row(name: str, column: pd.Series) -> bool:
    """Whether a time says when the row was observed, unlike the year in which a house was built."""
    return is_date(column) or words_of(name) <= _TIME_WORDS | _OCCASION_WORDS
