"""The fits that follow the verdict: the backtest, and the refit on every labelled row."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lacre.columns.types import PLAIN
from lacre.judging.drift import profile
from lacre.judging.result import SAMPLES, BacktestScores, Finding, PeriodScore
from lacre.judging.scorecards import scorecard
from lacre.learners.deadline import Unsuitable
from lacre.model.model import Model, prediction_columns
from lacre.stages.context import Context
from lacre.stages.evaluate import refit_skipped
from lacre.stages.prediction_files import beside
from lacre.study.language import _
from lacre.table.periods import Timeline
from lacre.training.backtesting import backtest
from lacre.training.planning import allowance
from lacre.training.refitting import refit
from lacre.training.task_spec import TaskSpec


@dataclass
class Refits:
    seconds: float
    """Of all the fitting so far."""
    findings: list[Finding] = field(default_factory=list)
    backtest: BacktestScores | None = None
    refitted_on_all: bool = False


def after_verdict(context: Context, spec: TaskSpec, model: Model, seconds: float) -> Refits:
    study, outcome = context.study, Refits(seconds)
    refit_all = study.refit == "all" and context.split.layout.samples["validation"].rows
    if study.backtest or refit_all:
        everything = context.rows(*SAMPLES)
        with context.all_cores():
            if study.backtest:
                _backtest(context, spec, model, everything, outcome)
            if refit_all:
                _refit_on_all(context, spec, model, everything, outcome)
    return outcome


def _backtest(
    context: Context, spec: TaskSpec, model: Model, rows: pd.DataFrame, outcome: Refits
) -> None:
    seconds = allowance(context.study, "backtest", outcome.seconds)
    try:
        (positions, scores), spent = backtest(
            spec, context.folder.unpickle("work/recipe.pkl"), rows, seconds
        )
    except Unsuitable as error:
        why = str(error) or _("it needs more time than the budget gives")
        message = _("The backtest could not be done: {why}.", why=why)
        remedy = _("Raise the budget, or start the backtest later.")
        outcome.findings.append(Finding(code="backtest_skipped", message=message, remedy=remedy))
        outcome.seconds += seconds or 0
        return
    outcome.seconds += spent
    chose = positions < len(rows) - context.split.layout.samples["validation"].rows
    rows = rows.iloc[positions]
    columns = prediction_columns(spec.target, scores, model.threshold)
    context.folder.write_table("backtest_predictions.parquet", beside(rows, columns))
    scored, line = spec.scored(rows, scores, model.threshold), Timeline.of(context.study, rows)
    how = spec.metrics, spec.target.classes
    periods = [
        PeriodScore(
            **dict(scorecard(scored.take(now), *how, per_class=False)),
            period=line.label(moment),
            events=int(scored.truth[now].sum()) if scored.task == "binary" else None,
            used_in_choice=bool(chose[now].any()),
        )
        for moment in np.unique(line.moments)
        for now in [line.moments == moment]
    ]
    later = scorecard(scored.take(~chose), *how) if not chose.all() else None
    outcome.backtest = BacktestScores(
        periods=periods, pooled=scorecard(scored, *how), pooled_after_choice=later
    )


def _refit_on_all(
    context: Context, spec: TaskSpec, model: Model, rows: pd.DataFrame, outcome: Refits
) -> None:
    study, recipe = context.study, context.folder.unpickle("work/recipe.pkl")
    spec = replace(spec, features=spec.features.relearned(rows))
    seconds = allowance(study, "refit_all", outcome.seconds)
    try:
        predictor, spent = refit(recipe, None, spec.examples(rows), study.seed, seconds)
    except Unsuitable as error:
        outcome.findings.append(refit_skipped(error))
        outcome.seconds += seconds or 0
        return
    features = spec.features.only(list(model.features.types))
    whole = replace(model, features=features, target=spec.target, predictor=predictor)
    context.folder.pickle("work/model.pkl", whole)
    context.folder.pickle("work/profile.pkl", profile(whole.typed(rows, PLAIN)[0]))
    outcome.seconds, outcome.refitted_on_all = outcome.seconds + spent, True
    message = _(
        "The registered model was fitted again on every labelled row. The scores are those of its "
        "recipe, measured before that fit."
    )
    remedy = _("Nothing to do; say so when you quote the scores.")
    outcome.findings.append(Finding(code="refit_all", message=message, remedy=remedy))
