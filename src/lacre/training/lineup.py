"""Which models a study fits, and which of them it blends."""

from lacre.learners.catalogue import LEARNERS
from lacre.learners.portfolio import PORTFOLIO, SERIES_PORTFOLIO, TEXT_PORTFOLIO
from lacre.study.schema import Study
from lacre.study.sections.models import Listed

BLEND = "blend"


def own_models(study: Study) -> list[Listed]:
    """The listed models that have something to fit."""
    return [model for model in study.models or [] if model.learner not in ("baseline", BLEND)]


def blends(study: Study) -> list[Listed]:
    return [model for model in study.models or [Listed(learner=BLEND)] if model.learner == BLEND]


def portfolio_models(study: Study) -> dict[str, Listed]:
    """The portfolio's models, if a blend has fewer than two of the study's own to mix.

    The keys are the members' usual names. One whose name the study has taken gets another.
    """
    if len(own_models(study)) > 1 or all(blend.members for blend in blends(study)):
        return {}
    taken = {model.name for model in study.models or []}
    return {
        m.name: m.model_copy(update={"name": f"{m.name}_tuned"}) if m.name in taken else m
        for m in (*PORTFOLIO, *TEXT_PORTFOLIO, *SERIES_PORTFOLIO)
        if m.tune or not study.listed(m.learner)
    }


def fitted_models(study: Study) -> list[Listed]:
    return [*own_models(study), *portfolio_models(study).values()]


def is_tuned(model: Listed) -> bool:
    if model.tune is not None:
        return model.tune
    tuning = LEARNERS[model.learner].tuning
    return bool(tuning and tuning.by_default and not model.params and not model.search)
