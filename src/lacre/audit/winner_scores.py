"""Findings about the winner's scores on the rows that chose it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lacre.audit.catalogue import Notice, check
from lacre.audit.subjects import WinnerScores
from lacre.judging.comparison import compare
from lacre.judging.metrics import METRICS
from lacre.judging.rulings import title
from lacre.study.language import N_, _, percent

LARGE_GAP = 0.1


@check("majority_accuracy", about=WinnerScores)
def no_better_than_the_majority(winner: WinnerScores) -> Iterator[Notice]:
    scored = winner.test
    if not scored.task.is_among(METRICS["accuracy"].tasks):
        return
    majority = np.bincount(scored.truth, scored.weights, scored.classes).argmax()
    always = np.tile(np.eye(scored.classes)[majority], (len(scored.truth), 1))
    guess = replace(scored, predicted=always, threshold=None if scored.threshold is None else 0.5)
    accuracy = METRICS["accuracy"]
    if not compare(accuracy, scored, guess).better:
        message = _(
            "The model is right for {ours} of the test rows, but always guessing the commonest "
            "class would be right for {theirs}. Accuracy therefore says little here.",
            ours=percent(accuracy.value(scored)),
            theirs=percent(accuracy.value(guess)),
        )
        remedy = (
            _("Judge the model by the recall and the precision of each class instead.")
            if scored.threshold is None
            else _(
                "Judge the model by recall, precision or ROC AUC instead. To catch more of the "
                "rarer class, add `threshold: f1`."
            )
        )
        yield Notice(message, remedy=remedy)


@check(
    "train_test_gap",
    about=WinnerScores,
    remedy=N_(
        "Quote the validation score, never the score on train. A simpler model or more rows may "
        "do better."
    ),
)
def overfitting(winner: WinnerScores) -> Iterator[Notice]:
    metric = METRICS[winner.test.task.skill_metric]
    before, after = metric.value(winner.train), metric.value(winner.test)
    if before - after > LARGE_GAP:
        yield Notice(
            _(
                "The winner's {metric} is {before} on the rows that it learned from, but only "
                "{after} on the test rows. It has partly memorised its rows.",
                metric=title(metric),
                before=before,
                after=after,
            )
        )
