"""Open the validation sample, score the winner once, and store the verdict."""

from dataclasses import dataclass, field, replace

import pandas as pd

from lacre.audit.catalogue import findings_about, holding, merged
from lacre.audit.far_values import ScoredRows
from lacre.audit.final_scores import FinalScores, JudgedScores
from lacre.columns.series_names import AHEAD
from lacre.columns.types import PLAIN
from lacre.judging.curves import Curves, curves
from lacre.judging.horizons import by_horizon
from lacre.judging.lists import seats_by_list
from lacre.judging.result import (
    Equivalence,
    Estimate,
    Finding,
    HorizonScore,
    Slice,
    ValidationScores,
    Verdict,
)
from lacre.judging.scorecards import coverage, estimates, scorecard
from lacre.judging.scored import Scored
from lacre.judging.slices import slices
from lacre.judging.verdict import Evidence, judge
from lacre.model.model import Model
from lacre.records.ledger_store import record_look
from lacre.runs import manifests
from lacre.runs.champion_comparison import Challenger, contest, hand_on_anchor
from lacre.runs.context import Context
from lacre.runs.earlier_periods import history_of
from lacre.runs.explanations import conclude
from lacre.runs.frozen_sources import as_inputs
from lacre.runs.leaderboard import equivalence_of, rule_scores
from lacre.runs.prediction_files import beside
from lacre.runs.refits import after_verdict
from lacre.runs.series_examples import series_examples
from lacre.runs.winner_audit import findings_with_scores, unused_features
from lacre.training.task_spec import TaskSpec

Manifest = manifests.ValidateManifest


@dataclass(frozen=True)
class _Judged:
    """The winner on the validation rows or, without any, on the rows that chose it."""

    samples: tuple[str, ...]
    rows: pd.DataFrame
    scored: Scored
    baseline: Scored
    estimates: dict[str, Estimate]
    rules: dict[str, Scored]
    final: ValidationScores | None = None
    slices: list[Slice] = field(default_factory=list)
    curves: Curves | None = None
    findings: list[Finding] = field(default_factory=list)
    history: Scored | None = None
    horizons: list[HorizonScore] = field(default_factory=list)


def run(context: Context) -> Manifest:
    folder = context.folder
    evaluated = folder.manifest("evaluate", manifests.EvaluateManifest)
    model: Model = folder.unpickle("work/sealed.pkl")
    findings, keys = findings_with_scores(context), context.keys("validation")
    looks = record_look(context.store, context.run, keys) if len(keys) else 0
    rows = context.rows("validation")
    spec = context.spec.widened(rows)
    predictions = model.predictions(model.typed(rows, PLAIN)[0])
    if len(rows):
        judged = _final(context, spec, model, rows, predictions, looks)
        ranks = model.rank_columns(judged.scored.competition, judged.scored.predicted)
        predictions = predictions.assign(**ranks)
    else:
        scored, baseline = context.chosen_scores()
        choosing, best = context.choosing, evaluated.leaderboard[0]
        rules = rule_scores(context, spec, choosing[-1])
        judged = _Judged(choosing, context.rows(*choosing), scored, baseline, best.metrics, rules)
    folder.write_table("validation_predictions.parquet", beside(rows, predictions))
    findings += judged.findings
    if not context.study.split.in_sample:
        findings += _about_scores(context, spec, model, judged)
    so_far = merged(context.dataset.findings, evaluated.findings, findings)
    winner = evaluated.leaderboard[0].name
    verdict = _verdict(context, spec, judged, so_far, winner)
    folder.write_record("verdict.json", verdict)
    regression, advice = conclude(context, winner, judged.scored, judged.baseline)
    refits = after_verdict(context, spec, model, judged.scored.predicted, evaluated.seconds)
    examples = []
    if spec.is_series and len(rows) and not spec.study.sums_periods:
        latest = folder.unpickle("work/model.pkl") if refits.refitted_on_all else model
        examples = series_examples(context, model, latest, rows, judged.scored)
    return Manifest(
        final=judged.final,
        horizons=judged.horizons,
        series=examples,
        slices=judged.slices,
        curves=judged.curves,
        equivalence=_equivalence(context, spec, judged, refitted=evaluated.refitted),
        lists=seats_by_list(judged.scored, model.seats, judged.rules.get("persistence"))
        if len(rows)
        else [],
        findings=[*findings, *advice, *refits.findings],
        verdict=verdict,
        regression=regression,
        backtest=refits.backtest,
        refitted_on_all=refits.refitted_on_all,
        seconds=refits.seconds,
    )


