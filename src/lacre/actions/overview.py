"""Where a study stands, for the page that lists them all."""

from dataclasses import dataclass

from lacre.records.mlflow_client import has_store, mlflow
from lacre.records.registry import Registry
from lacre.records.study_store import Finished, StudyStore
from lacre.study.language import number

_RUNS_SHOWN = 20
_WIDTH, _HEIGHT, _MARGIN = 170, 40, 6


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    outcome: str
    label: str


@dataclass(frozen=True)
class Standing:
    name: str
    champion: str
    last: Finished | None
    score: str
    dots: list[Dot]


def standing(name: str) -> Standing:
    runs = StudyStore(name).finished(last=_RUNS_SHOWN)
    if not runs:
        return Standing(name, "none", None, "", [])
    try:
        version = Registry(name).champion() if has_store() else None
        champion = "none" if version is None else f"version {version}"
    except mlflow().MlflowException:
        champion = "unknown: MLflow does not answer"
    last = runs[-1]
    score = "undefined" if last.score.value is None else number(last.score.value)
    return Standing(
        name, champion, last, score, _dots([run for run in runs if run.metric == last.metric])
    )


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
