"""What a task can reach: its run folder, and what earlier tasks left there."""

from contextlib import AbstractContextManager
from functools import cached_property

import numpy as np
import pandas as pd
from filelock import FileLock
from ruamel.yaml import YAML

from lacre.learning.examples import Problem
from lacre.records import settings
from lacre.records.run_folder import RunFolder
from lacre.records.shelf import Shelf
from lacre.records.tracking import Tracker
from lacre.stages import manifests
from lacre.study.schema import Study

FROZEN_STUDY = "work/study.yaml"


class Context:
    def __init__(self, study: str, run: str, task: str | None) -> None:
        self.shelf, self.run, self.task = Shelf(study), run, task or ""
        self.folder = RunFolder(self.shelf, run, task)
        self.experiment: str | None = None

    @cached_property
    def tracker(self) -> Tracker:
        return Tracker(self.shelf.study)

    @cached_property
    def ingested(self) -> manifests.Ingested:
        ingested = self.folder.manifest("ingest", manifests.Ingested)
        self.experiment = ingested.mlflow_experiment_id
        return ingested

    @cached_property
    def study(self) -> Study:
        return Study(**YAML(typ="safe", pure=True).load(self.folder.reading(FROZEN_STUDY).read()))

    @cached_property
    def split(self) -> manifests.Split:
        return self.folder.manifest("split", manifests.Split)

    @cached_property
    def problem(self) -> Problem:
        layout = self.split.layout
        return Problem(self.study, layout.target, layout.columns.only(layout.features))

    def rows(self, *samples: str) -> pd.DataFrame:
        parts = [self.folder.table(f"{sample}.parquet") for sample in samples]
        filled = [part for part in parts if len(part)] or parts[:1]
        return filled[0] if len(filled) == 1 else pd.concat(filled, ignore_index=True)

    def keys(self, *samples: str) -> np.ndarray:
        return np.concatenate([self.folder.array(f"work/{sample}_keys.npy") for sample in samples])

    @property
    def choosing(self) -> tuple[str, ...]:
        """The samples that the leaderboard is scored on."""
        if self.study.resample:
            return ("train", "test")
        return ("train",) if self.study.split.by == "none" else ("test",)

    def trained(self) -> list[manifests.Trained]:
        """The candidates that have finished."""
        tasks = [f"train-{place}" for place in range(len(self.split.plan.candidates))]
        return [
            self.folder.manifest(t, manifests.Trained) for t in tasks if self.folder.has_done(t)
        ]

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
        """A fit keeps every core busy, so the tasks on one machine take turns at it."""
        return FileLock(settings.made_home() / "cores.lock")
