"""Findings about how the fits went: what was left out, cut short or done again."""

from collections.abc import Iterator
from dataclasses import dataclass

from lacre.audit.catalogue import Notice, check
from lacre.columns.errors import listing
from lacre.study.language import N_, _, percent

_MORE_TIME = N_("Raise the budget if it ran out of time; otherwise change its params.")


@dataclass(frozen=True)
class CandidateFit:
    name: str
    left_out: str | None = None
    """Why it has no fit."""
    converged: bool = True
    progress: float = 1.0


@dataclass(frozen=True)
class WinnerChoices:
    aim_met: bool
    selected: list[str] | None
    """With `features.select`, the columns that it kept."""
    offered: int


@dataclass(frozen=True)
class SkippedRefit:
    why: str


@dataclass(frozen=True)
class SkippedBacktest:
    why: str


@dataclass(frozen=True)
class RefitOnAll:
    dropped: dict[str, float]
    """The blend's members that ran out of time, with their weights."""


@dataclass(frozen=True)
class BacktestFits:
    dropped: list[list[str]]
    """For each period, the blend's members that ran out of time."""


def reason(why: str) -> str:
    """The cause of a skipped fit. An empty one means that the fit ran out of time."""
    return why.rstrip(".") or _("it needs more time than the budget gives")


@check("candidate_left_out", about=CandidateFit, remedy=_MORE_TIME)
def left_out(fit: CandidateFit) -> Iterator[Notice]:
    if fit.left_out:
        yield Notice(_("'{name}' was left out: {why}.", name=fit.name, why=reason(fit.left_out)))


@check(
    "not_converged",
    about=CandidateFit,
    remedy=N_(
        "Give that model more steps, for example with `params: {{max_iter: 10000}}`. If it has "
        "`scale: false`, remove that line."
    ),
)
def not_converged(fit: CandidateFit) -> Iterator[Notice]:
    if not fit.converged:
        yield Notice(
            _(
                "'{name}' ran out of steps before its fit had settled (it did not converge). Its "
                "scores are honest, but a settled fit might do better, and would have other "
                "coefficients.",
                name=fit.name,
            )
        )


@check("stopped_early", about=CandidateFit, remedy=N_("Raise the budget, or ask for fewer rounds."))
def stopped_early(fit: CandidateFit) -> Iterator[Notice]:
    if fit.progress < 1:
        yield Notice(
            _(
                "To keep to the budget, '{name}' stopped after {share} of its rounds.",
                name=fit.name,
                share=percent(fit.progress),
            )
        )


@check(
    "threshold_aim_missed",
    about=WinnerChoices,
    remedy=N_("Lower the aim under threshold, or find better features."),
)
def aim_missed(winner: WinnerChoices) -> Iterator[Notice]:
    if not winner.aim_met:
        yield Notice(_("No threshold meets the study's aim out of fold; the nearest one is used."))


@check(
    "features_selected",
    about=WinnerChoices,
    remedy=N_(
        "Nothing to do. A column that was left out may still matter, if another one tells the "
        "same story."
    ),
)
def features_selected(winner: WinnerChoices) -> Iterator[Notice]:
    if winner.selected:
        message = _(
            "The model needs only {count} of the {offered} columns: {columns}.",
            count=len(winner.selected),
            offered=winner.offered,
            columns=listing(winner.selected, 30),
        )
        yield Notice(message, columns=winner.selected)


@check("refit_skipped", about=SkippedRefit, remedy=_MORE_TIME)
def refit_skipped(skipped: SkippedRefit) -> Iterator[Notice]:
    yield Notice(_("The winner was not refitted on more rows: {why}.", why=reason(skipped.why)))


@check(
    "backtest_skipped",
    about=SkippedBacktest,
    remedy=N_("Raise the budget, or start the backtest later."),
)
def backtest_skipped(skipped: SkippedBacktest) -> Iterator[Notice]:
    yield Notice(_("The backtest could not be done: {why}.", why=reason(skipped.why)))


@check("refit_all", about=RefitOnAll, remedy=N_("Nothing to do; say so when you quote the scores."))
def refitted_on_all(refit: RefitOnAll) -> Iterator[Notice]:
    yield Notice(
        _(
            "The registered model was fitted again on every labelled row. The scores are those of "
            "its recipe, measured before that fit."
        )
    )


@check("members_dropped", about=RefitOnAll, remedy=N_("Raise the budget, or remove `refit: all`."))
def dropped_from_refit(refit: RefitOnAll) -> Iterator[Notice]:
    if refit.dropped:
        yield Notice(
            _(
                "The budget left no time to fit {members} on every labelled row. The registered "
                "blend therefore lacks {share} of the weight of the blend that was scored.",
                members=listing(refit.dropped),
                share=percent(sum(refit.dropped.values())),
            )
        )


@check(
    "members_dropped",
    about=BacktestFits,
    remedy=N_("Raise the budget, or start the backtest later."),
)
def dropped_from_backtest(fits: BacktestFits) -> Iterator[Notice]:
    if short := [names for names in fits.dropped if names]:
        yield Notice(
            _(
                "In {count} of the backtest's {periods} periods, the budget left no time to fit "
                "every member of the blend. Those periods were scored without some of these: "
                "{members}.",
                count=len(short),
                periods=len(fits.dropped),
                members=listing(sorted({name for names in short for name in names})),
            )
        )
