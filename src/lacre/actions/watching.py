"""What scored rows say about a model in use: drift, and live scores where the truth is known."""

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import cell_hashes
from lacre.columns.numbers import as_numbers
from lacre.judging.drift import Drift, drift, tally
from lacre.judging.result import Scorecard
from lacre.judging.scorecards import scorecard
from lacre.records.ledger_store import read_ledger
from lacre.records.registry import Registered
from lacre.records.study_store import StudyStore
from lacre.study.schema import Study
from lacre.table.cleaning import tidy_labels
from lacre.training.task_spec import TaskSpec


class LiveScores(Scorecard):
    learned_rows: int
    """Rows with a target that were not counted, because the model had learned from them."""


class Watch:
    def __init__(self, study: Study, registered: Registered) -> None:
        self.study, self.registered = study, registered
        self.ledger = read_ledger(StudyStore(study.name))[1]
        self.counts: dict[str, np.ndarray] = {}
        self.known: list[tuple[pd.DataFrame, np.ndarray]] = []
        self.learned = 0

    def see(self, rows: pd.DataFrame, typed: pd.DataFrame, predictions: pd.DataFrame) -> None:
        for name, counts in tally(self.registered.profile, typed).items():
            self.counts[name] = self.counts.get(name, 0) + counts
        study, target = self.study, self.registered.model.target
        if study.target not in rows:
            return
        labels = target.merge(tidy_labels(study, rows[study.target]))
        values = target.encode(labels)
        known = ~np.isnan(values) if target.task == "regression" else values >= 0
        entries = self.ledger.recognise(rows, cell_hashes(labels))
        keys = self.ledger.entries["key"].to_numpy()[entries[entries >= 0]]
        learned = np.zeros(len(rows), dtype=bool)
        learned[entries >= 0] = np.isin(keys, self.registered.seen)
        self.learned += int((known & learned).sum())
        facts = rows[[name for name in study.entity_columns if name in rows]].assign(
            **{study.target: labels}
        )
        if study.weight and study.weight in rows:
            facts[study.weight] = as_numbers(rows[study.weight])
            known = known & (facts[study.weight] > 0).to_numpy()
        scores = predictions[target.probability_columns or "prediction"].to_numpy()
        if (fresh := known & ~learned).any():
            self.known.append((facts[fresh], scores[fresh]))

    def drift(self) -> list[Drift]:
        seen = any(counts.sum() for counts in self.counts.values())
        return drift(self.registered.profile, self.counts) if seen else []

    def live_scores(self) -> LiveScores | None:
        if not self.known:
            return None
        facts, model = pd.concat([part for part, _ in self.known]), self.registered.model
        study = self.study.model_copy(
            update={
                "weight": self.study.weight if self.study.weight in facts else None,
                "entity": [name for name in self.study.entity_columns if name in facts],
                "split": type(self.study.split)(),
            }
        )
        spec = TaskSpec(study, model.target, model.features)
        scored = spec.scored(
            facts, np.concatenate([part for _, part in self.known]), model.threshold
        )
        card = scorecard(scored, spec.metrics, model.target.classes)
        return LiveScores(**dict(card), learned_rows=self.learned)
