"""The `score` key: apply the champion to a source, keep its predictions, and watch over it."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.names import match_names
from lacre.columns.text import as_text
from lacre.columns.types import PLAIN
from lacre.judging.live import Monitoring, Scoring
from lacre.library_warnings import data_warnings_hidden
from lacre.reading.databases import connect
from lacre.reading.request import Resolver
from lacre.records.output_tables import append_rows
from lacre.records.outputs import write_rows
from lacre.records.overwriting import protect_inputs
from lacre.records.storage import StoragePath
from lacre.records.study_store import StudyStore, now, save
from lacre.records.tracking import Tracker, flat, safe_name
from lacre.report.scoring import scoring_page
from lacre.serving.batch import BatchPredictor, Chunk, PredictedChunk
from lacre.serving.monitor import judge_logged
from lacre.serving.observer import Observer
from lacre.serving.output_files import write_latest, write_numbered
from lacre.serving.predict import chunks_of
from lacre.serving.prediction_log import LoggedVersion, log_predictions
from lacre.study.errors import RunError
from lacre.study.language import _
from lacre.study.schema import Study
from lacre.study.secrets import redact, scrub
from lacre.study.sections.events import AS_OF
from lacre.study.sections.score import OutputTable, Score
from lacre.table.building import Built
from lacre.table.cleaning import rows_to_forecast
from lacre.table.horizons import last_rows
from lacre.table.snapshots import latest_time, snapshot_rows, stated_clock, with_as_of

log = logging.getLogger("lacre")


def score(predictor: BatchPredictor, run: str, as_of: str | None = None) -> Scoring:
    study, resolver = predictor.today, predictor.resolver
    section, time = study.score or Score(), now()
    folder = StudyStore(study.name).scores / run
    output = _destination(predictor, section, folder, time)

    with data_warnings_hidden():
        asked = _snapshot(predictor, as_of)
        observer = Observer(predictor, _source(predictor, asked, needed=section.source is None))

        def scored(chunks: Iterable[Chunk]) -> Iterator[PredictedChunk]:
            for chunk in map(predictor.score, chunks):
                observer.see(chunk)
                yield chunk

        written = stored = None
        if chunks := _rows(section, predictor, asked, as_of):
            rows = predictor.output(scored(chunks))
            if isinstance(output, OutputTable):
                written = _append(output, run, time, rows, resolver)
            else:
                written, stored = _write(output, study, run, rows)
        monitoring = _monitoring(predictor, observer, time)
        scoring = Scoring(
            study=study.name,
            model_version=predictor.registered.version,
            rows=predictor.rows,
            output=written,
            stored=stored,
            unusable=dict(predictor.strange),
            problem_rows=predictor.problem_rows,
            unpredicted_rows=predictor.unpredicted_rows,
            drift=observer.drift(),
            live=observer.live_scores(),
            time=time,
            report=str(folder / "report.html"),
            outside_training_range=dict(predictor.outside),
            monitoring=monitoring,
            remarks=[
                *_ended(observer.source, section, as_of),
                *predictor.ranked_by(),
                *predictor.noticed,
                *predictor.problem_count(),
            ],
            findings=[*(monitoring.findings if monitoring else []), *predictor.findings()],
        )
        scoring = _publish(run, scoring, folder)
    for remark in predictor.noticed:
        log.warning(remark)
    return scoring


def _destination(
    predictor: BatchPredictor, section: Score, folder: StoragePath, time: str
) -> StoragePath | OutputTable:
    output = section.output
    if not isinstance(output, str):
        return output or folder / "predictions.csv"
    output = output.replace("{date}", time[:10])
    output = output.replace("{version}", str(predictor.registered.version))
    output = output if "://" in output else str(predictor.today.folder / Path(output).expanduser())
    for study in (predictor.today, predictor.study):
        protect_inputs(study, output)
    return StoragePath(output)


def _snapshot(predictor: BatchPredictor, as_of: str | None) -> pd.DataFrame | None:
    """One row for each entity, after the last event or `as_of` a time."""
    if not predictor.study.snapshots:
        return None
    own = predictor.lookups.own
    return snapshot_rows(
        own, latest_time(own) if as_of is None else stated_clock(own, "--as-of", as_of)
    )


def _source(predictor: BatchPredictor, asked: pd.DataFrame | None, *, needed: bool) -> Built | None:
    """Rows from another source are scored even while the study's own is away."""
    try:
        some = asked if asked is not None and len(asked) else None
        return predictor.own.built(predictor.study, predictor.decided, some)
    except (StudyError, RunError, OSError) as error:
        if needed:
            raise
        log.warning("The study's source could not be read: %s", redact(str(error)))
        return None


