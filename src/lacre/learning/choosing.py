"""The blend, the leaderboard's scores and the winner."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.judging.comparison import compare
from lacre.judging.scored import Scored
from lacre.learning.blending import fit_mixture
from lacre.learning.examples import Examples, Problem
from lacre.learning.portfolio import Settled
from lacre.learning.predictors import Blend, predict_in_parts
from lacre.learning.refitting import BlendRecipe
from lacre.learning.thresholds import aim_is_met, conformal_radius
from lacre.learning.training import Trained, out_of_fold_scores, outer_folds

BLEND = "blend"


@dataclass(frozen=True)
class Contender:
    trained: Trained
    scored: Scored
    """On the rows that choose the winner."""
    radius: float | None
    aim_met: bool


def blend(
    problem: Problem, members: dict[str, Trained], held: Examples, both: Examples | None
) -> Trained:
    metric = problem.metric.name
    predictions = {name: member.out_of_fold for name, member in members.items()}
    mixture = fit_mixture(predictions, held.truth, held.weight, metric)
    used = {name: members[name] for name in mixture.weights}
    recipes = {name: m.recipe for name, m in used.items() if isinstance(m.recipe, Settled)}
    return Trained(
        BLEND,
        BlendRecipe(recipes, mixture),
        Blend({name: member.predictor for name, member in used.items()}, mixture),
        mixture.combine(predictions),
        dict(mixture.weights),
        resampled=None if both is None else _resampled_blend(problem, members, both),
    )


def _resampled_blend(problem: Problem, members: dict[str, Trained], both: Examples) -> np.ndarray:
    """Each fold is blended with weights found on the other folds."""
    stacks = {name: m.resampled for name, m in members.items() if m.resampled is not None}
    blended = np.zeros_like(next(iter(stacks.values())))
    for repeat, folds in enumerate(outer_folds(problem, both)):
        for fold in folds:
            others = both.take(fold.fit)
            known, held = (
                {n: s[repeat][r] for n, s in stacks.items()} for r in (fold.fit, fold.held)
            )
            mixture = fit_mixture(known, others.truth, others.weight, problem.metric.name)
            blended[repeat][fold.held] = mixture.combine(held)
    return blended


def contenders(
    problem: Problem, trained: dict[str, Trained], held: Examples, rows: pd.DataFrame
) -> dict[str, Contender]:
    """`held` are the train rows predicted out of fold; `rows` are those that choose."""
    resample, found = problem.study.resample, {}
    features = problem.examples(rows).features
    if resample:
        rows = pd.concat([rows] * resample.repeats)
    truth = problem.scored(rows, np.empty(0), None)
    if resample:
        # Nadeau and Bengio's correction, as a factor on the variance of the pooled predictions.
        overlap = 1 / resample.repeats + resample.folds / (resample.folds - 1)
        each_row = np.tile(np.arange(len(features)), resample.repeats)
        truth = replace(
            truth, entity=each_row if truth.entity is None else truth.entity, overlap=overlap
        )
    predictions: dict[str, np.ndarray] = {}
    for name, candidate in trained.items():
        if candidate.resampled is not None:
            predictions[name] = np.concatenate(candidate.resampled)
        elif isinstance(candidate.predictor, Blend):
            predictions[name] = candidate.predictor.mixture.combine(predictions)
        else:
            predictions[name] = predict_in_parts(candidate.predictor, features)
        inner = out_of_fold_scores(problem, held, candidate.out_of_fold)
        radius = (
            None
            if held.classes
            else conformal_radius(candidate.out_of_fold - held.truth, held.weight)
        )
        scored = replace(
            truth, predicted=problem.scale.to_units(predictions[name]), threshold=inner.threshold
        )
        found[name] = Contender(
            candidate, scored, radius, aim_is_met(problem.study.threshold, inner)
        )
    return found


def rank(problem: Problem, field: dict[str, Contender]) -> list[str]:
    """The winner first, then the others from the best down. A tie goes to the simpler."""
    metric = problem.metric
    order = sorted(field, key=lambda name: -metric.merit_of(field[name].scored))
    if problem.study.models or BLEND not in field:
        return order
    blended = field[BLEND].scored
    undefined = not np.isfinite(metric.merit_of(blended))
    clear = [
        name for name in order if undefined or compare(metric, field[name].scored, blended).better
    ]
    winner = clear[0] if clear else BLEND
    return [winner, *(name for name in order if name != winner)]
