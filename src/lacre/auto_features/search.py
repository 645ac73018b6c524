"""The search for features: first in the past, and then within the row. It sees train rows alone."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from lacre.auto_features.choosing import Bar, Chooser
from lacre.auto_features.history import history_proposals
from lacre.auto_features.one_row import OneRow
from lacre.auto_features.probe import Columns, Probe
from lacre.auto_features.proposal import Names, Proposal, study_with
from lacre.columns.errors import StudyError
from lacre.columns.keys import group_hashes
from lacre.columns.spelling import PLAIN
from lacre.columns.text import as_text, is_number
from lacre.columns.types import Kind
from lacre.judging.result import AutoFeature
from lacre.learners.deadline import Deadline
from lacre.learners.screening import most_promising
from lacre.samples.splits import split_of
from lacre.table.rows import Rows, StudyRows
from lacre.training.task_spec import TaskSpec

# The more proposals there are, and the less the learners need them, the clearer the evidence must be.
_FOR_ESSENTIALS = Bar(counts=(4, 12), errors=1.0, share=0.002, slack=1.0)
_FOR_SUMMARIES = Bar(counts=(5, 15, 40), errors=2.0, share=0.002, slack=1.5)
_FOR_THEIR_RATIOS = Bar(counts=(2, 6), errors=2.0, share=0.003)
_FOR_ONE_ROW = Bar(counts=(2, 6), errors=3.0, share=0.01)
_MOST_NUMBERS = 60
_FEWEST_ROWS, _MOST_ROWS, _MOST_ROWS_FOR_ONE_ROW = 200, 30_000, 8_000
_ROWS_PER_SECOND = 1_500


def find_features(
    spec: TaskSpec, own: StudyRows, typed: pd.DataFrame, train: np.ndarray, places: np.ndarray
) -> list[AutoFeature]:
    """`train` are positions among the `typed` rows, and `places` say where each of those is in `own`."""
    study = spec.study
    if not study.proposes_history and (len(train) < _FEWEST_ROWS or len(spec.features.types) < 2):
        return []
    seconds = study.budget and study.budget * (0.3 if study.proposes_history else 0.08)
    deadline, most = Deadline.after(seconds), _MOST_ROWS
    if not study.proposes_history:
        most = _MOST_ROWS_FOR_ONE_ROW
    if seconds:
        most = int(np.clip(seconds * _ROWS_PER_SECOND, 2_000, most))
    some = train[_sample(spec.task.groups(spec.task.truth(typed)[train]), most, study.seed)]
    with threadpool_limits(1):  # the order of a sum must not depend on the machine
        search = _Search(spec, own, typed.iloc[some].reset_index(drop=True), places[some])
        found = (
            search.in_the_past(places[train], deadline.share(0.85))
            if study.proposes_history
            else []
        )
        return found + search.in_the_row(found, deadline)


def _sample(groups: np.ndarray, most: int, seed: int) -> np.ndarray:
    """The positions of `most` rows or so. A rare class keeps more than its share."""
    sizes = np.bincount(groups)
    wanted = np.maximum(sizes * most / len(groups), most / 10 / len(sizes))
    chance = np.random.default_rng(seed).random(len(groups))
    return np.flatnonzero(chance * sizes[groups] < wanted[groups])


class _Search:
    def __init__(
        self, spec: TaskSpec, own: StudyRows, rows: pd.DataFrame, positions: np.ndarray
    ) -> None:
        study, examples = spec.study, spec.examples(rows)
        self.study, self.own, self.positions = study, own, positions
        self.names = Names([*own.lineage.names, *study.events])
        useful = most_promising(examples, _MOST_NUMBERS, bends=True)
        examples = examples.only([name for name in useful if examples.kinds[name] != "text"])
        self.kinds, self.given = dict(examples.kinds), Columns.encoded(examples, study.seed)
        self.cells = {
            name: own[name].iloc[positions] for name in [*self.kinds, *study.split.column]
        }
        self.time_kind: Kind = "date" if spec.axis and spec.axis.scale.dates else "number"
        entities = study.entity_columns
        clusters = (
            pd.factorize(group_hashes(rows, entities))[0] if entities else np.arange(len(rows))
        )
        split = split_of(study, spec.axis)
        folds = split.folds(examples, 5 if split.forward else 3, study.seed, 3)
        self.chooser = Chooser(Probe(examples, study.seed), folds, clusters)

    def in_the_past(self, train: np.ndarray, deadline: Deadline) -> list[AutoFeature]:
        own = self.own
        essential, others = history_proposals(own, train, self._by_strength(), self.names)
        study = study_with(self.study, essential + others)
        trial = StudyRows(study, lambda: own.sources, own.earlier)
        rows, early = Rows(trial, own.given.iloc[self.positions], PLAIN), deadline.share(0.3)
        kept = self._keep(_computed(rows, essential, early), _FOR_ESSENTIALS, early)
        rest = [each for each in essential + others if each not in kept]
        computed = _computed(rows, rest, deadline.share(0.5))
        kept += self._keep(computed, _FOR_SUMMARIES, deadline)
        if not kept and not self.kinds:
            # With no feature there would be no model, and so no verdict to say that nothing helps.
            varied = (each for each in essential if rows[each.name].nunique() > 1)
            return list(islice(varied, 1))
        for name in (each.name for each in kept if is_number(rows[each.name])):
            self.kinds[name], self.cells[name] = "number", rows[name]
        return kept

    def in_the_row(self, history: list[AutoFeature], deadline: Deadline) -> list[AutoFeature]:
        if deadline.left <= 0 or len(self.positions) < _FEWEST_ROWS:
            return []
        kinds = self._by_strength()
        if time := self.study.time_column:
            kinds = {time: self.time_kind} | kinds
        proposals = OneRow(self.study, self.cells, kinds, self.names).proposals()
        behind = {each.name: each.made_from for each in history}
        return [
            each.model_copy(update={"made_from": list(dict.fromkeys(sources))})
            for each in self._keep(
                proposals, _FOR_THEIR_RATIOS if history else _FOR_ONE_ROW, deadline
            )
            for sources in [[s for name in each.made_from for s in behind.get(name, [name])]]
        ]

    def _by_strength(self) -> dict[str, Kind]:
        gains = self.chooser.probe.gains(self.given, np.arange(len(self.positions)))
        totals = pd.Series(gains).groupby(self.given.names).sum()
        return dict(sorted(self.kinds.items(), key=lambda each: -totals.get(each[0], 0)))

    def _keep(
        self, proposals: Iterable[Proposal], bar: Bar, deadline: Deadline
    ) -> list[AutoFeature]:
        if not (offered := list(proposals)):
            return []
        names = [each.feature.name for each in offered]
        columns = Columns.of(names, np.array([each.values for each in offered]).T)
        kept = self.chooser.choose(self.given, columns, bar, deadline)
        self.given += columns.only(kept)
        return [offered[place].feature for place in kept]


def _computed(rows: Rows, features: list[AutoFeature], deadline: Deadline) -> Iterator[Proposal]:
    """As many as there is time for, without those that the study could not ask for by hand."""
    for number, feature in enumerate(features):
        if deadline.left <= 0 and number >= 12:
            return
        with suppress(StudyError):
            cells = rows[feature.name]
            if not is_number(cells):
                text = as_text(cells)
                cells = text.map(text.value_counts().sort_index().rank(method="first"))
            yield Proposal(feature, cells.to_numpy(float, na_value=np.nan))
