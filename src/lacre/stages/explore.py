"""End an exploration: publish what `evaluate` found, and leave validation unopened."""

from lacre.records.study_store import Explored, mark_explored, now
from lacre.report.page import pictures_of
from lacre.runs import manifests
from lacre.runs.context import Context
from lacre.runs.results import build_exploration, details_of, log_result, publish_run

Manifest = manifests.Manifest


def run(context: Context) -> Manifest:
    result, details = build_exploration(context), details_of(context)
    publish_run(context, result, details, pictures_of(result, details))
    log_result(context, result)
    mark_explored(
        context.store,
        Explored(
            run=context.run,
            time=now(),
            label=result.label,
            fingerprint=context.ingested.fingerprint,
            mlflow_run_id=result.mlflow_run_id,
        ),
    )
    return Manifest()
