"""What a task can reach: its run folder, and what earlier tasks left there."""

import io
from contextlib import AbstractContextManager
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock
from ruamel.yaml import YAML

from lacre.auto_features.gain import SHARE_OF_BUDGET, needs_fits
from lacre.auto_features.proposal import keys_with, study_with
from lacre.judging.scored import Scored
from lacre.learners.memory import return_memory
from lacre.records import settings
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore, load
from lacre.records.tracking import Tracker
from lacre.runs import manifests
from lacre.runs.preparing import Dataset
from lacre.study.schema import Study
from lacre.training.planning import allowance, waiting_time
from lacre.training.task_spec import TaskSpec

FROZEN_STUDY, INTENT = "work/study.yaml", "work/intent.json"
# In a forecast, the rows whose target is known too late to predict test, or validation.
BORDERS = ("work/train_border", "work/test_border")


@lru_cache(maxsize=4)
def _parsed(frozen: bytes) -> Any:
    return YAML(typ="safe", pure=True).load(frozen)


class Context:
    def __init__(self, study: str, run: str, task: str | None) -> None:
        self.store, self.run, self.task = StudyStore(study), run, task or ""
        self.folder = RunFolder(self.store, run, task)
        self.experiment: str | None = None

    @cached_property
    def tracker(self) -> Tracker:
        return Tracker(self.store.study)

    @cached_property
    def ingested(self) -> manifests.IngestManifest:
        ingested = self.folder.manifest("ingest", manifests.IngestManifest)
        self.experiment = ingested.mlflow_experiment_id
        return ingested

    @cached_property
    def study(self) -> Study:
        """Once `split` is done, it includes the automatic features that were kept."""
        found = self.dataset.auto_features if self.folder.has_done("split") else []
        return study_with(self.written_study, found) if found else self.written_study

    @cached_property
    def written_study(self) -> Study:
        keys = deepcopy(_parsed(self.folder.reading(FROZEN_STUDY).read()))
        # A stored schedule is not checked again, since it may be of a kind that is now refused.
        score = keys.get("score") and {**keys["score"], "schedule": None}
        study = Study(**{**keys, "schedule": None, "score": score})
        return study.model_copy(update={"schedule": keys.get("schedule")})

    def study_of_model(self) -> bytes:
        """The YAML that a model version keeps, by which it builds its features."""
        frozen = self.folder.reading(FROZEN_STUDY).read()
        if not (found := self.dataset.auto_features):
            return frozen
        YAML(typ="safe", pure=True).dump(keys_with(_parsed(frozen), found), text := io.BytesIO())
        return text.getvalue()

    @cached_property
    def intent(self) -> manifests.Intent:
        place = self.folder.place / INTENT
        return load(place, manifests.Intent) if place.exists() else manifests.Intent()

    @property
    def exploring(self) -> bool:
        return self.intent.explore

    @cached_property
    def split(self) -> manifests.SplitManifest:
        return self.folder.manifest("split", manifests.SplitManifest)

    @property
    def dataset(self) -> Dataset:
        return self.split.layout

    @cached_property
    def spec(self) -> TaskSpec:
        dataset = self.dataset
        return TaskSpec(
            self.study,
            dataset.target,
            dataset.columns.only(dataset.features),
            dataset.axis,
            dataset.encoder,
            dataset.never_negative,
        )

    def rows(self, *samples: str) -> pd.DataFrame:
        dataset = self.dataset
        return_memory(8 * dataset.samples["train"].rows * len(dataset.features))
        return self.folder.tables([f"{name}.parquet" for name in self._with_borders(samples)])

    def keys(self, *samples: str) -> np.ndarray:
        return self._arrays("keys", samples)

    def places(self, *samples: str) -> np.ndarray | None:
        """Each row's position among those that were read. Earlier releases did not store it."""
        stored = self.folder.reading("work/train_places.npy").exists()
        return self._arrays("places", samples) if stored else None

    def _arrays(self, kind: str, samples: tuple[str, ...]) -> np.ndarray:
        names = (name.removeprefix("work/") for name in self._with_borders(samples))
        return np.concatenate([self.folder.array(f"work/{name}_{kind}.npy") for name in names])

    def _with_borders(self, samples: tuple[str, ...]) -> list[str]:
        """The files of these samples, with a forecast's rows that were set aside between them."""
        if samples[:2] != ("train", "test") or not self.study.forecast:
            return list(samples)
        return [*samples[:2], *BORDERS[: len(samples) - 1], *samples[2:]]

    def chosen_scores(self) -> tuple[Scored, Scored]:
        """The winner and the baseline on the rows that chose. Older runs stored no task in them."""
        winner, baseline = self.folder.unpickle("work/selection.pkl")
        return replace(winner, task=self.spec.task), replace(baseline, task=self.spec.task)

    @property
    def choosing(self) -> tuple[str, ...]:
        """The samples that the leaderboard is scored on."""
        if self.study.resample:
            return ("train", "test")
        return ("train",) if self.study.split.in_sample else ("test",)

    def trained(self) -> list[manifests.TrainManifest]:
        """The candidates that have finished."""
        tasks = [f"train-{place}" for place in range(len(self.split.plan.candidates))]
        return [
            self.folder.manifest(t, manifests.TrainManifest)
            for t in tasks
            if self.folder.has_done(t)
        ]

    def waiting_time(self, own: float = 0) -> float:
        """The seconds that the budget is charged outside fits. `own` is this task's overhead so far."""
        done = sum(each.overhead for each in [self.split, *self.trained()])
        search = self.split.search_seconds
        made = {each.name for each in self.dataset.auto_features}
        gain = (self.study.budget or 0) * SHARE_OF_BUDGET * needs_fits(made, self.dataset.features)
        return waiting_time(self.study, max(done + own - search, 0), search + gain)

    def allowance(self, step: str, fitting: float) -> float | None:
        """The seconds for a step after the refit, once so many have gone on `fitting`."""
        search = waiting_time(self.study, 0, self.split.search_seconds)
        return allowance(self.study, step, fitting + search)

    def start_child(self, name: str, since: float = 0) -> str:
        names = list(self.split.plan.candidates)
        return self.tracker.start(
            self.ingested.mlflow_experiment_id,
            self.run,
            name,
            {"mlflow.parentRunId": self.ingested.mlflow_run_id, "candidate": name},
            str(names.index(name)) if name in names else name,
            since,
        )

    def all_cores(self) -> AbstractContextManager[object]:
        """A lock by which the tasks on one machine take turns, since a fit keeps every core busy."""
        return FileLock(settings.made_home() / "cores.lock")
