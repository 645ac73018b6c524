"""One class for each kind of split. It deals the rows, makes the folds and describes itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.keys import group_hashes
from lacre.columns.series_names import AHEAD
from lacre.columns.text import as_text, folded
from lacre.columns.time_axis import TimeAxis
from lacre.columns.values import blank_out
from lacre.samples import folds
from lacre.samples.cut_offs import CutOffs, TimedRows
from lacre.samples.dealing import deal
from lacre.samples.folds import Fold
from lacre.samples.ledger import (
    KNOWN_AFTER_TEST_BEGINS,
    KNOWN_AFTER_VALIDATION_BEGINS,
    TEST,
    TRAIN,
    UNDEALT,
    VALIDATION,
    Terms,
)
from lacre.samples.training_rows import TrainingRows
from lacre.study.language import _
from lacre.study.schema import Study
from lacre.table.time import known_from, timeline_of


@dataclass(frozen=True)
class RowsToDeal:
    table: pd.DataFrame
    entries: pd.DataFrame
    """Each row's entry in the ledger. Its `sample` is `UNDEALT` if it has none under this split."""
    terms: Terms
    edited: np.ndarray
    """True for new rows that may be edits of rows already learned from."""
    earlier: pd.DataFrame
    """Every entry that was dealt under this split, those of absent rows too."""


@dataclass(frozen=True)
class SplitKind(ABC):
    study: Study
    axis: TimeAxis | None = None
    name: ClassVar[str]
    by_chance: ClassVar[bool] = False
    """Whether the seed, and not a row's own values, decides its sample."""
    forward: ClassVar[bool] = False
    """Whether the rows that are scored come later in time than those that are learned from."""

    @abstractmethod
    def deal(self, rows: RowsToDeal) -> np.ndarray:
        """Each row's sample."""

    @abstractmethod
    def describe(self) -> str:
        """A sentence for the report."""

    def folds(
        self, rows: TrainingRows, parts: int, seed: int, used: int | None = None
    ) -> list[Fold]:
        """Cut the rows into `parts`, and hold out `used` of them in turn: all, by default."""
        return folds.stratified(rows, parts, seed, used)

    def groups(self, table: pd.DataFrame) -> np.ndarray | None:
        """Equal for rows that must share a sample and a fold."""
        return None

    def moments(self, table: pd.DataFrame) -> np.ndarray | None:
        """The start of each row's period, if the folds follow time."""
        return None

    def known(self, table: pd.DataFrame) -> np.ndarray | None:
        """In a forecast: from when each row's target may be learned, on the scale of `moments`."""
        return None

    def cut_offs(self, table: pd.DataFrame, before: Terms | None) -> CutOffs:
        """Where test and validation begin, if they begin anywhere."""
        return [None, None]

    def set_borders_aside(self, table: pd.DataFrame, sample: np.ndarray) -> np.ndarray:
        """The samples, with rows marked whose target comes too late for the next sample."""
        return sample

    def required_samples(self) -> list[int]:
        return [TRAIN, TEST, *[VALIDATION] * (self.study.split.sizes.validation > 0)]

    def why_empty(self, table: pd.DataFrame, sample: str) -> str:
        return "there are too few rows for split.sizes"

    @property
    def in_sample(self) -> bool:
        return self.study.split.in_sample

    @property
    def columns(self) -> str:
        return ", ".join(self.study.split.column)


class RandomSplit(SplitKind):
    name, by_chance = "random", True

    def deal(self, rows: RowsToDeal) -> np.ndarray:
        sample = self._inherited(rows)
        suspect = rows.entries["group"].isin(rows.entries["group"][rows.edited]).to_numpy()
        sample[suspect & (sample == UNDEALT)] = TRAIN
        return deal(rows.entries.assign(sample=sample), self.study.split.sizes, rows.terms.seed)

    def _inherited(self, rows: RowsToDeal) -> np.ndarray:
        return rows.entries["sample"].to_numpy().copy()

    def describe(self) -> str:
        return _("Rows were assigned to samples at random, stratified by the target.")


class GroupSplit(RandomSplit):
    name = "group"

    def _inherited(self, rows: RowsToDeal) -> np.ndarray:
        """A row that has moved to another group follows it, but never into the sealed sample."""
        own, group = rows.entries["sample"].to_numpy(), rows.entries["group"]
        of_group = group.map(rows.earlier.groupby("group")["sample"].min()).to_numpy(float)
        follows = np.where(np.isnan(of_group), own, of_group).astype(int)
        kept = pd.Series(np.where(own == UNDEALT, follows, np.minimum(follows, own)))
        together = kept.mask(kept == UNDEALT).groupby(group).transform("min")
        return together.fillna(UNDEALT).to_numpy(int).copy()

    def folds(
        self, rows: TrainingRows, parts: int, seed: int, used: int | None = None
    ) -> list[Fold]:
        return folds.grouped(rows, parts, seed, used) or folds.stratified(rows, parts, seed, used)

    def groups(self, table: pd.DataFrame) -> np.ndarray:
        return group_hashes(table, self.study.split.column)

    def why_empty(self, table: pd.DataFrame, sample: str) -> str:
        return "there are too few groups for split.sizes"

    def describe(self) -> str:
        return _(
            "Rows were assigned to samples by group ({column}), so that no group crosses them.",
            column=self.columns,
        )


