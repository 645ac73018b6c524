"""End an exploration: publish what `evaluate` found, and leave validation unopened."""

from lacre.records.explorations import Explored, mark_explored
from lacre.records.study_store import now
from lacre.report.page import pictures_of
from lacre.stages import manifests
from lacre.stages.context import Context
from lacre.stages.publishing import log_result, publish_run
from lacre.stages.results import build_exploration, details_of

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
