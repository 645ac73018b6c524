"""A result in sentences."""

import datetime
import re

from lacre.audit.sample_sizes import ROLES
from lacre.columns.text import cell_text
from lacre.judging.metrics import METRICS, RANKING_METRICS
from lacre.judging.result import Estimate, Result
from lacre.judging.rulings import title
from lacre.judging.signal import CORRELATION
from lacre.judging.slices import ERROR_RATES
from lacre.samples.splits import split_of
from lacre.study.language import N_, _, locale, number, percent, punctuate
from lacre.study.schema import Study
from lacre.tasks.task import Task, task_named

OUTCOMES = {"promoted": N_("Promoted"), "held": N_("Held"), "rejected": N_("Rejected")}
SIGNALS = {"absent": N_("absent"), "present": N_("present"), "undecided": N_("undecided")}
_ANSWERS = {
    "absent": N_("Any signal is smaller than the study's bound, which is {metric} {bound}."),
    "present": N_(
        "There is a signal, and the rows do not show it to be smaller than the study's bound, "
        "which is {metric} {bound}."
    ),
    "undecided": N_(
        "These rows cannot tell whether there is a signal as large as the study's bound, which is "
        "{metric} {bound}."
    ),
}
_OWN_NAMES = {"baseline": N_("baseline"), "persistence": N_("persistence")}


def task_in(result: Result) -> Task:
    return task_named(result.task).of(result.target, result.classes)


def is_ranked(result: Result) -> bool:
    return not set(RANKING_METRICS).isdisjoint(result.final.metrics)


def metric_meaning(name: str) -> str:
    return _(METRICS.built_in[name].meaning) if name in METRICS.built_in else ""


def metric_title(name: str) -> str:
    known = METRICS.built_in | ERROR_RATES | {CORRELATION.name: CORRELATION}
    return title(known[name]) if name in known else name


def candidate_title(name: str) -> str:
    return _(_OWN_NAMES[name]) if name in _OWN_NAMES else name


def value_title(text: str, kind: str | None) -> str:
    """One of the user's numbers or dates, with all its digits, as the language writes it."""
    if kind == "number" and re.fullmatch(r"-?\d+(\.\d+)?(e[+-]\d+)?", text):
        return punctuate(text)
    if kind == "date" and locale() != "en_US" and re.match(r"\d{4}-\d\d-\d\d", text):
        from babel.dates import format_date

        return format_date(datetime.date.fromisoformat(text[:10]), "short", locale()) + text[10:]
    return text


def period_title(period: object) -> str:
    return value_title(cell_text(period), "date" if isinstance(period, str) else "number")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def interval(found: Estimate) -> str:
    if found.low is None or found.high is None or found.low == found.high:
        return ""
    return "≈ " * found.approximate + _("{low} to {high}", low=found.low, high=found.high)


def with_interval(found: Estimate) -> str:
    if found.value is None:
        return _("undefined")
    return number(found.value) + (f" ({interval(found)})" if interval(found) else "")


def selection_rows(result: Result) -> str:
    names = {"resample": N_("train and test (resampled)"), "in_sample": N_("all rows (in-sample)")}
    return _(names.get(result.selection, ROLES["test"]))


def final_rows(result: Result) -> str:
    return _(ROLES["validation"]) if result.validation else selection_rows(result)


def plain_score(result: Result) -> str:
    """The final score as one would say it to an editor."""
    final, baseline = result.final, result.final_baseline
    if (top := final.metrics.get("precision_at_top")) and top.value is not None:
        text = _(
            "Of the rows that the model put at the top, {share} were right; drawing lots would "
            "give {theirs}.",
            share=percent(top.value),
            theirs=percent(baseline["precision_at_top"].value or 0),
        )
        return beside_persistence(text, result)
    ours, theirs = (
        {n: each.value for n, each in card.items()} for card in (final.metrics, baseline)
    )
    return task_in(result).plain_score(final.rows, final.confusion or {}, ours, theirs)


def beside_persistence(text: str, result: Result) -> str:
    """A sentence on the model's list, followed in a panel by one on the list of persistence."""
    ours, rival = result.final.metrics["precision_at_top"].value, result.final_persistence
    if ours is None or not rival or (theirs := rival["precision_at_top"].value) is None:
        return text
    sentence = (
        N_("But simply ranking by the last known target (persistence) does better, with {share}.")
        if theirs > ours
        else N_("Simply ranking by the last known target (persistence) gives {share}.")
    )
    return f"{text} {_(sentence, share=percent(theirs))}"


