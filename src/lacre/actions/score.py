"""The `score` key: apply the champion to a source, and watch for drift."""

import tempfile
import warnings
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import sqlalchemy

from lacre.actions.predict import Scorer
from lacre.actions.watching import LiveScores, Watch
from lacre.columns.text import match_names
from lacre.judging.drift import Drift
from lacre.judging.result import FORMAT, Record
from lacre.reading.databases import connect
from lacre.reading.request import Resolver
from lacre.reading.sources import read_study
from lacre.records.outputs import write_rows
from lacre.records.storage import StoragePath
from lacre.records.study_store import StudyStore, run_id, save
from lacre.records.tracking import Tracker, flat, safe_name
from lacre.study.schema import Study
from lacre.study.secrets import redact, scrub
from lacre.study.sections.score import OutputTable, Score
from lacre.table.cleaning import clean, wanted_rows


class Scoring(Record):
    format: int = FORMAT
    study: str
    model_version: int
    rows: int
    output: str | None
    """None when there were no rows to score."""
    unusable: dict[str, int]
    """For each column, the values that were unseen or unreadable."""
    drift: list[Drift]
    live: LiveScores | None
    mlflow_run_id: str = ""
    mlflow_experiment_id: str = ""


def score_study(study: Study, resolver: Resolver, run: str | None = None) -> Scoring:
    run, section = run or run_id(), study.score or Score()
    scorer = Scorer(study, None, resolver)
    watch = Watch(study, scorer.registered)

    def predictions(chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for rows in chunks:
            scored, typed = scorer.apply(rows)
            watch.see(rows, typed, scored)
            yield scored

    with warnings.catch_warnings(action="ignore"):
        chunks = _rows(study, section, scorer, resolver)
        output = _write(study, section, run, scorer, predictions(chunks)) if chunks else None
        scoring = Scoring(
            study=study.name,
            model_version=scorer.registered.version,
            rows=scorer.rows,
            output=output,
            unusable=dict(scorer.strange),
            drift=watch.drift(),
            live=watch.live_scores(),
        )
    return _log(run, scoring)


def _rows(
    study: Study, section: Score, scorer: Scorer, resolver: Resolver
) -> Iterable[pd.DataFrame]:
    if section.source is None:
        table = read_study(study, None, resolver).rows
        waiting = table.iloc[clean(study, table).unlabelled]
        return [waiting] if len(waiting) else []
    request = scorer.request(study.target, *filter(None, [study.weight]))
    names = [name for _, name in study.named_columns()]

    def wanted(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.rename(columns={own: name for name, own in match_names(names, rows).items()})
        return rows[wanted_rows(study, rows)]

    return map(wanted, scorer.chunks(section.source, study.folder, request))


def _write(
    study: Study, section: Score, run: str, scorer: Scorer, chunks: Iterator[pd.DataFrame]
) -> str:
    output = section.output
    if isinstance(output, OutputTable):
        _append(output, run, chunks, scorer.resolver)
        return f"table {output.table} of connection {output.connection}"
    if output is None:
        place = StudyStore(study.name).place / f"scores/{run}/predictions.csv"
    else:
        output = output.replace("{date}", f"{datetime.now(UTC):%Y-%m-%d}")
        output = output.replace("{version}", str(scorer.registered.version))
        place = StoragePath(
            output if "://" in output else str(study.folder / Path(output).expanduser())
        )
    try:
        write_rows(place, chunks)
    except OSError as error:
        raise OSError(f"{place} could not be written: {scrub(str(error), output)}") from None
    return redact(str(place))


def _append(
    output: OutputTable, run: str, chunks: Iterator[pd.DataFrame], resolver: Resolver
) -> None:
    """In one transaction, which first removes what an earlier try of this run added."""
    schema, _, name = output.table.rpartition(".")
    with connect(output.connection, resolver) as link, link.begin():
        if sqlalchemy.inspect(link).has_table(name, schema or None):
            table = sqlalchemy.table(name, sqlalchemy.column("scoring"), schema=schema or None)
            link.execute(table.delete().where(table.c.scoring == run))
        for rows in chunks:
            rows.assign(scoring=run).to_sql(
                name, link, schema=schema or None, if_exists="append", index=False
            )


def _log(run: str, scoring: Scoring) -> Scoring:
    tracker = Tracker(f"{scoring.study}_score")
    experiment = tracker.experiment()
    tracker.end_running(experiment, "KILLED", run=run, others=True)
    mlflow_run = tracker.start(experiment, run, run, {})
    scoring = scoring.model_copy(
        update={"mlflow_run_id": mlflow_run, "mlflow_experiment_id": experiment}
    )
    drifted = [each.column for each in scoring.drift if each.drifted]
    metrics = {f"drift_psi_{safe_name(each.column)}": each.psi for each in scoring.drift}
    metrics |= {"rows": scoring.rows, "drifted_columns": len(drifted)}
    metrics["unusable_values"] = sum(scoring.unusable.values())
    if scoring.live:
        metrics |= flat("live", scoring.live.metrics) | {"live_rows": scoring.live.rows}
    tags = {
        "drifted": ", ".join(drifted),
        "output": scoring.output or "",
        "model_version": scoring.model_version,
    }
    tracker.log(mlflow_run, metrics, tags=tags)
    with tempfile.TemporaryDirectory() as folder:
        save(StoragePath(f"{folder}/scoring.json"), scoring)
        tracker.log_files(mlflow_run, Path(folder))
    tracker.end(mlflow_run, "FINISHED")
    return scoring
