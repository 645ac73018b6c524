"""One fit of a learner. A policy says which rows it gets, in what form, and how it is fitted."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from lacre.columns.errors import StudyError
from lacre.learners.baseline import Baseline
from lacre.learners.deadline import Deadline, Unsuitable
from lacre.learners.memory import return_memory
from lacre.learners.request import EncodedRows, FitRequest, Setting
from lacre.model.encoder import Encoder
from lacre.model.predictors import STEP_KINDS, Fitted, Outputs, Predictor, Stepwise, at_step
from lacre.samples.training_rows import TrainingRows
from lacre.tasks.binary import YES_OR_NO
from lacre.tasks.stepwise import NOT_ASKED, StepwiseTask


@dataclass(frozen=True)
class Estimate:
    estimator: Any
    setting: Setting
    progress: float = 1.0


class Policy(Protocol):
    @property
    def setting(self) -> Setting: ...

    def sample(
        self,
        table: TrainingRows,
        positions: np.ndarray,
        seed: int,
        deadline: Deadline,
        watched: bool,
    ) -> np.ndarray:
        """Those of the positions that it learns from."""

    def outputs(self, targets: TrainingRows) -> Outputs: ...

    def encode(
        self, table: TrainingRows, positions: np.ndarray, seed: int, deadline: Deadline
    ) -> tuple[list[str], Encoder, np.ndarray]:
        """The columns that it uses, their encoder, and the rows' matrix."""

    def rows(self, matrix: np.ndarray, truth: np.ndarray, weight: np.ndarray | None) -> EncodedRows:
        """In the form that its estimator takes."""

    def estimate(self, request: FitRequest) -> Estimate: ...


@dataclass(frozen=True)
class Fit:
    predictor: Predictor
    setting: Setting
    """Empty if there was nothing to learn, or no setting to find."""
    predicted: np.ndarray | None
    """For the watched rows."""
    rows: int = 0
    seconds: float = 0.0


def fit(
    policy: Policy,
    table: TrainingRows,
    positions: np.ndarray,
    watch: TrainingRows | None,
    seed: int,
    deadline: Deadline,
) -> Fit:
    """Learn from the rows at these positions. With `watch`, find the best setting on those rows."""
    if isinstance(table.task, StepwiseTask):
        steps = _in_steps(table.take(positions).as_known())
        asked = None if watch is None else _in_steps(watch)
        binary = fit(policy, steps, np.arange(len(steps)), asked, seed, deadline)
        whole = Stepwise(table.task.target, binary.predictor)
        predicted = None if watch is None else whole.predict(watch.features)
        return replace(binary, predictor=whole, predicted=predicted)
    start = deadline.now()
    positions = policy.sample(table, positions, seed, deadline, watch is not None)
    targets = table.only([]).take(positions)
    outputs = policy.outputs(targets)
    unknown = watch is not None and watch.classes and outputs.encoded(watch.truth).max() < 0
    if np.ptp(targets.truth) == 0 or unknown:
        constant = Baseline().fit(targets, seed, deadline)
        return Fit(constant, {}, None if watch is None else constant.predict(watch.features))
    columns, encoder, matrix = policy.encode(table, positions, seed, deadline)
    train, held = policy.rows(matrix, outputs.encoded(targets.truth), targets.weight), None
    del matrix
    return_memory(train.matrix.data.nbytes)
    if watch is not None:
        watched = encoder.transform(watch.features)
        held = policy.rows(watched, truth := outputs.encoded(watch.truth), watch.weight)
        if watch.classes and truth.min() < 0:
            held = held.take(truth >= 0)
    classes = len(outputs.present)
    request = FitRequest(train, held, policy.setting, classes, encoder.categories, seed, deadline)
    request = replace(
        request,
        ngrams=encoder.ngrams,
        embedded=encoder.embedded,
        groups=targets.group,
        power=table.power,
    )
    try:
        made = policy.estimate(request)
    except StudyError:
        raise
    except ValueError as error:
        # The estimator's own refusal of these rows. Anything else is a crash, and is retried.
        raise Unsuitable(str(error).strip().splitlines()[0]) from error
    fitted = Fitted(columns, encoder, made.estimator, outputs, made.progress)
    predicted = None if watch is None else fitted.from_matrix(watched)
    return Fit(fitted, made.setting, predicted, request.rows, deadline.now() - start)


def _in_steps(rows: TrainingRows) -> TrainingRows:
    """A binary row for each step that is asked of each row."""
    assert isinstance(rows.task, StepwiseTask)
    answers = rows.task.answers(rows.truth)
    row, step = np.nonzero(answers != NOT_ASKED)
    if not len(row):
        raise Unsuitable("no spell of a fold was watched for as long as the first period")
    copies = rows.take(row)
    return replace(
        copies,
        features=at_step(copies.features, step),
        kinds=rows.kinds | STEP_KINDS,
        truth=answers[row, step].astype(int),
        task=YES_OR_NO,
        spells=None,
        starts=None,
        group=row if rows.group is None else copies.group,
    )
