"""Samples that are too small to score a model, or are missing."""

from collections.abc import Iterator

from lacre.audit.catalogue import Notice, check
from lacre.audit.study_lines import enlarging
from lacre.audit.subjects import SampleCounts
from lacre.judging.result import SampleSize
from lacre.study.language import N_, _

FEW_EVENTS = 30
ROLES = {
    "train": N_("train (fitting)"),
    "test": N_("test (selection)"),
    "validation": N_("validation (final)"),
}


@check("few_events", about=SampleCounts)
def few_events(counts: SampleCounts) -> Iterator[Notice]:
    for name in ("validation",) if counts.study.resample else ("test", "validation"):
        size = counts.samples[name]
        if not size.rows or (count := _scarce(counts, size)) >= FEW_EVENTS:
            continue
        if counts.censored:
            message = N_(
                "Only {count} spells of the {sample} sample were seen to end, so its scores are "
                "uncertain."
            )
        elif size.events is None:
            message = N_("The {sample} sample has only {count} rows, so its scores are uncertain.")
        else:
            message = N_(
                "The {sample} sample has only {count} rows of the rarer class, so its scores are "
                "uncertain."
            )
        remedy = " ".join(_more_evidence(counts, name))
        yield Notice(_(message, sample=_(ROLES[name]), count=count), remedy=remedy)


def _scarce(counts: SampleCounts, size: SampleSize) -> int:
    """The count on which the precision of a score depends."""
    if size.events is None:
        return size.rows
    return size.events if counts.censored else min(size.events, size.rows - size.events)


def _more_evidence(counts: SampleCounts, sample: str) -> Iterator[str]:
    study = counts.study
    yield _("Quote each score with its interval.")
    if sum(_scarce(counts, size) for size in counts.samples.values()) < 4 * FEW_EVENTS:
        yield _("The table is too small for each sample to have enough, so collect more rows.")
    else:
        yield enlarging(study, sample)
    if study.time_column and not study.backtest:
        yield _("A `backtest` would score more periods.")
    elif sample == "test" and not study.time_column and not study.features.auto:
        yield _(
            "With `{line}`, the train rows take turns in the test too.",
            line="resample: {folds: 10}",
        )


@check(
    "in_sample",
    about=SampleCounts,
    remedy=N_("To learn how the model does on new rows, use `split: {{by: random}}`."),
)
def in_sample(counts: SampleCounts) -> Iterator[Notice]:
    if counts.study.split.in_sample:
        yield Notice(
            _(
                "The scores are in-sample: the model is scored on the same rows that it learned "
                "from, which makes it look better than it is."
            )
        )


@check("no_validation", about=SampleCounts)
def no_validation(counts: SampleCounts) -> Iterator[Notice]:
    if not counts.study.split.in_sample and not counts.samples["validation"].rows:
        yield Notice(
            _(
                "There is no validation (final) sample: the rows that give the score also chose "
                "the model, so the score may be too good."
            ),
            remedy=enlarging(counts.study, "validation"),
        )
