"""Samples that are too small to score a model, or are missing."""

from collections.abc import Iterator

from lacre.audit.catalogue import Notice, check
from lacre.audit.subjects import SampleCounts
from lacre.study.language import N_, _

FEW_EVENTS = 30
ROLES = {
    "train": N_("train (fitting)"),
    "test": N_("test (selection)"),
    "validation": N_("validation (final)"),
}


@check(
    "few_events",
    about=SampleCounts,
    remedy=N_(
        "Quote each score with its interval. For more evidence, collect more rows, give this "
        "sample a larger share under `split.sizes`, or add `resample` or `backtest`."
    ),
)
def few_events(counts: SampleCounts) -> Iterator[Notice]:
    for name in ("validation",) if counts.resampled else ("test", "validation"):
        size = counts.samples[name]
        count = size.rows if size.events is None else min(size.events, size.rows - size.events)
        if counts.censored:
            if size.rows and (count := size.events or 0) < FEW_EVENTS:
                message = N_(
                    "Only {count} spells of the {sample} sample were seen to end, so its scores "
                    "are uncertain."
                )
                yield Notice(_(message, sample=_(ROLES[name]), count=count))
        elif size.rows and count < FEW_EVENTS:
            message = (
                N_("The {sample} sample has only {count} rows, so its scores are uncertain.")
                if size.events is None
                else N_(
                    "The {sample} sample has only {count} rows of the rarer class, so its scores "
                    "are uncertain."
                )
            )
            yield Notice(_(message, sample=_(ROLES[name]), count=count))


@check(
    "in_sample",
    about=SampleCounts,
    remedy=N_("To learn how the model does on new rows, use `split: {{by: random}}`."),
)
def in_sample(counts: SampleCounts) -> Iterator[Notice]:
    if counts.in_sample:
        yield Notice(
            _(
                "The scores are in-sample: the model is scored on the same rows that it learned "
                "from, which makes it look better than it is."
            )
        )


@check(
    "no_validation",
    about=SampleCounts,
    remedy=N_("Give validation a share under `split.sizes`, or set `split.validation_from`."),
)
def no_validation(counts: SampleCounts) -> Iterator[Notice]:
    if not counts.in_sample and not counts.samples["validation"].rows:
        yield Notice(
            _(
                "There is no validation (final) sample: the rows that give the score also chose "
                "the model, so the score may be too good."
            )
        )
