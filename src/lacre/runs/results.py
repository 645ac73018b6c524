"""A run's result: gathered from the manifests, and published in the run folder and in MLflow."""

import platform
import tempfile
from importlib.metadata import version as installed
from pathlib import Path
from typing import Any

from lacre.audit.catalogue import merged
from lacre.judging.result import Exploration, Result
from lacre.records.tracking import flat
from lacre.report.details import Details
from lacre.report.page import Pictures, publish
from lacre.report.words import final_score, summary
from lacre.runs import manifests
from lacre.runs.context import Context
from lacre.runs.winner_audit import findings_with_scores
from lacre.samples.splits import split_of
from lacre.version import __version__

_LIBRARIES = ("scikit-learn", "lightgbm", "catboost", "skrub", "numpy", "pandas", "mlflow")


def details_of(context: Context) -> Details:
    evaluated = context.folder.manifest("evaluate", manifests.EvaluateManifest)
    validated = None
    if not context.exploring:
        validated = context.folder.manifest("validate", manifests.ValidateManifest)
    return Details(
        study=context.study,
        curves=(validated and validated.curves) or evaluated.curves,
        explanations=evaluated.explanations,
        regression=validated.regression if validated else None,
        importance=evaluated.importance,
        coefficients=evaluated.coefficients,
        worst=evaluated.worst,
        series=validated.series if validated else (),
    )


def build_result(
    context: Context, evaluated: manifests.EvaluateManifest, validated: manifests.ValidateManifest
) -> Result:
    """The run's result, with 0 for the model's version until `register` knows it."""
    return Result(
        **_before_validation(context, evaluated),
        refit="all" if validated.refitted_on_all else evaluated.refitted,
        validation=validated.final,
        slices=[*validated.slices, *evaluated.slices],
        equivalence=validated.equivalence or evaluated.equivalence,
        lists=validated.lists or evaluated.lists,
        horizons=validated.horizons or evaluated.horizons,
        backtest=validated.backtest,
        effects=validated.regression.terms if validated.regression else [],
        marginal_effects=validated.regression.marginal if validated.regression else [],
        findings=merged(context.dataset.findings, evaluated.findings, validated.findings),
        verdict=validated.verdict,
        model_version=0,
        fit_seconds=round(validated.seconds, 3),
    )


def build_exploration(context: Context) -> Exploration:
    evaluated = context.folder.manifest("evaluate", manifests.EvaluateManifest)
    return Exploration(
        **_before_validation(context, evaluated),
        label=context.intent.label,
        refit=evaluated.refitted,
        slices=evaluated.slices,
        equivalence=evaluated.equivalence,
        lists=evaluated.lists,
        horizons=evaluated.horizons,
        backtest=None,
        findings=merged(
            context.dataset.findings, evaluated.findings, findings_with_scores(context)
        ),
        fit_seconds=round(evaluated.seconds, 3),
    )


def _before_validation(context: Context, evaluated: manifests.EvaluateManifest) -> dict[str, Any]:
    study, ingested, dataset = context.study, context.ingested, context.dataset
    importance = evaluated.explanations and evaluated.explanations.importance
    selection = "resample" if study.resample else "in_sample" if study.split.in_sample else "test"
    return {
        "study": study.name,
        "run_dir": str(context.folder.place),
        "mlflow_run_id": ingested.mlflow_run_id,
        "target": study.target,
        "task": dataset.target.task,
        "positive": context.spec.task.positive,
        "classes": dataset.target.classes,
        "merged": dataset.target.merged,
        "metric": context.spec.metric.name,
        "interval": study.interval,
        "threshold": evaluated.leaderboard[0].threshold,
        "features": dataset.features,
        "auto_features": dataset.auto_features,
        "auto_gain": evaluated.explanations and evaluated.explanations.auto_gain,
        "column_types": dataset.columns.kinds,
        "variable_labels": ingested.provenance.variable_labels,
        "samples": dataset.samples,
        "periods": context.split.periods,
        "dropped": context.folder.manifest("clean", manifests.CleanManifest).dropped,
        "words": evaluated.explanations.words if evaluated.explanations else [],
        "leading_features": importance.greatest(3) if importance else None,
        "selection": selection,
        "leaderboard": evaluated.leaderboard,
        "winner": evaluated.leaderboard[0].name,
        "language": study.language,
        "started": ingested.started,
        "data_hash": ingested.data_hash,
        "study_hash": ingested.study_hash,
        "versions": {"lacre": __version__, "python": platform.python_version()}
        | {name: installed(name) for name in _LIBRARIES},
    }


def publish_run(context: Context, result: Result, details: Details, pictures: Pictures) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        publish(result, details, pictures, scratch)
        (scratch / "result.json").write_text(result.model_dump_json(indent=1), "utf-8")
        if result.verdict:
            (scratch / "verdict.json").write_text(result.verdict.model_dump_json(indent=1), "utf-8")
        context.tracker.log_files(result.mlflow_run_id, scratch)
        for file in ("report.html", "result.json"):
            context.folder.writing(file).write((scratch / file).read_bytes())


def log_result(context: Context, result: Result) -> None:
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
        for rule, scores in result.final_rules.items():
            metrics |= flat(f"validation_{rule}", scores)
    for each in result.horizons:
        if (value := each.metrics[result.metric].value) is not None:
            metrics[f"ahead_{each.ahead}_{result.metric}"] = value
    if found := result.equivalence:
        metrics |= {"equivalence_p": found.p, "equivalence_detectable": found.detectable}
    if result.backtest:
        metrics |= flat("backtest", result.backtest.pooled.metrics)
    params = result.model_dump(
        include={"target", "task", "positive", "metric", "threshold", "winner", "refit"}
    )
    params |= {
        "split": split_of(study).name,
        "budget": study.budget,
        "seed": study.seed,
        "data_hash": result.data_hash,
    }
    params |= {"features": ", ".join(result.features), "feature_count": len(result.features)}
    params |= {"merged": ", ".join(map(str, result.merged))} if result.merged else {}
    codes = ", ".join(dict.fromkeys(finding.code for finding in result.findings))
    outcome = result.verdict.outcome if result.verdict else "exploration"
    in_sample = result.selection == "in_sample"
    tags = {
        "verdict": outcome,
        "winner": result.winner,
        # In-sample scores keep the names test_*, on which programs rely; these two say what they are.
        "selection": result.selection,
        "in_sample": in_sample,
        "model_version": result.model_version,
        "findings": codes,
    }
    tags |= {"equivalence": found.outcome} if found else {}
    context.tracker.log(result.mlflow_run_id, metrics, params, tags)
    label = getattr(result, "label", None) or context.run
    name = f"{outcome}{' (in-sample)' * in_sample}: {result.winner}, {label}"
    description = summary(result) if result.verdict else final_score(result)
    context.tracker.describe(result.mlflow_run_id, description, name)
    context.tracker.end(result.mlflow_run_id, "FINISHED")
