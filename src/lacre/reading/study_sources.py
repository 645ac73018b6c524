"""Everything that a study reads: its own rows, and the tables that it joins."""

from dataclasses import dataclass, field

import pandas as pd

from lacre.columns.errors import StudyError
from lacre.reading.provenance import Provenance
from lacre.reading.request import Resolver
from lacre.reading.sources import read_joined, read_study
from lacre.study.schema import Study
from lacre.table.built import Sources
from lacre.table.cleaning import align_names


@dataclass(frozen=True)
class ReadSources(Sources):
    provenance: Provenance = field(kw_only=True)


def read_sources(study: Study, data: pd.DataFrame | None, resolver: Resolver) -> ReadSources:
    """`data`, if given, stands in for `data.source` alone."""
    table = read_study(study, data, resolver)
    joined, labelled = [], list(table.provenance.labelled)
    for number, join in enumerate(study.data.join, 1):
        try:
            other = read_joined(join, study.folder, resolver)
        except StudyError as error:
            raise StudyError(f"data.join[{number}]: {error}") from None
        joined.append(rows := align_names(study, other.rows))
        spelt = dict(zip(other.rows, rows, strict=True))
        labelled += [spelt[n] for n in other.provenance.labelled if spelt[n] not in table.rows]
    provenance = table.provenance.model_copy(update={"labelled": labelled})
    return ReadSources(table.rows, joined, provenance=provenance)
