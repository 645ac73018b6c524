"""A result in sentences."""

import datetime
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from babel.lists import format_list

from lacre.audit.sample_sizes import ROLES
from lacre.columns.series_names import AHEAD, SERIES_COLUMNS, series_column
from lacre.columns.text import cell_text
from lacre.judging.metrics import METRICS, RANKING_METRICS
from lacre.judging.result import Estimate, Result
from lacre.judging.rulings import candidate_title, is_averaged, title
from lacre.judging.signal import CORRELATION
from lacre.judging.slices import ERROR_RATES
from lacre.learners.catalogue import LEARNERS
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


def task_in(result: Result) -> Task:
    return task_named(result.task).of(result.target, result.classes, result.merged)


def is_ranked(result: Result) -> bool:
    return not set(RANKING_METRICS).isdisjoint(result.final.metrics)


def metric_meaning(name: str, result: Result) -> str:
    if not (metric := METRICS.built_in.get(name)):
        return ""
    averaged = _("Each class in turn counts as the event, and their scores are averaged equally.")
    return " ".join([_(metric.meaning), *[averaged] * is_averaged(metric, task_in(result))])


def metric_title(name: str, result: Result | None = None) -> str:
    """With the result, the title says so if the score is an average over its classes."""
    known = METRICS.built_in | ERROR_RATES | {CORRELATION.name: CORRELATION}
    return title(known[name], task_in(result) if result else None) if name in known else name


def candidate_meanings(result: Result) -> dict[str, str]:
    """How each candidate predicts. Those that do it in the same way share an entry."""
    meanings = {name: each.meaning for name, each in LEARNERS.built_in.items()}
    meanings["persistence"] = N_("The guess that nothing changes: each entity's last known value.")
    meanings["seasonal_naive"] = N_("The guess that each season repeats the one before it.")
    names: dict[str, list[str]] = {}
    for entry in result.leaderboard:
        if meaning := meanings.get(entry.learner):
            names.setdefault(_(meaning), []).append(candidate_title(entry.name))
    return {", ".join(each): meaning for meaning, each in names.items()}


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


def interval(found: Estimate, written: Callable[[float], str] = number) -> str:
    if found.low is None or found.high is None or found.low == found.high:
        return ""
    ends = _("{low} to {high}", low=written(found.low), high=written(found.high))
    return "≈ " * found.approximate + ends


def with_interval(found: Estimate) -> str:
    if found.value is None:
        return _("undefined")
    return number(found.value) + (f" ({interval(found)})" if interval(found) else "")


def selection_rows(result: Result) -> str:
    names = {"resample": N_("train and test (resampled)"), "in_sample": N_("all rows (in-sample)")}
    return _(names.get(result.selection, ROLES["test"]))


def final_rows(result: Result) -> str:
    return _(ROLES["validation"]) if result.validation else selection_rows(result)


def strongest_rule(result: Result) -> tuple[str, dict[str, Estimate]]:
    """Of the baseline and the simple rules, the one with the best final score, and its scores."""
    rivals = {"baseline": result.final_baseline} | result.final_rules
    metric = METRICS.built_in.get(result.metric)
    values = {name: card[result.metric].value for name, card in rivals.items()}
    merits = {
        n: float(metric.merit(np.array(v))) for n, v in values.items() if metric and v is not None
    }
    name = max(merits, key=merits.__getitem__, default="baseline")
    return name, rivals[name]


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
    rule, scores = strongest_rule(result)
    if rule != "baseline" and (missed := scores.get("mae")):
        return _(
            "Over {rows} rows the model missed by {ours} on average; the strongest simple rule, "
            "{rule}, by {theirs}.",
            rows=final.rows,
            ours=final.metrics["mae"].value,
            rule=candidate_title(rule),
            theirs=missed.value,
        )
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


class CommonestAnswer(NamedTuple):
    label: str
    scores: dict[str, Estimate]


def commonest_answer(result: Result) -> CommonestAnswer | None:
    """The rule that always names the commoner of two classes, if the baseline names the rarer.

    The baseline has its own threshold, so an aim such as a high recall makes it flag every row.
    """
    cells, baseline = result.final.confusion or {}, result.final_baseline
    if "tp" not in cells or (baseline["accuracy"].value or 0) >= 0.5:
        return None
    task, sizes = task_in(result), [cells["tn"] + cells["fp"], cells["fn"] + cells["tp"]]
    code = int(np.argmax(sizes))
    matrix = np.outer(sizes, np.eye(2)[code])[None]
    formulas = {name: each.of_confusion for name, each in METRICS.built_in.items()}
    values = {name: float(how(matrix, task)[0]) for name, how in formulas.items() if how}
    scores = {name: Estimate(value=None if np.isnan(v) else v) for name, v in values.items()}
    return CommonestAnswer(task.class_title(task.classes[code]), scores)


