"""The search for features: first in the past, and then within the row. It sees train rows alone."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from lacre.auto_features.choosing import Bar, Chooser, distinct
from lacre.auto_features.history import history_proposals, rates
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
_FOR_SUMMARIES = Bar(counts=(5, 15, 40), errors=2.0, share=0.002, slack=1.5)
_FOR_MORE_SUMMARIES = Bar(counts=(10, 30), errors=0.0, share=0.0, slack=1.5)
_FOR_ONE_ROW = Bar(counts=(2, 6), errors=3.0, share=0.01)
_MOST_NUMBERS, _MOST_PLAIN, _FEWEST_MORE = 60, 60, 5
_LEAST_EVIDENCE, _FEWEST_CLUSTERS = 2.5, 30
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
        if study.proposes_history:
            search.in_the_past(places[train], deadline.share(0.85))
        search.in_the_row(deadline)
        return search.kept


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
        study, examples = spec.study, spec.examples(rows).in_usual_changes()
        self.study, self.own, self.positions = study, own, positions
        self.kept: list[AutoFeature] = []
        self.names = Names([*own.lineage.names, *study.events])
        useful = most_promising(examples, _MOST_NUMBERS, bends=True)
        examples = examples.only([name for name in useful if examples.kinds[name] != "text"])
        self.kinds, self.given = dict(examples.kinds), Columns.encoded(examples, study.seed)
        for name in own.lineage.by_horizon:  # a proposal is made once for all of a row's horizons
            self.kinds.pop(name, None)
        self.cells = {
            name: own[name].iloc[positions] for name in [*self.kinds, *study.split.column]
        }
        self.time_kind: Kind = "date" if spec.axis and spec.axis.scale.dates else "number"
        split = split_of(study, spec.axis)
        folds = split.folds(examples, 5 if split.forward else 3, study.seed, 3)
        self.chooser = Chooser(
            Probe(examples, study.seed), folds, _clusters(spec, rows, examples.time)
        )

    def in_the_past(self, train: np.ndarray, deadline: Deadline) -> None:
        """The usual summaries stand or fall together, since many of them help a little each."""
        own = self.own
        proposed = history_proposals(own, train, self._by_strength(), self.names)
        study = study_with(self.study, [each for part in proposed for each in part])
        trial = StudyRows(study, lambda: own.sources, own.earlier)
        rows, early = Rows(trial, own.given.iloc[self.positions], PLAIN), deadline.share(0.5)
        essential, plain = ([*_computed(rows, part, early)] for part in proposed[:2])
        usual = self._distinct(essential)
        usual += self._promising(usual, plain)
        trial_time = deadline.share(0.3)
        if helped := bool(usual) and self.chooser.help_together(
            self.given, _columns(usual), trial_time
        ):
            scaled = [*rates(usual, self.names), *self._one_row(self.kinds).ages()]
            self._add(usual, rows)
            self._add(self._distinct(scaled))
        rest = [each for each in essential + plain if each.feature not in self.kept]
        if deadline.left > 0:
            rest += _computed(rows, proposed[2], deadline.share(0.4))
        chosen = self._chosen(rest, _FOR_MORE_SUMMARIES if helped else _FOR_SUMMARIES, deadline)
        self._add(chosen[: max(self.chooser.probe.room - len(self.kept), _FEWEST_MORE)], rows)
        if not self.kept and not self.kinds:
            # With no feature there would be no model, and so no verdict to say that nothing helps.
            self._add(usual[:1], rows)
        if self.kept and deadline.left > 0:
            strength = self._strength()
            self.kept.sort(key=lambda each: -strength[each.name])

    def in_the_row(self, deadline: Deadline) -> None:
        if deadline.left > 0 and len(self.positions) >= _FEWEST_ROWS:
            offered = [*self._one_row(self._by_strength()).proposals()]
            self._add(self._chosen(offered, _FOR_ONE_ROW, deadline))

    def _one_row(self, kinds: dict[str, Kind]) -> OneRow:
        time = dict.fromkeys(filter(None, [self.study.time_column]), self.time_kind)
        return OneRow(self.study, self.cells, time | kinds, self.names)

    def _by_strength(self) -> dict[str, Kind]:
        strength = self._strength()
        return dict(sorted(self.kinds.items(), key=lambda each: -strength.get(each[0], 0)))

    def _strength(self) -> pd.Series:
        gains = self.chooser.probe.gains(self.given, np.arange(len(self.positions)))
        return pd.Series(gains).groupby(self.given.names).sum()

    def _distinct(self, offered: list[Proposal]) -> list[Proposal]:
        return offered and [offered[place] for place in distinct(self.given, _columns(offered))]

    def _promising(self, beside: list[Proposal], offered: list[Proposal]) -> list[Proposal]:
        """All the summaries of each column of which some summary follows the target."""
        if not (offered := self._distinct(beside + offered)[len(beside) :]):
            return []
        given = self.given + _columns(beside) if beside else self.given
        own = pd.Series(
            self.chooser.probe.evidence(given, _columns(offered), self.chooser.clusters)
        )
        best = own.groupby([each.feature.made_from[0] for each in offered]).transform("max")
        places = (own + best)[best > _LEAST_EVIDENCE].nlargest(_MOST_PLAIN).index
        return [offered[place] for place in sorted(places)]

    def _chosen(self, offered: list[Proposal], bar: Bar, deadline: Deadline) -> list[Proposal]:
        places = (
            self.chooser.choose(self.given, _columns(offered), bar, deadline) if offered else []
        )
        return [offered[place] for place in places]

    def _add(self, proposals: list[Proposal], rows: Rows | None = None) -> None:
        """Features of one row may go on to build on those that `rows` hold as numbers."""
        behind = {each.name: each.made_from for each in self.kept}
        for each in (each.feature for each in proposals):
            sources = [s for name in each.made_from for s in behind.get(name, [name])]
            self.kept.append(each.model_copy(update={"made_from": list(dict.fromkeys(sources))}))
            if rows is not None and is_number(cells := rows[each.name]):
                self.kinds[each.name], self.cells[each.name] = "number", cells
        if proposals:
            self.given += _columns(proposals)


def _clusters(spec: TaskSpec, rows: pd.DataFrame, time: np.ndarray | None) -> np.ndarray:
    """An entity's rows err together; without entities, those of one period do."""
    if entities := spec.study.entity_columns:
        return pd.factorize(group_hashes(rows, entities))[0]
    many_periods = time is not None and len(np.unique(time)) >= _FEWEST_CLUSTERS
    return pd.factorize(time)[0] if many_periods else np.arange(len(rows))


def _columns(proposals: list[Proposal]) -> Columns:
    names = [each.feature.name for each in proposals]
    return Columns.of(names, np.array([each.values for each in proposals]).T)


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
