"""Register the model, move the champion if the verdict says so, and publish the report."""

import io
import platform
import tempfile
from importlib.metadata import version as installed
from pathlib import Path

import numpy as np

from lacre.columns.types import PLAIN
from lacre.judging.drift import profile
from lacre.judging.result import SAMPLES, Result, Verdict
from lacre.learners.catalogue import LEARNERS
from lacre.records.moves import Champion
from lacre.records.registry import Registry, packaged
from lacre.records.study_store import Finished, now
from lacre.records.tracking import flat
from lacre.report.details import Details
from lacre.report.page import publish
from lacre.report.words import summary
from lacre.stages import manifests
from lacre.stages.context import Context
from lacre.study.language import _
from lacre.version import __version__

Manifest = manifests.RegisterManifest
_LIBRARIES = ("scikit-learn", "lightgbm", "catboost", "skrub", "numpy", "pandas", "mlflow")


def run(context: Context) -> Manifest:
    folder, ingested = context.folder, context.ingested
    evaluated = folder.manifest("evaluate", manifests.EvaluateManifest)
    validated = folder.manifest("validate", manifests.ValidateManifest)
    registry, draft = Registry(context.store.study), _result(context, evaluated, validated)
    version = _register(context, registry, draft, validated.refitted_on_all)
    verdict = _crown(context, registry, version, validated.verdict)
    result = draft.model_copy(update={"model_version": version, "verdict": verdict})
    if verdict != validated.verdict:
        registry.describe(version, verdict.outcome, summary(result))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        publish(result, details_of(context), scratch)
        (scratch / "result.json").write_text(result.model_dump_json(indent=1), "utf-8")
        (scratch / "verdict.json").write_text(verdict.model_dump_json(indent=1), "utf-8")
        context.tracker.log_files(ingested.mlflow_run_id, scratch)
        for file in ("report.html", "result.json"):
            folder.writing(file).write((scratch / file).read_bytes())
    _log(context, result)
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


def details_of(context: Context) -> Details:
    evaluated = context.folder.manifest("evaluate", manifests.EvaluateManifest)
    return Details(
        study=context.study,
        curves=context.folder.manifest("validate", manifests.ValidateManifest).curves
        or evaluated.curves,
        importance=evaluated.importance,
        coefficients=evaluated.coefficients,
        worst=evaluated.worst,
    )


def _result(
    context: Context, evaluated: manifests.EvaluateManifest, validated: manifests.ValidateManifest
) -> Result:
    study, ingested, layout = context.study, context.ingested, context.split.layout
    in_sample = study.split.by == "none"
    return Result(
        study=study.name,
        run_dir=str(context.folder.place),
        mlflow_run_id=ingested.mlflow_run_id,
        target=study.target,
        task=layout.target.task,
        positive=layout.target.positive,
        classes=layout.target.classes,
        metric=context.spec.metric.name,
        threshold=evaluated.leaderboard[0].threshold,
        features=layout.features,
        samples=layout.samples,
        dropped=context.folder.manifest("clean", manifests.CleanManifest).dropped,
        selection="resample" if study.resample else "in_sample" if in_sample else "test",
        leaderboard=evaluated.leaderboard,
        winner=evaluated.leaderboard[0].name,
        refit="all" if validated.refitted_on_all else evaluated.refitted,
        validation=validated.final,
        slices=[*validated.slices, *evaluated.slices],
        backtest=validated.backtest,
        findings=[*layout.findings, *evaluated.findings, *validated.findings],
        verdict=validated.verdict,
        model_version=0,
        fit_seconds=round(validated.seconds, 3),
        language=study.language,
        started=ingested.started,
        data_hash=ingested.data_hash,
        study_hash=ingested.study_hash,
        versions={"lacre": __version__, "python": platform.python_version()}
        | {name: installed(name) for name in _LIBRARIES},
    )


def _register(context: Context, registry: Registry, result: Result, on_all: bool) -> int:
    folder = context.folder

    def keys(*samples: str) -> bytes:
        np.save(content := io.BytesIO(), context.keys(*samples))
        return content.getvalue()

    sealed, seen = folder.reading("work/sealed.pkl").read(), keys("train", "test")
    files = {"model.pkl": sealed, "model_keys.npy": seen}
    model = folder.unpickle("work/model.pkl" if on_all else "work/sealed.pkl")
    if on_all:
        files = {
            "model.pkl": folder.reading("work/model.pkl").read(),
            "model_keys.npy": keys(*SAMPLES),
        }
        files |= {"sealed.pkl": sealed, "sealed_keys.npy": seen}
        learned = folder.unpickle("work/profile.pkl")
    else:
        learned = profile(model.typed(context.rows("train", "test"), PLAIN)[0])
    score = result.final.metrics[result.metric].value
    tags = {"lacre.run": context.run, "verdict": result.verdict.outcome, "winner": result.winner}
    tags |= {"metric": result.metric, "score": "" if score is None else repr(score)}
    extension = (
        LEARNERS.requirement(result.entry(result.winner).learner) if context.study.models else None
    )
    with packaged(context.run, model, files, learned, extension) as package:
        return registry.register(result.mlflow_run_id, package, tags, summary(result))


def _crown(context: Context, registry: Registry, version: int, verdict: Verdict) -> Verdict:
    if verdict.outcome != "promoted":
        return verdict
    champion, reason = Champion(context.store, registry), " ".join(verdict.reasons)
    if champion.move(verdict.champion_version, version, "verdict", reason, context.run):
        return verdict
    changed = _("The champion changed while this run was under way. Run again to compare with it.")
    return verdict.model_copy(update={"outcome": "held", "reasons": [changed, *verdict.reasons]})


def _log(context: Context, result: Result) -> None:
    study, final = context.study, result.validation
    metrics = {
        **flat("test", result.entry(result.winner).metrics),
        "fit_seconds": result.fit_seconds,
    }
    for name, size in result.samples.items():
        metrics |= {f"{name}_{key}": count for key, count in size if count is not None}
    if final:
        covered = {"coverage": final.coverage} if final.coverage else {}
        metrics |= flat("validation", final.metrics | covered) | {"validation_looks": final.looks}
        metrics |= flat("validation_baseline", {result.metric: final.baseline[result.metric]})
    if result.backtest:
        metrics |= flat("backtest", result.backtest.pooled.metrics)
    params = result.model_dump(
        include={"target", "task", "positive", "metric", "threshold", "winner", "refit"}
    )
    params |= {
        "split": study.split.by,
        "budget": study.budget,
        "seed": study.seed,
        "data_hash": result.data_hash,
    }
    params |= {"features": ", ".join(result.features), "feature_count": len(result.features)}
    codes = ", ".join(dict.fromkeys(finding.code for finding in result.findings))
    tags = {
        "verdict": result.verdict.outcome,
        "model_version": result.model_version,
        "findings": codes,
    }
    context.tracker.log(result.mlflow_run_id, metrics, params, tags)
    context.tracker.end(result.mlflow_run_id, "FINISHED")
