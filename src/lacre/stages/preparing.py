"""From cleaned rows to three typed samples. Only the dealing sees the validation rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.audit.rows import Audited, audit
from lacre.audit.score_findings import few_events, unsealed
from lacre.columns.numbers import as_numbers
from lacre.columns.target import Target, classes_in
from lacre.columns.text import as_text
from lacre.columns.types import ColumnType, Schema
from lacre.columns.values import blank_out
from lacre.judging.result import SAMPLES, Finding, Record, SampleSize
from lacre.reading.provenance import Provenance
from lacre.samples.ledger import TRAIN, VALIDATION, Ledger
from lacre.samples.splitting import Assignment, assign
from lacre.study.errors import StudyError, listing
from lacre.study.language import _
from lacre.study.schema import Study
from lacre.table.cleaning import Cleaned, tidy_labels
from lacre.table.features import choose_features, type_column, words_finding
from lacre.table.lags import lags
from lacre.table.periods import Timeline
from lacre.table.targets import decide_target
from lacre.training.study_checks import vet_for_task, vet_params

MOST_BACKTEST_PERIODS = 500


class Layout(Record):
    """What `split` decided."""

    target: Target
    columns: Schema
    features: list[str]
    reserved: list[str] = []
    """The features that only some listed models name, and that the others do not get."""
    samples: dict[str, SampleSize]
    findings: list[Finding]


@dataclass(frozen=True)
class Prepared:
    layout: Layout
    rows: pd.DataFrame
    assignment: Assignment


def prepare(
    study: Study, table: pd.DataFrame, provenance: Provenance, cleaned: Cleaned, ledger: Ledger
) -> Prepared:
    raw = table if len(cleaned.labelled) == len(table) else table.iloc[cleaned.labelled]
    raw = raw.reset_index(drop=True)
    labels = tidy_labels(study, table[study.target]).iloc[cleaned.labelled].reset_index(drop=True)
    target = decide_target(study, labels, ledger.terms.target if ledger.terms else None)
    vet_for_task(study, target.task)
    vet_params(study, target.task)
    labels = target.merge(labels)
    assignment = assign(study, raw, target, labels, ledger)
    sample, seen = assignment.sample, assignment.sample != VALIDATION
    if target.task == "multiclass":
        target = replace(target, classes=list(classes_in(labels[seen])))
    truth = target.encode(labels)
    _require_contrast(target, truth[sample == TRAIN], labels)
    if study.backtest:
        backtest_periods(study, Timeline.of(study, raw))
    if study.resample and study.resample.folds > seen.sum():
        raise StudyError(f"resample.folds is {study.resample.folds}, above the {seen.sum()} rows.")
    if study.lag_columns:
        raw = raw.join(lags(study, history_of(study, table, cleaned, target), raw))

    types, columns, words = {}, {}, {}
    for name in raw:
        if name == study.target:
            columns[name] = _own_labels(target, labels, truth)
            continue
        types[name] = type_column(study, name, raw[name][seen], provenance.labelled)
        if name == study.weight:
            types[name] = ColumnType("number")
        typed = types[name].apply(blank_out(raw[name], study.missing_in(name)))
        columns[name] = typed.values
        if typed.strange and types[name].kind != "category":
            words[name] = list(words_finding(study, name, raw[name][seen], typed.values[seen]))
    rows = pd.DataFrame(columns, copy=False)
    looked_at = _looked_at(seen, truth, target)
    features, left_out = choose_features(study, rows.iloc[looked_at], types, provenance.absent)
    samples = {name: _size(target, truth[sample == code]) for code, name in enumerate(SAMPLES)}
    audited = Audited(
        study, target, rows.iloc[looked_at], truth[looked_at], features, sample[looked_at] == TRAIN
    )
    findings = [
        *audit(audited),
        *assignment.findings,
        *few_events({**samples, "test": SampleSize(rows=0)} if study.resample else samples),
        *([] if samples["validation"].rows else [unsealed(study.split.by == "none")]),
        *left_out,
        *(finding for name in features for finding in words.get(name, [])),
        *_dropped(study, cleaned),
    ]
    schema = Schema(types, study.data.missing, provenance.spelling)
    layout = Layout(
        target=target, columns=schema, features=features, samples=samples, findings=findings
    )
    return Prepared(layout, rows, assignment)


def _looked_at(
    seen: np.ndarray, truth: np.ndarray, target: Target, most: int = 200_000
) -> np.ndarray:
    """The rows for the audit: of a huge table, an even sample and every row of a rare class."""
    rows = np.flatnonzero(seen)
    kept = np.arange(len(rows)) % (len(rows) // most + 1) == 0
    if target.task != "regression":
        kept |= np.bincount(truth[rows])[truth[rows]] < 1000
    return rows[kept]


def history_of(study: Study, table: pd.DataFrame, cleaned: Cleaned, target: Target) -> pd.DataFrame:
    """The rows that lags are taken from, with the target as the model knows it."""
    labels = target.merge(tidy_labels(study, table[study.target]))
    return table.assign(**{study.target: labels}).iloc[cleaned.history]


def backtest_periods(study: Study, line: Timeline) -> list[tuple[float, float]]:
    """Each period to score, with the last period that its model may learn from."""
    assert study.backtest is not None
    periods, gap = np.unique(line.moments), study.backtest.gap
    first = int(np.searchsorted(periods, line.moment("backtest.from", study.backtest.start)))
    if not gap < first < len(periods):
        raise StudyError(
            f"backtest.from '{study.backtest.start}' needs periods to learn from before it and to "
            f"score after it, but {line.span}."
        )
    if len(periods) - first > MOST_BACKTEST_PERIODS:
        raise StudyError(
            f"backtest would refit for {len(periods) - first:,} periods, and {MOST_BACKTEST_PERIODS} "
            "is the limit. Start later, or split by a coarser column such as the month."
        )
    return [(periods[i], periods[i - 1 - gap]) for i in range(first, len(periods))]


def _own_labels(target: Target, labels: pd.Series, truth: np.ndarray) -> pd.Series:
    if target.task == "regression":
        return as_numbers(labels)
    known = target.decode(truth.clip(0))
    if (truth >= 0).all():
        return known
    if known.dtype == "str":
        return known.where(truth >= 0, as_text(labels))
    return labels if (labels % 1).any() else labels.astype(int)


def _size(target: Target, truth: np.ndarray) -> SampleSize:
    return SampleSize(rows=len(truth), events=int(truth.sum()) if target.task == "binary" else None)


def _require_contrast(target: Target, truth: np.ndarray, labels: pd.Series) -> None:
    if len(truth) < 5:
        raise StudyError(f"the train sample has only {len(truth)} rows; Lacre needs 5 there.")
    if target.task == "regression":
        return
    counts = np.bincount(truth, minlength=len(target.classes))
    if (counts >= 2).sum() < 2:
        scarce = [
            label
            for label in classes_in(labels)
            if label not in target.decode(np.flatnonzero(counts >= 2)).tolist()
        ]
        raise StudyError(
            f"the train sample needs at least 2 rows each of two classes of '{target.name}', and has "
            f"fewer of {listing(scarce)}. With the default shares, that takes 3 such rows in all."
        )


def _dropped(study: Study, cleaned: Cleaned) -> list[Finding]:
    lost = sum(cleaned.dropped.get(reason, 0) for reason in ("no_target", "no_period", "no_sample"))
    if not lost:
        return []
    message = _("{count} rows lack a target, a time or a sample, and take no part.", count=lost)
    remedy = _("Nothing to do if that is expected: `lacre score` predicts rows without a target.")
    return [Finding(code="rows_dropped", message=message, remedy=remedy)]
