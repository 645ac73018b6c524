"""Signs that the order of the rows matters: times, row numbers, and values that move over time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from lacre.audit.catalogue import Notice, check
from lacre.audit.column_roles import dates_the_row, looks_like_id, looks_like_time
from lacre.audit.inflation import can_be_scored, score_falls, scores_in_words
from lacre.audit.points import numbers_of
from lacre.audit.simple_models import predict_forward
from lacre.audit.study_lines import excluding, splitting_by, trusting
from lacre.audit.subjects import Audited, AuditedScores
from lacre.columns.errors import listing
from lacre.columns.text import is_number
from lacre.columns.time_axis import TimeScale
from lacre.columns.time_names import times_in_names
from lacre.judging.drift import drift, profile, tally
from lacre.samples.splits import split_of
from lacre.study.language import N_, _
from lacre.study.schema import Study
from lacre.table.lineage import Lineage

# The share of the target's variance that time explains in a trend, and an id in a leak.
TREND, TELLING_ORDER = 0.02, 0.1


@check("time_ordered", about=Audited)
def time_matters(seen: Audited) -> Iterator[Notice]:
    if notice := _time_notice(seen):
        yield notice


@check("time_ordered", about=AuditedScores, holds=True, retells=True)
def score_of_a_forecast(scores: AuditedScores) -> Iterator[Notice]:
    """Holds the model if its score rests on having learned from the periods that it is scored on."""
    seen = scores.seen
    if not (notice := _time_notice(seen)):
        return
    name = notice.columns[0]
    if name in seen.study.features.trusted or not dates_the_row(name, seen.rows[name]):
        return
    if not (forward := predict_forward(seen, numbers_of(seen.rows[name]))):
        return
    winner, honest = forward.beside_winner(scores)
    if not can_be_scored(winner, 20) or not score_falls(winner, honest, scores.test):
        return
    both = _(
        "On the latest test rows the winner scores {mixed}. A simple model that learned only from "
        "earlier rows scores {forward}.",
        mixed=scores_in_words(winner, scores.metric),
        forward=scores_in_words(honest, scores.metric),
    )
    otherwise = _(
        "If you will only ever predict rows of these same periods, say so with `{trust}`.",
        trust=trusting(seen.study, [name]),
    )
    yield Notice(f"{notice.message} {both}", [name], f"{notice.remedy} {otherwise}")


def _time_notice(seen: Audited) -> Notice | None:
    split = split_of(seen.study)
    if not split.by_chance or seen.study.split.group_columns:
        return None
    rows = seen.rows.head(100_000)
    for name in rows.columns.drop(seen.target.name):
        if not looks_like_time(name, rows[name]):
            continue
        rank = rows[name].dropna().rank().to_numpy()
        if len(rank) < 30 or rank.min() == rank.max():
            continue
        steps = np.sign(np.diff(rank))
        # Sorted by time, or by entity and then time: nearly every step goes the same way.
        if abs(steps.sum()) >= 0.6 * np.abs(steps).sum():
            sign = _("The rows are in order of '{column}'.", column=name)
        elif dates_the_row(name, rows[name]) and _explained(rows[name], seen) >= TREND:
            sign = _("The target changes over time, going by '{column}'.", column=name)
        else:
            continue
        risk = _(
            "Yet the split is random, so the model learns from rows that come after those that "
            "score it. A real forecast cannot do that, and will probably score worse."
        )
        remedy = _("To predict later periods, use `{line}`.", line=splitting_by("time", [name]))
        if seen.study.resample:
            remedy += " " + _("Remove `resample`, which would mix past and future.")
        if seen.study.event and not seen.study.unit:
            remedy += " " + _("Say under `unit` what the durations count, such as years.")
        return Notice(f"{sign} {risk}", [name], remedy)
    return None


@check("identifier_feature", about=Audited, holds=True)
def identifiers(seen: Audited) -> Iterator[Notice]:
    """Holds the model if the identifier follows the target, as in a file that was sorted by it."""
    for name in seen.features:
        column = seen.rows[name].head(100_000)
        prose = column.dtype == "str" and column.head(1000).str.count(" ").mean() >= 3
        if prose or not (seen.study.id == [name] or looks_like_id(name, column)):
            continue
        message = _(
            "'{column}' looks like an identifier, such as a row number, yet the model uses it "
            "to predict. What it learns from it will not hold for new rows.",
            column=name,
        )
        suspect = is_number(column) and name in seen.suspects and not split_of(seen.study).forward
        holds = suspect and _explained(column, seen) >= TELLING_ORDER
        remedy = _("Leave it out with `{line}`.", line=excluding(seen.study, [name]))
        if holds:
            remedy += " " + _(
                "To keep it and only lift the hold, list it under `features.trusted`."
            )
        yield Notice(message, [name], remedy, excused=not holds)


def _explained(column: pd.Series, seen: Audited) -> float:
    """The share of the target's variance that a column's eighths explain; 0 if it may be chance."""
    rank, truth = column.dropna().rank().to_numpy(), seen.truth[: len(column)][column.notna()]
    classes = len(seen.target.classes)
    target = seen.task.outcomes(truth if classes else pd.Series(truth).rank().to_numpy())
    target = target - target.mean(axis=0)
    era = pd.factorize((rank - 1) * 8 // len(rank))[0]
    between = sum((np.bincount(era, each) ** 2 / np.bincount(era)).sum() for each in target.T)
    explained, columns = between / max((target**2).sum(), 1e-300), max(classes - 1, 1)
    luck = chdtrc(era.max() * columns, explained * len(rank) * columns)
    return float(explained) if luck < 0.001 else 0.0


@check(
    "train_test_shift",
    about=Audited,
    remedy=N_(
        "Check whether a category was renamed or a unit changed; `recode` and `derive` can undo "
        "that. If the change is real, expect the scores to change with it."
    ),
)
def shift(seen: Audited) -> Iterator[Notice]:
    if seen.in_train.all():
        return
    moving = {seen.study.time_column, *seen.study.moving_features}
    names = [name for name in seen.features if name not in moving]
    train, test = (np.flatnonzero(rows) for rows in (seen.in_train, ~seen.in_train))
    train, test = (seen.rows[names].iloc[r[:: len(r) // 50_000 + 1]] for r in (train, test))
    reference = profile(train)
    if moved := [each.column for each in drift(reference, tally(reference, test)) if each.drifted]:
        message = _(
            "The values of {columns} in the test rows differ from those in the train rows, which "
            "the model learns from.",
            columns=listing(moved),
        )
        own_work = all(map(seen.study.is_automatic, moved))
        remedy = _(
            "Lacre made these features itself. Unless a unit changed in what they are made from, "
            "your subject is changing with time, so run the study again as new rows arrive."
        )
        yield Notice(message, moved, remedy if own_work and seen.study.time_column else None)


@dataclass(frozen=True)
class FutureColumns:
    study: Study
    lineage: Lineage
    features: list[str]
    rows: pd.DataFrame


@check(
    "future_columns",
    about=FutureColumns,
    holds=True,
    remedy=N_(
        "Turn the columns into rows with `unpivot: {{names: year, values: amount}}`, and match on "
        "the time. If they really were known beforehand, list them under features.trusted."
    ),
)
def columns_from_the_future(table: FutureColumns) -> Iterator[Notice]:
    """A file with one column a year gives every row all of the years."""
    families: dict[str, dict[str, float]] = defaultdict(dict)
    for name, (stem, _period, start) in times_in_names(table.lineage.names).items():
        families[stem][name] = start
    starts = {
        n: s for stem, its in families.items() if len(its) > 1 or not stem for n, s in its.items()
    }
    study, rows = table.study, table.rows
    likely = (n for n in rows if looks_like_time(n, rows[n]) and dates_the_row(n, rows[n]))
    time = study.time_column or next(likely, None) if starts else None
    scale = TimeScale.of(time, rows[time], None) if time else None
    if not scale or not scale.dated:
        return
    first, trusted = np.nanmin(scale.read(rows[time]).clock), set(study.features.trusted)
    later = {name for name, start in starts.items() if start > first} - trusted
    if names := [
        n for n in table.features if n not in trusted and table.lineage.behind([n]) & later
    ]:
        message = _(
            "The values in {columns} belong to periods that come after some of the rows, going by "
            "'{time}'. Those rows can see their future.",
            columns=listing(names),
            time=time,
        )
        yield Notice(message, names)
