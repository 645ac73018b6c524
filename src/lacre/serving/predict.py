"""Applying a registered model to rows that may have no target."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lacre.audit.catalogue import findings_about
from lacre.columns.errors import StudyError
from lacre.columns.names import fold
from lacre.reading.request import Request, SourceTable
from lacre.reading.sources import Source, read_chunks
from lacre.records.outputs import write_rows
from lacre.records.overwriting import protect_inputs
from lacre.records.storage import StoragePath
from lacre.serving.batch import BatchPredictor, Chunk

# Text that comes back letter for letter from the type that it is turned into.
_LOSSLESS = {
    "Int64": r"0|-?[1-9]\d{0,14}",
    "float64": r"-?[1-9]\d{0,8}(\.\d{0,5}[1-9])?|0|-?0\.\d{0,5}[1-9]",
    "datetime64[us]": r"[12]\d{3}-\d\d-\d\d",
}


def predict_rows(predictor: BatchPredictor, rows: pd.DataFrame | str) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        named = [name for name in rows.index.names if name is not None and name not in rows]
        plain = (rows.reset_index(named) if named else rows).reset_index(drop=True)
        (predictions,) = predictor.output([predictor.score(Chunk(plain, plain))])
        horizons = max(len(predictions) // max(len(rows), 1), 1)
        return predictions.set_axis(rows.index[predictions.index // horizons])
    return pd.concat(predictor.output(map(predictor.score, chunks_of(predictor, rows, Path.cwd()))))


def predict_file(predictor: BatchPredictor, data: str, output: str) -> None:
    for study in (predictor.today, predictor.study):
        protect_inputs(study, output, reading=data)
    chunks = _one_ahead(chunks_of(predictor, data, Path.cwd()))
    write_rows(StoragePath(output), predictor.output(map(predictor.score, chunks)))


def chunks_of(
    predictor: BatchPredictor, source: Source, folder: Path, also_typed: Sequence[str] = ()
) -> Iterator[Chunk]:
    """New rows may come in another layout than the study's, but are assumed to spell alike."""
    model = predictor.model
    typed_ids = [name for name, kind in model.id_columns.items() if kind in ("number", "date")]
    request = Request.for_model(
        model.input_schema,
        predictor.study.data,
        also_typed=[*typed_ids, *predictor.lookups.reads(model.input_kinds()), *also_typed],
        verbatim=predictor.shown_columns,
    )
    words = {fold(name) for name in model.id_columns if name not in typed_ids}

    def parts() -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        for table in _tables(predictor, source, folder, request):
            findings = findings_about(table.provenance)
            predictor.noticed.update(dict.fromkeys(each.message for each in findings))
            yield table.rows, table.rows[[]] if table.verbatim is None else table.verbatim

    read: Iterable[Iterable[pd.DataFrame]] = parts()
    if predictor.study.features.groups:  # a group's rows may lie anywhere in the file
        read = [[pd.concat(each, ignore_index=True) for each in zip(*read, strict=True)]]
    for rows, written in read:
        restored = {name: _restored(written[name]) for name in written if fold(name) not in words}
        yield Chunk(rows, written.assign(**restored))


def _tables(
    predictor: BatchPredictor, source: Source, folder: Path, request: Request
) -> Iterator[SourceTable]:
    """If the rows do not read as they come, the study's own reading options may fit them."""
    stream = read_chunks(source, folder, request, predictor.resolver)
    try:
        first = next(stream, None)
    except StudyError:
        if request.options == predictor.study.data:
            raise
        yield from _tables(
            predictor, source, folder, replace(request, options=predictor.study.data)
        )
        return
    if first is None:
        raise StudyError("the source has no rows.")
    yield first
    yield from stream


def _restored(column: pd.Series) -> pd.Series:
    """A file's text as numbers or dates, unless that would respell a cell such as 007 or 1.10."""
    if column.dtype == "str" and len(cells := column.dropna()):
        for kind, pattern in _LOSSLESS.items():
            if cells.str.fullmatch(pattern).all():
                with suppress(ValueError):
                    whole = kind == "Int64" and len(cells) == len(column)
                    return column.astype("int64[pyarrow]" if kind == "Int64" else kind).astype(
                        "int64" if whole else kind
                    )
    return column


def _one_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Read the next chunk while this one is scored."""
    with ThreadPoolExecutor(1) as reader:
        context = copy_context()  # holds the language

        def read() -> Chunk | None:
            return context.run(lambda: next(chunks, None))

        coming = reader.submit(read)
        while (chunk := coming.result()) is not None:
            coming = reader.submit(read)
            yield chunk
