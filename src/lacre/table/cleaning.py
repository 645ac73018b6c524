"""Which rows take part. Nothing here lets one row's values change another's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, did_you_mean
from lacre.columns.numbers import as_numbers
from lacre.columns.spans import Span, span_of
from lacre.columns.text import cell_text, match_names
from lacre.columns.values import blank_out
from lacre.study.language import N_
from lacre.study.schema import Study
from lacre.table.building import Built
from lacre.table.horizons import last_rows, questions_to_learn
from lacre.table.spells import require_endings
from lacre.table.steps import built_columns
from lacre.table.time import names_periods, stated_time

REASONS = {
    "filtered": N_("left out by the filters under clean"),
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

    def among(self, table: pd.DataFrame) -> pd.DataFrame:
        """The labelled rows of a table that has every row of the source."""
        whole = len(self.labelled) == len(table)
        return (table if whole else table.iloc[self.labelled]).reset_index(drop=True)


def align_names(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """The table with each column that the study names spelt as the study spells it."""
    built = built_columns(study)
    named = [(key, name) for key, name in study.named_columns() if name not in built]
    found = match_names([name for _, name in named], table.columns)
    spelt: dict[str, str] = {}
    for key, name in named:
        if name not in found and not (study.data.join or study.snapshots):
            hint = did_you_mean(name, [*table.columns, *built])
            raise StudyError(f"{key} '{name}' is not a column. {hint}")
        if name in found and spelt.setdefault(found[name], name) != name:
            raise StudyError(f"{key} '{name}' is spelt '{spelt[found[name]]}' elsewhere; use one.")
    return table.rename(columns=spelt)


def clean(study: Study, built: Built) -> Cleaned:
    table = built.frame(
        [*study.id, *filter(None, [study.split.sample_column, study.weight, study.event])]
    )
    kept, dropped = np.ones(len(table), dtype=bool), {}

    def drop(reason: str, rows: np.ndarray) -> None:
        if count := int((kept & rows).sum()):
            dropped[reason] = count
        kept[rows] = False

    drop("filtered", ~built.own.wanted)
    drop("duplicate", built.own.copies)
    if built.line:
        drop("no_period", ~built.line.placed)
    usable = kept.copy()
    drop("no_target", built.labels.isna().to_numpy())
    unlabelled = np.flatnonzero(usable & ~kept)
    if name := study.event:
        flags = blank_out(table[name], study.missing_in(name))
        drop("no_target", flags.isna().to_numpy())
        require_endings(study, flags[kept])
    if name := study.split.sample_column:
        drop("no_sample", blank_out(table[name], study.missing_in(name)).isna().to_numpy())
    if study.weight:
        drop("zero_weight", _weights(study, table[study.weight], kept) == 0)
    if not kept.any():
        counts = ", ".join(f"{count:,} {REASONS[reason]}" for reason, count in dropped.items())
        why = (
            f" A row has a target only if its entity is seen for {_more(reach)}."
            if (reach := study.reach) and not study.by_horizon and "no_target" in dropped
            else ""
        )
        if study.outcome and "no_target" in dropped:
            why = f" A row has a target only if the events go on for {_more(span_of(study.outcome.within))}."
        raise StudyError(f"no row is left to learn from: {counts}.{why}")
    _check_ids(study, table[study.id][kept])
    return Cleaned(np.flatnonzero(kept), unlabelled, dropped)


def at_horizons(built: Built, cleaned: Cleaned) -> tuple[Built, Cleaned]:
    """With several horizons, the questions that have an answer take the place of the rows."""
    own = built.own
    if not own.study.by_horizon:
        return built, cleaned
    built = built.asking(*questions_to_learn(own, cleaned.labelled), answered=True)
    if not len(built.labels):
        raise StudyError(
            "no row is left to learn from. A row has a target only if its entity is seen for "
            f"{_more(int(own.horizons[0]))}, and {own.line.span}."
        )
    return built, Cleaned(np.arange(len(built.labels)), np.empty(0, int), cleaned.dropped)


def _more(span: Span) -> str:
    return f"{span} more periods" if isinstance(span, int) else f"another {span}"


def rows_to_forecast(study: Study, built: Built, as_of: str | None = None) -> np.ndarray:
    """The rows that lack only a target; of a forecast's, those that are asked now.

    With `as_of`, they are the rows of that period.
    """
    own, line = built.own, built.line
    if as_of is not None:
        if not line:
            raise StudyError("--as-of needs a study with snapshots, or with a time split.")
        clock = np.full(len(own), stated_time(line, "--as-of", as_of))
        then = line.periods_at(clock + line.times.instants - line.times.clock)
        if not len(rows := np.flatnonzero(own.counted & own.wanted & (line.periods == then))):
            raise StudyError(f"--as-of {as_of}: no row is in that period; {line.span}.")
        return rows
    if study.by_horizon:
        rows, live = last_rows(own)
        return rows[live & own.wanted[rows]]
    rows = clean(study, built).unlabelled
    if not line or not study.forecast or study.known_at:
        return rows
    if not study.now_column and not names_periods(line.axis):
        return rows[own.arrivals[rows] >= line.times.instants[own.counted].max()]
    observed = own.counted & (own.today.notna().to_numpy() if study.now_column else True)
    return rows[line.periods[rows] == line.periods[observed].max(initial=-np.inf)]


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
