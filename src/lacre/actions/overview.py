"""Where a study stands, for the page that lists them all."""

from dataclasses import dataclass
from datetime import UTC, datetime

from lacre.audit.live import decay_of
from lacre.judging.live import Scoring, VersionLive
from lacre.judging.result import Estimate, Finding
from lacre.records.mlflow_client import has_store, mlflow
from lacre.records.registry import Registry
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import Finished, LastScoring, LostAlert, StudyStore, load_if_any
from lacre.runs.manifests import RegisterManifest
from lacre.serving.prediction_log import last_monitoring
from lacre.study.language import number

_RUNS_SHOWN = 20
_WIDTH, _HEIGHT, _MARGIN = 130, 40, 6


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    outcome: str
    label: str


@dataclass(frozen=True)
class ChampionFacts:
    """The version in use, with its own final score, whatever later runs have scored."""

    version: int
    made: datetime
    run: str | None
    winner: str
    metric: str
    score: Estimate
    live: VersionLive | None
    """None until some of its predictions have a target."""
    decay: Finding | None


@dataclass(frozen=True)
class Outcome:
    word: str
    """A verdict, or what became of a run that has none."""
    detail: str = ""
    reason: str = ""
    """What needs attention: why a model was held or rejected, or where scored rows drifted."""


@dataclass(frozen=True)
class ScoringOutcome:
    """How the last scoring ended, by whatever route it was made."""

    last: LastScoring
    failure: str | None
    scoring: Scoring | None


@dataclass(frozen=True)
class Standing:
    name: str
    champion: ChampionFacts | None
    mlflow_answers: bool
    finished: list[Finished]
    last_run: str | None
    """The latest run that has finished, failed or found nothing changed."""
    dots: list[Dot]
    scoring: ScoringOutcome | None
    lost_alert: LostAlert | None


def standing(name: str) -> Standing:
    store = StudyStore(name)
    runs = store.finished(last=_RUNS_SHOWN)
    try:
        champion, answers = champion_of(name, runs), True
    except mlflow().MlflowException:
        champion, answers = None, False
    ended = [*(run.run for run in runs), *(store.place / "receipts").names()[-1:]]
    dots = _dots([run for run in runs if run.metric == runs[-1].metric])
    last, lost = max(ended, default=None), load_if_any(store.lost_alert, LostAlert)
    return Standing(name, champion, answers, runs, last, dots, scoring_outcome(store), lost)


def scoring_outcome(store: StudyStore) -> ScoringOutcome | None:
    if (last := store.last_scoring()) is None:
        return None
    if failure := store.scoring_failure(last.run):
        return ScoringOutcome(last, failure.text, None)
    scoring = load_if_any(store.scores / last.run / "scoring.json", Scoring)
    return ScoringOutcome(last, None, scoring) if scoring else None


def champion_of(name: str, runs: list[Finished] | None = None) -> ChampionFacts | None:
    """Its score has an interval if its run is among `runs`; the registry keeps only the value."""
    if not has_store() or (version := Registry(name).champion()) is None:
        return None
    entry = Registry(name).require(version)
    own = (run.score for run in runs or [] if run.mlflow_run_id == entry.run_id)
    monitoring = last_monitoring(StudyStore(name))
    judged = [each for each in monitoring.versions if each.version == version] if monitoring else []
    return ChampionFacts(
        version=version,
        made=datetime.fromtimestamp(entry.creation_timestamp / 1000, UTC),
        run=entry.tags.get("lacre.run"),
        winner=entry.tags.get("winner", ""),
        metric=entry.tags.get("metric", ""),
        score=next(own, Estimate(value=entry.tags.get("score") or None)),
        live=judged[-1] if judged and judged[-1].rows else None,
        decay=decay_of(monitoring, version) if monitoring else None,
    )


def outcome_of(store: StudyStore, run: str, finished: list[Finished]) -> Outcome | None:
    """None where the storage knows nothing of how the run ended."""
    answering = store.answering_run(run)
    record = next((each for each in finished if each.run == answering), None)
    if answering != run:
        detail = f"as version {record.model_version}, which was {record.outcome}" if record else ""
        return Outcome("unchanged", detail, _reason(store, record))
    if record:
        score = "undefined" if record.score.value is None else number(record.score.value)
        detail = f"version {record.model_version}, {record.metric} {score}"
        return Outcome(record.outcome, detail, _reason(store, record))
    if RunFolder(store, run).has_done("explore"):
        return Outcome("exploration")
    receipt = store.receipt(run)
    return Outcome("failed", receipt.text) if receipt and receipt.kind != "unchanged" else None


def _reason(store: StudyStore, record: Finished | None) -> str:
    if record is None or record.outcome == "promoted":
        return ""
    folder = RunFolder(store, record.run)
    if not folder.has_done("register"):
        return ""
    return " ".join(folder.manifest("register", RegisterManifest).verdict.reasons)


def has_ended(store: StudyStore, run: str) -> bool:
    """Whether the run's folder holds a result."""
    return any(map(RunFolder(store, run).has_done, ("register", "explore")))


def _dots(runs: list[Finished]) -> list[Dot]:
    scored = [(run, run.score.value) for run in runs if run.score.value is not None]
    low, high = (edge((value for _, value in scored), default=0.0) for edge in (min, max))
    step = (_WIDTH - 2 * _MARGIN) / max(len(scored) - 1, 6)
    return [
        Dot(
            round(_MARGIN + place * step, 1),
            round(
                _MARGIN
                + (_HEIGHT - 2 * _MARGIN) * ((high - value) / (high - low) if high > low else 0.5),
                1,
            ),
            run.outcome,
            f"{run.time[:10]}: {number(value)}, {run.outcome}",
        )
        for place, (run, value) in enumerate(scored)
    ]
