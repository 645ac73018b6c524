"""The end of a run or an exploration: its report and result, in the run folder and in MLflow."""

import tempfile
from pathlib import Path

from lacre.judging.result import Result
from lacre.records.tracking import flat
from lacre.report.details import Details
from lacre.report.page import Pictures, publish
from lacre.report.words import final_score, summary
from lacre.samples.splits import split_of
from lacre.stages.context import Context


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
    context.tracker.log(result.mlflow_run_id, metrics, params, tags)
    label = getattr(result, "label", None) or context.run
    name = f"{outcome}{' (in-sample)' * in_sample}: {result.winner}, {label}"
    description = summary(result) if result.verdict else final_score(result)
    context.tracker.describe(result.mlflow_run_id, description, name)
    context.tracker.end(result.mlflow_run_id, "FINISHED")