def fair_accuracy(result: Result) -> str:
    if not (usual := commonest_answer(result)):
        return ""
    return _(
        "The baseline gives the rarer answer for every row. The accuracy to beat is that of always "
        "answering “{label}”, which is {theirs}; the model's is {ours}.",
        label=usual.label,
        theirs=usual.scores["accuracy"].value,
        ours=result.final.metrics["accuracy"].value,
    )


def fair_baseline(result: Result) -> str:
    """The same, only if the study's own metric would otherwise flatter the model."""
    metric = METRICS.built_in.get(result.metric)
    return fair_accuracy(result) if metric and metric.favours_commonest else ""


def is_distrusted(result: Result) -> bool:
    """Whether a finding, such as a leak, stands against the scores."""
    promoted = result.verdict and result.verdict.outcome == "promoted"
    return not promoted and any(finding.holds for finding in result.findings)


def quoting(result: Result) -> str:
    """Whether the final scores may be quoted."""
    if result.selection == "in_sample":
        return _(
            "These scores describe the fit alone. They come from the rows that the model learned "
            "from, so they do not say how well it predicts."
        )
    if is_distrusted(result):
        return _("Do not quote these scores yet: a finding shows that they may be too good.")
    if not result.validation:
        return _(
            "If you quote these scores, say that they come from the rows that chose the model, so "
            "they may be a little too good."
        )
    return _("These are the scores to quote, each with its interval.")


def what_mattered(result: Result) -> str:
    if (found := result.leading_features) is None or len(result.features) < 2:
        return ""
    if forecasts_series(result):
        built = {series_column(result.target, what) for what in SERIES_COLUMNS} | {AHEAD}
        others = [n for n, each in found.items() if n not in built and (each.low or 0) > 0]
        also = _("It also needs {columns}.", columns=_quoted(others)) if others else ""
        return f"{_('The model rests most on the past of each series.')} {also}".strip()
    if not found:
        return _("These rows do not show that any one column matters to the model.")
    text = _("The model rests most on {columns}.", columns=_quoted(found))
    unsure = [name for name, each in found.items() if (each.low or 0) <= 0]
    if len(unsure) == len(found):
        return f"{text} {_('That may be chance.')}"
    if unsure:
        text += " " + _("For {columns}, that may be chance.", columns=_quoted(unsure))
    return text


def forecasts_series(result: Result) -> bool:
    return series_column(result.target, "expected") in result.features


def _quoted(names: Iterable[str]) -> str:
    return format_list([f"“{name}”" for name in names], locale=locale())


def equivalence(result: Result) -> str:
    """The answer to the study's `equivalence`; nothing if it has none."""
    if not (found := result.equivalence):
        return ""
    answer = _(
        _ANSWERS[found.outcome], metric=metric_title(found.metric, result), bound=found.bound
    )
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
    rule, scores = strongest_rule(result)
    text = _(
        "{metric} on {rows}: {ours}; {rule}: {theirs}.",
        rule=candidate_title(rule),
        metric=capital(metric_title(result.metric, result)),
        rows=final_rows(result),
        ours=with_interval(result.final.metrics[result.metric]),
        theirs=with_interval(scores[result.metric]),
    )
    return f"{text} {fair_baseline(result)}".strip()


def question(result: Result) -> str:
    text = _("Target: {target} ({task}).", target=result.target, task=_(task_in(result).title))
    task = task_in(result)
    if is_ranked(result):
        return f"{text} {task.ranked_by()}"
    if result.threshold is None:
        return text
    event = _(
        "An event is “{positive}”, predicted when its probability is at least {threshold}.",
        positive=task.class_title(result.classes[1]),
        threshold=result.threshold,
    )
    return f"{text} {event}"


def summary(result: Result) -> str:
    """The description of a model version."""
    verdict = f"{_(OUTCOMES[result.verdict.outcome])}: {' '.join(result.verdict.reasons)}"
    parts = [equivalence(result), final_score(result), plain_score(result)]
    parts += [what_mattered(result), verdict]
    return "\n\n".join(filter(None, parts))[:4000]


def auto_features(result: Result) -> str:
    text = _("Features that Lacre made itself: {count}.", count=len(result.auto_features))
    if not (gain := result.auto_gain):
        return text
    measured = _(
        "On the test rows, the {metric} of {model} is {ours} with them and {theirs} without, a "
        "difference of {difference}.",
        metric=metric_title(result.metric, result),
        model=candidate_title(gain.candidate),
        ours=gain.score,
        theirs=gain.score_without,
        difference=with_interval(gain.difference),
    )
    return f"{text} {measured}"


def methods(result: Result, study: Study) -> str:
    sentences = [
        _(
            N_("The study predicts {target} from one feature of {rows} rows.")
            if len(result.features) == 1
            else N_("The study predicts {target} from {features} features of {rows} rows."),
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
            metric=metric_title(result.metric, result),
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
