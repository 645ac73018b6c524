"""The report's first paragraphs: what was predicted, how well, and what to do next."""

from collections.abc import Iterator

from lacre.columns.series_names import series_column
from lacre.judging.result import Result
from lacre.report import words
from lacre.study.language import N_, _, percent
from lacre.study.schema import Study
from lacre.study.sections.models import ThresholdAim

MEANINGS = {
    "promoted": N_(
        "Promoted means that this model is now the champion: the one that Lacre uses to predict."
    ),
    "held": N_(
        "Held means that the model was saved, but did not become the champion, which is the model "
        "that Lacre uses to predict."
    ),
    "rejected": N_(
        "Rejected means that the model clearly fell short. It was saved, but did not become the "
        "champion, which is the model that Lacre uses to predict."
    ),
}
_RULES = {
    "persistence": N_(
        "Persistence, which repeats each entity's last known target, scores {theirs}."
    ),
    "seasonal_naive": N_(
        "The seasonal naive forecast, which repeats the target of a season earlier, such as the "
        "same month last year, scores {theirs}."
    ),
}


def what_was_predicted(result: Result) -> str:
    rows, features = sum(size.rows for size in result.samples.values()), len(result.features)
    sentences = [
        _(
            "This study predicts “{target}” in a table of {rows} rows. The columns that it predicts "
            "from are called features, and it has {features}.",
            target=result.target,
            rows=rows,
            features=features,
        )
    ]
    events = sum(size.events or 0 for size in result.samples.values())
    sentences += words.task_in(result).describe_target(events, rows)
    return " ".join([*sentences, _which_rows(result)])


def asked_of_events(study: Study) -> str:
    """What a row and its target are, where Lacre made them from a list of events."""
    sentences = []
    if study.snapshots:
        text = N_("Each row is one {entity} at one time, which the column {column} gives.")
        sentences.append(_(text, entity=", ".join(study.entity), column=study.time_column))
    if outcome := study.outcome:
        text = N_(
            "A row's target is `{outcome}`, from the row's time on. Its features use only what "
            "happened before that."
        )
        stated = f"{outcome.how}: {outcome.column}, within: {outcome.within}"
        sentences.append(
            _(text, outcome=stated + f", where: {outcome.where}" * bool(outcome.where))
        )
    return " ".join(sentences)


def asked_of_series(result: Result) -> str:
    rows = _(
        "Each row is one forecast: from one period, which is called its origin, to one horizon. Its "
        "features use only what was known at the origin."
    )
    if not words.forecasts_series(result):
        return rows
    built = _(
        "Those whose names begin with `{prefix}` describe the series' own past. Of a large table, "
        "the rows are a random share of all the forecasts that could be made.",
        prefix=series_column(result.target, ""),
    )
    return f"{rows} {built}"


def _which_rows(result: Result) -> str:
    def sample(name: str) -> str:
        rows = _("{count} rows", count=result.samples[name].rows)
        if name not in result.periods:
            return rows
        first, last = map(words.period_title, result.periods[name])
        if first == last:
            return _("{rows} from {period}", rows=rows, period=first)
        return _("{rows} from {first} to {last}", rows=rows, first=first, last=last)

    if result.selection == "in_sample":
        return _("The model was scored on the very rows that it learned from, which flatters it.")
    if result.selection == "resample":
        text = _(
            "Several models took turns learning from part of {count} rows and predicting the rest, "
            "and the best was chosen.",
            count=result.samples["train"].rows + result.samples["test"].rows,
        )
    else:
        text = _(
            "Several models learned from {train} (the train sample), and the best was chosen on "
            "{test} (the test sample).",
            train=sample("train"),
            test=sample("test"),
        )
    if result.validation:
        ending = _(
            "Its final score comes from {rows} that had been sealed until then (the validation sample).",
            rows=sample("validation"),
        )
    else:
        ending = _(
            "The scores below come from the rows that chose it, so they may be a little too good."
        )
    return f"{text} {ending}"


