"""Open the validation sample, score the winner once, and store the verdict."""

from dataclasses import dataclass, field

import pandas as pd

from lacre.audit.catalogue import findings_about
from lacre.audit.final_scores import FinalScores
from lacre.columns.types import PLAIN
from lacre.judging.curves import Curves, curves
from lacre.judging.result import (
    Finding,
    Slice,
    ValidationScores,
)
from lacre.judging.scorecards import coverage, estimates, scorecard, slices
from lacre.judging.scored import Scored
from lacre.judging.verdict import Evidence, judge
from lacre.model.model import Model
from lacre.records.ledger_store import record_look
from lacre.stages import manifests
from lacre.stages.champion_comparison import contest
from lacre.stages.context import Context
from lacre.stages.prediction_files import beside
from lacre.stages.refits import after_verdict
from lacre.training.task_spec import TaskSpec

Manifest = manifests.ValidateManifest


@dataclass
class _Outcome:
    findings: list[Finding] = field(default_factory=list)
    final: ValidationScores | None = None
    slices: list[Slice] = field(default_factory=list)
    curves: Curves | None = None


def run(context: Context) -> Manifest:
    study, folder = context.study, context.folder
    evaluated = folder.manifest("evaluate", manifests.EvaluateManifest)
    model: Model = folder.unpickle("work/sealed.pkl")
    outcome, keys = _Outcome(), context.keys("validation")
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
    refits = after_verdict(context, spec, model, evaluated.seconds)
    return Manifest(
        final=outcome.final,
        slices=outcome.slices,
        curves=outcome.curves,
        findings=[*outcome.findings, *refits.findings],
        verdict=verdict,
        backtest=refits.backtest,
        refitted_on_all=refits.refitted_on_all,
        seconds=refits.seconds,
    )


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
    outcome.findings += findings_about(
        FinalScores(outcome.final, classes[len(model.target.classes) :])
    )
    return scored, baseline
