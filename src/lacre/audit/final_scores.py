"""Findings about the final score, made once the validation sample is open."""

from collections.abc import Iterator
from dataclasses import dataclass

from lacre.audit.catalogue import Notice, check
from lacre.judging.result import Label, ValidationScores
from lacre.study.errors import listing
from lacre.study.language import N_, _, percent

MANY_LOOKS = 5


@dataclass(frozen=True)
class FinalScores:
    scores: ValidationScores
    unseen_classes: list[Label]


@check(
    "validation_worn",
    about=FinalScores,
    remedy=N_(
        "Try out ideas with `lacre explore`, which leaves these rows sealed, and use `lacre run` "
        "only for the study that you settle on. New rows also renew the sample."
    ),
)
def worn_sample(final: FinalScores) -> Iterator[Notice]:
    if (looks := final.scores.looks) >= MANY_LOOKS:
        yield Notice(
            _(
                "{looks} runs have now been scored on these validation rows. The more often you "
                "look, the likelier it is that some run scores well by luck: here, up to {chance}.",
                looks=looks,
                chance=percent(1 - 0.95**looks),
            )
        )


@check(
    "class_unseen",
    about=FinalScores,
    remedy=N_("Add `refit: all`, so that the registered model learns every class."),
)
def unseen_classes(final: FinalScores) -> Iterator[Notice]:
    if final.unseen_classes:
        yield Notice(
            _(
                "Only the validation rows hold {labels}, so the model has never seen that class "
                "and cannot predict it.",
                labels=listing(final.unseen_classes),
            )
        )