def how_good(result: Result) -> str:
    metric = words.metric_title(result.metric, result)
    sentences = [
        _(
            "The study judges models by one number, the {metric}. This model scores {ours}. The "
            "baseline, which is the best guess that ignores the features, scores {theirs}.",
            metric=metric,
            ours=words.with_interval(result.final.metrics[result.metric]),
            theirs=words.with_interval(result.final_baseline[result.metric]),
        )
    ]
    if fair := words.fair_baseline(result):
        sentences.append(fair)
    for rule, scores in result.final_rules.items():
        sentences.append(_(_RULES[rule], theirs=words.with_interval(scores[result.metric])))
    if meaning := words.metric_meaning(result.metric, result):
        meaning = meaning[:1].lower() + meaning[1:]
        sentences.append(_("What {metric} measures: {meaning}", metric=metric, meaning=meaning))
    if result.selection == "in_sample" or words.is_distrusted(result):
        sentences.append(words.quoting(result))
    elif words.interval(result.final.metrics[result.metric]):
        sentences.append(
            _(
                "The range in brackets is a 95% interval: with other rows of the same kind, the "
                "score would very likely lie inside it."
            )
        )
    return " ".join(sentences)


def threshold(result: Result, study: Study) -> str:
    if result.threshold is None:
        return ""
    rule = _(
        "The model gives each row a probability, and flags the row as an event when that is at "
        "least {threshold}, the threshold.",
        threshold=result.threshold,
    )
    recall, precision = (result.final.metrics[name].value for name in ("recall", "precision"))
    reached = []
    if recall is not None and precision is not None:
        reached = [
            _(
                "Here it caught {recall} of the events (its recall), and {precision} of its flags "
                "were right (its precision).",
                recall=percent(recall),
                precision=percent(precision),
            )
        ]
    return " ".join([rule, *_aim(result, study), *reached])


def _aim(result: Result, study: Study) -> Iterator[str]:
    aim = study.threshold
    if isinstance(aim, float | int):
        yield _("The study set this threshold.")
    elif not isinstance(aim, ThresholdAim):
        if aim or result.threshold != 0.5:
            name = words.metric_title(aim or result.metric)
            yield _("It was chosen on the train rows to give the best {metric}.", metric=name)
        else:
            yield _("This is the default, and the key threshold can set another aim.")
    elif aim.min_recall is not None:
        text = N_("It was chosen on the train rows to catch at least {share} of the events.")
        yield _(text, share=percent(aim.min_recall))
    elif aim.min_precision is not None:
        text = N_(
            "It was chosen on the train rows so that at least {share} of the flags are right."
        )
        yield _(text, share=percent(aim.min_precision))
    else:
        yield _(
            "It was chosen on the train rows to cost the least, when a false alarm costs {alarm} "
            "and a missed event costs {miss}.",
            alarm=aim.cost_fp,
            miss=aim.cost_fn,
        )


def next_step(result: Result, study: Study) -> str:
    if words.is_distrusted(result):
        return _(
            "Do not quote this score yet. Start with the first finding below, which says what to "
            "change in the study, and then run it again."
        )
    if result.exploration:
        return _(
            "Change the study and explore again as often as you like; `lacre compare` sets the "
            "attempts side by side. When you are content, use `lacre run` once for the final score."
        )
    if result.verdict.outcome == "promoted" and (result.horizons or study.snapshots):
        return _(
            "Read any findings below, and check that every feature was really known before the "
            "outcome. Then ask about what comes next with `lacre score`."
        )
    if result.verdict.outcome == "promoted":
        return _(
            "Read any findings below, and check that every feature was really known before the "
            "outcome. Then apply the model to new rows with `lacre predict`."
        )
    if result.selection == "in_sample":
        return _(
            "If you only wanted to describe these rows, you are done. To learn how well the model "
            "predicts, give the study a split."
        )
    if result.verdict.champion_version is not None:
        return _(
            "Version {version} stays the champion, and `lacre predict` goes on using it. To improve "
            "on it, try other features or more rows with `lacre explore`.",
            version=str(result.verdict.champion_version),
        )
    return _(
        "Try other features or more rows with `lacre explore`, which leaves the validation rows "
        "sealed. To use this model all the same, make it the champion with `lacre promote`."
    )
