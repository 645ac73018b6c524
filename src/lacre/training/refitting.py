"""Fitting a chosen recipe again, on more rows or on other ones."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from lacre.learners.deadline import Deadline, OutOfTime, side_by_side
from lacre.learners.recipes import Recipe, Refittable
from lacre.model.cores import cores
from lacre.model.predictors import Average, Blend, Fitted, Mixture, Predictor
from lacre.samples.training_rows import TrainingRows
from lacre.training.subprocess_fit import Done, within

_MOST_COPIES = 6
_MANY_ROWS = 500_000


@dataclass(frozen=True)
class BlendRecipe:
    members: dict[str, Recipe]
    mixture: Mixture

    def fit(self, rows: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
        """One fit of each member, on this thread. A member that runs out of time is dropped."""
        fits: dict[str, Predictor] = {}
        for name, part in self.turns():
            with suppress(OutOfTime):
                fits[name] = self.members[name].fit(rows, seed, deadline.share(part))
        return self.blend_of(fits)

    def turns(self) -> list[tuple[str, float]]:
        """Each member, with its part of the time left. The cheap go first, and pass on the rest."""
        claims = dict.fromkeys(self.members, 1.0)
        if all(member.seconds for member in self.members.values()):
            costs = {n: m.seconds * self.mixture.weights[n] ** 0.5 for n, m in self.members.items()}
            claims = dict(sorted(costs.items(), key=lambda cost: cost[1]))
        waiting = list(claims.values())
        return [(name, claims[name] / sum(waiting[place:])) for place, name in enumerate(claims)]

    def blend_of(self, fits: dict[str, Predictor]) -> Blend:
        if not fits:
            raise OutOfTime
        kept = {name: weight for name, weight in self.mixture.weights.items() if name in fits}
        weights = {name: weight / sum(kept.values()) for name, weight in kept.items()}
        layer = self.mixture.second_layer if len(kept) == len(self.mixture.weights) else None
        return Blend(fits, replace(self.mixture, weights=weights, second_layer=layer))


def on_the_clock(
    recipe: Refittable, seconds: float | None, work: Callable[[Deadline], Done]
) -> tuple[Done, float]:
    """The result of work that fits this recipe, and the seconds that it took."""
    parts = recipe.members.values() if isinstance(recipe, BlendRecipe) else [recipe]
    return within([part for part in parts if isinstance(part, Recipe)], seconds, work)


def dropped_members(recipe: Refittable, predictor: Predictor) -> dict[str, float]:
    """The members of a blend that this fit of it lacks, with the weights that they had."""
    if not isinstance(recipe, BlendRecipe) or not isinstance(predictor, Blend):
        return {}
    return {n: weight for n, weight in recipe.mixture.weights.items() if n not in predictor.members}


def progress_of(predictor: Predictor | None) -> float:
    """The share of its rounds that a booster had time for, and 1 for any other predictor."""
    return predictor.progress if isinstance(predictor, Fitted) else 1.0


def refit(
    recipe: Refittable,
    earlier: Predictor,
    rows: TrainingRows,
    seed: int,
    seconds: float | None,
    *,
    fall_back: bool,
) -> tuple[Predictor, float]:
    """The recipe on these rows, and the seconds taken. `earlier` is its fit on fewer rows.

    A blend's member that runs out of time keeps its earlier fit with `fall_back`, and is dropped
    without. Anything else that does raises `OutOfTime`.
    """
    if not isinstance(recipe, BlendRecipe):
        return _refit_one(recipe, earlier, rows, seed, seconds)
    before = earlier.members if isinstance(earlier, Blend) else {}
    fits, spent = {}, 0.0
    for name, part in recipe.turns():
        allowed, start = seconds and max(seconds - spent, 0) * part, time.perf_counter()
        try:
            fits[name], took = _refit_one(
                recipe.members[name], before.get(name), rows, seed, allowed
            )
        except OutOfTime:
            took = min(time.perf_counter() - start, allowed or 0)
        spent += took
    blend = recipe.blend_of(before | fits if fits and fall_back else fits)
    if sum(dropped_members(recipe, blend).values()) > 0.5:
        raise OutOfTime  # what is left is no longer the blend that was scored
    return blend, spent


def _refit_one(
    recipe: Refittable,
    earlier: Predictor | None,
    rows: TrainingRows,
    seed: int,
    seconds: float | None,
) -> tuple[Predictor, float]:
    predictor, spent = on_the_clock(recipe, seconds, partial(_fit, recipe, rows, seed))
    if progress_of(predictor) < 0.6 * progress_of(earlier):
        raise OutOfTime  # more rows would not make up for so many fewer rounds
    return predictor, spent


def _fit(recipe: Refittable, rows: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
    """Fit the recipe. A tuned one is averaged over seeds, as many as the budget allows if there is one."""
    work = partial(recipe.fit, rows)
    if not (isinstance(recipe, Recipe) and recipe.tuned and recipe.tuning.random):
        return side_by_side(work, [seed], deadline)[0]
    fits: list[Predictor] = []
    # Of very many rows, copies made at once would add much memory and little accuracy.
    at_once = min(cores(), _MOST_COPIES) if len(rows) < _MANY_ROWS else 1
    wave = at_once if deadline.limited else 4 if len(rows) < 5000 else 2
    while True:
        start = deadline.now()
        try:
            fits += side_by_side(work, [seed + 100 + len(fits) + n for n in range(wave)], deadline)
        except OutOfTime:
            if not fits:
                raise
            return Average(fits)
        enough = not deadline.limited or len(fits) + wave > _MOST_COPIES
        if enough or deadline.left < 1.2 * (deadline.now() - start):
            return Average(fits)
