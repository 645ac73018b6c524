"""A study: what to predict, from which table, and how to judge it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidationError, field_validator, model_validator

from lacre.columns.errors import StudyError, did_you_mean
from lacre.columns.names import Codes
from lacre.columns.series_names import AHEAD, SCALED_METRIC, SERIES_COLUMNS, series_column
from lacre.columns.spans import Span, span_of
from lacre.study.code import Code, set_aside
from lacre.study.faults import explain
from lacre.study.formula import parse_formula
from lacre.study.sections.base import (
    AlsoByName,
    OneOrMore,
    Positive,
    Schedule,
    Section,
    Share,
    TaskName,
    Value,
    as_list,
)
from lacre.study.sections.data import Data, Query, Reading
from lacre.study.sections.deciding import (
    Bound,
    Ranking,
    StatedRegression,
    deciding_columns,
    deciding_faults,
)
from lacre.study.sections.events import AS_OF, Events, Outcome, Snapshots
from lacre.study.sections.gate import Gate
from lacre.study.sections.models import Listed, ThresholdAim
from lacre.study.sections.score import Notify, Score, hide_address
from lacre.study.sections.split import Backtest, Resample, Split
from lacre.study.sections.table import OF_EVENTS_ALONE, Clean, Features, Forecast, Sql

NAME = re.compile(r"\w[\w.-]{0,99}")
_SQL_WORD = re.compile(r""""((?:[^"]|"")+)"|'[^']*'|(\w+)""")

Models = Annotated[OneOrMore[Annotated[Listed, AlsoByName()]], Field(min_length=1, max_length=200)]


