"""The policy for a learner that finds its own settings, on as many rows as its time allows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from lacre.learners.deadline import Deadline, OutOfTime
from lacre.learners.encoding import encode, encode_in_parts
from lacre.learners.fitting import Estimate
from lacre.learners.learner import Tuning
from lacre.learners.memory import return_memory
from lacre.learners.outputs import tuned_outputs
from lacre.learners.request import EncodedRows, FitRequest, Setting
from lacre.learners.screening import is_wide, screened
from lacre.model.encoder import Encoder
from lacre.model.predictors import Outputs
from lacre.samples.training_rows import TrainingRows

_FEWEST_ROWS = 200
_CELLS_A_TEXT = 50


@dataclass(frozen=True)
class Tuned:
    tuning: Tuning
    setting: Setting
    found_on: float
    """How many rows the setting was found on."""
    log_offset: float | None

    def sample(
        self,
        table: TrainingRows,
        positions: np.ndarray,
        seed: int,
        deadline: Deadline,
        watched: bool,
    ) -> np.ndarray:
        kept = _sample(self.tuning, table, positions, seed, deadline)
        if not watched and len(kept) < min(len(positions), 0.7 * self.found_on):
            raise OutOfTime  # it would learn from fewer rows than a fold's model did
        return_memory(8 * len(kept) * len(table.kinds))
        return kept

    def outputs(self, targets: TrainingRows) -> Outputs:
        return tuned_outputs(targets, self.log_offset)

    def encode(
        self, table: TrainingRows, positions: np.ndarray, seed: int, deadline: Deadline
    ) -> tuple[list[str], Encoder, np.ndarray]:
        inputs = self.tuning.inputs
        if is_wide(table) and self.tuning.screens:
            table = table.only(screened(table, positions))
        elif is_wide(table) and inputs == "smooth":
            inputs = "squashed"  # ranking thousands of columns would take longer than the fit
        if self.tuning.reads_ngrams and table.has_text:
            return list(table.kinds), *encode(table.take(positions), inputs, seed, ngrams=True)
        return list(table.kinds), *encode_in_parts(table, positions, inputs, seed, deadline)

    def rows(self, matrix: np.ndarray, truth: np.ndarray, weight: np.ndarray | None) -> EncodedRows:
        weight = None if weight is None else weight / weight.mean()
        if sparse.issparse(matrix):
            return EncodedRows(matrix.astype(np.float32, copy=False), truth, weight)
        return EncodedRows(np.ascontiguousarray(matrix, np.float32), truth, weight)

    def estimate(self, request: FitRequest) -> Estimate:
        growth = request.rows / (self.found_on or request.rows)
        return Estimate(*self.tuning.fit(replace(request, growth=growth)))


def _sample(
    tuning: Tuning, table: TrainingRows, positions: np.ndarray, seed: int, deadline: Deadline
) -> np.ndarray:
    if (seconds := deadline.left) <= 0:
        raise OutOfTime
    cells = sum(_CELLS_A_TEXT if kind == "text" else 1 for kind in table.kinds.values())
    most = min(tuning.most_rows, seconds * tuning.cells_per_second / cells)
    if tuning.rows_within:
        most = min(most, tuning.rows_within(seconds))
    most = int(max(most, _FEWEST_ROWS))
    if len(positions) <= most:
        return positions
    kept = np.random.default_rng(seed).choice(positions, most, replace=False)
    if table.classes:
        kept = np.union1d(kept, positions[np.unique(table.truth[positions], return_index=True)[1]])
    return np.sort(kept)
