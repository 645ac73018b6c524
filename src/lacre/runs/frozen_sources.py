"""A run's own copy of the rows that it read."""

import numpy as np
import pandas as pd

from lacre.records.run_folder import RunFolder
from lacre.runs.preparing import Prepared
from lacre.samples.ledger import VALIDATION
from lacre.study.schema import Study
from lacre.table.rows import Sources

_INPUTS, _KEY = "validation_inputs.parquet", "lacre row key"


def freeze_sources(folder: RunFolder, sources: Sources) -> None:
    folder.write_table("source.parquet", sources.rows)
    for number, rows in enumerate(sources.joined, 1):
        folder.write_table(f"joined-{number}.parquet", rows)


def frozen_sources(folder: RunFolder, study: Study, columns: list[str] | None = None) -> Sources:
    joined = [folder.table(f"joined-{n}.parquet") for n in range(1, len(study.data.join) + 1)]
    return Sources(folder.table("source.parquet", columns), joined)


def keep_inputs(folder: RunFolder, prepared: Prepared) -> None:
    """Store the judged rows as they were before `recode` and `derive`, for the champion to predict."""
    if prepared.dataset.steps is None:
        return
    sealed = prepared.assignment.sample == VALIDATION
    judged = np.flatnonzero(sealed if sealed.any() else ~sealed)
    rows = prepared.built.inputs.iloc[prepared.cleaned.labelled[judged]]
    folder.write_table(_INPUTS, rows.assign(**{_KEY: prepared.assignment.keys[judged]}))


def as_inputs(folder: RunFolder, rows: pd.DataFrame, keys: np.ndarray) -> pd.DataFrame:
    """The rows of the final comparison, which have these keys, in the form that a model takes."""
    if not folder.reading(_INPUTS).exists():
        return rows
    return folder.table(_INPUTS).set_index(_KEY).loc[keys].reset_index(drop=True)
