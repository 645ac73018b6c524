"""The rules by which a new model, the challenger, may replace the champion."""

from dataclasses import dataclass

import numpy as np

from lacre.columns.errors import listing
from lacre.judging.comparison import LEVEL, compare
from lacre.judging.metrics import Metric
from lacre.judging.rulings import HOLD, PASS, Ruling, both_scores
from lacre.judging.scored import Scored
from lacre.study.language import _, percent

# The latest challengers are also judged together: their average shortfall may be this part of the
# margin. One that failed badly counts for at most this many margins.
RECENT_CHALLENGERS, AVERAGE_SHORTFALL, LARGEST_SHORTFALL = 10, 0.5, 3


@dataclass(frozen=True)
class Anchor:
    """The last champion that won on merit, on the rows that neither it nor the challenger saw."""

    version: int
    challenger: Scored
    anchor: Scored
    baseline: Scored
    margin: float
    """The share of the anchor's lead over the baseline that may be given up."""
    earlier: tuple[float, ...] = ()
    """The `shortfall` of each earlier challenger of this anchor, promoted or not, oldest first."""

    def shortfall(self, metric: Metric) -> float:
        """The share of the anchor's lead over the baseline that the challenger gives up."""
        top, floor = metric.merit_of(self.anchor), metric.merit_of(self.baseline)
        # A constant guess has no precision or MCC, so their lead counts from zero.
        lead = max(top - floor, 0) if np.isfinite(floor) else abs(top)
        lost = top - metric.merit_of(self.challenger)
        if not abs(lost) > 1e-12 * abs(top):
            return 0.0
        return lost / lead if lead else float(np.sign(lost) * np.inf)

    def recent_shortfall(self, metric: Metric) -> float:
        """The average over the latest challengers, in which the luck of each one cancels out."""
        recent = [*self.earlier, self.shortfall(metric)][-RECENT_CHALLENGERS:]
        most = LARGEST_SHORTFALL * self.margin
        return float(np.clip(recent, -most, most).mean())


@dataclass(frozen=True)
class ChampionComparison:
    """Challenger and champion on the rows that neither has seen, or the obstacle to that."""

    version: int
    challenger: Scored | None = None
    champion: Scored | None = None
    obstacle: str = ""
    wear: float = 0.0
    """How many earlier challenges to this champion used these rows; see `wear_of`."""
    anchor: Anchor | None = None
    flaw: str = ""
    """A finding that discredits the champion's score, and that the challenger has repaired."""
    left_out: tuple[str, ...] = ()
    """The champion's features that the challenger does without."""


def wear_of(keys: np.ndarray, earlier: list[np.ndarray]) -> float:
    """An earlier challenge counts in full until half of the rows are new, and then ever less."""
    return float(sum(min(1, 2 * np.isin(keys, theirs).mean()) for theirs in earlier))


def level_after(wear: float) -> float:
    """5% for the first challenge, then 1%, 0.45% and so on: under 8% for any number of them."""
    return LEVEL / ((wear + 1) * (wear + 2) - 1)


