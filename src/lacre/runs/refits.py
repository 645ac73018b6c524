"""The fits that follow the verdict: the backtest, and the refit on every labelled row."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lacre.audit.catalogue import findings_about
from lacre.audit.fitting import BacktestFits, RefitOnAll, SkippedBacktest, SkippedRefit
from lacre.columns.types import PLAIN
from lacre.judging.drift import Histogram, profile
from lacre.judging.result import SAMPLES, BacktestScores, Finding, PeriodScore
from lacre.judging.scorecards import scorecard
from lacre.learners.deadline import Unsuitable
from lacre.model.model import Model
from lacre.runs.context import Context
from lacre.runs.earlier_periods import held_out
from lacre.runs.prediction_files import beside
from lacre.samples.training_rows import TrainingRows
from lacre.table.spells import in_full
from lacre.training.backtesting import backtest
from lacre.training.prediction_intervals import series_interval
from lacre.training.refitting import dropped_members, refit
from lacre.training.task_spec import TaskSpec, competition_of


@dataclass
class Refits:
    seconds: float
    """Of all the fitting so far."""
    findings: list[Finding] = field(default_factory=list)
    backtest: BacktestScores | None = None
    refitted_on_all: bool = False


def after_verdict(
    context: Context, spec: TaskSpec, model: Model, final: np.ndarray, seconds: float
) -> Refits:
    """`final` has the sealed model's predictions for the validation rows."""
    study, outcome = context.study, Refits(seconds)
    refit_all = study.refit == "all" and context.dataset.samples["validation"].rows
    if study.backtest or refit_all:
        everything = context.rows(*SAMPLES)
        with context.all_cores():
            if study.backtest:
                _backtest(context, spec, model, everything, outcome)
            if refit_all:
                _refit_on_all(context, spec, model, everything, final, outcome)
    return outcome


def _backtest(
    context: Context, spec: TaskSpec, model: Model, rows: pd.DataFrame, outcome: Refits
) -> None:
    seconds = context.allowance("backtest", outcome.seconds)
    try:
        done, spent = backtest(spec, context.folder.unpickle("work/recipe.pkl"), rows, seconds)
    except Unsuitable as error:
        outcome.findings += findings_about(SkippedBacktest(str(error)))
        outcome.seconds += seconds or 0
        return
    outcome.seconds += spent
    outcome.findings += findings_about(BacktestFits([period.dropped for period in done]))
    positions = np.concatenate([period.positions for period in done])
    scores = np.concatenate([period.predicted for period in done])
    chose = positions < len(rows) - context.dataset.samples["validation"].rows
    rows = rows.iloc[positions]
    line = spec.timeline(rows)
    starts = line.period_starts
    rivals = competition_of(context.study, rows, spec.features.types, line.axis, each_period=True)
    scored = replace(spec.scored(rows, scores, model.threshold), competition=rivals)
    columns = spec.task.prediction_columns(scores, model.threshold).assign(**scored.rank_columns)
    context.folder.write_table("backtest_predictions.parquet", beside(rows, columns))
    periods = [
        PeriodScore(
            **dict(scorecard(scored.part(now), spec.metrics, per_class=False)),
            period=line.label(now),
            events=spec.task.events(scored.truth[now]),
            used_in_choice=bool(chose[now].any()),
        )
        for start in np.unique(starts)
        for now in [starts == start]
    ]
    later = scorecard(scored.part(~chose), spec.metrics) if not chose.all() else None
    outcome.backtest = BacktestScores(
        periods=periods, pooled=scorecard(scored, spec.metrics), pooled_after_choice=later
    )


def _refit_on_all(
    context: Context,
    spec: TaskSpec,
    model: Model,
    rows: pd.DataFrame,
    final: np.ndarray,
    outcome: Refits,
) -> None:
    study, recipe = context.study, context.folder.unpickle("work/recipe.pkl")
    never_negative = spec.never_negative and bool(spec.task.truth(rows).min() >= 0)
    spec = replace(spec, features=spec.features.relearned(rows), never_negative=never_negative)
    examples = replace(spec.examples(in_full(study, rows)), starts=None)
    seconds = context.allowance("refit_all", outcome.seconds)
    try:
        # An earlier fit cannot stand in, because it knows the categories by other codes.
        predictor, spent = refit(
            recipe, model.predictor, examples, study.seed, seconds, fall_back=False
        )
    except Unsuitable as error:
        outcome.findings += findings_about(SkippedRefit(str(error)))
        outcome.seconds += seconds or 0
        return
    features = spec.features.only(list(model.features.types))
    sizes = model.error_size and model.error_size.recoded(model.features, features)
    whole = replace(
        model, features=features, target=spec.target, predictor=predictor, error_size=sizes
    )
    whole = replace(whole, scale=spec.scale)
    if spec.is_series:
        whole = _recalibrated(context, whole, examples, final)
    context.folder.pickle("work/model.pkl", whole)
    context.folder.pickle("work/profile.pkl", watched_profile(spec, whole.typed(rows, PLAIN)[0]))
    outcome.seconds, outcome.refitted_on_all = outcome.seconds + spent, True
    outcome.findings += findings_about(RefitOnAll(dropped_members(recipe, predictor)))


def _recalibrated(context: Context, whole: Model, every: TrainingRows, final: np.ndarray) -> Model:
    """With intervals that also know the validation rows' errors, which are the latest."""
    positions, predicted = held_out(context)
    positions = np.concatenate([positions, np.arange(len(every) - len(final), len(every))])
    found = series_interval(
        every.take(positions), np.concatenate([predicted, final]), context.study.interval
    )
    return replace(whole, radius=found.radius, error_size=found.error_size)


def watched_profile(spec: TaskSpec, typed: pd.DataFrame) -> dict[str, Histogram]:
    """Without the features that move with the season or with time, as they should."""
    moving = [*spec.series_features, *spec.study.moving_features]
    return profile(typed.drop(columns=moving, errors="ignore"))
