"""Findings about the scores themselves."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lacre.judging.comparison import compare
from lacre.judging.metrics import METRICS
from lacre.judging.result import Finding, SampleSize
from lacre.judging.scored import Scored
from lacre.judging.verdict import title
from lacre.study.language import N_, _, percent

FEW_EVENTS = 30
MANY_LOOKS = 5
LARGE_GAP = 0.1
ROLES = {
    "train": N_("train (fitting)"),
    "test": N_("test (selection)"),
    "validation": N_("validation (final)"),
}


def few_events(samples: dict[str, SampleSize]) -> Iterator[Finding]:
    for name in ("test", "validation"):
        size = samples[name]
        count = size.rows if size.events is None else min(size.events, size.rows - size.events)
        if size.rows and count < FEW_EVENTS:
            words = {"sample": _(ROLES[name]), "count": count}
            message = (
                _("The {sample} sample has only {count} rows.", **words)
                if size.events is None
                else _("The {sample} sample has only {count} rows of the rarer class.", **words)
            )
            remedy = _(
                "Quote the intervals, not the estimates. More rows, a larger share, resample or "
                "backtest give more evidence."
            )
            yield Finding(code="few_events", message=message, remedy=remedy)


def majority_accuracy(scored: Scored) -> Iterator[Finding]:
    if not scored.classes:
        return
    majority = np.bincount(scored.truth, scored.weights, scored.classes).argmax()
    always = np.tile(np.eye(scored.classes)[majority], (len(scored.truth), 1))
    guess = replace(scored, predicted=always, threshold=None if scored.threshold is None else 0.5)
    accuracy = METRICS["accuracy"]
    if not compare(accuracy, scored, guess).better:
        yield Finding(
            code="majority_accuracy",
            message=_(
                "The accuracy on test, {ours}, is not clearly above the {theirs} of always "
                "guessing the commonest class.",
                ours=percent(accuracy.value(scored)),
                theirs=percent(accuracy.value(guess)),
            ),
            remedy=_("Judge by each class's recall and precision instead.")
            if scored.threshold is None
            else _("Judge by recall, precision or ROC AUC instead, and consider a threshold."),
        )


def train_test_gap(train: Scored, test: Scored) -> Iterator[Finding]:
    metric = METRICS["roc_auc" if test.classes else "r2"]
    before, after = metric.value(train), metric.value(test)
    if before - after > LARGE_GAP:
        yield Finding(
            code="train_test_gap",
            message=_(
                "The winner's {metric} falls from {before} on its own train rows to {after} on test.",
                metric=title(metric),
                before=before,
                after=after,
            ),
            remedy=_("Quote only held-out scores. A simpler model or more rows may do better."),
        )


def worn_sample(looks: int) -> Iterator[Finding]:
    if looks >= MANY_LOOKS:
        yield Finding(
            code="validation_worn",
            message=_(
                "{looks} runs have opened these validation rows. At 5% a comparison, the chance "
                "that one of them passed by luck may reach {chance}.",
                looks=looks,
                chance=percent(1 - 0.95**looks),
            ),
            remedy=_("Add new rows, and do not change the study to chase the final score."),
        )


def unsealed(in_sample: bool) -> Finding:
    """For a study without a validation sample."""
    if in_sample:
        return Finding(
            code="in_sample",
            message=_("The scores are in-sample: the model is scored on the rows that it learned."),
            remedy=_("To learn how it does on new rows, choose another split.by."),
        )
    return Finding(
        code="no_validation",
        message=_(
            "There is no validation (final) sample: the rows that give the score also chose the "
            "model, so the score may be too good."
        ),
        remedy=_("Give validation a share under split.sizes, or set split.validation_from."),
    )