def against_champion(metric: Metric, contest: ChampionComparison, promotion: str) -> Ruling:
    version = str(contest.version)
    if contest.flaw:
        return PASS, _(
            "The champion, version {version}, no longer counts, because its score rests on a "
            "fault that this model is free of: {flaw}",
            version=version,
            flaw=contest.flaw,
        )
    ours, theirs, level = contest.challenger, contest.champion, level_after(contest.wear)
    if ours is None or theirs is None:
        return _cannot_compare(version, contest.obstacle)
    comparison = compare(metric, ours, theirs, level)
    if not comparison.decidable:
        return _cannot_compare(
            version, _("too few of the rows that neither has seen can be judged")
        )
    in_order = (theirs, ours) if comparison.worse else (ours, theirs)
    detail = _(
        "version {version}; {scores}, on {rows} rows that neither has seen",
        version=version,
        scores=both_scores(metric, *in_order),
        rows=len(theirs.truth),
    )
    if promotion == "not_worse" and not comparison.worse:
        beyond_luck = comparison.better and compare(metric, ours, theirs, _bar(contest)).better
        if not beyond_luck and (slide := _slide(metric, contest.anchor)):
            return slide
    if comparison.better:
        return PASS, _("The model is better than the champion ({detail}).", detail=detail)
    if comparison.worse:
        reason = _("The champion is better than the model ({detail}).", detail=detail)
        return HOLD, " ".join([reason, *_what_it_had_more(contest.left_out)])
    if promotion == "not_worse":
        return PASS, _(
            "The model is about as good as the champion ({detail}), which is enough under "
            "`gate.promote: not_worse`.",
            detail=detail,
        )
    if contest.wear and compare(metric, ours, theirs).better:
        return HOLD, _(
            "The model is ahead of the champion ({detail}), by enough for a first try. But other "
            "models have already been tried against it on these rows, and with many tries one "
            "wins by luck. So the chance of luck must now be under {level}, not 5%. New rows "
            "lower this bar again.",
            detail=detail,
            level=percent(level) if level >= 0.001 else percent(0.001),
        )
    return HOLD, _(
        "The model is not clearly better than the champion ({detail}): on these rows the "
        "difference could be chance, so the champion stays.",
        detail=detail,
    )


def beats_anchor(metric: Metric, contest: ChampionComparison) -> bool:
    """Whether the challenger, once promoted, becomes the anchor of those that follow."""
    anchor = contest.anchor
    if anchor is None or contest.flaw:
        return True
    return compare(metric, anchor.challenger, anchor.anchor, _bar(contest)).better


def _bar(contest: ChampionComparison) -> float:
    """The level for a win on merit. Champions come and go, so the tries at the anchor count too."""
    tries = len(contest.anchor.earlier) if contest.anchor else 0
    return level_after(max(contest.wear, min(tries, RECENT_CHALLENGERS)))


def _slide(metric: Metric, anchor: Anchor | None) -> Ruling | None:
    """Steps that are each too small to see add up, so they are measured from a fixed point."""
    if anchor is None:
        return None
    version, scores = str(anchor.version), both_scores(metric, anchor.challenger, anchor.anchor)
    too_far = anchor.shortfall(metric) > anchor.margin
    if too_far or compare(metric, anchor.challenger, anchor.anchor).worse:
        return HOLD, _(
            "The model has fallen behind version {version}, the last champion that won on merit "
            "({scores}). So that small losses cannot add up, a model may not be clearly worse than "
            "that version, nor give up more than {margin} of its lead over the baseline.",
            version=version,
            scores=scores,
            margin=percent(anchor.margin),
        )
    if anchor.earlier and anchor.recent_shortfall(metric) > AVERAGE_SHORTFALL * anchor.margin:
        return HOLD, _(
            "The model is close to version {version}, the last champion that won on merit "
            "({scores}). But the latest {count} models have on average given up {lost} of that "
            "version's lead over the baseline, where {allowed} is allowed, so the study may be "
            "getting worse in small steps.",
            version=version,
            scores=scores,
            count=min(len(anchor.earlier) + 1, RECENT_CHALLENGERS),
            lost=percent(anchor.recent_shortfall(metric)),
            allowed=percent(AVERAGE_SHORTFALL * anchor.margin),
        )
    return None


def _cannot_compare(version: str, why: str) -> Ruling:
    return HOLD, _(
        "The model cannot be compared with the champion, version {version}, because {why}. If you "
        "trust the new model more, `lacre promote` makes it the champion.",
        version=version,
        why=why,
    )


def _what_it_had_more(columns: tuple[str, ...]) -> list[str]:
    hint = _(
        "The champion also uses {columns}. If you left that out because it is not known in time, "
        "`lacre promote` makes the new model the champion.",
        columns=listing(columns),
    )
    return [hint] if columns else []
