"""Which rows take part. Nothing here lets one row's values change another's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import row_hashes
from lacre.columns.numbers import CODE, as_numbers
from lacre.columns.text import as_text, cell_text, is_date, is_number, match_names
from lacre.columns.types import decide_type, words_in
from lacre.columns.values import blank_out, holds
from lacre.study.errors import StudyError, did_you_mean
from lacre.study.language import N_
from lacre.study.schema import Study
from lacre.table.periods import Timeline

REASONS = {
    "filtered": N_("left out by clean.keep or clean.drop"),
    "duplicate": N_("copies of another row"),
    "no_target": N_("without a target"),
    "no_period": N_("without a time"),
    "no_sample": N_("without a sample"),
    "zero_weight": N_("with a weight of zero"),
}


@dataclass(frozen=True)
class Cleaned:
    labelled: np.ndarray
    """Positions of the rows that can be learned from or scored."""
    unlabelled: np.ndarray
    """Positions of the rows that lack only a target: the ones to predict."""
    dropped: dict[str, int]

    @property
    def history(self) -> np.ndarray:
        return np.union1d(self.labelled, self.unlabelled)


def align_names(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """The table with each column that the study names spelt as the study spells it."""
    named = study.named_columns()
    found = match_names([name for _, name in named], table.columns)
    spelt: dict[str, str] = {}
    for key, name in named:
        if name in study.lag_columns:
            continue
        if name not in found:
            raise StudyError(f"{key} '{name}' is not a column. {did_you_mean(name, table.columns)}")
        if spelt.setdefault(found[name], name) != name:
            raise StudyError(f"{key} '{name}' is spelt '{spelt[found[name]]}' elsewhere; use one.")
    if taken := set(study.lag_columns) & set(table.columns):
        raise StudyError(f"features.lags would make '{min(taken)}', which is already a column.")
    return table.rename(columns=spelt)


def tidy_labels(study: Study, raw: pd.Series) -> pd.Series:
    """The target's cells as numbers, truth values or text; blank where there is no target."""
    labels = blank_out(raw, study.missing_in(study.target))
    if is_date(labels):
        raise StudyError(f"target '{study.target}' holds dates; it needs numbers or classes.")
    if pd.api.types.infer_dtype(labels) == "boolean":
        return labels
    if is_number(labels):
        return as_numbers(labels)
    text = as_text(labels)
    if decide_type(text).kind != "number":
        return text
    numbers = as_numbers(text)
    # "4+" beside 1, 2 and 3 is a class, while "Unknown" beside them is a blank.
    classes = words_in(text, numbers).str.contains(r"\d").any() and numbers.nunique() <= 20
    return text if classes or text.str.fullmatch(CODE).any() else numbers


def wanted_rows(study: Study, table: pd.DataFrame) -> np.ndarray:
    """True for the rows that the study's filters let through."""
    wanted = np.ones(len(table), dtype=bool)
    for filters, keep in ((study.clean.keep, True), (study.clean.drop, False)):
        for name, values in filters.items():
            if name in table:
                column = table[name]
                blank = blank_out(column, study.missing_in(name)).isna().to_numpy() & (
                    None in values
                )
                wanted &= (holds(column, values) | blank) == keep
    return wanted


def clean(study: Study, table: pd.DataFrame) -> Cleaned:
    _check_filters(study, table)
    kept, dropped = np.ones(len(table), dtype=bool), {}

    def drop(reason: str, rows: np.ndarray) -> None:
        if count := int((kept & rows).sum()):
            dropped[reason] = count
        kept[rows] = False

    drop("filtered", ~wanted_rows(study, table))
    if study.clean.drop_duplicates:
        drop("duplicate", pd.Series(row_hashes(table, list(table))).duplicated().to_numpy())
    if study.time_column:
        drop("no_period", np.isnan(Timeline.of(study, table).moments))
    usable = kept.copy()
    drop("no_target", tidy_labels(study, table[study.target]).isna().to_numpy())
    unlabelled = np.flatnonzero(usable & ~kept)
    if name := study.split.sample_column:
        drop("no_sample", blank_out(table[name], study.missing_in(name)).isna().to_numpy())
    if study.weight:
        drop("zero_weight", _weights(study, table[study.weight], kept) == 0)
    if not kept.any():
        counts = ", ".join(f"{count:,} {REASONS[reason]}" for reason, count in dropped.items())
        raise StudyError(f"no row is left to learn from: {counts}.")
    _check_ids(study, table[study.id][kept])
    return Cleaned(np.flatnonzero(kept), unlabelled, dropped)


def _check_filters(study: Study, table: pd.DataFrame) -> None:
    for name, values in study.clean.keep.items():
        for value in values:
            if value is not None and not holds(table[name], [value]).any():
                known = as_text(table[name]).dropna().unique()[:1000]
                hint = did_you_mean(value, known)
                raise StudyError(f"clean.keep: no row has '{value}' in '{name}'. {hint}")


def _weights(study: Study, raw: pd.Series, kept: np.ndarray) -> np.ndarray:
    weights = as_numbers(blank_out(raw, study.missing_in(str(raw.name)))).to_numpy()
    if len(bad := np.flatnonzero(kept & ~(weights >= 0))):
        found = "a blank" if pd.isna(raw.iloc[bad[0]]) else f"'{raw.iloc[bad[0]]}'"
        raise StudyError(
            f"weight '{study.weight}' has {found} in row {bad[0] + 1}. A weight is a number, 0 or "
            "more; clean.drop can leave such rows out."
        )
    return weights


def _check_ids(study: Study, ids: pd.DataFrame) -> None:
    if not study.id:
        return
    if blanks := int(ids.isna().all(axis=1).sum()):
        raise StudyError(f"id {', '.join(study.id)} is blank in {blanks:,} rows; each needs one.")
    if (repeated := ids.duplicated()).any():
        example = ", ".join(f"{k} = {cell_text(v)}" for k, v in ids[repeated].iloc[0].items())
        raise StudyError(
            f"id does not identify the rows: two have {example} ({repeated.sum():,} repeats in "
            "all). Add a column to id, or name this one under entity."
        )
