"""Open the validation sample, score the winner once, and store the verdict."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lacre.audit import score_findings
from lacre.columns.types import PLAIN
from lacre.judging.curves import Curves, curves
from lacre.judging.drift import profile
from lacre.judging.result import (
    SAMPLES,
    BacktestScores,
    Finding,
    PeriodScore,
    Slice,
    ValidationScores,
)
from lacre.judging.scorecards import coverage, estimates, scorecard, slices
from lacre.judging.scored import Scored
from lacre.judging.verdict import Evidence, judge
from lacre.learners.deadline import Unsuitable
from lacre.model.model import Model, prediction_columns
from lacre.records.ledger_store import record_look
from lacre.stages import manifests
from lacre.stages.champion_comparison import contest
from lacre.stages.context import Context
from lacre.stages.evaluate import refit_skipped
from lacre.stages.prediction_files import beside
from lacre.study.errors import listing
from lacre.study.language import _
from lacre.table.periods import Timeline
from lacre.training.backtesting import backtest
from lacre.training.planning import allowance
from lacre.training.refitting import refit
from lacre.training.task_spec import TaskSpec

Manifest = manifests.ValidateManifest


@dataclass
class _Outcome:
    seconds: float
    findings: list[Finding] = field(default_factory=list)
    final: ValidationScores | None = None
    slices: list[Slice] = field(default_factory=list)
    curves: Curves | None = None
    backtest: BacktestScores | None = None
    refitted_on_all: bool = False


def run(context: Context) -> Manifest:
    study, folder = context.study, context.folder
    evaluated = folder.manifest("evaluate", manifests.EvaluateManifest)
    model: Model = folder.unpickle("work/sealed.pkl")
    outcome, keys = _Outcome(evaluated.seconds), context.keys("validation")
    looks = record_look(context.store, context.run, keys) if len(keys) else 0
    rows = context.rows("validation")
    spec = context.spec.widened(rows)
    predictions = model.predictions(model.typed(rows, PLAIN)[0])
    folder.write_table("validation_predictions.parquet", beside(rows, predictions))
    if len(rows):
        scored, baseline = _final(context, spec, model, rows, predictions, looks, outcome)
    else:
        scored, baseline = folder.unpickle("work/selection.pkl")
        rows, keys = context.rows(*context.choosing), context.keys(*context.choosing)
    flagged = [f for f in context.split.layout.findings if f.code == "target_leak"]
    evidence = Evidence(
        spec.metric,
        scored,
        (outcome.final or evaluated.leaderboard[0]).metrics,
        baseline,
        contest(context, spec.target, rows, keys, scored),
        leaks=tuple(name for leak in flagged for name in leak.columns if name in evaluated.columns),
        baseline_won=evaluated.leaderboard[0].name == "baseline",
        in_sample=study.split.by == "none",
    )
    verdict = judge(evidence, study.gate, study.promotion)
    folder.write_record("verdict.json", verdict)
    refit_all = study.refit == "all" and outcome.final is not None
    if study.backtest or refit_all:
        everything = context.rows(*SAMPLES)
        with context.all_cores():
            if study.backtest:
                _backtest(context, spec, model, everything, outcome)
            if refit_all:
                _refit_on_all(context, spec, model, everything, outcome)
    return Manifest(**vars(outcome), verdict=verdict)


def _final(
    context: Context,
    spec: TaskSpec,
    model: Model,
    rows: pd.DataFrame,
    predictions: pd.DataFrame,
    looks: int,
    outcome: _Outcome,
) -> tuple[Scored, Scored]:
    classes, guess = spec.target.classes, context.folder.unpickle("work/baseline.pkl")
    scores = predictions[model.target.probability_columns or "prediction"].to_numpy()
    scored = spec.scored(rows, scores, model.threshold)
    baseline = spec.scored(rows, guess.scores(rows[[]]), guess.threshold)
    bounds = [
        predictions[name].to_numpy()
        for name in ("prediction_low", "prediction_high")
        if not classes
    ]
    outcome.final = ValidationScores(
        **dict(scorecard(scored, spec.metrics, classes)),
        looks=looks,
        baseline=estimates(baseline, spec.metrics),
        coverage=coverage(scored, *bounds) if bounds else None,
    )
    outcome.slices = slices(scored, rows[context.study.slices], "validation", spec.metrics, classes)
    outcome.curves = curves(scored)
    outcome.findings += score_findings.worn_sample(looks)
    if unseen := classes[len(model.target.classes) :]:
        message = _(
            "Only validation holds {labels}, which the model never predicts.",
            labels=listing(unseen),
        )
        remedy = _("Set refit: all, so that the registered model learns every class.")
        outcome.findings.append(Finding(code="class_unseen", message=message, remedy=remedy))
    return scored, baseline


def _backtest(
    context: Context, spec: TaskSpec, model: Model, rows: pd.DataFrame, outcome: _Outcome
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
    context: Context, spec: TaskSpec, model: Model, rows: pd.DataFrame, outcome: _Outcome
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
