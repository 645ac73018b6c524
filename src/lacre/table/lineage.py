"""What each column is made from. Mistakes in the study's names are found here, before any work."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from lacre.columns.errors import StudyError, did_you_mean
from lacre.columns.names import fold
from lacre.study.schema import Study
from lacre.table.expressions import Expression, parse
from lacre.table.joins import JoinedTable, refuse_clash


@dataclass(frozen=True)
class Origin:
    same_row: tuple[str, ...] = ()
    """The columns of its own row that a column depends on."""
    over_time: str | None = None
    """The column whose known values it copies or sums up."""


@dataclass(frozen=True)
class Lineage:
    study: Study
    origins: dict[str, Origin]
    """Of every column: those read, then those joined, then those built."""
    joins: dict[str, JoinedTable]
    """For each joined column, its table."""
    expressions: dict[str, Expression]
    where: Expression | None

    @classmethod
    def of(cls, study: Study, read: Iterable[str], joined: list[JoinedTable]) -> "Lineage":
        origins = dict.fromkeys(read, Origin())
        joins: dict[str, JoinedTable] = {}
        for table in joined:
            refuse_clash(table, {fold(name): name for name in origins})
            origins |= dict.fromkeys(table.columns, Origin(tuple(table.our_keys)))
            joins |= dict.fromkeys(table.columns, table)
        names = _all_names(study, list(origins))
        expressions = {n: parse(f"derive.{n}", sql, names) for n, sql in study.derive.items()}
        origins |= {n: Origin(tuple(each.columns.values())) for n, each in expressions.items()}
        time = tuple(filter(None, [study.time_column]))
        for name, (source, _) in study.lag_columns.items():
            origins[name] = Origin((*study.entity, *time), source)
        for name, history in study.features.history.items():
            per = study.entity if history.per is None else history.per
            origins[name] = Origin((*per, *time), history.column)
        if study.now_column:
            origins[study.now_column] = Origin((), study.target)
        where = parse("clean.where", study.clean.where, names) if study.clean.where else None
        lineage = cls(study, origins, joins, expressions, where)
        lineage._refuse_cycles()
        return lineage

    def _needs(self, name: str) -> list[str]:
        origin = self.origins[name]
        return [*origin.same_row, *filter(None, [origin.over_time])]

    def _refuse_cycles(self) -> None:
        try:
            TopologicalSorter({name: self._needs(name) for name in self.origins}).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            chain = ", which needs ".join(f"'{name}'" for name in cycle[1:])
            key = self.study.built_columns.get(cycle[0]) or self.joins[cycle[0]].key
            why = f"the columns form a cycle: '{cycle[0]}' needs {chain}. Take one link out."
            first = self.expressions.get(cycle[0])
            raise (first.fault(why) if first else StudyError(f"{key}: {why}")) from None
        study = self.study
        for name in filter(None, [study.time_column, *study.entity]):
            if self.looks_at_other_periods([name]):
                raise StudyError(f"'{name}' places the rows, so it cannot be made from history.")
        if self.looks_at_other_periods([study.target]):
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
        return any(self.origins[name].over_time for name in self.behind(names))

    def _made_from(self, sources: set[str]) -> list[str]:
        return [
            name
            for name in self.origins
            if name != self.study.target
            and self.behind([name], lambda each: self.origins[each].same_row) & sources
        ]

    @property
    def from_target(self) -> list[str]:
        """The columns that depend on their own row's target. They are never features."""
        return self._made_from({self.study.target})

    @property
    def beside_target(self) -> list[str]:
        """What a derived target is made from, and whatever else is made from that."""
        study = self.study
        parts = self.behind(
            [study.target], lambda n: self.origins[n].same_row if n in study.derive else ()
        )
        parts -= {study.target, study.time_column, *study.entity_columns}
        never = self.from_target
        return [name for name in self._made_from(parts) if name not in never]

    def delay(self, source: str) -> int:
        """How many periods back the latest known value of a column lies."""
        study = self.study
        if not study.forecast or not study.forecast.known_after:
            return 1
        late = source in (study.target, *self.from_target, *self.beside_target)
        return study.horizon if late else 1


def _all_names(study: Study, present: list[str]) -> list[str]:
    names = {fold(name): name for name in present}
    for key, built in (
        ("derive", study.derive),
        ("features.lags", study.lag_columns),
        ("features.history", study.features.history),
        ("forecast", filter(None, [study.now_column])),
    ):
        for name in built:
            if fold(name) in names:
                raise StudyError(f"{key} would make '{name}', which is already a column.")
            names[fold(name)] = name
    columns = [*present, *study.built_columns]
    known = set(columns)
    for key, name in study.named_columns():
        if name not in known:
            raise StudyError(f"{key} '{name}' is not a column. {did_you_mean(name, columns)}")
    return columns
