"""Reading a file that a test has just written, as training and as predicting do."""

from pathlib import Path

import pandas as pd

from lacre.audit.catalogue import findings_about
from lacre.columns.types import Schema, decide_type
from lacre.reading.request import Request
from lacre.reading.sources import read_chunks, read_table
from lacre.study.sections.data import Data


def saved(content, name="t.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def read(source, expected=(), **options):
    source = source if isinstance(source, pd.DataFrame) else str(source)
    return read_table(source, Path.cwd(), Request(Data(**options), frozenset(expected)), None)


def said(table):
    return {finding.code: finding for finding in findings_about(table.provenance)}


def values(column):
    return [None if pd.isna(cell) else cell for cell in column]


def learned(source, **options):
    """The types that a model trained on this source would hold."""
    table = read(source, **options)
    labelled = table.provenance.labelled
    types = {n: decide_type(cells, categorical=n in labelled) for n, cells in table.rows.items()}
    return Schema(types, Data(**options).missing, table.provenance.spelling)


def new_chunks(schema, source, **more):
    request = Request.for_model(schema, Data(missing=schema.missing), **more)
    return list(read_chunks(source, Path.cwd(), request, None))


def as_the_model_sees(schema, rows):
    """Each column of a frame or a file of new rows, as a list of typed values."""
    if not isinstance(rows, pd.DataFrame):
        rows = pd.concat([chunk.rows for chunk in new_chunks(schema, rows)], ignore_index=True)
    typed = schema.only([n for n in schema.types if n in rows]).apply(rows, schema.spelling)[0]
    return {name: values(column) for name, column in typed.items()}
