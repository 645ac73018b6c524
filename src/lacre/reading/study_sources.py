"""Everything that a study reads: its own rows, and the tables that it joins."""

from dataclasses import dataclass, field, replace

import pandas as pd

from lacre.audit.reading import Adjustment
from lacre.columns.bounds import bounds_in
from lacre.columns.errors import StudyError
from lacre.columns.names import fold, match_names
from lacre.columns.spelling import ORDINARY
from lacre.columns.text import as_text
from lacre.reading.provenance import Provenance
from lacre.reading.request import Resolver
from lacre.reading.sources import read_joined, read_study
from lacre.study.schema import Study
from lacre.table.cleaning import align_names
from lacre.table.events import about_events
from lacre.table.rows import Sources
from lacre.table.steps.recode import recoding_of
from lacre.version import __version__


@dataclass(frozen=True)
class ReadSources(Sources):
    provenance: Provenance = field(kw_only=True)


def read_sources(study: Study, data: pd.DataFrame | None, resolver: Resolver) -> ReadSources:
    """`data`, if given, stands in for `data.source` alone."""
    table = read_study(study, data, resolver)
    joined, provenance = [], table.provenance.model_copy(update={"read_by": __version__})
    for number, join in enumerate(study.data.join, 1):
        try:
            other = read_joined(join, study.folder, resolver)
        except StudyError as error:
            raise StudyError(f"data.join[{number}]: {error}") from None
        joined.append(rows := align_names(study, other.rows))
        names = dict(zip(other.rows, rows, strict=True))
        found = match_names(join.added.values(), other.rows)
        names |= {
            found[their]: our
            for our, their in join.added.items()
            if our != their and their in found
        }
        added = [name for name in names.values() if name not in table.rows]
        provenance = _with_joined(provenance, other.provenance.renamed(names), added)
    events: dict[str, Sources] = {}
    for name in study.events:
        with about_events(name):
            events[name] = theirs = read_sources(study.of_events(name), None, resolver)
        adjustments = [*provenance.adjustments, *theirs.provenance.adjustments]
        provenance = provenance.model_copy(update={"adjustments": adjustments})
    open_ones = [each for each in provenance.adjustments if not _recoded(study, table.rows, each)]
    provenance = provenance.model_copy(update={"adjustments": open_ones})
    return ReadSources(table.rows, joined, events, provenance=provenance)


def _recoded(study: Study, rows: pd.DataFrame, adjustment: Adjustment) -> bool:
    """Whether the study gives every bound of a column, such as "<1", a value of its own."""
    name = adjustment.column or ""
    if adjustment.rule != "bound" or name not in study.recode or name not in rows:
        return False
    cells = as_text(rows[name].dropna().drop_duplicates())
    return bounds_in(cells[recoding_of(study, name, rows[name]).places(cells) < 0]).empty


def _with_joined(ours: Provenance, theirs: Provenance, added: list[str]) -> Provenance:
    spelt = {fold(n): theirs.spelling.of(n) for n in added if theirs.spelling.of(n) != ORDINARY}
    described = {name: text for name, text in theirs.variable_labels.items() if name in added}
    update = {
        "labelled": [*ours.labelled, *(name for name in theirs.labelled if name in added)],
        "variable_labels": ours.variable_labels | described,
        "adjustments": [*ours.adjustments, *theirs.adjustments],
        "spelling": replace(ours.spelling, columns=(ours.spelling.columns or {}) | spelt),
    }
    return ours.model_copy(update=update)
