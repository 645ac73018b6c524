"""What scored rows say about a model in use: drift, and live scores where the truth is known."""

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import cell_hashes, row_hashes
from lacre.columns.names import match_names
from lacre.columns.numbers import as_numbers
from lacre.columns.series_names import AHEAD
from lacre.columns.target import Target
from lacre.columns.text import as_text
from lacre.columns.types import Schema
from lacre.judging.drift import Drift, drift, tally
from lacre.judging.live import LiveScores
from lacre.judging.result import Scorecard
from lacre.judging.scorecards import scorecard
from lacre.judging.scored import Scored
from lacre.records.ledger_store import read_ledger
from lacre.records.study_store import StudyStore
from lacre.serving.batch import BatchPredictor, PredictedChunk
from lacre.serving.prediction_log import LoggedBatch
from lacre.study.schema import Study
from lacre.study.sections.events import AS_OF
from lacre.table.building import Built
from lacre.table.labels import tidy_labels
from lacre.table.rows import Rows
from lacre.table.steps import built_columns
from lacre.table.steps.recode import recoding_of
from lacre.tasks.task import task_of
from lacre.training.task_spec import TaskSpec


def has_target(study: Study, target: Target, rows: pd.DataFrame) -> np.ndarray:
    """True for the rows that can be judged. Their target is already as the model knows it."""
    task = task_of(target)
    known = task.is_known(task.truth(rows))
    if study.weight and study.weight in rows:
        known = known & (as_numbers(rows[study.weight]) > 0).to_numpy()
    return known


def judge_rows(
    study: Study, target: Target, rows: pd.DataFrame, scores: np.ndarray, threshold: float | None
) -> tuple[Scored, Scorecard]:
    """Weighted, clustered and ranked as the final score was, as far as the rows have the columns."""
    weight = study.weight if study.weight in rows else None
    present = study.model_copy(
        update={
            "weight": weight,
            "id": [name for name in study.id if name in rows],
            "entity": [name for name in study.entity_columns if name in rows],
            "split": type(study.split)(),
        }
    )
    spec = TaskSpec(present, target, Schema({}))
    rows = rows.assign(**{weight: as_numbers(rows[weight])}) if weight else rows
    scored = spec.scored(rows, scores, threshold)
    return scored, scorecard(scored, spec.metrics)


