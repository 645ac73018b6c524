"""Which columns are features, and of what type."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.frames import cells_of, frame_of
from lacre.columns.names import Missing
from lacre.columns.prose import is_prose
from lacre.columns.text import as_text, is_date, is_number
from lacre.columns.types import UNIQUE_SHARE, ColumnType, decide_type, words_in
from lacre.columns.values import blank_out
from lacre.study.schema import Study
from lacre.table.building import Built
from lacre.table.remarks import LostWords
from lacre.table.steps import built_columns, built_features
from lacre.table.steps.series import essential_columns, series_features, yardsticks

_MANY_ENTITIES = 250


@dataclass(frozen=True)
class TypedTable:
    rows: pd.DataFrame
    types: dict[str, ColumnType]
    """Of every column but the target."""
    missing: Missing
    lost: list[LostWords]
    """In train and test."""


@dataclass(frozen=True)
class FeatureChoice:
    features: list[str]
    reserved: list[str]
    """Features only because some listed model names them."""
    absent: list[str]
    unique: list[str]
    near_target: list[str]
    """This and the two lists before it hold columns that would be features, and were left out."""


def type_column(study: Study, name: str, seen: pd.Series, labelled: Collection[str]) -> ColumnType:
    """`labelled` lists the columns that the source itself declares to be categories."""
    source = study.target if name == study.now_column else study.lag_columns.get(name, (name,))[0]
    if {name, source} & {*study.features.text}:
        return ColumnType("text")
    coded = {name, source} & {*study.features.categorical, *labelled}
    decided = decide_type(blank_out(seen, study.missing_in(name)), categorical=bool(coded))
    names_rows = name in (*study.id, *study.entity_columns) and name != study.time_column
    if names_rows and decided.kind in ("number", "date") and not (is_number(seen) or is_date(seen)):
        return ColumnType("text")  # reading "A7" among ids as a blank would merge rows
    return decided


def type_table(
    study: Study, rows: pd.DataFrame, labels: pd.Series, seen: np.ndarray, labelled: Collection[str]
) -> TypedTable:
    """Decide each column's type from the rows `seen`, and apply it to all."""
    types, columns, lost = {}, {}, []
    for name in rows:
        if name == study.target:
            columns[name] = labels.array
            continue
        column = rows[name]
        types[name] = type_column(study, name, column[seen], labelled)
        if name == study.weight:
            types[name] = ColumnType("number")
        cells = blank_out(column, study.missing_in(name))
        typed = types[name].apply(cells)
        columns[name] = cells_of(typed.values)
        unread = typed.strange and types[name].kind != "category"
        if unread and len(words := words_in(cells[seen], typed.values[seen])):
            lost.append(LostWords.of(name, types[name].kind, words))
    missing = (
        {n: study.missing_in(n) for n in types} if built_columns(study) else study.data.missing
    )
    return TypedTable(frame_of(columns, rows.index), types, missing, lost)


def choose_features(
    study: Study, built: Built, seen: pd.DataFrame, types: dict[str, ColumnType], absent: list[str]
) -> FeatureChoice:
    include, exclude = study.features.include, set(study.features.exclude)
    by_models = {name for model in study.models or [] for name in model.columns}
    for key, names in study.features.marked.items():
        for table, column in map(study.summed_up, names):
            if (
                table
                and column
                and column != (own := built.own.events[table].column_named(key, column))
            ):
                raise StudyError(f"{key}: write '{table}.{own}', as the table spells it.")
    if study.event in {*(include or []), *by_models}:
        raise StudyError(f"'{study.event}' says whether a spell ended, so it cannot be a feature.")
    never = {study.event, study.weight, study.split.sample_column}
    if barred := {*(include or []), *by_models} & never:
        raise StudyError(f"{listing(barred)} is the weight or the sample column, never a feature.")
    if barred := by_models & exclude:
        raise StudyError(f"models: {listing(barred)} is listed under features.exclude.")
    if barred := {*(include or []), *by_models} & set(built.own.lineage.from_target):
        today = f" For today's value, derive it from {study.now_column}." * bool(study.now_column)
        raise StudyError(
            f"{listing(sorted(barred))} is made from the target '{study.target}', or is known only "
            f"with it, so it cannot be a feature.{today}"
        )
    never |= {*yardsticks(study), *[study.now_column] * built.own.is_series}
    named = {*(include or []), *built_features(study), *series_features(study)} - exclude - never
    named |= set(essential_columns(study))
    roles = {*never, *study.id, *study.entity, *study.split.column, *exclude}
    by_default = [] if include is not None else [n for n in types if n not in roles | named]
    if built.own.is_series:
        by_default = [name for name in by_default if not _names_series(study, seen, name)]
    if study.events:  # a date that no row could know yet, such as that of a death
        by_default = [n for n in by_default if n not in built.own.dated_facts or seen[n].count()]
    near = {*built.own.lineage.from_target, *built.own.lineage.beside_target} - set(include or [])
    near_target = [name for name in types if name in near and name in {*named, *by_default}]
    by_default = [name for name in by_default if name not in near]
    lacking = [name for name in by_default if name in absent]
    # In a study of events, the rows repeat whatever names an entity.
    firsts = ~seen.duplicated(study.entity) if study.events and study.entity else None
    unique = [
        n
        for n in by_default
        if n not in absent
        and (
            (types[n].kind == "text" and _names_rows(study, seen[n]))
            or (types[n].kind in ("text", "category") and _names_entities(study, seen[n], firsts))
        )
    ]
    shared = {*named, *by_default} - {*lacking, *unique, *near_target}
    if not shared | by_models and not study.proposes_history:
        raise StudyError("no column is left to be a feature; name some under features.include.")
    features = [name for name in types if name in shared | by_models]
    reserved = [name for name in features if name not in shared] if shared else []
    absent, unique, near_target = (
        [name for name in names if name not in by_models]
        for names in (lacking, unique, near_target)
    )
    return FeatureChoice(features, reserved, absent, unique, near_target)


def _names_rows(study: Study, column: pd.Series) -> bool:
    """Whether it differs in every row as ids, names and web addresses do, and not as free text."""
    text, name = as_text(column).dropna(), str(column.name)
    unique = text.nunique() >= UNIQUE_SHARE * len(text)
    return unique and name not in study.features.text and not is_prose(text, name)


def _names_entities(study: Study, column: pd.Series, firsts: pd.Series | None) -> bool:
    """Whether it does so among many entities. `firsts` marks the first row of each."""
    if firsts is None:
        return False
    once = column[firsts]
    return once.count() > _MANY_ENTITIES and _names_rows(study, once)


def _names_series(study: Study, seen: pd.DataFrame, name: str) -> bool:
    """Whether it says only what `entity` says, as a code does beside a name."""
    if not study.entity or is_number(seen[name]):
        return False
    pairs = seen[[*study.entity, name]].drop_duplicates()
    return pairs[name].is_unique and not pairs.duplicated(study.entity).any()
