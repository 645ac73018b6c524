"""Freeze the study and its rows."""

import hashlib
import io
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from lacre.columns.errors import StudyError
from lacre.model.pretrained import located
from lacre.reading.sources import content_hash
from lacre.reading.study_sources import read_sources
from lacre.records.mlflow_client import has_store
from lacre.records.registry import Registry
from lacre.records.run_folder import RunFolder
from lacre.records.study_file import record_study_file
from lacre.records.study_store import Finished, Receipt, now
from lacre.runs.context import FROZEN_STUDY, Context
from lacre.runs.frozen_sources import freeze_sources, tables_in
from lacre.runs.manifests import IngestManifest as Manifest
from lacre.series.chronos import Chronos
from lacre.stages import RunRequest
from lacre.study.schema import Study
from lacre.study.secrets import redact
from lacre.version import __version__


def run(context: Context, request: RunRequest) -> Manifest:
    study, started = request.study, now()
    table = read_sources(study, request.data, request.resolver)
    record_study_file(study)
    frozen, data_hash = _freeze(study), content_hash(table.rows)
    for _name, rows in list(tables_in(table))[1:]:
        data_hash = _hash(data_hash + content_hash(rows))
    inputs = data_hash + frozen + study.code.digest + table.provenance.model_dump_json()
    fingerprint = _hash(inputs + __version__)
    known: dict[str, Any] = {
        "started": started,
        "data_hash": data_hash,
        "study_hash": _hash(frozen),
        "fingerprint": fingerprint,
        "provenance": table.provenance,
    }
    last = context.store.latest()
    repeats = (
        last and not request.force and last.fingerprint == fingerprint and _whole(context, last)
    )
    if not repeats:
        context.folder.writing(FROZEN_STUDY).write(frozen.encode())
        context.folder.writing("study.yaml").write(redact(study.text).encode())
        freeze_sources(context.folder, table)
    tracker = context.tracker
    context.experiment = experiment = tracker.experiment()
    tracker.end_running(experiment, "KILLED", run=context.run, others=True)
    if last and repeats:
        context.store.leave_receipt(context.run, Receipt(kind="unchanged", text=last.run))
        ids = {"mlflow_experiment_id": experiment, "mlflow_run_id": last.mlflow_run_id}
        return Manifest(**known, **ids, repeats=last.run)

    source = _source_name(request)
    tags = {
        "data_hash": data_hash,
        "run_dir": str(context.folder.place),
        "lacre.version": __version__,
    }
    if request.airflow_url:
        tags |= {
            "airflow_run": request.airflow_url,
            "mlflow.note.content": f"[Airflow run]({request.airflow_url})",
        }
    tags["mlflow.source.name"] = study.file.name if study.file else "python"
    run_id = tracker.start(experiment, context.run, context.run, tags)
    tracker.log_dataset(run_id, source, data_hash, *table.rows.shape)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "study.yaml").write_text(redact(study.text), "utf-8")
        tracker.log_files(run_id, Path(folder))
    return context.folder.commit(
        Manifest(**known, mlflow_experiment_id=experiment, mlflow_run_id=run_id)
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _freeze(study: Study) -> str:
    """Every key with its value, as YAML because JSON would turn the keys in `params` into text."""
    keys = study.model_dump()
    if embed := study.features.embed:
        keys["features"]["embed"] = located(embed, study.folder)
    for model in keys["models"] or []:
        if model["learner"] == "chronos":
            model["params"] = asdict(Chronos.of(model["params"], study.folder))
    for section, key in (("data", "source"), ("score", "source"), ("score", "output")):
        if isinstance((keys[section] or {}).get(key), str):
            keys[section][key] = redact(keys[section][key])
    events = list(keys["events"].values())
    for table in [*events, *(join for each in (keys["data"], *events) for join in each["join"])]:
        if isinstance(table["source"], str):
            table["source"] = redact(table["source"])
    text = io.StringIO()
    try:
        YAML(typ="safe", pure=True).dump(keys, text)
    except YAMLError as error:
        raise StudyError(
            f"params may hold only numbers, text, lists and mappings: {error}"
        ) from None
    return text.getvalue()


def _whole(context: Context, last: Finished) -> bool:
    """Whether the earlier run's folder, MLflow run and model version are all still there."""
    if not has_store() or not RunFolder(context.store, last.run).has_done("register"):
        return False
    version = Registry(context.store.study).find(last.model_version)
    ours = version is not None and version.run_id == last.mlflow_run_id
    return ours and context.tracker.is_active(last.mlflow_run_id)


def _source_name(request: RunRequest) -> str:
    source = next(filter(None, (each.source for each in request.study.readings.values())), None)
    if request.data is not None or source is None:
        return "DataFrame"
    return redact(source) if isinstance(source, str) else f"connection {source.connection}"
