"""Findings about how this deal of the rows relates to earlier ones."""

from collections.abc import Iterator

from lacre.audit.catalogue import Notice, check
from lacre.samples.assignment import Assignment
from lacre.samples.ledger import VALIDATION
from lacre.samples.splits import split_of
from lacre.study.language import N_, _


@check(
    "deal_taken_over",
    about=Assignment,
    remedy=N_("Nothing to do. To try variants without opening validation, use `lacre explore`."),
)
def _taken_over(dealt: Assignment) -> Iterator[Notice]:
    if dealt.taken_over_from:
        yield Notice(
            _(
                "The study '{study}' has already divided these rows. They keep their samples, and "
                "its looks at the validation rows count for this study too.",
                study=dealt.taken_over_from,
            )
        )


@check("rows_recognised", about=Assignment, remedy=N_("Nothing to do."))
def _respelt(dealt: Assignment) -> Iterator[Notice]:
    if dealt.respelt:
        yield Notice(
            _(
                "The ids or the columns have changed since the last run. Lacre recognised {count} "
                "rows by what stayed the same, and they keep their samples.",
                count=dealt.respelt,
            )
        )


@check(
    "rows_replaced",
    about=Assignment,
    remedy=N_(
        "Nothing to do if the rows really are new. If they are the old rows, put back either their "
        "ids or their other values, and run once before you change the rest."
    ),
)
def _replaced(dealt: Assignment) -> Iterator[Notice]:
    if dealt.before and dealt.new.all() and not dealt.edited:
        yield Notice(
            _(
                "None of the rows of earlier runs is in the table now. All {count} rows were "
                "divided afresh, and the count of looks starts again.",
                count=len(dealt.new),
            )
        )


@check("rows_edited", about=Assignment, remedy=N_("Name the columns that identify a row under id."))
def _edited(dealt: Assignment) -> Iterator[Notice]:
    if dealt.edited:
        yield Notice(
            _(
                "Some rows vanished while {count} appeared, so rows may have been edited. The new "
                "ones go to train, unless their time, group or sample column places them.",
                count=dealt.edited,
            )
        )


@check(
    "split_changed",
    about=Assignment,
    remedy=N_("Restore the earlier split, or say so when you quote the final score."),
)
def _split_changed(dealt: Assignment) -> Iterator[Notice]:
    if dealt.once_learned:
        yield Notice(
            _(
                "The split has changed: {count} validation rows were in train or test in earlier "
                "runs. This model has not seen them, but the study was shaped with them in view.",
                count=dealt.once_learned,
            )
        )


@check(
    "samples_kept",
    about=Assignment,
    remedy=N_("Nothing to do: the new seed still changes the folds and the models."),
)
def _seed_changed(dealt: Assignment) -> Iterator[Notice]:
    study, before = dealt.study, dealt.before
    if (
        before
        and before.deals_like(study)
        and before.seed != study.seed
        and split_of(study).by_chance
    ):
        yield Notice(_("The seed has changed, but every row keeps the sample that it was given."))


@check(
    "new_rows_sealed", about=Assignment, remedy=N_("Set refit: all, or move the cut-offs forward.")
)
def _growth(dealt: Assignment) -> Iterator[Notice]:
    study, new = dealt.study, dealt.sample[dealt.new]
    fixed = study.split.validation_from is not None and dealt.before is not None
    if fixed and len(new) and (new == VALIDATION).all() and study.refit != "all":
        yield Notice(
            _(
                "All {count} new rows fall into the fixed validation period, so the model learns "
                "nothing from them.",
                count=len(new),
            )
        )


@check(
    "border_rows_set_aside",
    about=Assignment,
    remedy=N_("Nothing to do. Backtests and refit: all use these rows once their target is known."),
)
def _borders(dealt: Assignment) -> Iterator[Notice]:
    if (count := int((dealt.sample > VALIDATION).sum())) and not dealt.study.by_horizon:
        yield Notice(
            _(
                "{count} rows at the end of train or test are set aside, because their target was "
                "not yet known when the next sample begins.",
                count=count,
            )
        )
