"""Register the model, move the champion if the verdict says so, and publish the report."""

import io
from itertools import tee

import numpy as np

from lacre.columns.types import PLAIN
from lacre.explaining.background import background_of
from lacre.judging.result import SAMPLES, Result, Verdict
from lacre.learners.catalogue import LEARNERS
from lacre.records.moves import Champion
from lacre.records.packaging import packaged
from lacre.records.registry import Registry
from lacre.records.study_store import Finished, now
from lacre.records.tracking import flat
from lacre.report.page import pictures_of
from lacre.report.words import summary
from lacre.runs import manifests
from lacre.runs.context import Context
from lacre.runs.refits import watched_profile
from lacre.runs.results import build_result, details_of, log_result, publish_run
from lacre.side_process import meanwhile
from lacre.study.language import _

Manifest = manifests.RegisterManifest


def run(context: Context) -> Manifest:
    folder, ingested = context.folder, context.ingested
    evaluated = folder.manifest("evaluate", manifests.EvaluateManifest)
    validated = folder.manifest("validate", manifests.ValidateManifest)
    registry, draft = Registry(context.store.study), build_result(context, evaluated, validated)
    details = details_of(context)
    ahead, pictures = tee(pictures_of(draft, details))
    with meanwhile(ahead):
        version = _register(context, registry, draft, validated.refitted_on_all)
    verdict = _crown(context, registry, version, validated.verdict)
    result = draft.model_copy(update={"model_version": version, "verdict": verdict})
    if verdict != validated.verdict:
        registry.describe(version, verdict.outcome, summary(result))
    publish_run(context, result, details, pictures)
    registry.link_report(version, folder.reading("report.html").read())
    log_result(context, result)
    context.store.mark_finished(
        Finished(
            run=context.run,
            time=now(),
            fingerprint=ingested.fingerprint,
            model_version=version,
            mlflow_run_id=ingested.mlflow_run_id,
            mlflow_experiment_id=ingested.mlflow_experiment_id,
            outcome=verdict.outcome,
            winner=result.winner,
            metric=result.metric,
            score=result.final.metrics[result.metric],
        )
    )
    return Manifest(model_version=version, verdict=verdict)


def _register(context: Context, registry: Registry, result: Result, on_all: bool) -> int:
    folder = context.folder

    def keys(*samples: str) -> bytes:
        np.save(content := io.BytesIO(), context.keys(*samples))
        return content.getvalue()

    rows = context.rows("train", "test")  # validation stays sealed, even after `refit: all`
    models = {"model": folder.unpickle("work/sealed.pkl")}
    files = {"model_keys.npy": keys("train", "test")}
    if on_all:
        models = {"model": folder.unpickle("work/model.pkl"), "sealed": models["model"]}
        files = {"model_keys.npy": keys(*SAMPLES), "sealed_keys.npy": files["model_keys.npy"]}
    model = models["model"]
    typed = model.typed(rows, PLAIN)[0]
    learned = (
        folder.unpickle("work/profile.pkl") if on_all else watched_profile(context.spec, typed)
    )
    files["background.json"] = background_of(model, rows).model_dump_json().encode()
    files["study.yaml"] = context.study_of_model()
    final = result.final.metrics[result.metric]
    tags = {"lacre.run": context.run, "verdict": result.verdict.outcome, "winner": result.winner}
    tags |= {"metric": result.metric, "score": "" if final.value is None else repr(final.value)}
    extension = (
        LEARNERS.requirement(result.entry(result.winner).learner) if context.study.models else None
    )
    with packaged(context.run, models, typed, files, learned, extension) as (package, tied_to):
        if tied_to:
            tags["tied_to"] = ", ".join(f"{name} {number}" for name, number in tied_to.items())
        version = registry.register(result.mlflow_run_id, package, tags, summary(result))
        sample = "validation" if result.validation else "test"
        registry.show_in_experiment(version, package, flat(sample, {result.metric: final}))
    return version


def _crown(context: Context, registry: Registry, version: int, verdict: Verdict) -> Verdict:
    if verdict.outcome != "promoted":
        return verdict
    champion, reason = Champion(context.store, registry), " ".join(verdict.reasons)
    if champion.move(verdict.champion_version, version, "verdict", reason, context.run):
        return verdict
    changed = _("The champion changed while this run was under way. Run again to compare with it.")
    return verdict.model_copy(update={"outcome": "held", "reasons": [changed, *verdict.reasons]})
