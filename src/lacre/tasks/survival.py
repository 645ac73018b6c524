"""Predicting how long a spell lasts, when some spells have not ended yet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.numbers import as_numbers
from lacre.columns.target import UNSEEN_CLASS, Label, Target, endings
from lacre.columns.text import cell_text, is_number
from lacre.study.language import N_, _, percent
from lacre.tasks.regression import RegressionTask
from lacre.tasks.stepwise import NOT_ASKED, StepwiseTask
from lacre.tasks.task import Centre, Scores, Task, rounded

if TYPE_CHECKING:
    from lacre.study.schema import Study

_MOST_PERIODS, _ENDINGS_A_PERIOD, _FEWEST_ENDINGS = 10, 12, 5


class SurvivalTask(StepwiseTask):
    """Time is cut into periods, and each step asks whether a spell that reached one ends in it.

    The classes are the times at which the periods end, and a last one for all that is later. The
    truth of a finished spell is its class. That of an open one is the number of classes, plus the
    number of periods that it has outlasted.
    """

    name = "survival"
    title = N_("durations")
    keys = ("event", "times", "unit", "effects")
    label_kind = "number"
    default_metric = "integrated_brier"
    skill_metric = suggested_metric = "concordance"
    headline = ("integrated_brier", "concordance")
    regression = "cox"
    censored = True

    @classmethod
    def for_labels(cls, study: "Study", labels: pd.Series, earlier: Target | None) -> Self:
        if not study.event:
            raise StudyError(
                "task: survival needs event, the column that is true where a spell has ended and "
                "false where it is still open. If all have ended, derive one that is always true."
            )
        if not is_number(labels) or labels.min() < 0:
            found = labels.min() if is_number(labels) else listing(labels.unique(), 3)
            raise StudyError(
                f"target '{study.target}' holds {found}, but a duration is a number, 0 or more."
            )
        task = cls(Target(study.target, cls.name, event=study.event))
        return task._with_times(sorted(set(study.times))) if study.times else task

    @classmethod
    def for_classes(cls, study: "Study", counts: dict[Label, int], earlier: Target | None) -> Self:
        return cls.for_labels(study, pd.Series(list(counts)), earlier)

    def _with_times(self, times: Sequence[float]) -> Self:
        ends: list[Label] = [int(time) if time % 1 == 0 else time for time in times]
        return type(self)(replace(self.target, classes=[*ends, f">{cell_text(ends[-1])}"]))

    def learned_from(self, rows: pd.DataFrame) -> Self:
        """Unless the study states its times, each period gets about as many endings."""
        duration, ended = self.spells(rows).T
        finished = duration[ended == 1]
        if len(finished) < _FEWEST_ENDINGS:
            raise StudyError(
                f"'{self.target.event}' says that only {len(finished)} spells of train and test "
                f"have ended; Lacre needs {_FEWEST_ENDINGS}."
            )
        if self.classes:
            if self.times[-1] >= duration.max():
                raise StudyError(
                    f"times: no spell of train and test is seen to outlast {self.times[-1]:g}, so "
                    f"nothing can be learned of it. Keep them below {duration.max():g}."
                )
            return self
        count = int(np.clip(len(finished) // _ENDINGS_A_PERIOD, 3, _MOST_PERIODS))
        shares = np.linspace(0, 0.95, count + 1)[1:]
        times = np.unique(rounded(np.quantile(finished, shares, method="lower"), 2))
        # A time that hardly any spell was watched beyond cannot be scored.
        watched = [(duration > time).sum() >= max(3, len(duration) / 50) for time in times]
        times = times[np.array(watched) & (times > 0)]
        return self._with_times(times.tolist() or [float(np.unique(duration)[-2:].mean())])

    def asks_the_same(self, other: Task) -> bool:
        return super().asks_the_same(other) and other.target.event == self.target.event

    @property
    def times(self) -> np.ndarray:
        return np.array(self.classes[:-1], dtype=float)

    # Encoding

    def spells(self, rows: pd.DataFrame) -> np.ndarray:
        event = self.target.event
        ended = endings(rows[event]) if event in rows else np.full(len(rows), np.nan)
        return np.column_stack([as_numbers(rows[self.target.name]).to_numpy(float), ended])

    def encode(self, labels: pd.Series) -> np.ndarray:
        """As if every spell had ended."""
        return self.truth_of(np.column_stack([as_numbers(labels), np.ones(len(labels))]))

    def truth(self, rows: pd.DataFrame) -> np.ndarray:
        return self.truth_of(self.spells(rows))

    def truth_of(self, spells: np.ndarray) -> np.ndarray:
        """As in a life table, an open spell counts in a period if it was seen for half of it."""
        (duration, ended), times = spells.T, self.times
        middles = (times + np.append(0, times[:-1])) / 2
        outlasted = np.searchsorted(middles, duration, side="left")
        codes = np.where(ended == 1, np.searchsorted(times, duration), len(times) + 1 + outlasted)
        return np.where((duration >= 0) & (ended >= 0), codes, -1)

    def stored_labels(self, labels: pd.Series, truth: np.ndarray) -> pd.Series:
        return as_numbers(labels)

    def _ended(self, truth: np.ndarray) -> np.ndarray:
        return truth < len(self.classes)

    def _possible(self, truth: np.ndarray) -> np.ndarray:
        """For each row, the classes in which its spell may end."""
        every, period = np.arange(len(self.classes)), (truth % len(self.classes))[:, None]
        return np.where(self._ended(truth)[:, None], every == period, every >= period)

    def outcomes(self, truth: np.ndarray) -> np.ndarray:
        """An open spell is spread over the later periods, as the other spells are."""
        shares = self._possible(truth) * self._life_table(truth, None)
        return shares / shares.sum(axis=1, keepdims=True)

    def require_contrast(self, truth: np.ndarray, labels: pd.Series) -> None:
        Task.require_contrast(self, truth, labels)
        if (truth < self.steps).sum() < 2:
            raise StudyError(
                f"the train sample needs at least 2 spells that ended by {self.times[-1]:g}."
            )

    def strata_edges(self, labels: pd.Series) -> list[float]:
        return RegressionTask(self.target).strata_edges(labels)

    def strata(self, labels: pd.Series, edges: list[float]) -> np.ndarray:
        return RegressionTask(self.target).strata(labels, edges)

    def groups(self, truth: np.ndarray) -> np.ndarray:
        return self._ended(truth).astype(int)

    def events(self, truth: np.ndarray) -> int:
        return int(self._ended(truth).sum())

    def effective_rows(self, truth: np.ndarray) -> int:
        return max(self.events(truth), 1)

    # Steps, baseline and loss

    def answers(self, truth: np.ndarray) -> np.ndarray:
        period, step = (truth % len(self.classes))[:, None], np.arange(self.steps)
        ends = (step == period) & self._ended(truth)[:, None]
        return np.where(step < period, 0, np.where(ends, 1, NOT_ASKED))

    def from_steps(self, chances: np.ndarray) -> np.ndarray:
        return _shares(np.cumprod(1 - chances.clip(UNSEEN_CLASS, 1 - UNSEEN_CLASS), axis=1))

    def baseline(self, truth: np.ndarray, weight: np.ndarray | None, centre: Centre) -> np.ndarray:
        return self._life_table(truth, weight)

    def _life_table(self, truth: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
        """Kaplan-Meier over the periods. One that no spell reached gets the hazard of all."""
        answers, weight = self.answers(truth), np.ones(len(truth)) if weight is None else weight
        ended, at_risk = weight @ (answers == 1), weight @ (answers != NOT_ASKED)
        usual = np.full(self.steps, ended.sum() / (at_risk.sum() or 1))
        return self.from_steps(np.divide(ended, at_risk, out=usual, where=at_risk > 0)[None])[0]

    def likelihood(self, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (predicted * self._possible(truth)).sum(axis=1)

    def misses(
        self, truth: np.ndarray, predicted: np.ndarray, threshold: float | None
    ) -> np.ndarray:
        """The squared gaps between the curve and the spell, as far as the spell was seen."""
        open_at = 1 - self._possible(truth).cumsum(axis=1)[:, :-1].clip(max=1)
        seen = self._ended(truth)[:, None] | (open_at == 1)
        return ((self.survival(predicted) - open_at) ** 2 * seen).mean(axis=1)

    # Predictions

    def survival(self, predicted: np.ndarray) -> np.ndarray:
        """The probability of outlasting each of the `times`."""
        return predicted[:, :0:-1].cumsum(axis=1)[:, ::-1].clip(0, 1)

    def _curves(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ones = np.ones(len(predicted))
        return np.append(0, self.times), np.column_stack([ones, self.survival(predicted)])

    def score(self, predicted: np.ndarray) -> np.ndarray:
        """The risk: the share of the time, up to the last of the `times`, that is lost."""
        times, curves = self._curves(predicted)
        return 1 - ((curves[:, 1:] + curves[:, :-1]) * np.diff(times)).sum(axis=1) / 2 / times[-1]

    def _medians(self, predicted: np.ndarray) -> np.ndarray:
        """Beyond the last time, a spell keeps the average hazard that it had until then."""
        times, curves = self._curves(predicted)
        rows, last = np.arange(len(curves)), (curves[:, 1:-1] > 0.5).sum(axis=1)
        high, low = curves[rows, last], curves[rows, last + 1]
        within = times[last] + np.diff(times)[last] * (high - 0.5) / np.maximum(high - low, 1e-12)
        beyond = times[-1] * np.log(0.5) / np.log(low.clip(0.5, 1 - UNSEEN_CLASS))
        return np.where(low > 0.5, beyond, within)

    @property
    def probability_columns(self) -> list[str]:
        return [f"survival_{cell_text(time)}" for time in self.classes[:-1]]

    def prediction_columns(self, predicted: np.ndarray, threshold: float | None) -> pd.DataFrame:
        curves = dict(zip(self.probability_columns, self.survival(predicted).T, strict=True))
        return pd.DataFrame(
            {"prediction": self._medians(predicted), "risk": self.score(predicted), **curves}
        )

    def predicted_in(self, columns: pd.DataFrame) -> np.ndarray:
        return _shares(columns[self.probability_columns].to_numpy(float))

    @property
    def output_types(self) -> dict[str, type]:
        return dict.fromkeys(["prediction", "risk", *self.probability_columns], float)

    def adopt(self, predicted: np.ndarray, source: Task) -> np.ndarray:
        """Read the other's curves at these times, with a constant hazard between its own."""
        assert isinstance(source, SurvivalTask)
        if source.classes == self.classes:
            return predicted
        theirs, curves = source._curves(predicted)
        logs = np.log(np.maximum(curves, 1e-300))
        before = (np.searchsorted(theirs, self.times) - 1).clip(0, len(theirs) - 2)
        along = (self.times - theirs[before]) / np.diff(theirs)[before]
        return _shares(np.exp(logs[:, before] + along * np.diff(logs)[:, before]))

    def metric_input(self, predicted: np.ndarray) -> np.ndarray:
        return self.survival(predicted)

    def main_classes(self, truth: np.ndarray, weight: np.ndarray | None = None) -> list[int]:
        return []

    # Explanations and wording

    def explained(self, predicted: np.ndarray) -> np.ndarray:
        return np.column_stack([1 - (risk := self.score(predicted)), risk])

    def explained_class(self, predicted: np.ndarray) -> np.ndarray:
        return np.ones(len(predicted), dtype=int)

    def error_columns(
        self, truth: np.ndarray, predicted: np.ndarray, threshold: float | None
    ) -> pd.DataFrame:
        medians = rounded(self._medians(predicted), 3)
        return pd.DataFrame({self.target.event: self._ended(truth), "prediction": medians})

    def effect_lines(self, truth: np.ndarray, predicted: np.ndarray) -> dict[str, list[float]]:
        return {"risk": self.score(predicted).tolist()}

    def effect_label(self) -> str:
        return _("Risk")

    def plain_score(self, rows: int, cells: dict[str, Any], ours: Scores, theirs: Scores) -> str:
        if ours["concordance"] is None:
            return _("None of the {rows} scored spells was seen to end before another.", rows=rows)
        return _(
            "Of two spells among {rows}, the model gave the higher risk to the one that ended "
            "first {share} of the time; guessing gives 50%.",
            rows=rows,
            share=percent(ours["concordance"]),
        )

    def describe_target(self, events: int, rows: int) -> Iterator[str]:
        yield _(
            "Each row is a spell: a stretch of time that may or may not have ended. Of the {rows} "
            "spells, {events} were seen to end. The others count only as having "
            "lasted at least that long.",
            rows=rows,
            events=events,
        )

    def starter_lines(self, quoted: Callable[[object], str]) -> Iterator[str]:
        yield f"event: {quoted(self.target.event)}"


def _shares(survival: np.ndarray) -> np.ndarray:
    """The probability of ending in each period, and after the last."""
    return np.maximum(-np.diff(survival, prepend=1, append=0), 0)
