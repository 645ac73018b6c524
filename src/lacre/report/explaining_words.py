"""The sentences on deciding and explaining."""

from babel.lists import format_list

from lacre.columns.errors import listing
from lacre.explaining.records import Coefficients, LearningCurve, Regression
from lacre.judging.result import Result
from lacre.report.details import Details
from lacre.report.words import beside_persistence, candidate_title, task_in
from lacre.study.language import N_, _, locale, percent

_SCALES = {
    "units": N_("They are in the target's own units."),
    "log": N_(
        "A column headed log is on the scale of the target's logarithm, where 0.05 means a target "
        "about 5% higher."
    ),
    "log_odds": N_(
        "They are in log-odds (logit): a positive one makes the event likelier, and 0.7 doubles "
        "its odds."
    ),
    "classes": N_(
        "They are in log-odds (logit). The difference between two classes' coefficients says how "
        "a term moves the odds of one class against the other."
    ),
}
_TRENDS = {
    "rising": N_(
        "More rows would probably help: the score was still improving, beyond chance, between "
        "{half} and {full} train rows."
    ),
    "flat": N_(
        "More rows of the same kind would help little: the score hardly improved between {half} "
        "and {full} train rows. New columns are the better hope."
    ),
    "unclear": N_(
        "These rows cannot tell whether more rows would help: the change in the score between "
        "{half} and {full} train rows may be chance."
    ),
}


def ranking(result: Result, details: Details) -> str:
    """The two metrics, as one would say them."""
    final = result.final.metrics
    ours, caught = final["precision_at_top"].value, final["recall_at_top"].value
    theirs = result.final_baseline["precision_at_top"].value
    if ours is None or caught is None or theirs is None:
        return ranking_method(result, details)
    text = task_in(result).ranking_words.summary
    scores = _(text, precision=percent(ours), chance=percent(theirs), recall=percent(caught))
    return f"{task_in(result).ranked_by()} {beside_persistence(scores, result)}"


def ranking_method(result: Result, details: Details) -> str:
    per = details.study.ranking.per if details.study.ranking else []
    how = (
        _(
            "The rows were ranked within each {columns}, and the top ones were selected.",
            columns=format_list(per, locale=locale()),
        )
        if per
        else _("The rows were ranked, and the top ones were selected.")
    )
    return f"{how} {task_in(result).ranked_by()} {_(task_in(result).ranking_words.hit)}"


def coefficients_note(result: Result, models: list[Coefficients]) -> str:
    if any(model.standardised for model in models):
        return _("Numbers are standardised: a coefficient is for one standard deviation.")
    sentences = [_(text) for scale, text in _SCALES.items() if scale in {m.scale for m in models}]
    if references := dict.fromkeys(term for model in models for term in model.references):
        sentences.append(
            _(
                "Each level of a category is compared with its reference level: {levels}.",
                levels=listing(references, 200),
            )
        )
    for model in models:
        if model.curved:
            sentences.append(
                _(
                    "'{name}' also uses {columns} in a way that no single coefficient describes, "
                    "so its intercept is left out too.",
                    name=model.candidate,
                    columns=listing(model.curved, 20),
                )
            )
    if len(models) == 1 and models[0].candidate:
        sentences.insert(0, _("These are the coefficients of '{name}'.", name=models[0].candidate))
    if result.refit and any(model.candidate not in ("", result.winner) for model in models):
        sentences.append(_("Only the winner was refitted; the others learned from train alone."))
    return " ".join(sentences)


def regression(result: Result, found: Regression) -> str:
    if found.method == "ordered_logit":
        return _(
            "This is the ordered logit that the study states under effects. Each estimate is the "
            "change in the log-odds of a higher class of {target} for one more unit of its term, "
            "with the other terms held fixed. The last rows are the cut points between classes.",
            target=result.target,
        )
    if found.method == "cox":
        return _(
            "This is the Cox model that the study states under effects. Each estimate is the "
            "change in the logarithm of the hazard, which is the rate at which spells end, for one "
            "more unit of its term: 0.7 doubles the hazard, and so shortens {target}.",
            target=result.target,
        )
    if found.method == "logit":
        return _(
            "This is the logistic regression that the study states under effects, for the event "
            "{target} = {positive}. Each estimate is the change in log-odds for one more unit of "
            "its term, with the other terms held fixed: 0.7 doubles the odds.",
            target=result.target,
            positive=task_in(result).class_title(result.classes[1]),
        )
    return _(
        "This is the least-squares regression that the study states under effects. Each estimate "
        "is the change in {target} for one more unit of its term, with the other terms held fixed.",
        target=result.target,
    )


def regression_note(found: Regression) -> str:
    sentences = [_("Fitted after the verdict, on {rows} labelled rows.", rows=found.rows)]
    if found.incomplete:
        sentences.append(_("Rows left out for a blank: {rows}.", rows=found.incomplete))
    if found.r2 is not None:
        sentences.append(_("R² is {value}.", value=found.r2))
    if not found.robust:
        sentences.append(_("Standard errors are the usual ones of maximum likelihood."))
    elif found.clusters is None and found.method in ("ordered_logit", "cox"):
        sentences.append(_("Standard errors are robust."))
    elif found.clusters is None:
        sentences.append(_("Standard errors are robust (HC3)."))
    else:
        sentences.append(
            _("Standard errors are clustered by entity ({count} clusters).", count=found.clusters)
        )
    if any(term.standard_error is None for term in found.terms):
        sentences.append(_("A dash marks what these rows cannot tell; the findings say why."))
    return " ".join(sentences)


def learning_curve(curve: LearningCurve) -> str:
    how = _(
        "'{name}' was fitted on more and more of the train rows, and scored each time on the same "
        "held-out rows.",
        name=candidate_title(curve.candidate),
    )
    return f"{_(_TRENDS[curve.trend], half=curve.rows[-2], full=curve.rows[-1])} {how}"
