"""Explain the winner once it is chosen, and fit the stated regression once it is judged."""

from lacre.audit.catalogue import findings_about
from lacre.audit.deciding import Decisions
from lacre.auto_features.gain import gain_on_test
from lacre.columns.series_names import RULES
from lacre.explaining.coefficients import coefficients
from lacre.explaining.effect_curves import effect_curves
from lacre.explaining.importance import MOST_NUMBERS_MEASURED, importance
from lacre.explaining.learning_curve import learning_curve
from lacre.explaining.records import Explanations, LearningCurve, Regression
from lacre.explaining.regression import stated_regression
from lacre.explaining.words import word_effects
from lacre.judging.result import SAMPLES, Finding
from lacre.judging.scored import Scored
from lacre.learners.screening import most_promising
from lacre.model.predictors import Predictor
from lacre.runs.context import Context
from lacre.samples.splits import split_of
from lacre.samples.training_rows import TrainingRows
from lacre.training.choosing import ScoredCandidate

_GUESSES = ("baseline", *RULES)


def explain(
    context: Context,
    field: dict[str, ScoredCandidate],
    order: list[str],
    sealed: Predictor,
    columns: list[str],
    learned: TrainingRows,
    spent: float,
) -> tuple[Explanations, list[Finding]]:
    """Explain the winner, which is first in `order`. `sealed` is its last fit, on its `columns`."""
    spec, winner = context.spec, field[order[0]]
    test = context.rows(context.choosing[-1])
    listed = {model.name for model in spec.study.models or []}
    fits = {name: field[name].trained.predictor for name in order if name in listed}
    fits = {order[0]: sealed} | {name: fit for name, fit in fits.items() if name != order[0]}
    measured = most_promising(learned.only(columns), MOST_NUMBERS_MEASURED, bends=True)
    if learned.own_scale:  # that a large series has large values is no news
        measured = [name for name in measured if name not in learned.own_scale.columns]
    predictor, threshold = winner.trained.predictor, winner.scored.threshold
    shuffled = importance(spec, predictor, threshold, test, columns, measured)
    curves = (
        effect_curves(spec, sealed, learned.only(columns), shuffled)
        if shuffled and not spec.is_series
        else []
    )
    linear = [coefficients(spec, name, fit, learned) for name, fit in fits.items()]
    explained = Explanations(
        importance=shuffled,
        effect_curves=curves,
        coefficients=list(filter(None, linear)),
        words=word_effects(spec, sealed, learned.only(columns)),
    )
    best = next((name for name in order if name not in _GUESSES), order[0])
    if spec.study.learning_curve:
        curve, seconds = _learning_curve(context, best, field[best], spent)
        explained = explained.model_copy(update={"learning_curve": curve, "seconds": seconds})
    if made := {each.name for each in context.dataset.auto_features}:
        train = learned.head(context.dataset.samples["train"].rows)
        gain, seconds = gain_on_test(spec, {name: field[name] for name in order}, made, train, test)
        seconds += explained.seconds
        explained = explained.model_copy(update={"auto_gain": gain, "seconds": seconds})
    findings = findings_about(explained.learning_curve)
    if best == order[0]:
        return explained, findings
    # The verdict will see only the baseline, so this is the last word on the best of the others.
    judged = Decisions(spec.study, spec.metric, best, field[best].scored, winner.scored)
    return explained, [*findings, *findings_about(judged)]


def _learning_curve(
    context: Context, name: str, candidate: ScoredCandidate, spent: float
) -> tuple[LearningCurve, float]:
    study, spec, rows = context.study, context.spec, context.rows("train")
    train, seconds = spec.examples(rows), context.allowance("learning_curve", spent)
    if study.split.in_sample:
        fold = split_of(study).folds(train, 4, study.seed, 1)[0]
        train, held = train.take(fold.fit), rows.iloc[fold.held]
    else:
        held = context.rows("test")
    return learning_curve(spec, name, candidate, train, held, seconds)


def conclude(
    context: Context, winner: str, scored: Scored, baseline: Scored
) -> tuple[Regression | None, list[Finding]]:
    """Fit the study's `effects`, and give advice on the `scored` rows that the verdict rested on."""
    spec = context.spec
    regression = stated_regression(spec, context.rows(*SAMPLES)) if spec.study.effects else None
    judged = Decisions(spec.study, spec.metric, winner, scored, baseline)
    return regression, findings_about(judged, regression)