def _rows(
    section: Score, predictor: BatchPredictor, asked: pd.DataFrame | None, as_of: str | None
) -> Iterable[Chunk]:
    study = predictor.study
    if section.source is None:
        if asked is None:
            built = predictor.own.built(study, predictor.decided)
            waiting = built.own.given.iloc[rows_to_forecast(study, built, as_of)]
        else:
            waiting = asked[predictor.lookups.wanted(asked)]
        return [Chunk(waiting, waiting, PLAIN)] if len(waiting) else []
    if as_of is not None and asked is None:
        raise StudyError(
            "--as-of has no use here: the rows of score.source say when they are asked."
        )
    names = [name for _key, name in study.named_columns()]

    def wanted(chunk: Chunk) -> Chunk:
        spelt = {own: name for name, own in match_names(names, chunk.rows.columns).items()}
        rows = chunk.rows.rename(columns=spelt)
        if as_of is not None and AS_OF not in rows:
            rows = with_as_of(
                rows, np.full(len(rows), stated_clock(predictor.lookups.own, "--as-of", as_of))
            )
        return Chunk(rows, chunk.written).only(
            predictor.lookups.wanted(rows, predictor.model.features.spelling)
        )

    typed = [study.target, *filter(None, [study.weight, study.time_column])]
    return map(wanted, chunks_of(predictor, section.source, study.folder, typed))


def _ended(source: Built | None, section: Score, as_of: str | None) -> list[str]:
    if not (source and source.own.study.by_horizon) or section.source or as_of:
        return []
    own, (last, live) = source.own, last_rows(source.own)
    if live.all():
        return []
    names = own.frame(own.study.entity).iloc[last[~live]].apply(as_text).fillna("")
    told = _(
        "{count} series get no forecast, because their values have stopped: {names}.",
        count=len(names),
        names=listing(names.agg(", ".join, axis=1), 3),
    )
    return [told]


def _append(
    output: OutputTable, run: str, time: str, chunks: Iterator[pd.DataFrame], resolver: Resolver
) -> str:
    with connect(output.connection, resolver) as link:
        append_rows(link, output.table, run, datetime.fromisoformat(time), chunks)
    return f"table {output.table} of connection {output.connection}"


def _write(
    output: StoragePath, study: Study, run: str, chunks: Iterator[pd.DataFrame]
) -> tuple[str, str | None]:
    """Returns where the predictions are, and where a copy stays if that file is to be replaced."""
    store, pattern = StudyStore(study.name), study.score and study.score.output
    try:
        if not pattern:
            write_rows(output, chunks)
            return str(output), None
        if "{date}" in str(pattern):
            return str(write_numbered(output, chunks, store, run)), None
        return str(output), str(write_latest(output, chunks, store, run))
    except OSError as error:
        raise OSError(f"{output} could not be written: {scrub(str(error), output.url)}") from None


def _monitoring(predictor: BatchPredictor, observer: Observer, time: str) -> Monitoring | None:
    if observer.source is None:
        return None
    store, registered = StudyStore(predictor.study.name), predictor.registered
    if batch := observer.logged(time):
        model = LoggedVersion(
            run=registered.run,
            version=registered.version,
            study=registered.study,
            target=registered.model.target,
            threshold=registered.model.threshold,
            final=next((e.score for e in store.finished() if e.run == registered.run), None),
        )
        log_predictions(store, model, batch)
    return judge_logged(predictor.today, predictor.own)


def _publish(run: str, scoring: Scoring, folder: StoragePath) -> Scoring:
    tracker = Tracker(f"{scoring.study}_score")
    experiment = tracker.experiment()
    tracker.end_running(experiment, "KILLED", run=run, others=True)
    mlflow_run = tracker.start(experiment, run, run, {})
    scoring = scoring.model_copy(
        update={"mlflow_run_id": mlflow_run, "mlflow_experiment_id": experiment}
    )
    tags = {
        "drifted": ", ".join(scoring.drifted),
        "output": scoring.output or "",
        "model_version": scoring.model_version,
        "findings": ", ".join(dict.fromkeys(finding.code for finding in scoring.findings)),
    }
    tracker.log(mlflow_run, _metrics(scoring), tags=tags)
    with tempfile.TemporaryDirectory() as name:
        save(StoragePath(f"{name}/scoring.json"), scoring)
        Path(name, "report.html").write_text(scoring_page(scoring), "utf-8")
        for file in Path(name).iterdir():
            (folder / file.name).write(file.read_bytes())
        tracker.log_files(mlflow_run, Path(name))
    tracker.end(mlflow_run, "FINISHED")
    return scoring


def _metrics(scoring: Scoring) -> dict[str, float]:
    metrics = {f"drift_psi_{safe_name(each.column)}": each.psi for each in scoring.drift}
    metrics |= {"rows": scoring.rows, "drifted_columns": len(scoring.drifted)}
    metrics |= {"problem_rows": scoring.problem_rows, "unpredicted_rows": scoring.unpredicted_rows}
    metrics["unusable_values"] = sum(scoring.unusable.values())
    if scoring.live:
        metrics |= flat("live", scoring.live.metrics) | {"live_rows": scoring.live.rows}
    for version in scoring.monitoring.versions if scoring.monitoring else []:
        if version.version == scoring.model_version:
            metrics |= flat("monitor", version.metrics) | {"monitor_rows": version.rows}
    return metrics
