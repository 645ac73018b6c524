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
from lacre.training.thresholds import choose_threshold

LARGE_GAP = 0.1


@check("majority_accuracy", about=WinnerScores)
def no_better_than_the_majority(winner: WinnerScores) -> Iterator[Notice]:
    scored, study = winner.test, winner.study
    # A study that says what its answers should aim at has already given up on accuracy.
    aimed = study.threshold is not None or study.ranking or winner.metric.uses == "labels"
    if not scored.task.is_among(METRICS["accuracy"].tasks) or (
        aimed and not winner.metric.favours_commonest
    ):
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
        yield Notice(message, remedy=_other_aim(winner, int(majority)))


def _other_aim(winner: WinnerScores, majority: int) -> str:
    """A threshold is offered only if it really catches more of the rarer class."""
    scored = winner.test
    if scored.threshold is None or winner.metric.favours_commonest:
        return _(
            "To let a rare class count as much as a common one, use `{line}`.",
            line="metric: balanced_accuracy",
        )
    advice, rare = (
        _("Judge the model by recall, precision or ROC AUC instead."),
        scored.truth != majority,
    )
    caught = int((scored.labels != majority)[rare].sum())
    for aim in ("f1", "balanced_accuracy"):
        moved = replace(scored, threshold=choose_threshold(aim, winner.metric, winner.out_of_fold))
        if (more := int((moved.labels != majority)[rare].sum())) > caught:
            offer = _(
                "It catches {now} of the rarer class there, and with `{line}` it would catch {then}.",
                now=percent(caught / rare.sum()),
                line=f"threshold: {aim}",
                then=percent(more / rare.sum()),
            )
            return f"{advice} {offer}"
    return advice


@check(
    "train_test_gap",
    about=WinnerScores,
    remedy=N_("Never quote the score on train. A simpler model or more rows may do better."),
)
def overfitting(winner: WinnerScores) -> Iterator[Notice]:
    metric = METRICS[winner.test.task.skill_metric]
    before, after = metric.value(winner.train), metric.value(winner.test)
    if before - after > LARGE_GAP:
        yield Notice(
            _(
                "The winner's {metric} is {before} on the rows that it learned from, but only "
                "{after} on the test rows. It has partly memorised its rows.",
                metric=title(metric, winner.test.task),
                before=before,
                after=after,
            )
        )