class TimeSplit(SplitKind):
    name, forward = "time", True

    def deal(self, rows: RowsToDeal) -> np.ndarray:
        cuts = [cut for cut in rows.terms.cut_offs if cut is not None]
        timed = np.searchsorted(cuts, self._timed(rows.table).order, side="right")
        sample = rows.entries["sample"].to_numpy()
        return np.where(sample == UNDEALT, timed, np.minimum(sample, timed))

    def folds(
        self, rows: TrainingRows, parts: int, seed: int, used: int | None = None
    ) -> list[Fold]:
        return folds.forward(rows, parts, used or parts) or super().folds(rows, parts, seed, used)

    def moments(self, table: pd.DataFrame) -> np.ndarray:
        return timeline_of(self.study, table, self.axis).period_starts

    def known(self, table: pd.DataFrame) -> np.ndarray | None:
        line = timeline_of(self.study, table, self.axis)
        return known_from(self.study, line, table) if self.study.forecast else None

    def _timed(self, table: pd.DataFrame) -> TimedRows:
        line = timeline_of(self.study, table, self.axis)
        scale, cells = (
            line.axis.scale,
            blank_out(table[self.columns], self.study.missing_in(self.columns)),
        )
        order = scale.read(cells).instants if scale.dates else line.times.written
        study, known = self.study, known_from(self.study, line, table)
        if not study.by_horizon:
            return TimedRows(study, line, order, known)
        series = group_hashes(table, study.entity)
        return TimedRows(study, line, order, known, table[AHEAD].to_numpy(float), series)

    def cut_offs(self, table: pd.DataFrame, before: Terms | None) -> CutOffs:
        earlier: CutOffs = [None, None]
        if before and (before.split["by"], before.split["column"]) == (self.name, [self.columns]):
            earlier = before.cut_offs
        return self._timed(table).cut_offs(earlier)

    def set_borders_aside(self, table: pd.DataFrame, sample: np.ndarray) -> np.ndarray:
        if not self.study.forecast:
            return sample
        timed = self._timed(table)
        moments, known = timed.line.period_starts, timed.known
        test, final = (moments[sample == code].min(initial=np.inf) for code in (TEST, VALIDATION))
        marked = sample.copy()
        marked[(sample == TRAIN) & (known > test)] = KNOWN_AFTER_TEST_BEGINS
        marked[(sample != VALIDATION) & timed.sealed_by(final)] = KNOWN_AFTER_VALIDATION_BEGINS
        return marked

    def required_samples(self) -> list[int]:
        split = self.study.split
        if split.validation_from is not None:
            return [TRAIN, TEST, VALIDATION]
        return super().required_samples() if split.test_from is None else [TRAIN, TEST]

    def why_empty(self, table: pd.DataFrame, sample: str) -> str:
        span = timeline_of(self.study, table, self.axis).span
        if self.study.forecast:
            span += ", and the rows just before each cut-off wait for their target"
        return f"{span}. Move the cut-offs"

    def describe(self) -> str:
        return _(
            "Rows were assigned to samples by time ({column}), with the earliest in train.",
            column=self.columns,
        )


class ColumnSplit(SplitKind):
    name = "column"
    _SAMPLES: ClassVar[dict[str, int]] = {
        **dict.fromkeys(["train", "training", "treino"], TRAIN),
        **dict.fromkeys(["test", "teste"], TEST),
        **dict.fromkeys(["validation", "validação", "validacao"], VALIDATION),
    }

    def deal(self, rows: RowsToDeal) -> np.ndarray:
        text = as_text(rows.table[self.columns])
        sample = folded(text).map(self._SAMPLES)
        if sample.isna().any():
            raise StudyError(
                f"split.column '{self.columns}' may hold only train, test and validation, but it "
                f"also holds {listing(text[sample.isna()].unique())}."
            )
        return sample.to_numpy(int)

    def required_samples(self) -> list[int]:
        return [TRAIN, TEST]

    def why_empty(self, table: pd.DataFrame, sample: str) -> str:
        return f"no row has '{sample}' in '{self.columns}'"

    def describe(self) -> str:
        return _("Rows were assigned to samples by the column {column}.", column=self.columns)


class NoSplit(SplitKind):
    name = "none"

    def deal(self, rows: RowsToDeal) -> np.ndarray:
        return np.full(len(rows.table), TRAIN)

    def required_samples(self) -> list[int]:
        return [TRAIN]

    def describe(self) -> str:
        return _("All rows were used both to fit and to score.")


_KINDS: list[type[SplitKind]] = [RandomSplit, GroupSplit, TimeSplit, ColumnSplit, NoSplit]


def split_of(study: Study, axis: TimeAxis | None = None) -> SplitKind:
    return next(kind for kind in _KINDS if kind.name == study.split.by)(study, axis)
