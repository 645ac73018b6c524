"""The series that the report draws: the largest, and those that the model forecasts worst."""

import numpy as np
import pandas as pd

from lacre.columns.keys import group_hashes
from lacre.columns.text import cell_text
from lacre.columns.types import PLAIN
from lacre.explaining.records import ForecastPath, SeriesExample
from lacre.judging.scored import Scored
from lacre.model.model import Model
from lacre.runs.context import Context
from lacre.runs.frozen_sources import frozen_sources
from lacre.table.building import Built, build
from lacre.table.horizons import every_horizon, last_rows
from lacre.table.rows import Decided

_OF_EACH_KIND = 3
_FEWEST_PERIODS_SHOWN = 30


def series_examples(
    context: Context, sealed: Model, latest: Model, rows: pd.DataFrame, scored: Scored
) -> list[SeriesExample]:
    """`rows` are those of validation, which `sealed` never saw. `latest` is the registered model."""
    study = context.study
    built = build(study, frozen_sources(context.folder, study), Decided(sealed.target, sealed.axis))
    own, (last, live) = built.own, last_rows(built.own)
    series, periods = own.groups(study.entity)[0], own.line.periods
    scale = np.where(scored.scale > 0, scored.scale, np.nan) if scored.scale is not None else 1
    judged = pd.DataFrame(
        {"size": np.abs(scored.truth), "error": np.abs(scored.predicted - scored.truth) / scale}
    )
    judged = judged.groupby(group_hashes(rows, study.entity)).mean()
    largest = judged["size"].nlargest(_OF_EACH_KIND).index
    worst = judged["error"].drop(largest).dropna().nlargest(_OF_EACH_KIND).index
    unseen_from = context.spec.timeline(rows).periods.min()
    known, reach = own.counted & own.today.notna().to_numpy(), own.horizons[-1]
    examples = []
    for chosen in (*largest, *worst):
        (place,) = np.flatnonzero(series[last] == chosen)
        end, its = periods[last[place]], np.flatnonzero(known & (series == chosen))
        its = its[np.argsort(periods[its])]
        origin = its[periods[its] >= max(unseen_from, end - reach)][0]
        shown = its[periods[its] >= end - max(4 * reach, _FEWEST_PERIODS_SHOWN)]
        error = judged["error"][chosen]
        examples.append(
            SeriesExample(
                name=", ".join(cell_text(own[name].iloc[origin]) for name in study.entity),
                kind="largest" if chosen in largest else "worst",
                mase=None if np.isnan(error) else error,
                dated=own.line.axis.scale.dated,
                times=own.line.period_starts[shown].tolist(),
                periods=periods[shown].tolist(),
                values=own.today.iloc[shown].tolist(),
                checked=_path(built, sealed, origin),
                future=_path(built, latest, last[place]) if live[place] else None,
            )
        )
    return examples


def _path(built: Built, model: Model, origin: int) -> ForecastPath | None:
    asked = built.asking(*every_horizon(built.own, np.array([origin])))
    made = model.predictions(model.typed(model.built(asked.inputs(asked.names), PLAIN), PLAIN)[0])
    lacking = asked.inputs(set(model.never_failed) & set(model.features.types)).isna().any(axis=1)
    usable, line = (made.notna().all(axis=1) & ~lacking).to_numpy(), asked.asked.line
    times, made = line.on_clock(line.starts(asked.asked.predicted_periods)), made[usable]
    if not usable.any():
        return None
    low, high = (each.tolist() for each in model.task.bounds_in(made) or ())
    values = made["prediction"].tolist()
    return ForecastPath(times=times[usable].tolist(), values=values, low=low, high=high)
