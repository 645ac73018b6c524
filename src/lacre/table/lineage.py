"""What each column is made from. Mistakes in the study's names are found here, before any work."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from lacre.columns.errors import StudyError, did_you_mean, listing
from lacre.columns.names import fold
from lacre.columns.series_names import AHEAD
from lacre.study.schema import Study
from lacre.table.steps import Step, step_kinds

if TYPE_CHECKING:
    from lacre.table.rows import StudyRows


@dataclass(frozen=True)
class Lineage:
    study: Study
    names: list[str]
    """Of every column: those read, then those joined, then those built."""
    steps: dict[str, Step]
    """For each column that is not read, the step that makes it."""

    @classmethod
    def of(cls, own: "StudyRows") -> "Lineage":
        study, names = own.study, {fold(name): name for name in own.given}
        steps: dict[str, Step] = {}
        for step in (step for kind in step_kinds() for step in kind.all_in(own)):
            if taken := [name for name in step.outputs if fold(name) in names]:
                raise StudyError(step.clash(listing(taken)))
            names |= {fold(name): name for name in step.outputs}
            steps |= dict.fromkeys(step.outputs, step)
        columns = [*own.given, *steps]
        known = set(columns)
        for key, name in study.named_columns():
            if name not in known:
                raise StudyError(f"{key} '{name}' is not a column. {did_you_mean(name, columns)}")
        for step in steps.values():
            step.bind(columns)
        lineage = cls(study, columns, steps)
        lineage._refuse_cycles()
        return lineage

    def _needs(self, name: str) -> list[str]:
        step = self.steps.get(name)
        return [*step.inputs, *step.looks_back_at] if step else []

    def _same_row(self, name: str) -> list[str]:
        """Today's value of a forecast's target is no part of the target that is predicted."""
        step = self.steps.get(name)
        return step.inputs if step and name != self.study.now_column else []

    def _refuse_cycles(self) -> None:
        try:
            TopologicalSorter({name: self._needs(name) for name in self.steps}).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            chain = ", which needs ".join(f"'{name}'" for name in cycle[1:])
            why = f"the columns form a cycle: '{cycle[0]}' needs {chain}. Take one link out."
            raise self.steps[cycle[0]].fault(why) from None
        study = self.study
        for name in filter(None, [study.time_column, *study.entity, self.study.known_at]):
            if self.looks_at_other_periods([name]):
                raise StudyError(f"'{name}' places the rows, so it cannot be made from history.")
        if not study.outcome and self.looks_at_other_periods([study.target]):
            raise StudyError(
                f"target '{study.target}' is made from lags or history, which Lacre builds only "
                "for features. To predict a later value, use forecast."
            )

    def behind(
        self, names: Iterable[str], needs: Callable[[str], Iterable[str]] | None = None
    ) -> set[str]:
        """These columns, and all that they are made from."""
        found, waiting = set(), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += (needs or self._needs)(name)
        return found

    def looks_at_other_periods(self, names: Iterable[str]) -> bool:
        return any(self.steps[name].over_time for name in self.behind(names) & {*self.steps})

    def _made_from(self, sources: set[str]) -> list[str]:
        return [
            name
            for name in self.names
            if name != self.study.target and self.behind([name], self._same_row) & sources
        ]

    @cached_property
    def from_target(self) -> list[str]:
        """The columns that depend on their own row's target, or on when it came. Never features."""
        return self._made_from(
            {self.study.target, *filter(None, [self.study.known_at, self.study.event])}
        )

    @cached_property
    def beside_target(self) -> list[str]:
        """What a derived target is made from, and whatever else is made from that."""
        study = self.study
        parts = self.behind(
            [study.target, *filter(None, [study.event])],
            lambda n: self._same_row(n) if n in study.derive else (),
        )
        parts -= {study.target, study.time_column, *study.entity_columns}
        return [name for name in self._made_from(parts) if name not in self.from_target]

    @cached_property
    def by_horizon(self) -> list[str]:
        """The columns that depend on how far ahead a question looks."""
        return self._made_from({AHEAD}) if self.study.by_horizon else []

    def tells_target(self, name: str) -> bool:
        return name in (self.study.target, *self.from_target, *self.beside_target)

    def arrives_late(self, name: str) -> bool:
        """Whether a column's value is known only when `known_after` or `known_at` says."""
        return bool(self.study.forecast and not self.study.reach) and self.tells_target(name)
