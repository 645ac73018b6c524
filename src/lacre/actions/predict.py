"""Applying a registered model to rows that may have no target."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lacre.actions.overwriting import protect_inputs
from lacre.columns.text import fold, match_names
from lacre.columns.types import PLAIN, Spelling
from lacre.reading.request import Request, Resolver
from lacre.reading.sources import Source, read_chunks, read_study
from lacre.records.mlflow_client import has_store
from lacre.records.outputs import write_rows
from lacre.records.registry import Registered, Registry
from lacre.records.run_folder import RunFolder
from lacre.records.storage import StoragePath
from lacre.records.study_store import StudyStore
from lacre.stages.prediction_files import beside
from lacre.stages.preparing import history_of
from lacre.study.errors import StudyError, listing
from lacre.study.schema import Study
from lacre.study.sections.data import Data
from lacre.table.cleaning import clean
from lacre.table.lags import lags


def load_version(study: Study, version: int | None) -> Registered:
    """The champion, by default."""
    registry = Registry(study.name) if has_store() else None
    wanted = registry.champion() if registry and version is None else version
    if registry and wanted is not None:
        return registry.load(wanted)
    if not registry or not (versions := registry.versions()):
        raise StudyError(f"'{study.name}' has no model yet; run the study first.")
    last = versions[-1].version
    raise StudyError(
        f"'{study.name}' has no champion, as no version was promoted. Use the latest with "
        f"--version {last}, or make it the champion with `lacre promote`."
    )


class Scorer:
    """One model version, applied chunk by chunk, with a count of what it could not use."""

    def __init__(self, study: Study, version: int | None, resolver: Resolver) -> None:
        self.study, self.resolver = study, resolver
        self.registered = load_version(study, version)
        self.model = self.registered.model
        self.rows = 0
        self.strange: Counter[str] = Counter()
        self.history: pd.DataFrame | None = None

    def request(self, *more: str) -> Request:
        """New rows may come in another layout than the study's, but are assumed to spell alike."""
        kinds = self.model.features.kinds | self.model.id_columns
        typed = [name for name, kind in kinds.items() if kind in ("number", "date")]
        typed += [*more, *filter(None, [self.study.time_column])]
        options = self.study.data
        return Request(
            Data(missing=options.missing, date_format=options.date_format),
            expected=frozenset(map(fold, self.model.features.types)),
            typed=frozenset(map(fold, typed)),
            fallback=self.model.features.spelling,
        )

    def chunks(self, source: Source, folder: Path, request: Request) -> Iterator[pd.DataFrame]:
        """If the rows do not read as they come, the study's own reading options may fit them."""
        stream = (table.rows for table in read_chunks(source, folder, request, self.resolver))
        try:
            first = next(stream, None)
        except StudyError:
            if request.options == self.study.data:
                raise
            yield from self.chunks(source, folder, replace(request, options=self.study.data))
            return
        if first is None:
            raise StudyError("the source has no rows.")
        yield first
        yield from stream

    def apply(
        self, rows: pd.DataFrame, spelling: Spelling | None = PLAIN
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows' ids with their predictions, and the features as the model read them."""
        rows = rows.rename(columns=str)
        typed, strange = self.model.typed(self._with_lags(rows), spelling)
        self.rows += len(rows)
        self.strange.update(strange)
        predictions = self.model.predictions(typed)
        found = match_names(self.model.id_columns, rows.columns)
        ids = rows[list(found.values())].set_axis(list(found), axis=1)
        return beside(ids, predictions.assign(model_version=self.registered.version)), typed

    def _with_lags(self, rows: pd.DataFrame) -> pd.DataFrame:
        study = self.study
        wanted = [name for name in study.lag_columns if name in self.model.features.types]
        if not (
            lacking := [name for name in wanted if name not in match_names(wanted, rows.columns)]
        ):
            return rows
        placing = [*study.entity, *study.split.column]
        found = match_names(placing, rows.columns)
        if missing := [name for name in placing if name not in found]:
            raise StudyError(
                f"the rows lack {listing(missing)}, by which their lags are looked up."
            )
        if self.history is None:
            table = self._own_rows()
            self.history = history_of(study, table, clean(study, table), self.model.target)
        places = rows[list(found.values())].set_axis(list(found), axis=1).reset_index(drop=True)
        filled = lags(study, self.history, places)
        return rows.assign(**{name: filled[name].array for name in lacking})

    def _own_rows(self) -> pd.DataFrame:
        if self.study.data.source is not None:
            return read_study(self.study, None, self.resolver).rows
        store = StudyStore(self.study.name)
        latest = store.latest()
        return RunFolder(store, latest.run if latest else self.registered.run).table(
            "source.parquet"
        )

    def remarks(self) -> list[str]:
        kinds = self.model.features.kinds
        return [
            f"'{name}': {count:,} of {self.rows:,} values were "
            + (
                "unseen in training."
                if kinds[name] == "category"
                else "unreadable, and taken as blank."
            )
            for name, count in self.strange.items()
        ]


def predict_rows(scorer: Scorer, rows: pd.DataFrame | str) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        named = [name for name in rows.index.names if name is not None and name not in rows]
        return scorer.apply(rows.reset_index(named) if named else rows, None)[0].set_axis(
            rows.index
        )
    chunks = scorer.chunks(rows, Path.cwd(), scorer.request())
    return pd.concat([scorer.apply(chunk)[0] for chunk in chunks], ignore_index=True)


def predict_file(scorer: Scorer, data: str, output: str) -> None:
    protect_inputs(scorer.study, output, reading=data)
    chunks = _one_ahead(scorer.chunks(data, Path.cwd(), scorer.request()))
    write_rows(StoragePath(output), (scorer.apply(chunk)[0] for chunk in chunks))


def _one_ahead(chunks: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Read the next chunk while this one is scored."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = reader.submit(next, chunks, None)
            yield chunk
