"""The blend, the leaderboard's scores and the winner."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.judging.comparison import compare
from lacre.judging.scored import Scored
from lacre.learners.portfolio import SERIES_PRIOR, is_long
from lacre.learners.recipes import Recipe
from lacre.model.predictors import Blend, predict_in_parts
from lacre.samples.training_rows import TrainingRows
from lacre.training.blending import fit_mixture, series_mixture, stacked
from lacre.training.candidates import TrainedCandidate, outer_folds
from lacre.training.lineup import BLEND, blends, own_models
from lacre.training.refitting import BlendRecipe
from lacre.training.task_spec import TaskSpec
from lacre.training.thresholds import aim_is_met

_ROWS_TO_OVERRULE, _LEAD_TO_OVERRULE = 30, 0.05


@dataclass(frozen=True)
class ScoredCandidate:
    trained: TrainedCandidate
    scored: Scored
    """On the rows that choose the winner."""
    aim_met: bool


def with_blends(
    spec: TaskSpec, trained: dict[str, TrainedCandidate], held: TrainingRows, both: TrainingRows
) -> dict[str, TrainedCandidate]:
    """The candidates, then each of the study's blends that has a fitted member."""
    blended = {}
    for model in blends(spec.study):
        names = [
            name for name in model.members or trained if name in trained and name != "baseline"
        ]
        if names:
            blended[model.name] = _blend(spec, {name: trained[name] for name in names}, held, both)
    return trained | blended


def _blend(
    spec: TaskSpec, members: dict[str, TrainedCandidate], held: TrainingRows, both: TrainingRows
) -> TrainedCandidate:
    predictions = {name: member.out_of_fold for name, member in members.items()}
    if spec.is_series:
        usual = {name: SERIES_PRIOR.get(member.learner, 1.0) for name, member in members.items()}
        mixture = series_mixture(predictions, held, usual, spec.metric)
    else:
        mixture = fit_mixture(spec.task, predictions, held.truth, held.weight, spec.metric.power)
    if held.time is not None:
        # Part of what calibration finds is the shock of a few periods, which will not come again.
        mixture = replace(mixture, sharpness=mixture.sharpness**0.5)
    # Taken before the second layer, which has seen these rows.
    out_of_fold, study = mixture.combine(predictions), spec.study
    plain = study.resample or spec.is_series or spec.metric.power != 2
    if is_long(study.budget, len(held)) and not plain:
        mixture = stacked(mixture, predictions, held, study.seed)
    used = {name: members[name] for name in mixture.weights}
    recipes = {name: m.recipe for name, m in used.items() if isinstance(m.recipe, Recipe)}
    needed = {name for member in used.values() for name in member.columns or spec.features.types}
    return TrainedCandidate(
        BLEND,
        BlendRecipe(recipes, mixture),
        Blend({name: member.predictor for name, member in used.items()}, mixture),
        out_of_fold,
        dict(mixture.weights),
        [name for name in spec.features.types if name in needed],
        _resampled_blend(spec, members, both) if spec.study.resample else None,
    )


def _resampled_blend(
    spec: TaskSpec, members: dict[str, TrainedCandidate], both: TrainingRows
) -> np.ndarray:
    """The blend's predictions under `resample`, each fold with weights found on the other folds."""
    stacks = {name: m.resampled for name, m in members.items() if m.resampled is not None}
    blended = np.zeros_like(next(iter(stacks.values())))
    for repeat, folds in enumerate(outer_folds(spec, both)):
        for fold in folds:
            others = both.take(fold.fit)
            known, held = (
                {n: s[repeat][r] for n, s in stacks.items()} for r in (fold.fit, fold.held)
            )
            mixture = fit_mixture(spec.task, known, others.truth, others.weight, spec.metric.power)
            blended[repeat][fold.held] = mixture.combine(held)
    return blended


def score_candidates(
    spec: TaskSpec, trained: dict[str, TrainedCandidate], held: TrainingRows, rows: pd.DataFrame
) -> dict[str, ScoredCandidate]:
    """Score each candidate on `rows`, with a threshold from the train rows `held` out of fold."""
    resample, found = spec.study.resample, {}
    examples = spec.examples(rows)
    features, rivals = examples.features, examples.competition
    if resample:
        rows = pd.concat([rows] * resample.repeats)
    truth = spec.scored(rows, np.empty(0), None)
    if resample:
        # Nadeau and Bengio's correction, as a factor on the variance of the pooled predictions.
        overlap = 1 / resample.repeats + resample.folds / (resample.folds - 1)
        each_row = np.tile(np.arange(len(features)), resample.repeats)
        truth = replace(
            truth,
            entity=each_row if truth.entity is None else truth.entity,
            overlap=overlap,
            competition=rivals and rivals.repeated(resample.repeats),
        )
    predictions: dict[str, np.ndarray] = {}
    for name, candidate in trained.items():
        if candidate.resampled is not None:
            predictions[name] = np.concatenate(candidate.resampled)
        elif isinstance(candidate.predictor, Blend):
            predictions[name] = candidate.predictor.mixture.combine(predictions)
        else:
            predictions[name] = predict_in_parts(candidate.predictor, features)
        inner = spec.out_of_fold(held, candidate.out_of_fold)
        predicted = spec.scale.to_units(predictions[name])
        scored = replace(truth, predicted=predicted, threshold=inner.threshold)
        found[name] = ScoredCandidate(candidate, scored, aim_is_met(spec.study.threshold, inner))
    return found


def rank(spec: TaskSpec, field: dict[str, ScoredCandidate]) -> list[str]:
    """The winner first, then the others from the best down. A tie goes to the simpler."""
    metric = spec.metric
    order = sorted(field, key=lambda name: -metric.merit_of(field[name].scored))
    favourite = next((blend.name for blend in blends(spec.study)), "")
    if own_models(spec.study) or favourite not in field:
        return order
    # The portfolio's blend is steadier than a member that leads it by chance.
    blended = field[favourite].scored
    undefined = not np.isfinite(metric.merit_of(blended))
    clear = [
        name for name in order if undefined or compare(metric, field[name].scored, blended).better
    ]
    if spec.is_series and not undefined:
        # Test is one short stretch of time, and the pooled member has yet to learn from it.
        enough = len(blended.truth) >= _ROWS_TO_OVERRULE
        lead = metric.merit_of(blended) + _LEAD_TO_OVERRULE * abs(metric.value(blended))
        clear = [name for name in clear if enough and metric.merit_of(field[name].scored) > lead]
    winner = clear[0] if clear else favourite
    return [winner, *(name for name in order if name != winner)]
