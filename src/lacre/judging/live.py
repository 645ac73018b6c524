"""How a model does in use: the records of a scoring and of monitoring, and the test for decay."""

from dataclasses import replace

import numpy as np

from lacre.judging.drift import Drift
from lacre.judging.metrics import Metric
from lacre.judging.result import FORMAT, Estimate, Finding, Record, Scorecard
from lacre.judging.scorecards import scorecard
from lacre.judging.scored import Scored
from lacre.model.problems import Cause, Wording
from lacre.study.language import N_, _

FEWEST_ROWS = 30
# The latest period is a new test at each scoring, so it must clear a wider margin.
PERIOD_MARGIN = 1.5
_FEWEST_OF_A_CLASS = 5
_PROBLEMS: dict[Cause, str] = {
    "lookup": N_("{column}: failed lookup for {value}"),
    "expression": N_("{column}: failed expression"),
    "misspelt": N_("{column}: blank, and '{value}' looks like a misspelling of it"),
    "unreadable": N_("{column}: unreadable value '{value}'"),
    "unseen": N_("{column}: unseen category '{value}'"),
    "far": N_("{column}: {value} is far outside the training values"),
    "blank": N_("{column}: blank, which it never was in training"),
}


def problem_wording() -> Wording:
    """In the current language. A registered model stores it, because it has no catalogue."""
    return {cause: _(text, column="{column}", value="{value}") for cause, text in _PROBLEMS.items()}


class LiveScores(Scorecard):
    """The scores on those predicted rows that came with their target."""

    learned_rows: int
    """Rows with a target that were not counted, because the model had learned from them."""


class PeriodLive(Scorecard):
    period: int | float | str
    version: int
    decayed: bool
    provisional: bool = False


class VersionLive(Scorecard):
    """One version's predictions against the targets that arrived after them."""

    version: int
    metric: str
    final: Estimate | None
    """The final score of the run that made the version."""
    decayed: bool
    provisional: bool = False
    """The score is low, but that may be only because some kinds of target arrive before others."""
    waiting: int
    """Predictions whose target has not arrived."""
    too_late: int
    """Predictions that do not count, because their target was already known."""
    ambiguous: int
    """Predictions that do not count, because several rows of the source match them."""


class Monitoring(Record):
    format: int = FORMAT
    study: str
    time: str
    versions: list[VersionLive]
    periods: list[PeriodLive]
    findings: list[Finding] = []
    unjudged: dict[int, str] = {}
    """Versions whose kept predictions no longer fit the source, each with the reason."""


class Scoring(Record):
    format: int = FORMAT
    study: str
    model_version: int
    rows: int
    output: str | None
    """None when there were no rows to score."""
    stored: str | None = None
    """The scoring's own copy of an output file that the next scoring will replace."""
    unusable: dict[str, int]
    """For each column, the values that were unseen or unreadable."""
    problem_rows: int = 0
    """The rows whose `problem` is not blank."""
    unpredicted_rows: int = 0
    """Those of them that got no prediction."""
    drift: list[Drift]
    live: LiveScores | None
    mlflow_run_id: str = ""
    mlflow_experiment_id: str = ""
    time: str = ""
    report: str = ""
    """The path of the scoring's `report.html`."""
    outside_training_range: dict[str, int] = {}
    """For each column, the rows that lie far beyond its training values."""
    monitoring: Monitoring | None = None
    """None when the study's source could not be read."""
    findings: list[Finding] = []
    remarks: list[str] = []
    """What loading the model and reading the rows had to say."""

    @property
    def drifted(self) -> list[str]:
        return [each.column for each in self.drift if each.drifted]


def has_decayed(metric: Metric, live: Scorecard, final: Estimate | None, margin: float = 1) -> bool:
    """Whether the live score is worse by more than both scores' intervals allow.

    The two samples are independent, so the halves of their intervals that face each other add in
    squares (Newcombe's method).
    """
    now = live.metrics.get(metric.name)
    if now is None or final is None or live.rows < FEWEST_ROWS:
        return False
    ends = np.array([[each.low, each.value, each.high] for each in (now, final)], dtype=float)
    ours, theirs = metric.merit(ends)
    chance = np.hypot(ours.max() - ours[1], theirs[1] - theirs.min())
    return bool(theirs[1] - ours[1] > margin * chance)


def stand_in_weights(scored: Scored, waiting: np.ndarray) -> np.ndarray | None:
    """Weights by which the rows whose target has arrived also stand for those that still wait.

    A coup is known on its day, and a year without one only at its end. So the waiting rows are
    taken to hold the classes that fall short of what the predictions expect. None if no weights
    can make up for what is lacking. `waiting` holds those rows' predictions.
    """
    if scored.task.censored:
        # The spells that wait may well be the long ones.
        return None if len(waiting) > len(scored.truth) / 10 else np.ones(len(scored.truth))
    if not scored.classes:
        from scipy.stats import mannwhitneyu

        # If high values arrive first, then so do high predictions.
        many = len(waiting) > len(scored.truth) / 10
        lopsided = many and mannwhitneyu(scored.predicted, waiting).pvalue < 0.05
        return None if lopsided else np.ones(len(scored.truth))
    arrived = np.bincount(scored.truth, minlength=scored.classes)
    expected = scored.predicted.sum(axis=0) + waiting.sum(axis=0)
    short = np.maximum(expected - arrived, 0)
    coming = len(waiting) * short / short.sum()
    if (
        (arrived < _FEWEST_OF_A_CLASS) & (coming > np.maximum(expected / 2, _FEWEST_OF_A_CLASS))
    ).any():
        return None
    return (1 + coming / np.maximum(arrived, 1))[scored.truth]


def judge_decay(
    metric: Metric,
    scored: Scored,
    live: Scorecard,
    waiting: np.ndarray,
    final: Estimate | None,
    margin: float = 1,
) -> dict[str, bool]:
    """A fall is `decayed` if it stays when the waiting rows are allowed for; else `provisional`."""
    decayed = fell = has_decayed(metric, live, final, margin)
    if fell and len(waiting):
        weights = stand_in_weights(scored, waiting)
        decayed = weights is not None and has_decayed(
            metric,
            scorecard(replace(scored, weight=scored.weights * weights), [metric]),
            final,
            margin,
        )
    return {"decayed": decayed, "provisional": fell and not decayed}
