"""The leaderboard: its rows, its file of predictions, and its runs in MLflow."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from lacre.judging.comparison import compare
from lacre.judging.equivalence import Learning, equivalence
from lacre.judging.result import SAMPLES, Equivalence, LeaderboardRow
from lacre.judging.scorecards import confusion, scorecard
from lacre.judging.scored import Scored
from lacre.records.tracking import flat
from lacre.runs.context import Context
from lacre.runs.prediction_files import beside
from lacre.training.candidates import TrainedCandidate
from lacre.training.choosing import ScoredCandidate
from lacre.training.simple_rules import simple_rules
from lacre.training.task_spec import TaskSpec


def write_leaderboard(
    context: Context,
    field: dict[str, ScoredCandidate],
    order: list[str],
    rows: pd.DataFrame,
    rules: dict[str, Scored],
) -> list[LeaderboardRow]:
    """Write the test predictions and return the leaderboard. A simple rule is never ranked first."""
    spec, scores = context.spec, {name: field[name].scored for name in order}
    merit = spec.metric.merit_of
    for rule, scored in rules.items():
        if rule not in field:
            names, scores[rule] = list(scores), scored
            names.insert(1 + sum(merit(scores[name]) >= merit(scored) for name in names[1:]), rule)
            scores = {name: scores[name] for name in names}
    parts: Iterable[pd.DataFrame] = _predictions(spec, rows, scores)
    if len(rows) < len(rows.columns):
        parts = [pd.concat(parts)]  # each part has a cost for each of its columns
    context.folder.write_tables("test_predictions.parquet", parts)
    trained = {name: each.trained for name, each in field.items()}
    return [
        _row(spec, name, trained.get(name), scored, scores[order[0]], len(rows))
        for name, scored in scores.items()
    ]


def _row(
    spec: TaskSpec,
    name: str,
    trained: TrainedCandidate | None,
    scored: Scored,
    winner: Scored,
    rows: int,
) -> LeaderboardRow:
    card = scorecard(scored, spec.metrics)
    # With resample every row is scored once a repeat; the matrix is that of the first repeat.
    once = confusion(scored.take(np.arange(rows)))
    comparable = scored is not winner and card.metrics[spec.metric.name].value is not None
    return LeaderboardRow(
        **dict(card) | {"rows": rows, "confusion": once},
        name=name,
        learner=trained.learner if trained else name,
        threshold=scored.threshold,
        tied_with_winner=comparable and not compare(spec.metric, winner, scored).better,
        params=trained.params if trained else {},
        fit_seconds=round(trained.seconds, 3) if trained else 0.0,
    )


def _predictions(
    spec: TaskSpec, rows: pd.DataFrame, scores: dict[str, Scored]
) -> Iterator[pd.DataFrame]:
    for name, scored in scores.items():
        for repeat, part in enumerate(np.arange(len(scored.truth)).reshape(-1, len(rows))):
            once = scored.take(part)
            columns = spec.task.prediction_columns(once.predicted, once.threshold)
            columns = columns.assign(**once.rank_columns)
            columns.insert(0, "candidate", name)
            yield beside(
                rows, columns.assign(repeat=repeat + 1) if spec.study.resample else columns
            )


def log_leaderboard(context: Context, leaderboard: list[LeaderboardRow]) -> None:
    trained = {done.name: done for done in context.trained()}
    for place, entry in enumerate(leaderboard):
        done = trained.get(entry.name)
        child = done.mlflow_run_id if done else context.start_child(entry.name)
        metrics = {**flat("test", entry.metrics), "fit_seconds": entry.fit_seconds}
        tags = {"winner": place == 0, "tied_with_winner": entry.tied_with_winner}
        params = {"learner": entry.learner, **entry.params}
        if done:
            features = context.dataset.features if done.features is None else done.features
            params |= {"features": ", ".join(features), "feature_count": len(features)}
        context.tracker.log(child, metrics, params, tags)
        if done and done.features:
            # MLflow's parameter holds only the start of a long list.
            context.tracker.log_text(child, "\n".join(done.features), "features.txt")
        if not done:
            context.tracker.end(child, "FINISHED")


def equivalence_of(context: Context, scored: Scored, learned: float) -> Equivalence | None:
    """`learned` is the number of rows from which the model behind these scores learned."""
    if not (bound := context.study.equivalence):
        return None
    return equivalence(scored, bound, Learning.of(learned, context.spec.features))


def rule_scores(context: Context, spec: TaskSpec, sample: str) -> dict[str, Scored]:
    """The simple rules on a sample. There are none unless the rows form series in time."""
    study, sizes = context.study, context.dataset.samples
    series = study.entity or study.reach or study.features.lags
    if not (series and study.time_column and sizes[sample].rows):
        return {}
    train, test = sizes["train"].rows, sizes["test"].rows
    if sample == "test":
        rows = context.rows("train", "test")
        return simple_rules(spec, rows, np.arange(train), train + np.arange(test))
    rows = context.rows(*SAMPLES)
    final = np.arange(len(rows) - sizes[sample].rows, len(rows))
    return simple_rules(spec, rows, np.arange(train + test), final)
