"""Where test and validation begin in a time split."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.columns.time_axis import Timeline
from lacre.study.schema import Study
from lacre.table.time import stated_time

CutOffs = list[float | None]


@dataclass(frozen=True)
class TimedRows:
    study: Study
    line: Timeline
    order: np.ndarray
    """Each row's time as a ledger keeps it: the number as it is written, or a date in UTC."""
    known: np.ndarray
    """From when each row's target may be learned."""
    ahead: np.ndarray | None = None
    series: np.ndarray | None = None
    """These two are given where there are several horizons."""

    def sealed_by(self, start: float) -> np.ndarray:
        """True for the rows whose target is too late for a validation that begins at `start`.

        A target that Lacre builds from the first validation period would break the seal.
        """
        built = self.study.now_column and start < np.inf
        return self.known >= start if built else self.known > start

    def cut_offs(self, earlier: CutOffs) -> CutOffs:
        """Those that are computed lie between periods, and never before the `earlier` ones."""
        sizes = self.study.split.sizes
        test, final = self._stated("test_from"), self._stated("validation_from")
        if test is not None:
            if final is not None and self._clock("validation_from") <= self._clock("test_from"):
                raise StudyError("split.validation_from must come after split.test_from.")
            return [test, final]
        starts, period, counts = np.unique(
            self.line.period_starts, return_inverse=True, return_counts=True
        )
        cuts = np.full(len(starts), np.inf)
        np.minimum.at(cuts, period, self.order)
        needed = 3 if sizes.validation or final is not None else 2
        if len(starts) < needed:
            raise StudyError(f"this time split needs {needed} periods, but {self.line.span}.")
        if final is None and (room := self._room_for_horizons()):
            final = _not_before(room[1], earlier[1]) if sizes.validation else None
            return [_not_before(room[0], earlier[0]), final]
        ends = [len(starts) if final is None else int(np.searchsorted(cuts, final))]
        if final is None and sizes.validation:
            later = counts.sum() * sizes.validation - counts[::-1].cumsum()[::-1]
            first = 2 + int(np.abs(later[2:]).argmin())
            first = max(first, int(np.searchsorted(cuts, earlier[1] or -np.inf)))
            ends = [*range(first, len(starts), len(starts) // 200 + 1), len(starts) - 1]
        if ends[0] < 2:
            raise StudyError(
                f"train and test need a period each before validation, but {self.line.span}."
            )
        # Validation gives way until the horizon leaves room for train and test.
        choices = ((end, self._test_from(starts, end)) for end in ends)
        end, begin = next((each for each in choices if each[1]), (ends[0], ends[0] - 1))
        if final is None and sizes.validation:
            final = _not_before(cuts[end], earlier[1])
        return [_not_before(cuts[begin], earlier[0]), final]

    def _room_for_horizons(self) -> tuple[float, float] | None:
        """Test and validation each get enough origins to score the last horizon from three of them.

        Neither takes over a quarter of the periods. None if that leaves too little for train.
        """
        if self.ahead is None:
            return None
        periods, sizes, nearest = self.line.periods, self.study.split.sizes, self.ahead.min()
        spans = pd.Series(periods).groupby(self.series).agg(["min", "max"]).diff(axis=1)["max"]
        least, most = np.ptp(self.ahead) + 3, max((np.ptp(periods) + 1) // 4, 1)
        test, final = (
            min(max(least, round(share * spans.median())), most)
            for share in (sizes.test, sizes.validation)
        )
        end = periods.max() + 1 - final * bool(sizes.validation)
        begin = end - nearest * bool(sizes.validation) - test
        if begin <= periods.min() + 2 * nearest:
            return None
        first, second = (self.order[periods >= each].min(initial=np.inf) for each in (begin, end))
        return first, second

    def _test_from(self, starts: np.ndarray, end: int) -> int:
        """The period that parts the usable rows most nearly by the study's shares; 0 if none can."""
        times, sizes, cuts = self.line.period_starts, self.study.split.sizes, starts[1:end]
        final = starts[end] if end < len(starts) else np.inf
        usable = np.sort(times[(times < final) & ~self.sealed_by(final)])
        known = np.maximum(self.known, np.nextafter(times, np.inf))
        by_arrival = np.argsort(known)
        train = np.searchsorted(known[by_arrival], cuts, side="right")
        test = len(usable) - np.searchsorted(usable, cuts)
        # A train sample of several periods is cut into folds, of which one must be predictable.
        latest = np.maximum.accumulate(times[by_arrival])[train - 1]
        possible = (train > 0) & (test > 0) & ((latest == starts[0]) | (latest >= known.min()))
        miss = np.abs(
            train / np.maximum(train + test, 1) - sizes.train / (sizes.train + sizes.test)
        )
        return 1 + int(np.where(possible, miss, np.inf).argmin()) if possible.any() else 0

    def _clock(self, key: str) -> float:
        return stated_time(self.line, f"split.{key}", getattr(self.study.split, key))

    def _stated(self, key: str) -> float | None:
        """The table's first time from the stated one on."""
        if getattr(self.study.split, key) is None:
            return None
        later = self.order[self.line.times.clock >= self._clock(key)]
        return float(later.min(initial=self.order.max() + 1))


def _not_before(cut: float, earlier: float | None) -> float:
    return float(cut if earlier is None else max(cut, earlier))
