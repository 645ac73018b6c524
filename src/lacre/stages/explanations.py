"""Explain the winner once it is chosen, and fit the stated regression once it is judged."""

from lacre.audit.catalogue import findings_about
from lacre.audit.deciding import Decisions
from lacre.explaining.importance import coefficients, importance
from lacre.explaining.records import Explanations, Regression
from lacre.explaining.regression import stated_regression
from lacre.judging.result import SAMPLES, Finding
from lacre.judging.scored import Scored
from lacre.model.predictors import Predictor
from lacre.stages.context import Context
from lacre.training.choosing import ScoredCandidate


def explain(
    context: Context,
    field: dict[str, ScoredCandidate],
    order: list[str],
    sealed: Predictor,
    columns: list[str],
    spent: float = 0.0,
) -> tuple[Explanations, list[Finding]]:
    """`order` has the winner first; `sealed` is its last fit, and `columns` are its features."""
    spec, winner = context.spec, field[order[0]]
    test = context.rows(context.choosing[-1])
    linear = coefficients(spec, sealed, False)
    explained = Explanations(
        importance=importance(
            spec, winner.trained.predictor, winner.scored.threshold, test, columns
        ),
        coefficients=[linear] if linear else [],
    )
    beaten = [name for name in order if name not in ("baseline", "persistence")]
    if order[0] != "baseline" or not beaten:
        return explained, []
    # The verdict will see only the baseline, so this is the last word on the best of the others.
    best = Decisions(spec.study, spec.metric, beaten[0], field[beaten[0]].scored, winner.scored)
    return explained, findings_about(best)


def conclude(
    context: Context, winner: str, scored: Scored, baseline: Scored
) -> tuple[Regression | None, list[Finding]]:
    """After the verdict, which rested on `scored`: the study's `effects`, and advice on deciding."""
    spec = context.spec
    regression = stated_regression(spec, context.rows(*SAMPLES)) if spec.study.effects else None
    judged = Decisions(spec.study, spec.metric, winner, scored, baseline)
    return regression, findings_about(judged, regression)
