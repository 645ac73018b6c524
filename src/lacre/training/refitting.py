"""Fitting a chosen recipe again, on more rows or on other ones."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from lacre.learners.deadline import Deadline, OutOfTime, cores, side_by_side
from lacre.learners.portfolio import MEMBERS, Settled
from lacre.learners.recipes import PlainFit, Recipe
from lacre.model.predictors import Average, Blend, Mixture, Predictor
from lacre.samples.training_rows import TrainingRows
from lacre.training.subprocess_fit import Done, timed, within

_MOST_COPIES = 6


@dataclass(frozen=True)
class BlendRecipe:
    members: dict[str, Settled]
    mixture: Mixture

    def fit(self, examples: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
        """One fit of each member, on this thread."""
        return self.assemble(lambda member, limit: member.fit(examples, seed, limit), {}, deadline)

    def assemble(
        self,
        fit: Callable[[Settled, Deadline], Predictor],
        spare: dict[str, Predictor],
        deadline: Deadline,
    ) -> Blend:
        fits, waiting = {}, self.claims()
        for name in list(waiting):
            limit = deadline.share(waiting[name] / sum(waiting.values()))
            del waiting[name]
            with suppress(OutOfTime):
                fits[name] = fit(self.members[name], limit)
        if not fits:
            raise OutOfTime
        fits = spare | fits
        kept = {name: weight for name, weight in self.mixture.weights.items() if name in fits}
        weights = {name: weight / sum(kept.values()) for name, weight in kept.items()}
        return Blend(fits, replace(self.mixture, weights=weights))

    def claims(self) -> dict[str, float]:
        """Each member's weight in the time. The cheap go first, and pass on what they leave."""
        if not all(member.seconds for member in self.members.values()):
            return dict.fromkeys(self.members, 1.0)
        claims = {n: m.seconds * self.mixture.weights[n] ** 0.5 for n, m in self.members.items()}
        return dict(sorted(claims.items(), key=lambda claim: claim[1]))


def refit(
    recipe: Recipe,
    earlier: Predictor | None,
    examples: TrainingRows,
    seed: int,
    seconds: float | None,
) -> tuple[Predictor, float]:
    """The recipe on these rows, and the seconds taken. A blend's member that runs out of time
    keeps its `earlier` fit, or is dropped if there is none; anything else raises `OutOfTime`."""
    load_libraries(recipe)
    if isinstance(recipe, BlendRecipe):
        spare = earlier.members if isinstance(earlier, Blend) else {}
        return timed(seconds, partial(_blend, recipe, spare, examples, seed))
    if isinstance(recipe, Settled):
        return timed(seconds, partial(_copies, recipe, examples, seed))
    return on_the_clock(recipe, seconds, partial(_once, recipe, examples, seed))


def on_the_clock(
    recipe: Recipe, seconds: float | None, work: Callable[[Deadline], Done]
) -> tuple[Done, float]:
    if isinstance(recipe, PlainFit):
        return within(seconds, work, recipe.learner)
    load_libraries(recipe)
    return timed(seconds, work)


def load_libraries(recipe: Recipe) -> None:
    """Import what the recipe needs, so that its clock counts fitting alone."""
    for member in recipe.members.values() if isinstance(recipe, BlendRecipe) else [recipe]:
        if isinstance(member, Settled):
            MEMBERS[member.name].load()


def _once(recipe: Recipe, examples: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
    return side_by_side(partial(recipe.fit, examples), [seed], deadline)[0]


def _blend(
    recipe: BlendRecipe,
    spare: dict[str, Predictor],
    examples: TrainingRows,
    seed: int,
    deadline: Deadline,
) -> Predictor:
    return recipe.assemble(
        lambda member, limit: _copies(member, examples, seed, limit), spare, deadline
    )


def _copies(recipe: Settled, examples: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
    """Fits with different seeds, averaged: a fixed number, or as many as the time allows."""
    work = partial(recipe.fit, examples)
    fits: list[Predictor] = []
    if not MEMBERS[recipe.name].random:
        return side_by_side(work, [seed], deadline)[0]
    wave = min(cores(), _MOST_COPIES) if deadline.limited else 4 if len(examples) < 5000 else 2
    while True:
        start = time.perf_counter()
        fits += side_by_side(work, [seed + 100 + len(fits) + n for n in range(wave)], deadline)
        enough = not deadline.limited or len(fits) + wave > _MOST_COPIES
        if enough or deadline.left < 1.2 * (time.perf_counter() - start):
            return Average(fits)
