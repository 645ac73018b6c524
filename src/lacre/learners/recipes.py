"""A recipe is a candidate with its choices made, ready to be fitted on any rows."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from lacre.columns.series_names import series_column
from lacre.learners.catalogue import LEARNERS
from lacre.learners.deadline import Deadline, Unsuitable
from lacre.learners.fitting import Fit, Policy, fit
from lacre.learners.learner import Params, Tuning
from lacre.learners.listed import AsListed
from lacre.learners.request import Setting
from lacre.learners.tuned import Tuned
from lacre.model.predictors import Predictor
from lacre.model.series import ReadyForecast, Rescaled
from lacre.samples.training_rows import TrainingRows


class Refittable(Protocol):
    """A recipe, a blend of recipes, or the baseline."""

    def fit(self, rows: TrainingRows, seed: int, deadline: Deadline) -> Predictor: ...


@dataclass(frozen=True)
class Recipe:
    learner: str
    params: Params = field(default_factory=dict)
    features: list[str] | None = None
    """The columns that it uses, if not all."""
    scale: bool = True
    where: str | None = None
    tuned: bool = False
    """Whether the learner finds its own `setting`, and takes no `params`."""
    setting: Setting = field(default_factory=dict)
    rows: float = 0
    """How many rows the setting was found on."""
    seconds: float = 0
    """What one fit took; 0 without a budget, when no choice may depend on it."""
    log_offset: float | None = None

    def fit(self, rows: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
        return self.fit_at(rows, np.arange(len(rows)), None, seed, deadline).predictor

    def fit_at(
        self,
        rows: TrainingRows,
        positions: np.ndarray,
        watch: TrainingRows | None,
        seed: int,
        deadline: Deadline,
    ) -> Fit:
        if rows.own_scale:
            return self._fit_to_series(rows, positions, watch, seed, deadline)
        positions = self.eligible(rows, positions)
        if not len(positions):
            raise Unsuitable(f"no row to learn from meets its where, {self.where}")
        if self.tuned and not self.tuning.in_steps:
            rows = replace(rows, task=rows.task.all_at_once())
            watch = None if watch is None else replace(watch, task=rows.task)
        return fit(self.policy, rows.only(self.features), positions, watch, seed, deadline)

    def _fit_to_series(
        self,
        rows: TrainingRows,
        positions: np.ndarray,
        watch: TrainingRows | None,
        seed: int,
        deadline: Deadline,
    ) -> Fit:
        scale = rows.own_scale
        assert scale is not None
        if LEARNERS[self.learner].ready_made:
            made = Fit(ReadyForecast(series_column(scale.target, self.learner)), {}, None)
        else:
            # A series that has never moved has no scale, and so nothing to teach.
            moved = positions[scale.of(rows.features)[positions, 1] > 0]
            made = replace(self, log_offset=None).fit_at(
                rows.in_usual_changes(),
                moved if len(moved) else positions,
                watch and watch.in_usual_changes(),
                seed,
                deadline,
            )
        whole = Rescaled(scale, made.predictor)
        predicted = None if watch is None else whole.predict(watch.features)
        return replace(made, predictor=whole, predicted=predicted)

    @property
    def policy(self) -> Policy:
        if self.tuned:
            return Tuned(self.tuning, self.setting, self.rows, self.log_offset)
        return AsListed(LEARNERS[self.learner], self.params, self.scale)

    def eligible(self, rows: TrainingRows, positions: np.ndarray) -> np.ndarray:
        """Those of the positions that it may learn from."""
        return positions[rows.meets[self.where][positions]] if self.where else positions

    @property
    def tuning(self) -> Tuning:
        tuning = LEARNERS[self.learner].tuning
        assert tuning is not None
        return tuning

    @property
    def keeps_time(self) -> bool:
        """Whether its fit stops by a deadline of its own accord."""
        learner = LEARNERS[self.learner]
        return self.tuned or learner.ready_made or learner.fit is not None
