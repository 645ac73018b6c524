"""What each task records when it is done."""

from lacre.judging.curves import Curves
from lacre.judging.result import (
    FORMAT,
    BacktestScores,
    Entry,
    Final,
    Finding,
    Record,
    Slice,
    Verdict,
)
from lacre.learning.explaining import Coefficients, Importance
from lacre.learning.planning import Plan
from lacre.learning.preparing import Layout, Provenance


class Manifest(Record):
    format: int = FORMAT


class Ingested(Manifest):
    started: str
    data_hash: str
    study_hash: str
    fingerprint: str
    provenance: Provenance
    mlflow_experiment_id: str
    mlflow_run_id: str
    repeats: str | None = None
    """The finished run that this one repeats. Such a manifest is never stored."""


class Cleaned(Manifest):
    dropped: dict[str, int]


class Split(Manifest):
    layout: Layout
    plan: Plan


class Trained(Manifest):
    name: str
    file: str | None
    left_out: str | None = None
    seconds: float
    mlflow_run_id: str


class Evaluated(Manifest):
    leaderboard: list[Entry]
    columns: list[str]
    """The features of the winner."""
    refitted: bool
    findings: list[Finding]
    slices: list[Slice]
    curves: Curves
    importance: Importance | None
    coefficients: Coefficients | None
    worst: list[dict[str, str]]
    seconds: float
    """Of all the fitting so far."""


class Validated(Manifest):
    final: Final | None
    slices: list[Slice]
    curves: Curves | None
    backtest: BacktestScores | None
    refitted_on_all: bool
    findings: list[Finding]
    verdict: Verdict
    seconds: float


class Registered(Manifest):
    model_version: int
    verdict: Verdict
