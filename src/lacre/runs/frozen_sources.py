"""A run's own copy of the rows that it read."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lacre.records.run_folder import RunFolder
from lacre.runs.preparing import Prepared
from lacre.samples.ledger import VALIDATION
from lacre.study.schema import Study
from lacre.table.rows import Sources

_INPUTS, _KEY = "validation_inputs.parquet", "lacre row key"


def tables_in(sources: Sources, start: str = "") -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table, after the name of its file in a run folder."""
    yield f"{start}source.parquet", sources.rows
    for number, rows in enumerate(sources.joined, 1):
        yield f"{start}joined-{number}.parquet", rows
    for number, name in enumerate(sorted(sources.events), 1):
        yield from tables_in(sources.events[name], f"events-{number}-")


def freeze_sources(folder: RunFolder, sources: Sources) -> None:
    for name, rows in tables_in(sources):
        folder.write_table(name, rows)


def frozen_sources(
    folder: RunFolder, study: Study, columns: list[str] | None = None, start: str = ""
) -> Sources:
    joined = [folder.table(f"{start}joined-{n + 1}.parquet") for n in range(len(study.data.join))]
    events = {
        name: frozen_sources(folder, study.of_events(name), None, f"events-{number}-")
        for number, name in enumerate(sorted(study.events), 1)
    }
    return Sources(folder.table(f"{start}source.parquet", columns), joined, events)


def keep_inputs(folder: RunFolder, prepared: Prepared) -> None:
    """Store the judged rows as they were before `recode` and `derive`, for the champion to predict."""
    if prepared.dataset.steps is None:
        return
    sealed = prepared.assignment.sample == VALIDATION
    judged = np.flatnonzero(sealed if sealed.any() else ~sealed)
    rows = prepared.built.inputs(prepared.built.names).iloc[prepared.cleaned.labelled[judged]]
    folder.write_table(_INPUTS, rows.assign(**{_KEY: prepared.assignment.keys[judged]}))


def as_inputs(folder: RunFolder, rows: pd.DataFrame, keys: np.ndarray) -> pd.DataFrame:
    """The rows of the final comparison, which have these keys, in the form that a model takes."""
    if not folder.reading(_INPUTS).exists():
        return rows
    return folder.table(_INPUTS).set_index(_KEY).loc[keys].reset_index(drop=True)