class Study(Section):
    """The keys of a study file, as keyword arguments. A fault raises `StudyError`."""

    name: str = "study"
    """DAG id, MLflow experiment and registered model. Default: the file's stem."""
    schedule: Schedule | None = None
    """A cron line or a preset such as "@weekly". Default: manual."""
    data: Data = Field(default_factory=Data)
    events: dict[str, Events] = {}
    """Lists of things that happened, by a name of your choice."""
    snapshots: Snapshots | None = None
    recode: dict[str, dict[Value | None, Value | None]] = {}
    """For each column, values to replace, as in party: {PMDB: MDB}. null is a blank."""
    derive: dict[str, Sql] = {}
    """New columns, each a SQL expression over one row, as in "spending / population"."""
    target: str = ""
    """The column to predict."""
    outcome: Outcome | None = None
    task: TaskName | None = None
    positive: OneOrMore[Value] | None = None
    """Default: the rarer class. A list is merged into `positive`, against `other`."""
    classes: Annotated[list[Value], Field(min_length=2)] | None = None
    """The order of an ordinal target's classes, from the lowest to the highest."""
    event: str | None = None
    """For a target of durations: the column that is true where the spell has ended."""
    times: Annotated[OneOrMore[Positive], Field(min_length=1, max_length=30)] | None = None
    """The durations at which survival is predicted. Default: up to ten, chosen from the data."""
    unit: Literal["years", "months", "weeks", "days", "hours"] | None = None
    """What the durations count. A time split needs it."""
    target_transform: Literal["log"] | None = None
    forecast: Forecast | None = None
    id: OneOrMore[str] = []
    """What identifies a row from run to run."""
    entity: OneOrMore[str] = []
    """Whose rows are not independent. Default: the group column."""
    weight: str | None = None
    features: Features = Field(default_factory=Features)
    formula: str | None = None
    """Instead of target and features, as in "mpg ~ . - model"."""
    clean: Clean = Field(default_factory=Clean)
    split: Split = Field(default_factory=Split)
    resample: Resample | None = None
    backtest: Backtest | None = None
    metric: str | None = None
    """What selection aims at. Default: log_loss, rmse, mase, rps or integrated_brier."""
    interval: Annotated[float, Field(ge=0.5, le=0.99)] = 0.9
    """For a number: the share of true values that a prediction's interval should hold."""
    threshold: Share | ThresholdAim | str | None = None
    models: Models | None = None
    """Default: the built-in portfolio and its blend."""
    budget: Positive | None = None
    """Seconds of fitting, summed over tasks. Default: a fixed amount of work."""
    refit: bool | Literal["all"] = True
    slices: OneOrMore[str] = []
    gate: Gate = Field(default_factory=Gate)
    ranking: Ranking | None = None
    equivalence: Bound | None = None
    effects: StatedRegression | None = None
    """A regression stated in advance, as in "elected ~ incumbent + age"."""
    reference: dict[str, Value] = {}
    """For a category in effects, the level that the others are compared with."""
    learning_curve: bool = False
    """Whether to measure how the score grows with the number of train rows."""
    score: Score | None = None
    notify: Notify | None = None
    language: Literal["en", "pt"] = "en"
    seed: Annotated[int, Field(ge=0, lt=2**30)] = 0

    _file: Path | None = PrivateAttr(default=None)
    _text: str | None = PrivateAttr(default=None)
    _made_from: dict[str, list[str]] = PrivateAttr(default={})
    _code: Code = PrivateAttr(default_factory=Code)

    def __init__(self, /, **keys: Any) -> None:
        keys, code = set_aside(keys)
        try:
            super().__init__(**keys)
        except ValidationError as error:
            raise StudyError(explain(error)) from None
        self._code = code

    @model_validator(mode="before")
    @classmethod
    def _expand_formula(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(given.get("formula"), str):
            return given
        features = given.get("features") or {}
        if not isinstance(features, dict):
            return given
        if given.get("target") or features.get("include") or features.get("exclude"):
            raise ValueError("formula replaces target, features.include and features.exclude")
        try:
            formula = parse_formula(given["formula"])
        except ValueError as error:
            raise ValueError(f"formula: {error}") from None
        if formula.include is None:
            features = {**features, "exclude": formula.exclude}
        else:
            kept = [name for name in formula.include if name not in formula.exclude]
            features = {**features, "include": kept}
        return {**given, "formula": None, "target": formula.target, "features": features}

    @model_validator(mode="before")
    @classmethod
    def _implied_by_events(cls, given: Any) -> Any:
        """Snapshots bring their own time and id, and an outcome says when it is known."""
        if not isinstance(given, dict):
            return given
        snapshots, outcome, split = (
            given.get(key) or {} for key in ("snapshots", "outcome", "split")
        )
        if snapshots and isinstance(snapshots, dict) and isinstance(split, dict):
            entity = given.get("entity") or []
            key = [*([entity] if isinstance(entity, str) else entity), AS_OF]
            if split.get("by", "time") == "time":
                split = {"by": "time", "column": AS_OF, **split}
            given = {**given, "id": given.get("id") or key, "split": split}
        if isinstance(outcome, dict) and outcome.get("within") and not given.get("forecast"):
            given = {**given, "forecast": {"known_after": outcome["within"]}}
        return given

    @model_validator(mode="before")
    @classmethod
    def _implied_by_horizons(cls, given: Any) -> Any:
        """A row is known by its origin and its horizon, and a forecast needs the latest rows."""
        if not isinstance(given, dict) or not Forecast.has_horizons(given.get("forecast")):
            return given
        split = dict(given["split"]) if isinstance(given.get("split"), dict | Split) else {}
        key = given.get("id") or [
            *as_list(given.get("entity") or []),
            *as_list(split.get("column")),
        ]
        key = [name for name in as_list(key) if name not in (None, AHEAD)]
        return {"refit": "all", **given, "id": [*key, AHEAD]}

    @field_validator("name")
    @classmethod
    def _usable_name(cls, name: str) -> str:
        if not NAME.fullmatch(name) or ".." in name:
            raise ValueError(f"'{name}' may hold only letters, digits, '_', '-' and single dots")
        return name

    @field_validator("threshold", mode="before")
    @classmethod
    def _probability(cls, value: Any) -> Any:
        if isinstance(value, int | float) and not 0 <= value <= 1:
            raise ValueError(f"{value} is not a probability between 0 and 1")
        return value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for fault in self._faults():
            raise ValueError(fault)
        return self

    def _faults(self) -> Iterator[str]:
        if self.features.include is not None and not all(
            map(self.is_of_events, self.features.exclude)
        ):
            yield "features: give include or exclude, not both"
        if not self.target:
            yield "target is required: name the column to predict"
        yield from deciding_faults(self.ranking, self.effects, self.target)
        yield from self._spell_faults()
        if self.reference and not self.effects:
            yield "reference chooses the levels that effects compares with; state effects too"
        if self.classes and len({str(c).casefold() for c in self.classes}) < len(self.classes):
            yield "classes names a class twice"
        if self.positive == []:
            yield "positive is empty"
        for key, column in self.named_columns():
            barred = key in ("id", "entity", "weight", "split.column", "features.include", "models")
            if barred and column.strip().casefold() == self.target.strip().casefold():
                yield f"{key} names the target '{column}'"
        names = [model.name for model in self.models or []]
        for model in self.models or []:
            if names.count(model.name) > 1:
                yield f"models: two are named '{model.name}'; give each its own name"
            if (model.name == "baseline") != (model.learner == "baseline"):
                yield "models: the name 'baseline' belongs to the baseline learner, and it alone"
        yield from self._event_faults()
        yield from self._horizon_faults()
        in_time = {
            "events": self.events and not self.snapshots,
            "features.lags": self.features.lags,
            "features.history": self.features.history,
            "forecast": self.forecast,
            "backtest": self.backtest,
        }
        for key, given in in_time.items():
            if given and not self.time_column:
                yield f"{key} needs a time split: set split.by: time"
        if self.resample and self.time_column:
            yield "resample would mix past and future; in a time split, use backtest"
        if self.features.auto and (self.resample or self.split.in_sample):
            yield (
                "features.auto chooses on the train rows, which resample and split.by: none would "
                "then score. Run once with a plain split, and paste the features that it keeps"
            )
        if self.equivalence and self.split.in_sample:
            yield "equivalence needs rows that the model has not seen; use resample or a split"
        kept_whole = self.time_column or self.split.in_sample
        for name, group in {}.items() if kept_whole else self.features.groups.items():
            if not (self.split.column and set(self.split.column) <= set(group.per)):
                yield (
                    f"features.groups.{name} would carry the sealed rows' values into train, since "
                    "the split cuts its groups. Split by time, or by a column that is under its "
                    f"per, as in split: {{by: group, column: {(group.per or ['district'])[0]}}}"
                )
        if self.resample and self.split.in_sample:
            yield "resample needs a split; for all rows, set split.sizes: {train: 0.7, test: 0.3}"

    def _horizon_faults(self) -> Iterator[str]:
        if self.features.known_ahead and not self.reach:
            yield "features.known_ahead needs forecast.steps, forecast.ahead or forecast.within"
        if self.needs_scale and not self.reach:
            yield "mase needs forecast.steps, forecast.ahead or forecast.within"
        if not self.by_horizon:
            return
        for key, given in {
            "snapshots": self.snapshots,
            "features.groups": self.features.groups,
        }.items():
            if given:
                yield f"{key} takes one horizon, as in forecast: {{ahead: 3}}"
        if self.target_transform:
            yield "with several horizons each series gets a scale of its own; leave target_transform out"

    def _spell_faults(self) -> Iterator[str]:
        if not self.event:
            return
        outcome = {self.target.casefold(), self.event.casefold()}
        if len(outcome) < 2:
            yield "event names the target; it must be the column that says whether a spell ended"
        if self.forecast:
            yield "a spell says itself when it is known, so leave forecast and outcome out"
        past = [*self.features.lags, *(each.column for each in self.features.history.values())]
        if outcome & {name.casefold() for name in past}:
            yield (
                f"lags and history cannot use '{self.target}' or '{self.event}', since an earlier "
                "spell may still have been open"
            )
        if self.effects and self.event in parse_formula(self.effects).columns:
            yield f"effects uses the event '{self.event}' as if it were known beforehand"

    def _event_faults(self) -> Iterator[str]:
        for name in self.events:
            if not re.fullmatch(r"\w+", name):
                yield f"events: the name '{name}' may hold only letters, digits and '_'"
        if self.snapshots and not self.entity:
            yield "snapshots needs an entity: name the column that says whose each event is"
        if self.snapshots and not any(
            set(e.keys(self.entity)) >= set(self.entity) for e in self.events.values()
        ):
            yield "snapshots needs a table under events whose `by` names the entity"
        if self.snapshots and self.time_column != AS_OF:
            yield f"snapshots are split by time; leave out split.by and split.column, or name {AS_OF}"
        if self.outcome and self.forecast != Forecast(known_after=self.outcome.within):
            yield "outcome says how far ahead the target lies, so leave forecast out"
        summaries: dict[str, Any] = {
            f"features.history.{n}": e for n, e in self.features.history.items()
        }
        for key, entry in (summaries | ({"outcome": self.outcome} if self.outcome else {})).items():
            table, column = self.summed_up(entry.column)
            if table is None and key == "outcome":
                hint = did_you_mean(entry.column, self.events) if self.events else ""
                yield f"outcome: '{entry.column}' is no table under events. {hint}".rstrip(". ")
            if table and not column and entry.how not in (*OF_EVENTS_ALONE, "any"):
                yield f"{key}: {entry.how} needs a column, as in {table}.amount"

    def summed_up(self, written: str) -> tuple[str | None, str | None]:
        """The event table and the column in `purchases.amount`, `purchases` or a plain `amount`."""
        table, _, column = written.partition(".")
        return (table, column or None) if table in self.events else (None, written)

    def is_of_events(self, written: str) -> bool:
        return self.summed_up(written)[0] is not None

    def of_events(self, name: str) -> "Study":
        """An event table as a study of its own, which reads, joins, derives and filters it."""
        entry = self.events[name]
        study = Study.model_construct(
            data=Data.model_construct(
                **{key: getattr(entry, key) for key in (*Reading.model_fields, "join")}
            ),
            target=entry.time,
            entity=list(entry.keys(self.entity).values()),
            recode=entry.recode,
            derive=entry.derive,
            clean=Clean(where=entry.where),
            split=Split(zone=self.split.zone),
        )
        study._file = self._file
        return study

    @property
    def readings(self) -> dict[str, Reading]:
        """Every table that the study reads, by its key."""
        found: dict[str, Reading] = {}
        tables: dict[str, Data | Events] = {f"events.{n}": each for n, each in self.events.items()}
        for key, table in [("data", self.data), *tables.items()]:
            found |= {key: table} | {
                f"{key}.join[{n}]": join for n, join in enumerate(table.join, 1)
            }
        return found

    def named_columns(self) -> list[tuple[str, str]]:
        """Every column that the study mentions, with the key that mentions it."""
        mentions = {
            "target": [self.target],
            "event": [self.event] if self.event else [],
            "reference": list(self.reference),
            "id": self.id,
            "entity": self.entity,
            "weight": [self.weight] if self.weight else [],
            "split.column": self.split.column,
            "features.include": self.features.include or [],
            **{
                key: [name for name in names if self.summed_up(name)[0] is None]
                for key, names in self.features.marked.items()
            },
            "features.text": self.features.text,
            "features.lags": list(self.features.lags),
            "features.known_ahead": self.features.known_ahead,
            "forecast.known_at": [self.known_at] if self.known_at else [],
            **{
                f"features.history.{name}": [
                    *[history.column] * (self.summed_up(history.column)[0] is None),
                    *(history.per or []),
                ]
                for name, history in self.features.history.items()
            },
            **{
                f"data.join[{number}]": [*join.keys, *(join.times or ())[:1]]
                for number, join in enumerate(self.data.join, 1)
            },
            **{
                f"events.{name}.by": list(each.keys(self.entity))
                for name, each in self.events.items()
            },
            **{
                f"features.groups.{name}": [group.column, *group.per]
                for name, group in self.features.groups.items()
            },
            "data.missing": self.data.missing_columns,
            "recode": list(self.recode),
            "clean.keep": list(self.clean.keep),
            "clean.drop": list(self.clean.drop),
            "slices": self.slices,
            **deciding_columns(self.ranking, self.effects),
            "models": [name for model in self.models or [] for name in model.columns],
        }
        return [(key, name) for key, names in mentions.items() for name in names]

    def require_source(self) -> str | Query | None:
        """Snapshots need none."""
        if self.data.source is None and not self.snapshots:
            raise StudyError(
                "data.source is required: name the file, the URL or the query to read."
            )
        return self.data.source

    @property
    def file(self) -> Path | None:
        return self._file

    @property
    def code(self) -> Code:
        return self._code

    @property
    def text(self) -> str:
        """The study as its author wrote it; JSON, which is also YAML, if it had no file."""
        if self._text:
            return hide_address(self._text)
        return self.model_dump_json(exclude_defaults=True, indent=2)

    @property
    def folder(self) -> Path:
        """What relative paths start from."""
        return self._file.parent if self._file else Path.cwd()

    @property
    def entity_columns(self) -> list[str]:
        return self.entity or self.split.group_columns

    @property
    def time_column(self) -> str | None:
        return self.split.time_column

    @property
    def lag_columns(self) -> dict[str, tuple[str, Span]]:
        """Each lag's name, with the column that it copies and how far back."""
        return {
            f"{name}_lag{str(back).replace(' ', '_')}": (name, span_of(back))
            for name, lags in self.features.lags.items()
            for back in lags
        }

    @property
    def known_ahead_columns(self) -> dict[str, str]:
        """Each column that is read at the predicted period, by the name that it gets."""
        return {f"{name}_ahead": name for name in self.features.known_ahead}

    @property
    def reach(self) -> Span | None:
        """How far on Lacre itself looks for the target; with several horizons, the last of them."""
        horizons = self.forecast.horizons if self.forecast else []
        return span_of(horizons[-1]) if horizons else None

    @property
    def by_horizon(self) -> bool:
        """Whether each row is asked about several horizons, which the column `ahead` tells apart."""
        return Forecast.has_horizons(self.forecast)

    @property
    def sums_periods(self) -> bool:
        """Whether the target is about all the periods up to the horizon, and not that one alone."""
        return bool(self.forecast and self.forecast.within)

    @property
    def needs_scale(self) -> bool:
        """Whether MASE is wanted."""
        return self.by_horizon or SCALED_METRIC in (
            self.metric,
            *self.gate.at_least,
            *self.gate.at_most,
        )

    def listed(self, learner: str) -> Listed | None:
        return next((model for model in self.models or [] if model.learner == learner), None)

    @property
    def known_at(self) -> str | None:
        return self.forecast.known_at if self.forecast else None

    @property
    def now_column(self) -> str | None:
        """Where today's value goes, when the forecast replaces the target by a later one."""
        return f"{self.target}_now" if self.reach else None

    @property
    def expression_words(self) -> set[str]:
        """Every word and quoted name in the study's SQL: the columns that it reads, and more."""
        wheres = [self.clean.where, *(model.where for model in self.models or [])]
        wheres += [history.where for history in self.features.history.values()]
        found = _SQL_WORD.findall(" ".join([*self.derive.values(), *filter(None, wheres)]))
        return {quoted.replace('""', '"') or bare for quoted, bare in found} - {""}

    def missing_in(self, column: str) -> Codes:
        """The codes for "missing" in a column. What Lacre computes is never such a code."""
        if column in self.lag_columns:
            return self.missing_in(self.lag_columns[column][0])
        if column == self.now_column:
            return self.missing_in(self.target)
        if column in self.known_ahead_columns:
            return self.missing_in(self.known_ahead_columns[column])
        computed = column in self.derive or column in self.features.history
        computed |= column in self.features.groups
        computed |= self.needs_scale and column in self._series_columns
        computed |= bool(self.outcome) and column == self.target
        return [] if computed else self.data.missing_in(column)

    @property
    def _series_columns(self) -> set[str]:
        unusual = (f"{name}_unusual" for name in self.known_ahead_columns)
        return {AHEAD, *unusual, *(series_column(self.target, what) for what in SERIES_COLUMNS)}

    @property
    def proposes_history(self) -> bool:
        auto = self.features.auto
        by_default = self.events or (self.forecast and self.forecast.steps)
        return bool(self.time_column and (by_default if auto is None else auto))

    @property
    def proposes_features(self) -> bool:
        if self.features.auto is not None:
            return self.features.auto
        left_to_lacre = self.models is None and self.features.include is None
        return self.proposes_history or (
            left_to_lacre and not (self.resample or self.split.in_sample)
        )

    def is_automatic(self, name: str) -> bool:
        return name in self._made_from

    def as_written(self, columns: Iterable[str]) -> list[str]:
        """These columns, with each automatic feature replaced by what it is made from."""
        return [source for name in columns for source in self._made_from.get(name, [name])]

    @property
    def moving_features(self) -> list[str]:
        """The automatic features that move with time by their nature.

        They sum up all of the past, or a group, which at any one time has a single value.
        """
        return [
            name
            for name, entry in self.features.history.items()
            if self.is_automatic(name) and (entry.accumulates or entry.per is not None)
        ]

    @property
    def promotion(self) -> str:
        return self.gate.promote or ("not_worse" if self.schedule else "better")
