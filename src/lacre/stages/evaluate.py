"""Blend, score the candidates, choose the winner and refit it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.audit import score_findings
from lacre.explaining.importance import coefficients, importance
from lacre.judging.comparison import compare
from lacre.judging.curves import curves
from lacre.judging.result import Finding, LeaderboardRow
from lacre.judging.scorecards import confusion, scorecard, slices
from lacre.learners.deadline import Deadline, Unsuitable
from lacre.learners.recipes import PlainFit
from lacre.model.model import Model, prediction_columns
from lacre.model.predictors import Predictor, one_fit_each
from lacre.records.tracking import flat
from lacre.samples.folds import held_rows
from lacre.samples.training_rows import TrainingRows
from lacre.stages.context import Context
from lacre.stages.manifests import EvaluateManifest as Manifest
from lacre.stages.prediction_files import beside, worst_errors
from lacre.study.errors import StudyError
from lacre.study.language import _
from lacre.training.candidates import Trained, folds_for
from lacre.training.choosing import BLEND, ScoredCandidate, blend, contenders, rank
from lacre.training.planning import allowance
from lacre.training.refitting import refit


def run(context: Context) -> Manifest:
    with context.all_cores():
        manifest = _evaluate(context)
    _log(context, manifest.leaderboard)
    return manifest


def _evaluate(context: Context) -> Manifest:
    study, spec, folder = context.study, context.spec, context.folder
    trained, findings = _candidates(context)
    seconds = sum(done.seconds for done in context.trained())
    both = spec.examples(context.rows("train", "test"))
    train_rows = context.split.layout.samples["train"].rows
    truths = both.only([])
    held = truths.take(held_rows(folds_for(spec, context.split.plan, truths.head(train_rows))))
    members = {name: each for name, each in trained.items() if name != "baseline"}
    if not study.models and members:
        trained[BLEND] = blend(spec, members, held, both if study.resample else None)
    rows = context.rows(*context.choosing)
    field = contenders(spec, trained, held, rows)
    order = rank(spec, field)
    winner, baseline = field[order[0]], field["baseline"]
    columns = (
        context.split.layout.features if winner.trained.columns is None else winner.trained.columns
    )
    folder.write_tables("test_predictions.parquet", _predictions(context, rows, field, order))
    folder.pickle("work/selection.pkl", (winner.scored, baseline.scored))
    findings += _caveats(context, winner, both.head(train_rows))

    fits, refitted = (winner.trained.predictor, baseline.trained.predictor), False
    if study.refit and study.split.by != "none":
        try:
            fit, spent = refit(
                winner.trained.recipe, fits[0], both, study.seed, allowance(study, "refit", seconds)
            )
            fits, refitted = (fit, baseline.trained.recipe.fit(both, 0, Deadline())), True
            seconds += spent
        except Unsuitable as error:
            seconds += allowance(study, "refit", seconds) or 0
            findings.append(refit_skipped(error))
    folder.pickle("work/sealed.pkl", _model(context, winner, fits[0], columns))
    folder.pickle("work/baseline.pkl", _model(context, baseline, fits[1], []))
    folder.pickle("work/recipe.pkl", winner.trained.recipe)

    test = context.rows("test") if study.resample else rows
    shown = importance(spec, winner.trained.predictor, winner.scored.threshold, test, columns)
    by = pd.concat([rows[study.slices]] * (len(winner.scored.truth) // len(rows)))
    recipe = winner.trained.recipe
    return Manifest(
        leaderboard=[_entry(context, name, field[name], winner, len(rows)) for name in order],
        columns=columns,
        refitted=refitted,
        findings=findings,
        slices=slices(winner.scored, by, context.choosing[-1], spec.metrics, spec.target.classes),
        curves=curves(winner.scored),
        importance=shown,
        coefficients=coefficients(spec, fits[0], isinstance(recipe, PlainFit) and recipe.scale),
        worst=worst_errors(spec, rows, winner.scored, list(shown.loss)[:3] if shown else []),
        seconds=seconds,
    )


def _candidates(context: Context) -> tuple[dict[str, Trained], list[Finding]]:
    done = context.trained()
    trained = {each.name: context.folder.unpickle(each.file) for each in done if each.file}
    left_out = [each for each in done if each.left_out]
    if left_out and len(trained) == 1:
        reasons = "; ".join(f"{each.name}: {each.left_out}" for each in left_out[:3])
        raise StudyError(f"no candidate could be fitted ({reasons}).")
    return trained, [
        Finding(
            code="candidate_left_out",
            message=_(
                "'{name}' was left out: {why}.",
                name=each.name,
                why=(each.left_out or "").rstrip("."),
            ),
            remedy=_("Raise the budget if it ran out of time; otherwise change its params."),
        )
        for each in left_out
    ]


def refit_skipped(error: Unsuitable) -> Finding:
    why = str(error) or _("it needs more time than the budget gives")
    return Finding(
        code="refit_skipped",
        message=_("The winner was not refitted on more rows: {why}.", why=why),
        remedy=_("Raise the budget if it ran out of time; otherwise change its params."),
    )


def _model(
    context: Context, contender: ScoredCandidate, predictor: Predictor, columns: list[str]
) -> Model:
    study, spec, kinds = context.study, context.spec, context.split.layout.columns.kinds
    names = study.id or dict.fromkeys([*study.entity_columns, *filter(None, [study.time_column])])
    return Model(
        spec.features.only(columns),
        spec.target,
        predictor,
        spec.scale,
        contender.scored.threshold,
        contender.radius,
        {name: kinds[name] for name in names},
    )


def _entry(
    context: Context, name: str, contender: ScoredCandidate, winner: ScoredCandidate, rows: int
) -> LeaderboardRow:
    spec, trained = context.spec, contender.trained
    card = scorecard(contender.scored, spec.metrics, spec.target.classes)
    # With resample every row is scored once a repeat; the matrix is that of the first repeat.
    once = confusion(contender.scored.take(np.arange(rows)), spec.target.classes)
    comparison = compare(spec.metric, winner.scored, contender.scored)
    defined = card.metrics[spec.metric.name].value is not None
    return LeaderboardRow(
        **dict(card) | {"rows": rows, "confusion": once},
        name=name,
        learner=trained.learner,
        threshold=contender.scored.threshold,
        tied_with_winner=contender is not winner and defined and not comparison.better,
        params=trained.params,
        fit_seconds=round(trained.seconds, 3),
    )


def _predictions(
    context: Context, rows: pd.DataFrame, field: dict[str, ScoredCandidate], order: list[str]
) -> Iterator[pd.DataFrame]:
    for name in order:
        scored = field[name].scored
        for repeat, scores in enumerate(np.split(scored.predicted, len(scored.truth) // len(rows))):
            columns = prediction_columns(context.spec.target, scores, scored.threshold)
            columns.insert(0, "candidate", name)
            yield beside(
                rows, columns.assign(repeat=repeat + 1) if context.study.resample else columns
            )


def _caveats(context: Context, winner: ScoredCandidate, train: TrainingRows) -> Iterator[Finding]:
    if not winner.aim_met:
        yield Finding(
            code="threshold_aim_missed",
            message=_("No threshold meets the study's aim out of fold; the nearest one is used."),
            remedy=_("Lower the aim under threshold, or find better features."),
        )
    if context.study.split.by == "none":
        return
    yield from score_findings.majority_accuracy(winner.scored)
    some, units = (
        train.take(np.arange(0, len(train), len(train) // 2000 + 1)),
        context.spec.scale.to_units,
    )
    predicted = units(one_fit_each(winner.trained.predictor).predict(some.features))
    own = replace(
        winner.scored, truth=units(some.truth), predicted=predicted, weight=some.weight, entity=None
    )
    yield from score_findings.train_test_gap(own, winner.scored)


def _log(context: Context, leaderboard: list[LeaderboardRow]) -> None:
    children = {done.name: done.mlflow_run_id for done in context.trained()}
    for place, entry in enumerate(leaderboard):
        child = children.get(entry.name) or context.start_child(entry.name)
        metrics = {**flat("test", entry.metrics), "fit_seconds": entry.fit_seconds}
        tags = {"winner": place == 0, "tied_with_winner": entry.tied_with_winner}
        context.tracker.log(child, metrics, {"learner": entry.learner, **entry.params}, tags)
        if entry.name not in children:
            context.tracker.end(child, "FINISHED")
