"""The `score` key: apply the champion to a source, keep its predictions, and watch over it."""

import logging
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path

import pandas as pd

from lacre.actions.alerts import Alert, alert_failure, alert_state
from lacre.actions.monitor import alert_decay, judge_kept
from lacre.actions.overwriting import protect_inputs
from lacre.actions.predict import chunks_of
from lacre.actions.scorer import Chunk, Extras, ScoredChunk, Scorer
from lacre.actions.watching import Watch
from lacre.columns.names import match_names
from lacre.columns.types import PLAIN
from lacre.judging.live import Monitoring, Scoring
from lacre.reading.databases import connect
from lacre.reading.request import Resolver
from lacre.records import settings
from lacre.records.kept import KeptModel, keep
from lacre.records.output_tables import append_rows
from lacre.records.outputs import write_rows
from lacre.records.storage import StoragePath
from lacre.records.study_store import StudyStore, now, run_id, save
from lacre.records.tracking import Tracker, flat, safe_name
from lacre.report.scoring import drift_sentence, scoring_page
from lacre.study.errors import RunError, StudyError
from lacre.study.schema import Study
from lacre.study.secrets import redact, scrub
from lacre.study.sections.score import OutputTable, Score
from lacre.table.built import Built
from lacre.table.cleaning import clean

log = logging.getLogger("lacre")


def score_direct(
    study: Study, resolver: Resolver, progress: Callable[[str], None] = log.info
) -> Scoring:
    """A scoring outside Airflow, where no retry follows and so a failure is told at once."""
    run = run_id()
    try:
        return score_study(study, resolver, run, progress=progress)
    except Exception as error:
        alert_failure(study, run, error, resolver)
        raise


def score_study(
    study: Study,
    resolver: Resolver,
    run: str | None = None,
    link: str | None = None,
    progress: Callable[[str], None] = log.info,
) -> Scoring:
    run, section, time = run or run_id(), study.score or Score(), now()
    scorer = Scorer(study, None, resolver, Extras(section.carry, False, section.reasons, progress))
    folder = StudyStore(study.name).place / "scores" / run
    output = _destination(scorer, section, folder, time)

    with warnings.catch_warnings(action="ignore"):
        watch = Watch(scorer, _source(scorer, needed=section.source is None))

        def scored(chunks: Iterable[Chunk]) -> Iterator[ScoredChunk]:
            for chunk in map(scorer.score, chunks):
                watch.see(chunk)
                yield chunk

        written = None
        if chunks := _rows(section, scorer):
            written = _write(output, run, time, scorer.output(scored(chunks)), resolver)
        monitoring = _monitoring(scorer, watch, time)
        scoring = Scoring(
            study=study.name,
            model_version=scorer.registered.version,
            rows=scorer.rows,
            output=written,
            unusable=dict(scorer.strange),
            drift=watch.drift(),
            live=watch.live_scores(),
            time=time,
            report=str(folder / "report.html"),
            outside_training_range=dict(scorer.outside),
            monitoring=monitoring,
            remarks=list(scorer.noticed),
            findings=[*(monitoring.findings if monitoring else []), *scorer.findings()],
        )
        scoring = _publish(run, scoring, folder)
    for remark in scorer.noticed:
        log.warning(remark)
    _alert(scorer, scoring, link)
    return scoring


def _destination(
    scorer: Scorer, section: Score, folder: StoragePath, time: str
) -> StoragePath | OutputTable:
    output = section.output
    if not isinstance(output, str):
        return output or folder / "predictions.csv"
    output = output.replace("{date}", time[:10])
    output = output.replace("{version}", str(scorer.registered.version))
    output = output if "://" in output else str(scorer.today.folder / Path(output).expanduser())
    for study in (scorer.today, scorer.study):
        protect_inputs(study, output)
    return StoragePath(output)


def _source(scorer: Scorer, *, needed: bool) -> Built | None:
    """Rows from another source are scored even while the study's own is away."""
    try:
        return scorer.own.built(scorer.study, scorer.model.target)
    except (StudyError, RunError, OSError) as error:
        if needed:
            raise
        log.warning("The study's source could not be read: %s", redact(str(error)))
        return None


def _rows(section: Score, scorer: Scorer) -> Iterable[Chunk]:
    study = scorer.study
    if section.source is None:
        built = scorer.own.built(study, scorer.model.target)
        waiting = built.inputs.iloc[clean(study, built).unlabelled]
        return [Chunk(waiting, waiting, PLAIN)] if len(waiting) else []
    names = [name for _, name in study.named_columns()]

    def wanted(chunk: Chunk) -> Chunk:
        spelt = {own: name for name, own in match_names(names, chunk.rows.columns).items()}
        rows = chunk.rows.rename(columns=spelt)
        return Chunk(rows, chunk.written).only(
            scorer.filler.wanted(rows, scorer.model.features.spelling)
        )

    typed = [study.target, *filter(None, [study.weight, study.time_column])]
    return map(wanted, chunks_of(scorer, section.source, study.folder, typed))


def _write(
    output: StoragePath | OutputTable,
    run: str,
    time: str,
    chunks: Iterator[pd.DataFrame],
    resolver: Resolver,
) -> str:
    if isinstance(output, OutputTable):
        with connect(output.connection, resolver) as link:
            append_rows(link, output.table, run, datetime.fromisoformat(time), chunks)
        return f"table {output.table} of connection {output.connection}"
    try:
        write_rows(output, chunks)
    except OSError as error:
        raise OSError(f"{output} could not be written: {scrub(str(error), output.url)}") from None
    return redact(str(output))


def _monitoring(scorer: Scorer, watch: Watch, time: str) -> Monitoring | None:
    if watch.source is None:
        return None
    store, registered = StudyStore(scorer.study.name), scorer.registered
    if batch := watch.kept(time):
        model = KeptModel(
            run=registered.run,
            version=registered.version,
            study=registered.study,
            target=registered.model.target,
            threshold=registered.model.threshold,
            final=next((e.score for e in store.finished() if e.run == registered.run), None),
        )
        keep(store, model, batch)
    return judge_kept(scorer.today, scorer.own)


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
    metrics["unusable_values"] = sum(scoring.unusable.values())
    if scoring.live:
        metrics |= flat("live", scoring.live.metrics) | {"live_rows": scoring.live.rows}
    for version in scoring.monitoring.versions if scoring.monitoring else []:
        if version.version == scoring.model_version:
            metrics |= flat("monitor", version.metrics) | {"monitor_rows": version.rows}
    return metrics


def _alert(scorer: Scorer, scoring: Scoring, link: str | None) -> None:
    link = link or settings.mlflow_run_url(scoring.mlflow_experiment_id, scoring.mlflow_run_id)
    if scoring.rows:
        subjects = [f"{scorer.registered.run} {column}" for column in scoring.drifted]
        alert = Alert("drift", subjects, drift_sentence(scoring), link)
        alert_state(scorer.today, alert, scorer.resolver)
    if scoring.monitoring:
        alert_decay(scorer.today, scoring.monitoring, scorer.resolver, link)
