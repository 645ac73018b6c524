"""A registered version, the study that made it, and that study's rows as they are today."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

import pandas as pd
from ruamel.yaml import YAML

from lacre.columns.errors import StudyError
from lacre.columns.series_names import AHEAD
from lacre.columns.spelling import PLAIN, Spelling
from lacre.judging.metrics import METRICS
from lacre.reading.percentages import as_learned
from lacre.reading.request import Resolver
from lacre.reading.study_sources import read_sources
from lacre.records.mlflow_client import has_store
from lacre.records.moves import Champion
from lacre.records.registered import Registered
from lacre.records.registry import Registry
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore
from lacre.runs.frozen_sources import frozen_sources
from lacre.study.schema import Study
from lacre.study.secrets import redact
from lacre.study.sections.data import Data, Join, Reading
from lacre.study.sections.events import Events
from lacre.table.building import Built, build
from lacre.table.rows import Decided, Rows, Sources

Source = TypeVar("Source", bound=Reading)
Joining = TypeVar("Joining", Data, Events)
# These say where a table's cells are in its file, and not what the cells mean.
_LAYOUT = [key for key in Reading.model_fields if key not in ("missing", "unpivot")]


def load_version(study: Study, version: int | None) -> Registered:
    """The champion, by default."""
    registry = Registry(study.name) if has_store() else None
    wanted = version
    if registry and version is None:
        wanted = Champion(StudyStore(study.name), registry).current()
    if registry and wanted is not None:
        return registry.load(wanted)
    if not registry or not (versions := registry.versions()):
        raise StudyError(f"'{study.name}' has no model yet; run the study first.")
    last = versions[-1].version
    raise StudyError(
        f"'{study.name}' has no champion. Make a version the champion with `lacre promote "
        f"{study.file.name if study.file else 'STUDY'} {last}`, or try one out with "
        f"`lacre predict --version {last}`."
    )


def study_of_version(stored: str | None, today: Study) -> Study:
    """Today's file gives only what is no part of a model: addresses, outputs, alerts, language.

    The stored copy cannot give the addresses, because it is without their secrets and files move.
    """
    if stored is None:
        return today
    keys = YAML(typ="safe", pure=True).load(stored)
    if keys.get("metric") and lacks_metric(stored):
        del keys["metric"]
    made = Study(**{**keys, "name": today.name, "schedule": None, "score": None, "notify": None})
    events = {n: _with_joins_moved(each, today.events.get(n)) for n, each in made.events.items()}
    data = _with_joins_moved(made.data, today.data)
    current = {key: getattr(today, key) for key in ("score", "notify", "language")}
    study = made.model_copy(update={**current, "data": data, "events": events})
    study._file = today.file
    return study


def _with_joins_moved(made: Joining, today: Joining | None) -> Joining:
    if today is None:
        return made
    joins = [_moved(join, _counterpart(join, today.join)) for join in made.join]
    # How far a list of events is complete is a fact about today's file.
    until: dict[str, object] = {"until": today.until} if isinstance(today, Events) else {}
    return _moved(made, today).model_copy(update={"join": joins, **until})


def lacks_metric(stored: str | None) -> bool:
    """Whether a stored study's metric was a function, which this program has not been given."""
    name = stored and YAML(typ="safe", pure=True).load(stored).get("metric")
    return bool(name and name not in METRICS)


def _moved(made: Source, today: Source | None) -> Source:
    """Another file than the one that the version read is read with the options written for it."""
    if today is None:
        return made
    keys = ["source"] if _same_address(made, today) else _LAYOUT
    return made.model_copy(update={key: getattr(today, key) for key in keys})


def _counterpart(made: Join, joins: list[Join]) -> Join | None:
    """Today's join of the same file; or else the only one that fetches the same columns."""
    same = [join for join in joins if _same_address(made, join)]
    alike = [join for join in joins if (join.by, join.columns) == (made.by, made.columns)]
    return same[0] if same else alike[0] if len(alike) == 1 else None


def _same_address(made: Reading, today: Reading) -> bool:
    return made.source == (redact(today.source) if isinstance(today.source, str) else today.source)


@dataclass
class OwnRows:
    """`data` stands in for the source. A study that has neither uses its last run's rows."""

    resolver: Resolver
    data: pd.DataFrame | None = None
    learned: Spelling = PLAIN
    """That of the model for which the rows are read."""
    _sources: list[tuple[Study, Sources]] = field(default_factory=list)
    _built: list[tuple[tuple[Study, Decided], Built]] = field(default_factory=list)

    def sources(self, study: Study) -> Sources:
        if not self._sources or self._sources[0][0] != study:
            self._sources[:] = [(study, self._read(study))]
        return self._sources[0][1]

    def built(self, study: Study, decided: Decided, asked: pd.DataFrame | None = None) -> Built:
        """`asked` takes the place of the study's snapshots, or says which horizons are wanted."""
        if asked is not None and study.by_horizon:
            built = self.built(study, decided)
            rows = Rows(built.own, asked, PLAIN)
            origins = built.own.row_in("forecast", rows, rows.line.periods)
            return built.asking(
                origins[origins >= 0], rows.numbers(AHEAD)[origins >= 0].astype(int)
            )
        if asked is not None:
            return build(study, self.sources(study), decided, asked=asked)
        if not self._built or self._built[0][0] != (study, decided):
            self._built[:] = [((study, decided), build(study, self.sources(study), decided))]
        return self._built[0][1]

    def _read(self, study: Study) -> Sources:
        if self.data is not None or study.data.source is not None:
            read = read_sources(study, self.data, self.resolver)
            return replace(read, rows=as_learned(read.rows, read.provenance.spelling, self.learned))
        store = StudyStore(study.name)
        latest = store.latest()
        if study.events and latest:
            # Only the rows came from a DataFrame. The events have a source, and may have grown.
            rows = RunFolder(store, latest.run).table("source.parquet")
            return read_sources(study, rows if len(rows.columns) else None, self.resolver)
        if latest is None:
            raise StudyError("data.source is required: there is no finished run to take rows from.")
        return frozen_sources(RunFolder(store, latest.run), study)
