"""Proposals that sum up the past: the events of each table, and the table's own earlier rows."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, product, zip_longest
from typing import Any, cast

import numpy as np
import pandas as pd

from lacre.auto_features.proposal import Names, Proposal, sql_name, sql_value
from lacre.columns.calendar import EvenSteps
from lacre.columns.spans import DAY, Duration, span_of
from lacre.columns.spelling import PLAIN
from lacre.columns.text import is_number
from lacre.columns.types import Kind, decide_type
from lacre.judging.result import AutoFeature
from lacre.study.schema import Study
from lacre.table.deriving import operand_for
from lacre.table.events import EventTable
from lacre.table.rows import StudyRows
from lacre.table.time import names_periods
from lacre.tasks.task import rounded

Window = int | str | None
Entry = dict[str, Any]

_LADDER = [
    Duration.parse(f"{count} {unit}")
    for unit, counts in {
        "minute": (1, 5, 15, 30),
        "hour": (1, 3, 6, 12),
        "day": (1, 3, 7, 14, 30, 60, 90, 180),
        "year": (1, 2, 3, 5, 10, 20, 50),
    }.items()
    for count in counts
]
_CODE = re.compile(r"(?i:(^|[\W_])(id|key|code|cod|c[oó]digo|cd|sku|zip|cep)([\W_]|$))|[a-z]I[dD]$")
_MOST_PROPOSALS, _MOSTLY_FILLED = 400, 0.9
_MOST_EVENTS, _MOST_LEVELS, _MOST_GROUPS, _MANY_PERIODS = 50_000, 6, 3, 50


@dataclass
class _Past:
    """What there is to sum up in one table."""

    table: str | None
    """None for the study's own rows."""
    windows: list[Window]
    """From short to long, and then None for all of the past."""
    groups: list[list[str]]
    numbers: list[str] = field(default_factory=list)
    leading: list[str] = field(default_factory=list)
    """The number that the study asks about, if this table has it."""
    often_zero: list[str] = field(default_factory=list)
    high: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each number with a long tail, which a mean follows too far, what counts as high."""
    blank: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each number that is often blank, the condition for that."""
    categories: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each, its commonest levels, with the condition in SQL that picks each one."""
    rhythm: list[Entry] = field(default_factory=list)
    """The summaries that are about the times, or that repeat the outcome's question."""

    def at(self, column: str) -> str:
        return f"{self.table}.{column}" if self.table else column

    def add(self, study: Study, name: str, cells: pd.Series, kind: Kind) -> None:
        levels = cells.nunique()
        if kind == "number" and levels > 1:
            self.numbers.append(name)
            self.often_zero += [name] * bool(not is_number(cells) or (cells == 0).mean() > 0.2)
            if 0.02 < cells.isna().mean() < 0.98:
                self.blank[name] = {"blank": f"{sql_name(name)} is null"}
            if is_number(cells) and levels > 20 and cells.skew() > 2:
                edge = sql_value(rounded(np.array([cells.quantile(0.75)]), 2)[0])
                self.high[name] = {
                    f"above {edge}".replace("-", "minus "): f"{sql_name(name)} > {edge}"
                }
        few = kind == "number" and 2 < levels <= _MOST_LEVELS
        if levels > 1 and (few or kind in ("category", "text")):
            self.categories[name] = _common_levels(study, name, cells)

    def essentials(self) -> list[list[Entry]]:
        """What an analyst would write first: how often, how lately, and the same in each group."""
        entries = [*self.rhythm]
        for per in self.groups:
            entries += _over(self.windows[:-1], "count", self.table, per=per) if self.table else []
            for name in self.leading:
                entries += _over(self.windows, "mean", self.at(name), per=per)
        return [entries]

    @property
    def three_windows(self) -> list[Window]:
        return [self.windows[(len(self.windows) - 1) // 2], None, self.windows[0]]

    def plain(self) -> list[list[Entry]]:
        """The last value of each number, and its mean and its sum over three windows."""
        numbers = [self.at(name) for name in self.numbers]
        return [[{"last": column} for column in numbers]] + [
            [entry for column in numbers for entry in _over([window], how, column)]
            for how in ("mean", "sum")[: 1 + bool(self.table)]
            for window in self.three_windows
        ]

    def tiers(self) -> list[list[Entry]]:
        """The likeliest to help come first, so that a wide table or a short budget loses the least."""
        numbers, table = [self.at(n) for n in self.numbers], self.table
        (middle, long, short), lives = self.three_windows, _half_lives(self.windows)
        first = _fading(lives, "count", table) if table else []
        second: list[Entry] = []
        third: list[Entry] = []
        for column in numbers:
            first += _fading(lives[1:2], "mean", column)
            second += _fading(lives[::2], "mean", column)
            second += _fading(lives, "sum", column) if table else []
            for how in ("max", "min", "std", "trend"):
                third += _over([middle, long], how, column)
        notable = [
            (table or name, where)
            for name, its in [*self.high.items(), *self.blank.items()]
            for where in its.values()
        ]
        for rows, where in notable:
            second += _fading(lives, "share", rows, where=where)
            third += _fading(lives[::2], "count", rows, where=where) if table else []
        third += [{"since": self.at(name)} for name in self.often_zero]
        for name, levels in self.categories.items():
            column, rows = self.at(name), table or name
            first += _over([middle, long], "distinct", column) + [{"last": column}] * bool(levels)
            second += _over([short], "distinct", column)
            for place, where in enumerate(levels.values()):
                (second if place else first).extend(_fading(lives[1:], "share", rows, where=where))
                third += _fading(lives[:1], "share", rows, where=where)
                if table:
                    third += _fading(lives[1:2], "count", rows, where=where)
                    third += [{"since": rows, "where": where}]
        for per in self.groups if table else []:
            first += _fading(lives, "count", table, per=per)
            for column in numbers[:4]:
                second += _fading(lives, "mean", column, per=per)
            for rows, where in notable[:4]:
                second += _fading(lives, "share", rows, where=where, per=per)
        return [first, second, third]

    def feature(self, entry: Entry, names: Names) -> AutoFeature:
        (how, what), where = next(iter(entry.items())), entry.get("where")
        over = entry.get("over") or entry.get("half_life")
        picks = [*self.categories.items(), *self.high.items(), *self.blank.items()]
        tested = {sql: (name, level) for name, its in picks for level, sql in its.items()}
        column, level = tested.get(where or "", (None, None))
        words = [
            what,
            *([column] if column and self.table else []),
            level or "matching" * bool(where),
        ]
        words += [{"since": "since_last", "gap": "mean_gap"}.get(how, how)]
        words += ["half life"] * ("half_life" in entry)
        words += [f"{over} periods" if isinstance(over, int) and over > 1 else over or ""]
        words += ["period"] * (over == 1)
        if (per := entry.get("per")) is not None:
            words += ["per", *per] if per else ["overall"]
        sources = [self.at(column) if column else what]
        return AutoFeature(
            name=names.new(*words), definition=entry, section="features.history", made_from=sources
        )


def _over(windows: list[Window], how: str, what: str | None, **keys: Any) -> list[Entry]:
    keys = {key: value for key, value in keys.items() if value is not None}
    return [{how: what, **({"over": each} if each else {}), **keys} for each in windows]


def _fading(lives: list[Window], how: str, what: str | None, **keys: Any) -> list[Entry]:
    return [
        entry | {"half_life": each} for each in lives for entry in _over([None], how, what, **keys)
    ]


def _half_lives(windows: list[Window]) -> list[Window]:
    """About half of the shortest, the middle and the longest window."""
    if not (finite := [each for each in windows if each]):
        return []

    def half(window: int | str) -> Window:
        if isinstance(window, int):
            return max(window // 2, 1)
        return str(_nearest(_LADDER, Duration.parse(window).usual_seconds / 2.1))

    return [half(finite[place]) for place in (0, len(finite) // 2, -1)]


def _nearest(durations: list[Duration], seconds: float) -> Duration:
    return min(durations, key=lambda each: abs(np.log(each.usual_seconds / seconds)))


def rates(summaries: list[Proposal], names: Names) -> Iterator[Proposal]:
    """Totals of all the past grow as time goes by, and their rates do not."""
    for lapse, total in product(summaries, repeat=2):
        table = cast(Entry, lapse.feature.definition).get("since_first")
        (how, what), *others = cast(Entry, total.feature.definition).items()
        whole = how in ("count", "sum", "distinct") and {*dict(others)} <= {"where"}
        if whole and what.partition(".")[0] == table:
            parts = [total.feature.name, lapse.feature.name]
            feature = AutoFeature(
                name=names.new(parts[0], "rate"),
                definition="{} / ({} + 1)".format(*map(sql_name, parts)),
                section="derive",
                made_from=parts,
            )
            yield Proposal(feature, total.values / (lapse.values + 1))


def _common_levels(study: Study, name: str, cells: pd.Series) -> dict[str, str]:
    operand, cells = operand_for(study, name, cells)
    if operand.type == "boolean":
        return {"true": f"{sql_name(name)} = 'true'"}
    if operand.type != "text" and not is_number(cells):
        return {}
    shares = operand.typed(cells, PLAIN).value_counts(normalize=True).sort_index()
    common = shares[shares >= 0.01].nlargest(1 if len(shares) == 2 else _MOST_LEVELS)
    short = [level for level in common.index.tolist() if len(str(level)) <= 40]
    return {sql_value(v).strip("'"): f"{sql_name(name)} = {sql_value(v)}" for v in short}


def history_proposals(
    own: StudyRows, train: np.ndarray, kinds: Mapping[str, Kind], names: Names
) -> list[list[AutoFeature]]:
    """The essential proposals, the plain summaries of numbers, and the others.

    They rest on the rows at the positions `train`, and on the events before the last of those.
    `kinds` are those of the study's features, the strongest first.
    """
    groups = _groups(own, train, kinds)
    pasts = [_of_events(table, train, groups) for table in own.events.values()]
    if not own.study.snapshots:
        pasts.append(_of_own_rows(own, train, kinds, groups))
    seen: set[str] = set()

    def in_turns(lists: Sequence[list[Entry]]) -> Iterator[AutoFeature]:
        turns = zip_longest(*(product([p], its) for p, its in zip(pasts, lists, strict=True)))
        for past, entry in filter(None, chain.from_iterable(turns)):
            if repr(entry) not in seen:
                seen.add(repr(entry))
                yield past.feature(entry, names)

    def by_tiers(tiers: Callable[[_Past], list[list[Entry]]]) -> list[AutoFeature]:
        turns = map(in_turns, zip_longest(*map(tiers, pasts), fillvalue=[]))
        return list(islice(chain.from_iterable(turns), _MOST_PROPOSALS))

    return [by_tiers(each) for each in (_Past.essentials, _Past.plain, _Past.tiers)]


def _groups(own: StudyRows, train: np.ndarray, kinds: Mapping[str, Kind]) -> list[list[str]]:
    """With few periods, the history of a large group would only be a name for the period."""
    many = len(np.unique(own.line.periods[train])) >= _MANY_PERIODS
    entity = own.study.entity
    named = [*entity * (len(entity) > 1), *(n for n, kind in kinds.items() if kind == "category")]
    groups = [
        [name]
        for name in dict.fromkeys(named)
        if [name] != entity
        and not own.lineage.looks_at_other_periods([name])
        and not own.lineage.tells_target(name)
        and own[name].iloc[train].nunique() >= (3 if many else 10)
        and own.groups([name])[1][train].mean() > _MOSTLY_FILLED
    ]
    return groups[:_MOST_GROUPS] + [[]] * (many and bool(entity))


def _of_events(table: EventTable, train: np.ndarray, groups: list[list[str]]) -> _Past:
    study, name, line = table.own.study, table.name, table.own.line
    if name in study.features.exclude:
        return _Past(name, [None], [])
    before = np.flatnonzero(table.kept & (table.instants < line.times.instants[train].max()))
    some, times = before[:: len(before) // _MOST_EVENTS + 1], table.instants[before]
    ages = pd.Series(times).groupby(table.rows.groups([*table.by.values()])[0][before])
    windows = _event_windows(table.own, np.unique(times), times - ages.transform("min").to_numpy())
    # Only an entity has one group: the weather at an airport belongs to no airline.
    by = [*table.by]
    fitting = [per for per in groups if by == study.entity or {*per} <= {*table.names}]
    past = _Past(name, windows, [per for per in fitting if per != by])
    past.rhythm = [{"since": name}, *_over(windows, "count", name), {"since_first": name}]
    past.rhythm += _over(windows, "distinct", past.at(table.time))
    past.rhythm += _over(windows[-3::2], "gap", name)
    asked = None
    if (outcome := study.outcome) and study.summed_up(outcome.column)[0] == name:
        asked, where = study.summed_up(outcome.column)[1], outcome.where
        past.rhythm += _over(
            windows, outcome.how if asked else "count", outcome.column, where=where
        )
        past.rhythm += _over([None], "since", name, where=where)
        lives = _half_lives(windows)
        past.rhythm += _fading(
            lives,
            outcome.how if outcome.how in ("sum", "mean") else "count",
            outcome.column,
            where=where,
        )
        past.rhythm += _over(past.three_windows, "share", name, where=where) if where else []
        past.leading = [asked] if asked else []
    order = pd.Series(table.instants[some]).rank()
    for column in sorted(table.names, key=lambda each: each != asked):
        if column in (table.time, *table.by.values()) or past.at(column) in study.features.exclude:
            continue
        cells = table.cells(column).iloc[some].reset_index(drop=True)
        coded = bool(_CODE.search(column)) or past.at(column) in study.features.categorical
        decided = decide_type(cells)
        kind = "category" if coded and decided.kind == "number" else decided.kind
        # A column such as the number of the week only repeats the time.
        counts = kind == "number" or (decided.kind == "number" and cells.nunique() < _MANY_PERIODS)
        if not (counts and decided.apply(cells).values.rank().corr(order) > 0.98):
            past.add(table.rows.study, column, cells, kind)
    return past


def _event_windows(
    own: StudyRows, times: np.ndarray, ages: np.ndarray | None = None
) -> list[Window]:
    """Windows that grow by equal factors from a part of the horizon to a good part of the past.

    `ages` say how long after its entity's first each event came.
    """
    study, axis = own.study, own.line.axis
    if not axis.scale.dated:
        return _period_windows(len(times)) if own.line.counts_periods else [None]
    if len(times) < 2:
        return [None]
    step, span = np.diff(times).min(), np.ptp(times)
    steps = axis.calendar
    period = steps.length.usual_seconds if isinstance(steps, EvenSteps) else 0
    stated = study.outcome.within if study.outcome else None
    reach = span_of(stated) if stated else study.reach
    horizon = reach.usual_seconds if isinstance(reach, Duration) else (reach or 1) * period
    least = max(step, horizon / 4, span / 10_000)
    if horizon and span > 20 * horizon > 100 * DAY:
        least = max(least, horizon)
    # A longer window would still be filling up for most train rows, and so would tell their date.
    longest = span / 2.5
    if ages is not None and ages.any():
        longest = min(longest, max(np.quantile(ages[ages > 0], 0.9), 16 * least))
    factor = max(2.0, (longest / least) ** (1 / 4))
    usable = [each for each in _LADDER if 0.9 * step <= each.usual_seconds <= longest]
    chosen = {_nearest(usable, wanted) for wanted in least * factor ** np.arange(5) if usable}
    if isinstance(reach, Duration) and step <= horizon < span:
        chosen = {reach, *(d for d in chosen if not 0.7 < d.usual_seconds / horizon < 1.4)}
    return [*(str(each) for each in sorted(chosen, key=lambda d: d.usual_seconds)), None]


def _period_windows(periods: int) -> list[Window]:
    return [*(count for count in (2, 4, 12, 52) if count < periods), None]


def _of_own_rows(
    own: StudyRows, train: np.ndarray, kinds: Mapping[str, Kind], groups: list[list[str]]
) -> _Past:
    study, line = own.study, own.line
    by_period = line.counts_periods and (names_periods(line.axis) or not line.axis.scale.dated)
    times = np.unique(line.periods[train] if by_period else line.times.instants[train])
    windows = _period_windows(len(times)) if by_period else _event_windows(own, times)
    past = _Past(None, windows, groups)
    # Between moments, only the study can say whether an earlier row's target was known yet.
    if not (study.outcome or study.event) and (by_period or study.forecast):
        today = own.today.iloc[train]
        kind: Kind = "number" if own.event or is_number(today) else "category"
        past.add(study, study.target, today, kind)
        past.rhythm = _over(windows[-1:], "count", study.target)
        if kind == "number":
            past.rhythm += [{"last": study.target}, *_over(windows, "mean", study.target)]
            past.leading = [study.target]
    for name, kind in kinds.items():
        of_the_row = name != study.now_column and not own.lineage.looks_at_other_periods([name])
        if study.entity and of_the_row and kind in ("number", "category"):
            cells = own.present(name).iloc[train]
            # What never changes for an entity, such as its place of birth, has no past to sum up.
            if cells.groupby(own.groups(study.entity)[0][train]).nunique().max() > 1:
                past.add(study, name, cells, kind)
    return past