class Observer:
    """`source` is the study's own table today, or None if it cannot be read."""

    def __init__(self, predictor: BatchPredictor, source: Built | None) -> None:
        self.study, self.registered, self.source = predictor.study, predictor.registered, source
        self.predictor = predictor
        self.ledger = read_ledger(
            StudyStore(self.study.name), source.own.sources.rows if source else None
        )[1]
        self.counts: dict[str, np.ndarray] = {}
        self.known: list[tuple[pd.DataFrame, np.ndarray]] = []
        self.learned = 0
        self.key: list[str] | None = None
        self._id = predictor.study.id or predictor.today.id
        self._snapshots: list[pd.DataFrame] = []
        self._logged: list[tuple[np.ndarray, ...]] = []

    def see(self, chunk: PredictedChunk) -> None:
        for name, counts in tally(self.registered.profile, chunk.typed).items():
            self.counts[name] = self.counts.get(name, 0) + counts
        scores = self.registered.model.task.predicted_in(chunk.predictions)
        came_with_target = self._own_targets(chunk, scores)
        if self.source is not None:
            self.key = self.key or self._key(chunk.raw, self.source)
            found = match_names(self.key, chunk.raw.columns)
            if self.key and len(found) == len(self.key):
                keys = row_hashes(chunk.raw, list(found.values()))
                # A row without a prediction is not logged, so that a later scoring's can count.
                logged = keys, came_with_target, np.column_stack([scores])
                self._logged.append(tuple(each[chunk.predicted] for each in logged))
                if self.study.snapshots:
                    asked = match_names([*self.study.entity, AS_OF], chunk.raw.columns)
                    texts = {name: as_text(chunk.raw[own]) for name, own in asked.items()}
                    self._snapshots.append(pd.DataFrame(texts)[chunk.predicted])
                elif self.study.by_horizon:
                    self._snapshots.append(self._questions(chunk, self.source)[chunk.predicted])

    def _questions(self, chunk: PredictedChunk, source: Built) -> pd.DataFrame:
        """Each row's series, origin and horizon, by which its answer is looked up later."""
        rows = Rows(source.own, chunk.raw, self.registered.model.features.spelling)
        axis, names = rows.line.axis, [*self.study.entity, AHEAD]
        cells = {name: rows.raw(name) for name in names} | {
            axis.column: axis.scale.cells(rows.line.times)
        }
        return pd.DataFrame({name: as_text(each) for name, each in cells.items()})

    def _own_targets(self, chunk: PredictedChunk, scores: np.ndarray) -> np.ndarray:
        """In a forecast, the target's column holds today's value and not the one predicted."""
        study, model, rows = self.study, self.registered.model, chunk.built
        answers = [study.target, *filter(None, [study.event])]
        raw = self.predictor.with_built(chunk.raw, answers, model.features.spelling)
        if study.target not in raw or study.now_column:
            return np.zeros(len(rows), dtype=bool)
        target, cells = model.target, raw[study.target]
        if study.target in study.recode:
            cells = recoding_of(study, study.target, cells).apply(cells)
        labels = target.merge(tidy_labels(study, cells, target))
        groups = model.ranking.columns if model.ranking else []
        names = dict.fromkeys([*study.id, *study.entity_columns, *groups, study.weight])
        facts = rows[[name for name in names if name in rows]].assign(**{study.target: labels})
        if (event := study.event) and event in raw:
            flags = raw[event]
            facts[event] = (
                recoding_of(study, event, flags).apply(flags) if event in study.recode else flags
            )
        known = has_target(study, target, facts) & chunk.predicted
        entries = self.ledger.recognise(chunk.raw, cell_hashes(labels))
        keys = self.ledger.entries["key"].to_numpy()[entries[entries >= 0]]
        learned = np.zeros(len(rows), dtype=bool)
        learned[entries >= 0] = np.isin(keys, self.registered.seen)
        self.learned += int((known & learned).sum())
        if (fresh := known & ~learned).any():
            self.known.append((facts[fresh], scores[fresh]))
        return labels.notna().to_numpy()

    def _key(self, rows: pd.DataFrame, source: Built) -> list[str]:
        """The id; else the entity and the time, if they tell rows apart; else the features too."""
        study = self.study

        def shared(names: list[str]) -> list[str]:
            return list(match_names(match_names(names, rows.columns), source.names))

        place = [*study.entity_columns, *filter(None, [study.time_column])]
        if self._id and shared(self._id) == self._id:
            return self._id
        if (
            study.entity_columns
            and shared(place) == place
            and not source.inputs(place).duplicated().any()
        ):
            return place
        # History that is built for a row can change as the table grows.
        changing = {study.target, *built_columns(study)}
        return shared(
            [*place, *(n for n in self.registered.model.input_kinds() if n not in changing)]
        )

    def logged(self, time: str) -> LoggedBatch | None:
        if not self._logged or self.source is None or self.key is None:
            return None
        keys, late, scores = map(np.concatenate, zip(*self._logged, strict=True))
        rows = pd.concat(self._snapshots, ignore_index=True) if self._snapshots else None
        source = self.source
        if self.study.by_horizon:
            source = self.predictor.own.built(self.study, self.predictor.decided, rows)
        answered = source.inputs(match_names(self.key, source.names).values())
        known = row_hashes(answered, list(answered))[source.labels.notna().to_numpy()]
        return LoggedBatch(
            time, self.key, keys, late | pd.Index(keys).isin(known), scores, rows=rows
        )

    def drift(self) -> list[Drift]:
        seen = any(counts.sum() for counts in self.counts.values())
        return drift(self.registered.profile, self.counts) if seen else []

    def live_scores(self) -> LiveScores | None:
        if not self.known:
            return None
        facts, model = pd.concat([part for part, _ in self.known]), self.registered.model
        scores = np.concatenate([part for _, part in self.known])
        card = judge_rows(self.study, model.target, facts, scores, model.threshold)[1]
        return LiveScores(**dict(card), learned_rows=self.learned)
