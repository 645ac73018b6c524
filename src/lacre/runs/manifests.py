"""What each task records when it is done."""

from lacre.explaining.records import (
    Coefficients,
    Explanations,
    Importance,
    Regression,
    SeriesExample,
)
from lacre.judging.curves import Curves
from lacre.judging.result import (
    FORMAT,
    BacktestScores,
    Equivalence,
    Finding,
    HorizonScore,
    Label,
    LeaderboardRow,
    ListSeats,
    Record,
    Slice,
    ValidationScores,
    Verdict,
)
from lacre.reading.provenance import Provenance
from lacre.runs.preparing import Dataset
from lacre.training.planning import Plan


class Manifest(Record):
    format: int = FORMAT
    overhead: float = 0.0
    """The seconds that the task worked outside its fits."""


class Intent(Manifest):
    """How a run was asked for. An ordinary run stores none."""

    explore: bool = False
    label: str | None = None
    force: bool = False


class IngestManifest(Manifest):
    started: str
    data_hash: str
    study_hash: str
    fingerprint: str
    provenance: Provenance
    mlflow_experiment_id: str
    mlflow_run_id: str
    repeats: str | None = None
    """The finished run that this one repeats. Such a manifest is never stored."""


class CleanManifest(Manifest):
    dropped: dict[str, int]


class SplitManifest(Manifest):
    layout: Dataset
    plan: Plan
    periods: dict[str, tuple[Label, Label]] = {}
    """In a time split, the first and the last period of each sample."""
    search_seconds: float = 0.0
    """Spent on `features.auto`."""


class TrainManifest(Manifest):
    name: str
    file: str | None
    left_out: str | None = None
    seconds: float
    mlflow_run_id: str
    features: list[str] | None = None
    """Those that the candidate uses, if not all."""


class EvaluateManifest(Manifest):
    leaderboard: list[LeaderboardRow]
    columns: list[str]
    """The features of the winner."""
    refitted: bool
    findings: list[Finding]
    slices: list[Slice]
    curves: Curves
    explanations: Explanations | None = None
    importance: Importance | None = None
    coefficients: Coefficients | None = None
    """Runs of the first release hold these two in place of `explanations`."""
    worst: list[dict[str, str]]
    seconds: float
    """Of all the fitting so far."""
    equivalence: Equivalence | None = None
    lists: list[ListSeats] = []
    horizons: list[HorizonScore] = []


class ValidateManifest(Manifest):
    final: ValidationScores | None
    slices: list[Slice]
    curves: Curves | None
    backtest: BacktestScores | None
    refitted_on_all: bool
    findings: list[Finding]
    verdict: Verdict
    seconds: float
    regression: Regression | None = None
    equivalence: Equivalence | None = None
    lists: list[ListSeats] = []
    horizons: list[HorizonScore] = []
    series: list[SeriesExample] = []


class RegisterManifest(Manifest):
    model_version: int
    verdict: Verdict
