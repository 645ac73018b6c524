"""A study's explorations and runs side by side, on the test rows that they share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from lacre.actions.studies import StudyLike, opened
from lacre.columns.errors import StudyError, did_you_mean
from lacre.columns.target import label_key
from lacre.judging.comparison import paired_difference
from lacre.judging.metrics import METRICS, Metric
from lacre.judging.result import Estimate, Record
from lacre.judging.scored import Scored
from lacre.records.study_store import StudyStore, explorations
from lacre.runs.context import Context
from lacre.runs.manifests import EvaluateManifest
from lacre.study.language import _


class Compared(Record):
    run: str
    label: str | None
    kind: Literal["exploration", "run"]
    winner: str
    metric: str
    rows: int = 0
    """How many test rows the scores share."""
    score: float | None = None
    difference: Estimate
    """This score minus the best one, with its 95% interval; or the reason that there is none."""
    changes: dict[str, Any]
    """The keys in which this study differs from the best one, with their values here."""


@dataclass(frozen=True)
class _Attempt:
    context: Context
    label: str | None
    kind: Literal["exploration", "run"]

    def on_test(self) -> tuple[pd.Index, Scored]:
        """The winner's predictions of the test rows; with resample, those of the first repeat."""
        context = self.context
        scored = context.chosen_scores()[0]
        chosen_on, test = context.keys(*context.choosing), context.keys("test")
        return pd.Index(test), scored.take(pd.Index(chosen_on).get_indexer(test))

    @property
    def question(self) -> tuple[object, ...]:
        target = self.context.dataset.target
        return target.task, [label_key(label) for label in target.classes]

    @property
    def keys(self) -> dict[str, Any]:
        study = dict(_flattened(self.context.written_study.model_dump(mode="json")))
        return study | {"data": self.context.ingested.data_hash[:12]}


def compare(study: StudyLike, *runs: str) -> list[Compared]:
    """The explorations and runs, best first: all of them, or those named by label or by run."""
    with opened(study) as loaded:
        attempts = _chosen(_attempts(StudyStore(loaded.name)), runs)
        latest = attempts[-1].context.spec
        # The latest one's metric may have been a function, which this program does not have.
        names = (loaded.metric, latest.study.metric, latest.task.default_metric)
        known = (METRICS[name] for name in names if name and name in METRICS)
        metric = next(each for each in known if latest.task.is_among(each.tasks))
        scores = _on_common_rows(attempts)

        def merit(attempt: _Attempt) -> float:
            scored = scores.get(attempt.context.run)
            return -np.inf if scored is None else metric.merit_of(scored)

        attempts.sort(key=merit, reverse=True)
        return [_row(each, attempts[0], scores, metric) for each in attempts]


def _attempts(store: StudyStore) -> list[_Attempt]:
    """From the oldest on, without those whose folders were pruned."""
    timed = [
        *(
            (e.time, _Attempt(Context(store.study, e.run, None), e.label, "exploration"))
            for e in explorations(store)
        ),
        *(
            (f.time, _Attempt(Context(store.study, f.run, None), f"v{f.model_version}", "run"))
            for f in store.finished()
        ),
    ]
    ordered = [attempt for _time, attempt in sorted(timed, key=lambda each: each[0])]
    if kept := [each for each in ordered if each.context.folder.has_done("evaluate")]:
        return kept
    raise StudyError(f"'{store.study}' has nothing to compare yet; `lacre explore` makes a start.")


def _chosen(attempts: list[_Attempt], names: Sequence[str]) -> list[_Attempt]:
    """A label that was used twice means its latest exploration."""
    known = {name: each for each in attempts for name in (each.label, each.context.run) if name}
    for name in names:
        if name not in known:
            raise StudyError(
                f"no exploration or run is named '{name}'. {did_you_mean(name, known)}"
            )
    return [each for each in attempts if not names or any(known[name] is each for name in names)]


def _on_common_rows(attempts: list[_Attempt]) -> dict[str, Scored]:
    """From the latest back, every attempt that asks its question of most of its test rows."""
    common, reference = attempts[-1].on_test()
    truth, least, kept = pd.Series(reference.truth, common), len(common) / 2, {}
    for attempt in reversed(attempts):
        keys, scored = attempt.on_test()
        theirs = pd.Series(scored.truth, keys).reindex(common)
        shared = common[np.isclose(theirs, truth[common], rtol=1e-12, atol=0)]
        if len(shared) and len(shared) >= least and attempt.question == attempts[-1].question:
            common, kept[attempt.context.run] = shared, (keys, scored)
    # Weights and groups are those of the latest, so that only the predictions differ.
    frame = reference.take(truth.index.get_indexer(common))
    return {
        run: replace(
            frame, predicted=own.predicted[keys.get_indexer(common)], threshold=own.threshold
        )
        for run, (keys, own) in kept.items()
    }


def _row(attempt: _Attempt, best: _Attempt, scores: dict[str, Scored], metric: Metric) -> Compared:
    run, ours, theirs = attempt.context.run, attempt.keys, best.keys
    row = Compared(
        run=run,
        label=attempt.label,
        kind=attempt.kind,
        winner=attempt.context.folder.manifest("evaluate", EvaluateManifest).leaderboard[0].name,
        metric=metric.name,
        difference=Estimate(value=None, reason=_("it has another target or other test rows")),
        changes={
            key: ours.get(key) for key in {**ours, **theirs} if ours.get(key) != theirs.get(key)
        },
    )
    if run not in scores:
        return row
    scored, value = scores[run], metric.value(scores[run])
    return row.model_copy(
        update={
            "rows": len(scored.truth),
            "score": value if np.isfinite(value) else None,
            "difference": paired_difference(metric, scored, scores.get(best.context.run, scored)),
        }
    )


def _flattened(keys: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in keys.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
