"""One fit of a learner that finds its own settings, on as many rows as its time allows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lacre.learners.baseline import Baseline
from lacre.learners.deadline import Deadline, OutOfTime, Unsuitable
from lacre.learners.encoding import encode_in_parts
from lacre.learners.learner import Tuning
from lacre.learners.memory import return_memory
from lacre.learners.outputs import tuned_outputs
from lacre.learners.request import EncodedRows, FitRequest, Setting
from lacre.learners.screening import is_wide, screened
from lacre.model.predictors import Fitted, Outputs, Predictor
from lacre.samples.training_rows import TrainingRows

if TYPE_CHECKING:
    from lacre.learners.recipes import Recipe

_FEWEST_ROWS = 200


@dataclass(frozen=True)
class TunedFit:
    predictor: Predictor
    setting: Setting
    """Empty if the rows held nothing to learn."""
    predicted: np.ndarray | None
    """For the watched rows."""
    rows: int = 0
    seconds: float = 0.0


def fit_tuned(
    recipe: "Recipe",
    table: TrainingRows,
    positions: np.ndarray,
    watch: TrainingRows | None,
    seed: int,
    deadline: Deadline,
) -> TunedFit:
    """With `watch`, find the best setting on those rows; without, use the recipe's."""
    tuning, start, offered = recipe.tuning, deadline.now(), len(positions)
    table = table.only(recipe.features)
    positions = _sample(tuning, table, positions, seed, deadline)
    if watch is None and len(positions) < min(offered, 0.7 * recipe.rows):
        raise OutOfTime  # it would learn from fewer rows than a fold's model did
    return_memory(8 * len(positions) * len(table.kinds))
    targets = table.only([]).take(positions)
    outputs = tuned_outputs(targets, recipe.log_offset)
    strangers = watch is not None and watch.classes and outputs.taught(watch.truth).max() < 0
    if np.ptp(targets.truth) == 0 or strangers:
        constant = Baseline().fit(targets, seed, deadline)
        return TunedFit(constant, {}, None if watch is None else constant.predict(watch.features))
    inputs = tuning.inputs
    if is_wide(table) and tuning.screens:
        table = table.only(screened(table, positions))
    elif is_wide(table) and inputs == "smooth":
        inputs = "squashed"  # ranking thousands of columns would take longer than the fit
    columns, growth = list(table.kinds), len(targets) / (recipe.rows or len(targets))
    encoder, matrix = encode_in_parts(table, positions, inputs, seed)
    taught = _encoded(targets, matrix, outputs)
    del matrix
    return_memory(taught.matrix.nbytes)
    watched = None if watch is None else encoder.transform(watch.features[columns])
    request = FitRequest(
        taught,
        None if watch is None or watched is None else _encoded(watch, watched, outputs),
        recipe.setting,
        len(outputs.present),
        encoder.categories,
        seed,
        deadline,
        growth,
    )
    try:
        estimator, setting = tuning.fit(request)
    except ValueError as error:
        raise Unsuitable(str(error).strip().splitlines()[0]) from error
    fitted = Fitted(columns, encoder, estimator, outputs)
    predicted = None if watched is None else fitted.from_matrix(watched)
    return TunedFit(fitted, setting, predicted, request.rows, deadline.now() - start)


def _sample(
    tuning: Tuning, table: TrainingRows, positions: np.ndarray, seed: int, deadline: Deadline
) -> np.ndarray:
    if (seconds := deadline.left) <= 0:
        raise OutOfTime
    most = min(tuning.most_rows, seconds * tuning.cells_per_second / len(table.kinds))
    if tuning.rows_within:
        most = min(most, tuning.rows_within(seconds))
    most = int(max(most, _FEWEST_ROWS))
    if len(positions) <= most:
        return positions
    kept = np.random.default_rng(seed).choice(positions, most, replace=False)
    if table.classes:
        kept = np.union1d(kept, positions[np.unique(table.truth[positions], return_index=True)[1]])
    return np.sort(kept)


def _encoded(rows: TrainingRows, matrix: np.ndarray, outputs: Outputs) -> EncodedRows:
    truth, weight = outputs.taught(rows.truth), rows.weight
    known: Any = truth >= 0 if rows.classes and truth.min() < 0 else slice(None)
    weight = None if weight is None else (weight / weight.mean())[known]
    return EncodedRows(np.ascontiguousarray(matrix[known], np.float32), truth[known], weight)