def equivalence(result: Result) -> str:
    """The answer to the study's `equivalence`; nothing if it has none."""
    if not (found := result.equivalence):
        return ""
    answer = _(_ANSWERS[found.outcome], metric=metric_title(found.metric), bound=found.bound)
    evidence = _(
        "The signal is {signal}, where chance gives {chance}. Shuffled predictions do as well "
        "with probability {p}. The weakest signal that these rows would find four times in five "
        "is {detectable}.",
        signal=with_interval(found.signal),
        chance=found.chance,
        p=found.p,
        detectable=found.detectable,
    )
    return f"{answer} {evidence}"


def final_score(result: Result) -> str:
    return _(
        "{metric} on {rows}: {ours}; baseline: {theirs}.",
        metric=capital(metric_title(result.metric)),
        rows=final_rows(result),
        ours=with_interval(result.final.metrics[result.metric]),
        theirs=with_interval(result.final_baseline[result.metric]),
    )


def question(result: Result) -> str:
    text = _("Target: {target} ({task}).", target=result.target, task=_(task_in(result).title))
    if is_ranked(result):
        return f"{text} {task_in(result).ranked_by()}"
    if result.threshold is None:
        return text
    return (
        text
        + " "
        + _(
            "An event is “{positive}”, predicted when its probability is at least {threshold}.",
            positive=cell_text(result.positive),
            threshold=result.threshold,
        )
    )


def summary(result: Result) -> str:
    """The description of a model version."""
    verdict = f"{_(OUTCOMES[result.verdict.outcome])}: {' '.join(result.verdict.reasons)}"
    parts = [equivalence(result), final_score(result), plain_score(result), verdict]
    return "\n\n".join(filter(None, parts))[:4000]


def auto_features(result: Result) -> str:
    text = _("Features that Lacre made itself: {count}.", count=len(result.auto_features))
    if not (gain := result.auto_gain):
        return text
    measured = _(
        "On the test rows, the {metric} of {model} is {ours} with them and {theirs} without, a "
        "difference of {difference}.",
        metric=metric_title(result.metric),
        model=candidate_title(gain.candidate),
        ours=gain.score,
        theirs=gain.score_without,
        difference=with_interval(gain.difference),
    )
    return f"{text} {measured}"


def methods(result: Result, study: Study) -> str:
    sentences = [
        _(
            "The study predicts {target} from {features} features of {rows} rows.",
            target=result.target,
            features=len(result.features),
            rows=sum(size.rows for size in result.samples.values()),
        ),
        split_of(study).describe(),
        _(
            "Preprocessing, tuning, blending, calibration and any threshold used only train rows, "
            "out of fold. {count} candidates, a featureless baseline among them, were compared by "
            "{metric} on {rows}, and {winner} was chosen.",
            count=len(result.leaderboard),
            metric=metric_title(result.metric),
            rows=selection_rows(result),
            winner=candidate_title(result.winner),
        ),
    ]
    if result.auto_features:
        text = N_("Of the features, {count} were generated and selected on the train rows alone.")
        sentences.append(_(text, count=len(result.auto_features)))
    if study.resample:
        text = N_(
            "The comparison used {repeats} repeats of {folds}-fold cross-validation, with intervals "
            "widened for the overlap between folds."
        )
        sentences.append(_(text, **study.resample.model_dump()))
    if study.target_transform:
        sentences.append(_("The models learned log(1 + y); scores are in the target's own units."))
    if study.weight:
        sentences.append(_("Fits and metrics are weighted by {column}.", column=study.weight))
    if result.refit:
        sentences.append(_("The winner was refitted on train and test."))
    if result.validation:
        text = N_(
            "It was then scored on the validation (final) rows; runs that have opened them: {looks}."
        )
        sentences.append(_(text, looks=result.validation.looks))
    if result.refit == "all":
        sentences.append(
            _("The registered model was then fitted once more, on every labelled row.")
        )
    sentences.append(
        _(
            "Intervals are 95%: Wilson's for plain proportions, and otherwise from a block "
            "jackknife. They show the chance in the scored rows, not in the training."
        )
    )
    if study.entity_columns:
        text = N_("Rows that share a value of {column} were treated as one unit.")
        sentences.append(_(text, column=", ".join(study.entity_columns)))
    return " ".join(sentences)
