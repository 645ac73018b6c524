"""Findings about what explanations and a stated regression cannot tell."""

from collections.abc import Iterator

from lacre.audit.catalogue import Notice, check
from lacre.audit.study_lines import excluding
from lacre.audit.subjects import Audited
from lacre.columns.errors import listing
from lacre.explaining.records import LearningCurve, Regression
from lacre.study.language import N_, _


@check("constant_in_train", about=Audited)
def constant_in_train(seen: Audited) -> Iterator[Notice]:
    constant = [
        name for name in seen.features if seen.rows[name][seen.in_train].nunique(dropna=False) == 1
    ]
    if constant:
        message = _(
            "Every train row has the same value in {columns}, so no model can learn anything "
            "there. An importance of zero does not mean that such a column does not matter.",
            columns=listing(constant, 30),
        )
        remedy = _(
            "If such a column matters, train needs rows in which it varies. Otherwise leave it out "
            "with `{line}`.",
            line=excluding(seen.study, constant),
        )
        yield Notice(message, constant, remedy)


@check(
    "learning_curve_skipped",
    about=LearningCurve,
    remedy=N_("Raise the budget if there is one; otherwise train needs more rows."),
)
def curve_skipped(curve: LearningCurve) -> Iterator[Notice]:
    if len(curve.rows) < 2:
        yield Notice(
            _("There is no learning curve: too few sizes of train could be fitted to draw one.")
        )


@check(
    "effects_skipped",
    about=Regression,
    remedy=N_("Use fewer terms in effects, and leave out columns with many blanks."),
)
def skipped(regression: Regression) -> Iterator[Notice]:
    if why := regression.obstacle:
        yield Notice(_("The regression under effects could not be fitted: {why}.", why=why))


@check(
    "effects_collinear",
    about=Regression,
    remedy=N_("Remove from effects one of the columns that say the same thing."),
)
def collinear(regression: Regression) -> Iterator[Notice]:
    if regression.collinear:
        message = _(
            "The regression has no estimate for {terms}. Such a term is collinear: it is "
            "constant, or can be worked out exactly from the terms before it.",
            terms=listing(regression.collinear, 10),
        )
        yield Notice(message)


@check(
    "effects_separation",
    about=Regression,
    remedy=N_("Merge rare levels with recode, or remove the column from effects."),
)
def separation(regression: Regression) -> Iterator[Notice]:
    if regression.separated:
        message = _(
            "The regression has no estimate for {terms}, because of separation: some rows' "
            "outcome is predicted perfectly, as when no candidate of a party was elected, and "
            "the estimate would be infinite.",
            terms=listing(regression.separated, 10),
        )
        yield Notice(message)


@check(
    "effects_single_row",
    about=Regression,
    remedy=N_("Merge rare levels with recode, or remove the column from effects."),
)
def single_row(regression: Regression) -> Iterator[Notice]:
    if regression.lone:
        message = _(
            "The regression has no standard error for {terms}: such a term rests on a single row.",
            terms=listing(regression.lone, 10),
        )
        yield Notice(message)