def _equivalence(
    context: Context, spec: TaskSpec, judged: _Judged, *, refitted: bool
) -> Equivalence | None:
    """If the baseline won, it is the best of the other candidates that is scored."""
    if not (judged.final and context.study.equivalence):
        return None
    scored, sizes = judged.scored, context.dataset.samples
    if context.folder.reading("work/second.pkl").exists():
        second: Model = context.folder.unpickle("work/second.pkl")
        scores = second.scores(second.typed(judged.rows, PLAIN)[0])
        scored = replace(scored, predicted=spec.task.adopt(scores, second.task))
    return equivalence_of(context, scored, sizes["train"].rows + refitted * sizes["test"].rows)


def _about_scores(context: Context, spec: TaskSpec, model: Model, judged: _Judged) -> list[Finding]:
    ordered = [name for name, kind in model.features.kinds.items() if kind in ("number", "date")]
    ordered = [name for name in ordered if name not in spec.series_features]
    names = [*ordered, *[spec.target.name] * (not judged.scored.classes and not spec.is_series)]
    samples = [name for name in ("train", "test") if name not in judged.samples]
    learned = [context.folder.table(f"{name}.parquet", names) for name in samples]
    rows = ScoredRows(judged.samples[-1], judged.rows[names], learned)
    return findings_about(
        replace(rows, rows=judged.rows[ordered]) if judged.final else None,
        JudgedScores(spec.study, judged.scored, spec.metric, rows, judged.history),
    )


def _verdict(
    context: Context, spec: TaskSpec, judged: _Judged, findings: list[Finding], winner: str
) -> Verdict:
    study, folder, keys = context.study, context.folder, context.keys(*judged.samples)
    inputs = as_inputs(folder, judged.rows, keys)
    challenger = Challenger(spec.target, inputs, keys, judged.scored, judged.baseline, findings)
    runner_up = "work/runner_up.pkl"
    evidence = Evidence(
        spec.metric,
        judged.scored,
        judged.estimates,
        judged.baseline,
        contest(context, challenger),
        holding=tuple(holding(findings, unused_features(context))),
        baseline_won=winner == "baseline",
        in_sample=study.split.in_sample,
        rules=judged.rules,
        series=spec.is_series,
        one_horizon=bool(study.reach) and "interval" in spec.task.keys,
        runner_up=folder.unpickle(runner_up) if folder.reading(runner_up).exists() else None,
        outliers=" ".join(each.message for each in findings if each.code == "error_concentrated"),
    )
    verdict = judge(evidence, study.gate, study.promotion)
    if verdict.outcome == "promoted" and evidence.contest:
        hand_on_anchor(context, evidence.contest)
    return verdict


def _final(
    context: Context,
    spec: TaskSpec,
    model: Model,
    rows: pd.DataFrame,
    predictions: pd.DataFrame,
    looks: int,
) -> _Judged:
    task, trained = spec.task, context.spec.task
    guess = context.folder.unpickle("work/baseline.pkl")
    scored = spec.scored(
        rows, task.adopt(trained.predicted_in(predictions), trained), model.threshold
    )
    baseline = spec.scored(
        rows, task.adopt(guess.scores(rows[list(guess.features.types)]), trained), guess.threshold
    )
    bounds = task.bounds_in(predictions)
    tilted = any(each.code == "weights_follow_target" for each in context.dataset.findings)
    rules = rule_scores(context, spec, "validation")
    rivals = {"baseline": baseline} | rules
    history = history_of(context, spec, rows, {"winner": scored, **rivals})
    past = history.scores.get("winner")
    final = ValidationScores(
        **dict(scorecard(scored, spec.metrics, past)),
        looks=looks,
        baseline=estimates(baseline, spec.metrics, history.scores.get("baseline")),
        **{n: estimates(each, spec.metrics, history.scores.get(n)) for n, each in rules.items()},
        coverage=coverage(scored, *bounds) if bounds else None,
        unweighted=estimates(replace(scored, weight=None), spec.metrics) if tilted else None,
    )
    unseen = [label for label in task.classes if label not in trained.classes]
    return _Judged(
        ("validation",),
        rows,
        scored,
        baseline,
        final.metrics,
        rules,
        final,
        slices(scored, history.rows[context.study.slices], "validation", spec.metrics, past),
        curves(scored),
        findings_about(FinalScores(spec.study, final, scored, bounds, unseen)),
        past,
        by_horizon(scored, rows[AHEAD].to_numpy(), spec.metrics, spec.metric, rules, bounds)
        if context.study.by_horizon
        else [],
    )
