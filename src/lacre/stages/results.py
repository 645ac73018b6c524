"""A run's result, and the details that its report shows, gathered from the manifests."""

import platform
from importlib.metadata import version as installed
from typing import Any

from lacre.audit.catalogue import merged
from lacre.judging.result import Exploration, Result
from lacre.report.details import Details
from lacre.stages import manifests
from lacre.stages.context import Context
from lacre.stages.second_look import findings_with_scores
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
    )


def build_result(
    context: Context, evaluated: manifests.EvaluateManifest, validated: manifests.ValidateManifest
) -> Result:
    """The version is 0 until `register` knows it."""
    return Result(
        **_before_validation(context, evaluated),
        refit="all" if validated.refitted_on_all else evaluated.refitted,
        validation=validated.final,
        slices=[*validated.slices, *evaluated.slices],
        backtest=validated.backtest,
        effects=validated.regression.terms if validated.regression else [],
        findings=merged(context.split.layout.findings, evaluated.findings, validated.findings),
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
        backtest=None,
        findings=merged(
            context.split.layout.findings, evaluated.findings, findings_with_scores(context)
        ),
        fit_seconds=round(evaluated.seconds, 3),
    )


def _before_validation(context: Context, evaluated: manifests.EvaluateManifest) -> dict[str, Any]:
    study, ingested, layout = context.study, context.ingested, context.split.layout
    selection = "resample" if study.resample else "in_sample" if study.split.in_sample else "test"
    return {
        "study": study.name,
        "run_dir": str(context.folder.place),
        "mlflow_run_id": ingested.mlflow_run_id,
        "target": study.target,
        "task": layout.target.task,
        "positive": layout.target.positive,
        "classes": layout.target.classes,
        "metric": context.spec.metric.name,
        "threshold": evaluated.leaderboard[0].threshold,
        "features": layout.features,
        "column_types": layout.columns.kinds,
        "variable_labels": ingested.provenance.variable_labels,
        "samples": layout.samples,
        "periods": context.split.periods,
        "dropped": context.folder.manifest("clean", manifests.CleanManifest).dropped,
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
