"""A first study for a file with one row for each thing that happened to someone."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from lacre.actions.starter.draft import TIME_WORDS, Draft, RowTime, quoted
from lacre.audit.column_roles import named_as_id, words_of
from lacre.columns.spans import DAY
from lacre.columns.text import is_number

_SOMEONE = {
    *("customer", "cust", "client", "user", "household", "account", "member", "donor", "patient"),
    *("person", "player", "student", "subscriber", "voter", "country", "ccode"),
    *("cliente", "usuario", "usuário", "cpf", "cnpj", "paciente", "aluno", "doador", "pessoa"),
}
_AMOUNTS = {"amount", "value", "spend", "spent", "revenue", "sales", "total", "valor", "vl"}
# How far to look ahead, in days and in words, and the step between snapshots that suits it.
_HORIZONS = [
    (1, "1 day", "day"),
    (7, "7 days", "week"),
    (30, "30 days", "month"),
    (90, "90 days", "month"),
    (365, "1 year", "year"),
]


@dataclass(frozen=True)
class Events:
    draft: Draft
    time: RowTime
    entities: list[str]
    """The columns that may say whose event it is, the likeliest first."""
    target: str | None
    days: pd.DataFrame
    """Each day on which an entity had an event."""
    panel: bool
    """Whether some column's values each have one row for each period, and no more."""

    @property
    def likely(self) -> bool:
        """Whether the file looks like events, rather than merely allowing that reading."""
        rows, entity = self.draft.rows, self.entities[0]
        someone, dated = words_of(entity) & _SOMEONE, _gaps(self.days).min() < 28
        if self.panel or self.time.distinct < 12:
            return False
        if self.target in rows:
            # It may be each row's own target, so only a plain list of payments counts.
            paid = words_of(str(self.target)) & _AMOUNTS
            return bool(paid and someone and dated) and len(rows.columns) <= 12
        # A bare year may be that of a birth, or the one in which a house was built.
        stamped = words_of(self.time.name) <= {*TIME_WORDS, "id"}
        return bool(dated or (stamped and (someone or named_as_id(entity))))

    def lines(self) -> Iterator[str]:
        entity, *others = self.entities
        rivals = f"; or {', '.join(map(quoted, others[:3]))}" if others else ""
        yield f"entity: {quoted(entity)}  # whose events they are{rivals}"
        yield "events:"
        yield "  events:  # features are named after it; choose a better name, such as purchases"
        yield from self.draft.source_lines("    ")
        yield from self.time.derive_lines("    ")
        yield f"    time: {quoted(self.time.name)}  # when each event became known"
        within, every = self._horizon()
        yield f"snapshots: {{every: {every}}}  # how often each {quoted(entity)} is asked about"
        if self.target in self.draft.rows:
            yield f"target: {quoted(f'future_{self.target}')}"
            yield f"outcome: {{sum: {quoted(f'events.{self.target}')}, within: {within}}}"
        else:
            yield f"target: {quoted(self.target or 'another_event')}"
            yield f"outcome: {{any: events, within: {within}}}  # or count; `where` picks some events"
        yield "# features: {exclude: [events.refunded]}  # any column that was filled in after `time`"
        yield "ranking: {top: 0.1}  # selects the highest tenth"
        yield "score: {output: ranked.csv}  # written by `lacre score`"

    def _horizon(self) -> tuple[str, str]:
        """The shortest that covers the usual wait, if the list is long enough to judge it."""
        room = (self.days["day"].max() - self.days["day"].min()) / 6
        fitting = [each for each in _HORIZONS if each[0] <= room] or _HORIZONS[:1]
        wait = _gaps(self.days).quantile(0.75)
        return next((each for each in fitting if each[0] >= wait), fitting[-1])[1:]


def events_in(draft: Draft, target: str | None) -> Events | None:
    """None unless the rows have a time, and a column whose values come back at other times."""
    time, rows = draft.time, draft.rows
    if not time or (target in rows and not is_number(rows[target])):
        return None
    day, found = time.times.clock // DAY, {}
    for name, count in draft.labels(target).items():
        named = bool(words_of(name) & _SOMEONE), named_as_id(name)
        if count >= 10 and (any(named) or not is_number(rows[name])):
            days = pd.DataFrame({"whose": rows[name], "day": day}).dropna().drop_duplicates()
            if len(days) >= 1.2 * count:
                found[name] = (*named, count), days.sort_values("day")
    entities = sorted(found, key=lambda name: found[name][0], reverse=True)
    if not found:
        return None
    panel = any(len(days) > 0.99 * len(rows) and _regular(days) for _rank, days in found.values())
    return Events(draft, time, entities, target, found[entities[0]][1], panel)


def _gaps(days: pd.DataFrame) -> pd.Series:
    return days.groupby("whose", observed=True)["day"].diff().dropna()


def _regular(days: pd.DataFrame) -> bool:
    gaps = _gaps(days)
    return bool(((gaps / gaps.median() - 1).abs() < 0.12).mean() > 0.8)
