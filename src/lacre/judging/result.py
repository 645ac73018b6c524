"""The records of a run's result: the fields of `result.json`."""

import html
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, PrivateAttr

from lacre.columns.series_names import RULES
from lacre.judging.regression_term import MarginalEffect, RegressionTerm

FORMAT = 1
SAMPLES = ("train", "test", "validation")
Label = bool | int | float | str


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, protected_namespaces=(), defer_build=True, ser_json_inf_nan="strings"
    )


class Estimate(Record):
    """A metric with its 95% interval. An undefined one is None, with the reason."""

    value: float | None
    low: float | None = None
    high: float | None = None
    approximate: bool = False
    reason: str | None = None


class ClassScore(Record):
    label: Label
    rows: int
    metrics: dict[str, Estimate]


class Scorecard(Record):
    rows: int
    metrics: dict[str, Estimate]
    confusion: dict[str, Any] | None = None
    """Binary: tp, fp, fn and tn. Multiclass: labels, and matrix with a row for each true class."""
    per_class: list[ClassScore] = []


class LeaderboardRow(Scorecard):
    """A row of the leaderboard."""

    name: str
    learner: str
    threshold: float | None = None
    tied_with_winner: bool = False
    params: dict[str, Any] = {}
    fit_seconds: float = 0.0


class Slice(Scorecard):
    column: str
    value: str | None
    sample: str
    difference: dict[str, Estimate] = {}
    """Each metric minus that of the other rows. The intervals hold for all slices at once."""


class ListSeats(Record):
    """One list in one group of a ranking."""

    group: str
    name: str | None
    rows: int
    expected: Estimate
    """With a 90% interval."""
    selected: int
    persistence: int | None
    """How many of its rows the ranking by the last known target selects."""
    won: int


class Equivalence(Record):
    """The answer to "is any signal smaller than `bound`?"."""

    outcome: Literal["absent", "present", "undecided"]
    p: float
    """The share of shuffles of the predictions that follow the target as closely."""
    detectable: float
    """The least signal that these rows would find four times in five."""
    metric: str
    bound: float
    chance: float
    signal: Estimate
    """The model's score. The high end allows for the signal that a model fails to learn."""


class ValidationScores(Scorecard):
    """The chosen model on the validation sample."""

    looks: int
    baseline: dict[str, Estimate]
    persistence: dict[str, Estimate] | None = None
    """In a panel, the scores of repeating each entity's last known target."""
    seasonal_naive: dict[str, Estimate] | None = None
    """In a seasonal one, those of repeating the target of a season earlier."""
    coverage: Estimate | None = None
    """Regression: the share of rows inside their prediction interval."""
    unweighted: dict[str, Estimate] | None = None
    """The metrics with every row counted once, when the weights follow the target."""


class HorizonScore(Scorecard):
    """The rows that look equally far ahead. The simple rules have the study's metric alone."""

    ahead: int
    coverage: Estimate | None = None
    persistence: dict[str, Estimate] | None = None
    seasonal_naive: dict[str, Estimate] | None = None


class PeriodScore(Scorecard):
    period: int | float | str
    events: int | None
    used_in_choice: bool


class BacktestScores(Record):
    periods: list[PeriodScore]
    pooled: Scorecard
    pooled_after_choice: Scorecard | None


class Finding(Record):
    code: str
    columns: list[str] = []
    message: str
    remedy: str
    holds: bool = False
    """Whether it keeps a model that uses these columns from being promoted."""


class Verdict(Record):
    outcome: Literal["promoted", "held", "rejected"]
    reasons: list[str]
    champion_version: int | None = None
    """The champion at the time of the comparison."""


class SampleSize(Record):
    rows: int
    events: int | None = None


class AutoFeature(Record):
    """A feature that `features.auto` kept."""

    name: str
    definition: str | dict[str, Any]
    section: Literal["derive", "features.history"]
    """Where in a study the definition goes."""
    made_from: list[str]


class AutoGain(Record):
    """One model's score on the test rows, with the automatic features and without them."""

    candidate: str
    score: float
    score_without: float
    difference: Estimate


class WordEffect(Record):
    column: str
    word: str
    effect: float
    """What the word adds to the value, or to the probability of `label`, in texts that hold it."""
    label: Label | None
    rows: int


class Result(Record):
    """What a run found. In a notebook it displays its report."""

    format: int = FORMAT
    study: str
    run_dir: str
    mlflow_run_id: str
    unchanged: bool = False
    target: str
    task: str
    positive: Label | None
    classes: list[Label]
    merged: list[Label] = []
    """The target's own values that count as the event, where `positive` is "positive"."""
    metric: str
    threshold: float | None
    features: list[str]
    samples: dict[str, SampleSize]
    dropped: dict[str, int]
    selection: Literal["test", "resample", "in_sample"]
    """Which rows the leaderboard was scored on."""
    leaderboard: list[LeaderboardRow]
    winner: str
    refit: bool | Literal["all"]
    validation: ValidationScores | None
    slices: list[Slice]
    backtest: BacktestScores | None
    findings: list[Finding]
    verdict: Verdict
    model_version: int
    fit_seconds: float
    language: str
    started: str
    data_hash: str
    study_hash: str
    versions: dict[str, str]
    effects: list[RegressionTerm] = []
    marginal_effects: list[MarginalEffect] = []
    equivalence: Equivalence | None = None
    lists: list[ListSeats] = []
    horizons: list[HorizonScore] = []
    """On the same rows as `final`."""
    interval: float = 0.9
    """Regression: the share of true values that the prediction intervals are meant to hold."""
    auto_features: list[AutoFeature] = []
    auto_gain: AutoGain | None = None
    words: list[WordEffect] = []
    leading_features: dict[str, Estimate] | None = None
    """The importance of the few that the winner rests on most. None if it was not measured."""
    exploration: bool = False
    column_types: dict[str, str] = {}
    variable_labels: dict[str, str] = {}
    """What the source says that a column means, as SPSS and Stata files do."""
    periods: dict[str, tuple[Label, Label]] = {}
    """In a time split, the first and the last period of each sample."""

    _report: str = PrivateAttr(default="")

    def entry(self, name: str) -> LeaderboardRow:
        return next(entry for entry in self.leaderboard if entry.name == name)

    @property
    def final(self) -> Scorecard:
        """The scores that the verdict rests on."""
        return self.validation or self.entry(self.winner)

    @property
    def final_baseline(self) -> dict[str, Estimate]:
        return self.validation.baseline if self.validation else self.entry("baseline").metrics

    @property
    def final_rules(self) -> dict[str, dict[str, Estimate]]:
        """The scores of each simple rule that the study has."""
        if self.validation:
            return {name: found for name in RULES if (found := getattr(self.validation, name))}
        return {each.learner: each.metrics for each in self.leaderboard if each.learner in RULES}

    @property
    def final_persistence(self) -> dict[str, Estimate] | None:
        return self.final_rules.get("persistence")

    def _repr_html_(self) -> str | None:
        frame = '<iframe sandbox srcdoc="{}" style="width:100%;height:46em;border:0"></iframe>'
        return frame.format(html.escape(self._report)) if self._report else None


class Exploration(Result):
    """What an exploration found. It opens no validation row, and so has no verdict or version."""

    exploration: bool = True
    label: str | None = None
    validation: None = None
    verdict: None = None  # type: ignore[assignment]
    model_version: None = None  # type: ignore[assignment]
