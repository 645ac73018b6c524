"""Blend, score the candidates, choose the winner and refit it."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.audit.catalogue import findings_about
from lacre.audit.fitting import CandidateFit, SkippedRefit, WinnerChoices
from lacre.audit.subjects import WinnerScores
from lacre.columns.errors import StudyError
from lacre.columns.series_names import AHEAD
from lacre.judging.curves import curves
from lacre.judging.horizons import by_horizon
from lacre.judging.lists import seat_forecast, seats_by_list
from lacre.judging.result import Finding
from lacre.judging.scored import Scored
from lacre.judging.slices import slices
from lacre.learners.deadline import Deadline, Unsuitable
from lacre.model.model import Model
from lacre.model.predictors import Predictor, one_fit_each
from lacre.runs.context import Context
from lacre.runs.earlier_periods import held_out, keep_earlier_periods
from lacre.runs.explanations import explain
from lacre.runs.leaderboard import (
    equivalence_of,
    log_leaderboard,
    rule_scores,
    write_leaderboard,
)
from lacre.runs.manifests import EvaluateManifest as Manifest
from lacre.runs.prediction_files import worst_errors
from lacre.samples.folds import held_rows
from lacre.samples.training_rows import TrainingRows
from lacre.table.steps.series import essential_columns
from lacre.training.candidates import TrainedCandidate, folds_for
from lacre.training.choosing import ScoredCandidate, rank, score_candidates, with_blends
from lacre.training.planning import allowance
from lacre.training.prediction_intervals import PredictionInterval, fit_interval, series_interval
from lacre.training.refitting import progress_of, refit
from lacre.training.task_spec import quota_of


@dataclass(frozen=True)
class _LastFits:
    """The winner and the baseline as they are sealed."""

    winner: Predictor
    baseline: Predictor
    refitted: bool = False
    seconds: float = 0.0
    skipped: SkippedRefit | None = None


def run(context: Context) -> Manifest:
    with context.all_cores():
        manifest = _evaluate(context)
    log_leaderboard(context, manifest.leaderboard)
    return manifest


def _evaluate(context: Context) -> Manifest:
    study, spec, folder = context.study, context.spec, context.folder
    start = time.thread_time()
    trained, findings = _candidates(context)
    both = spec.examples(context.rows("train", "test"))
    train = both.head(context.dataset.samples["train"].rows)
    positions = held_rows(folds_for(spec, context.split.plan, train))
    held, rows = train.only([]).take(positions), context.rows(*context.choosing)
    field = score_candidates(spec, with_blends(spec, trained, held, both.only([])), held, rows)
    order = rank(spec, field)
    winner, baseline = field[order[0]], field["baseline"]
    columns = _columns(context, winner)
    rules = rule_scores(context, spec, "test")
    leaderboard = write_leaderboard(context, field, order, rows, rules)
    folder.pickle("work/selection.pkl", (winner.scored, baseline.scored))
    best = field[order[1]] if winner is baseline and len(order) > 1 else winner
    if best is not winner:
        folder.pickle("work/runner_up.pkl", best.scored)
    keep_earlier_periods(context, positions, winner, baseline)
    findings += _about_winner(context, winner, train, held)

    seconds = sum(done.seconds for done in context.trained())
    waiting = context.waiting_time(time.thread_time() - start)
    last = _refit(context, winner.trained, baseline.trained, both, seconds + waiting)
    seats = seat_forecast(winner.scored)
    sealed = replace(_model(context, winner, last.winner, both, positions), seats=seats)
    folder.pickle("work/sealed.pkl", sealed)
    folder.pickle("work/baseline.pkl", _model(context, baseline, last.baseline, both, positions))
    folder.pickle("work/recipe.pkl", winner.trained.recipe)
    seconds += last.seconds
    if study.equivalence and best is not winner:
        # The baseline shows no signal whatever the rows hold, so the best real model is asked.
        second = _refit(context, best.trained, baseline.trained, both, seconds + waiting)
        folder.pickle("work/second.pkl", _model(context, best, second.winner, both, positions))
        seconds += second.seconds
    learned = len(both) * (1 - 1 / study.resample.folds) if study.resample else len(train)
    horizons = []
    if study.by_horizon and (context.exploring or not context.dataset.samples["validation"].rows):
        horizons = by_horizon(
            winner.scored, rows[AHEAD].to_numpy(), spec.metrics, spec.metric, rules
        )

    explained, found = explain(context, field, order, last.winner, columns, both, seconds)
    places = context.places(*context.choosing)
    by = pd.concat([rows[study.slices]] * (len(winner.scored.truth) // len(rows)))
    return Manifest(
        leaderboard=leaderboard,
        columns=columns,
        refitted=last.refitted,
        findings=[*findings, *findings_about(last.skipped), *found],
        slices=slices(winner.scored, by, context.choosing[-1], spec.metrics),
        curves=curves(winner.scored),
        equivalence=equivalence_of(context, best.scored, learned),
        lists=seats_by_list(winner.scored, seats, rules.get("persistence")),
        horizons=horizons,
        explanations=explained,
        worst=worst_errors(spec, rows, places, winner.scored, explained.leading(3)),
        seconds=seconds + explained.seconds,
    )


def _candidates(context: Context) -> tuple[dict[str, TrainedCandidate], list[Finding]]:
    done = context.trained()
    trained = {each.name: context.folder.unpickle(each.file) for each in done if each.file}
    left_out = [CandidateFit(each.name, each.left_out) for each in done if each.left_out]
    if left_out and len(trained) == 1:
        reasons = "; ".join(f"{each.name}: {each.left_out}" for each in left_out[:3])
        raise StudyError(f"no candidate could be fitted ({reasons}).")
    fitted = [
        CandidateFit(name, None, each.converged, progress_of(each.predictor))
        for name, each in trained.items()
    ]
    return trained, findings_about(*left_out, *fitted)


def _columns(context: Context, candidate: ScoredCandidate) -> list[str]:
    own, features = candidate.trained.columns, context.dataset.features
    if own is None:
        return features
    needed = essential_columns(context.study)
    return [*own, *(name for name in needed if name in features and name not in own)]


def _refit(
    context: Context,
    winner: TrainedCandidate,
    baseline: TrainedCandidate,
    both: TrainingRows,
    spent: float,
) -> _LastFits:
    study, as_trained = context.study, _LastFits(winner.predictor, baseline.predictor)
    if not study.refit or study.split.in_sample or context.exploring:
        return as_trained
    allowed = allowance(study, "refit", spent)
    try:
        fit, took = refit(
            winner.recipe, winner.predictor, both, study.seed, allowed, fall_back=True
        )
    except Unsuitable as error:
        return replace(as_trained, seconds=allowed or 0, skipped=SkippedRefit(str(error)))
    return _LastFits(fit, baseline.recipe.fit(both, 0, Deadline()), True, took)


def _model(
    context: Context,
    candidate: ScoredCandidate,
    predictor: Predictor,
    both: TrainingRows,
    held: np.ndarray,
) -> Model:
    study, spec, dataset = context.study, context.spec, context.dataset
    columns, interval, quota = _columns(context, candidate), PredictionInterval(), quota_of(study)
    if spec.is_series:
        positions, predicted = held_out(context)
        interval = series_interval(both.take(positions), predicted, study.interval)
    elif not both.classes:
        rows = both.only(columns).take(held)
        interval = fit_interval(rows, candidate.trained.out_of_fold, study.seed, study.interval)
    ids = study.id or dict.fromkeys([*study.entity_columns, *filter(None, [study.time_column])])
    return Model(
        spec.features.only(columns),
        spec.target,
        predictor,
        spec.scale,
        candidate.scored.threshold,
        interval.radius,
        {
            name: dataset.columns.kinds[name]
            for name in ids
            if name != AHEAD or not study.by_horizon
        },
        error_size=interval.error_size,
        steps=dataset.steps and dataset.steps.only([*columns, *(quota.columns if quota else [])]),
        ranking=quota,
        axis=dataset.axis,
        reach=study.reach,
        never_failed=tuple(dataset.never_failed),
        horizons=tuple(dataset.horizons),
    )


def _about_winner(
    context: Context, winner: ScoredCandidate, train: TrainingRows, held: TrainingRows
) -> list[Finding]:
    study, columns, offered = context.study, _columns(context, winner), len(train.kinds)
    selected = columns if study.features.select and len(columns) < offered else None
    choices = WinnerChoices(winner.aim_met, selected, offered)
    if study.split.in_sample:
        return findings_about(choices)
    some = train.take(np.arange(0, len(train), len(train) // 2000 + 1))
    units = context.spec.scale.to_units
    predicted = units(one_fit_each(winner.trained.predictor).predict(some.features))
    own = Scored(
        context.spec.task, units(some.truth), predicted, winner.scored.threshold, some.weight
    )
    own = replace(own, spells=some.spells)
    spec = context.spec
    inner = spec.out_of_fold(held, winner.trained.out_of_fold)
    return findings_about(choices, WinnerScores(study, spec.metric, own, winner.scored, inner))
