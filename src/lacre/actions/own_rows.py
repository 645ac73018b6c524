"""A study's own table, read once however many things in a scoring need it."""

from dataclasses import dataclass, field

import pandas as pd

from lacre.columns.target import Target
from lacre.reading.request import Resolver
from lacre.reading.study_sources import read_sources
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore
from lacre.runs.frozen_sources import frozen_sources
from lacre.study.errors import StudyError
from lacre.study.schema import Study
from lacre.table.building import build
from lacre.table.built import Built, Sources


@dataclass
class OwnRows:
    """`data` stands in for the source. A study that has neither uses its last run's rows."""

    resolver: Resolver
    data: pd.DataFrame | None = None
    _sources: list[tuple[Study, Sources]] = field(default_factory=list)
    _built: list[tuple[tuple[Study, Target], Built]] = field(default_factory=list)

    def sources(self, study: Study) -> Sources:
        if not self._sources or self._sources[0][0] != study:
            self._sources[:] = [(study, self._read(study))]
        return self._sources[0][1]

    def built(self, study: Study, target: Target) -> Built:
        if not self._built or self._built[0][0] != (study, target):
            self._built[:] = [((study, target), build(study, self.sources(study), target))]
        return self._built[0][1]

    def _read(self, study: Study) -> Sources:
        if self.data is not None or study.data.source is not None:
            return read_sources(study, self.data, self.resolver)
        store = StudyStore(study.name)
        if (latest := store.latest()) is None:
            raise StudyError("data.source is required: there is no finished run to take rows from.")
        return frozen_sources(RunFolder(store, latest.run), study)
