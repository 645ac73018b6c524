"""Each call and each field that the reference of release 0.2 describes. `frame` holds anes96."""

import lacre

study = lacre.Study(name="vote", target="vote", models=["logistic"])
checked = lacre.check(study, data=frame)
explored = lacre.explore(study, data=frame, label="first try")
result = lacre.run(study, data=frame)
again = lacre.run(study, data=frame, force=True)
auc = result.validation.metrics["roc_auc"].value
predictions = lacre.predict(study, frame.head(), version=1, carry=["age"], sort=True, reasons=3)
counts = predictions.attrs["unusable"], predictions.attrs["outside_training_range"]
compared = lacre.compare(study)
lacre.promote(study, 2, reason="a reason")
lacre.rollback(study, reason="another")
history = lacre.history(study)
paths = lacre.export(study, "paper")
prunable = lacre.prune(study, 1, dry_run=True)


def read(record, fields):
    return [getattr(record, name) for name in fields.split()]


read(
    result,
    """format study run_dir mlflow_run_id model_version unchanged started exploration target task
    positive classes metric threshold features language column_types variable_labels samples periods
    dropped leaderboard winner selection refit validation slices backtest effects findings verdict
    fit_seconds data_hash study_hash versions""",
)
read(explored, "exploration label validation verdict model_version")
read(result.samples["train"], "rows events")
read(result.leaderboard[0], "name learner params threshold tied_with_winner fit_seconds")
read(result.validation, "rows metrics confusion per_class looks baseline coverage unweighted")
read(result.validation.metrics["roc_auc"], "value low high approximate reason")
read(result.findings[0], "code columns message remedy holds")
read(result.verdict, "outcome reasons champion_version")
read(compared[0], "run label kind winner metric rows score difference changes")
