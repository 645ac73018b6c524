"""A target that covers several later periods, and whose own lag therefore holds part of it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lacre.audit.catalogue import Notice, check
from lacre.audit.study_lines import yaml_list
from lacre.audit.subjects import Audited
from lacre.columns.errors import listing
from lacre.columns.keys import group_hashes
from lacre.study.language import N_, _
from lacre.table.time import arrivals, timeline_of
from lacre.table.windows import Records

_LONGEST_WINDOW = 36
_BY_CHANCE = 1e-4


@check(
    "lag_overlaps_target",
    about=Audited,
    holds=True,
    remedy=N_("Say when the target becomes known, with forecast.known_after."),
)
def overlapping_lag(seen: Audited) -> Iterator[Notice]:
    study = seen.study
    reach = {
        **study.lag_columns,
        **{name: (entry.column, 1) for name, entry in study.features.history.items()},
    }
    # With `ahead` and `within`, lags are of the value as it was measured, which overlaps nothing.
    if study.now_column or len(seen.target.classes) > 2:
        return
    lags = {n: span for n, (source, span) in reach.items() if source == study.target}
    lags = {n: lags[n] for n in seen.features if n in lags and n not in study.features.trusted}
    if not lags or not (line := timeline_of(study, seen.rows)).counts_periods:
        return
    late = arrivals(study, line, seen.rows) if study.forecast else line.times.instants
    wait = np.nanmedian(line.periods_at(late) - line.periods) + 1
    back = {n: max(np.median(line.periods - line.periods_on(s, -1)), wait) for n, s in lags.items()}
    entities = group_hashes(seen.rows, study.entity)
    records = Records(entities, line.periods)
    last_period = records.window(entities, line.periods - 1, line.periods)
    before = records.last(last_period, np.arange(len(seen.rows)))
    window = (_shortest_spell if seen.target.classes else _summed_periods)(seen.truth, before)
    if names := [name for name, periods in back.items() if periods < window]:
        message = _(
            "The target behaves as if it covered the next {periods} periods, as in 'an event within "
            "{periods} years'. Then {columns} already holds part of the answer, and the scores are "
            "too good.",
            periods=window,
            columns=listing(names),
        )
        remedy = _(
            "If so, use `{line}`. If each target really is known by the next period, say so with "
            "`{trust}`.",
            line=f"forecast: {{known_after: {window}}}",
            trust=f"features: {{trusted: {yaml_list([*study.features.trusted, *names])}}}",
        )
        yield Notice(message, names, remedy)


def _shortest_spell(truth: np.ndarray, before: np.ndarray) -> int:
    """Estimate h in "an event within h periods": such a target stays true for at least h rows."""
    changes = (before >= 0) & (truth != truth[before])
    ends = before[changes]
    lengths, first = np.ones(len(ends), dtype=int), ends.copy()
    going = np.ones(len(ends), dtype=bool)
    while (going := going & (before[first] >= 0) & ~changes[first]).any():
        first[going] = before[first[going]]
        lengths += going
    window = 1
    for label in (0, 1):
        whole = lengths[changes[first] & (truth[ends] == label)]
        if len(whole) and 1 < whole.min() <= _LONGEST_WINDOW:
            # Were it a state that merely lasts, it would end in each period with the same chance.
            none_shorter = (1 - 1 / whole.mean()) ** ((whole.min() - 1) * len(whole))
            window = max(window, int(whole.min()) if none_shorter < _BY_CHANCE else 1)
    return window


def _summed_periods(values: np.ndarray, before: np.ndarray) -> int:
    """Estimate h in "a sum over h periods": each change in it is reversed h periods later."""
    change = pd.Series(np.where(before >= 0, values - values[before], np.nan))
    earlier, strengths = np.arange(len(values)), []
    for _step in range(2 * _LONGEST_WINDOW):
        earlier = np.where(earlier >= 0, before[earlier], -1)
        then = change.take(earlier).where(earlier >= 0).reset_index(drop=True)
        strengths.append(change.corr(then, min_periods=100))
    found = np.nan_to_num(strengths)
    window = int(found[:_LONGEST_WINDOW].argmin()) + 1
    others = np.delete(found[: 2 * window], window - 1)
    # A cycle undoes its changes too, but then repeats them.
    return window if found[window - 1] < -0.35 and (np.abs(others) < 0.25).all() else 1
