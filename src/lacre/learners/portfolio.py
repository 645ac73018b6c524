"""The models that a study gets when it lists none, and which of them suit a table."""

import math
from collections.abc import Collection

from lacre.learners.catalogue import LEARNERS
from lacre.study.sections.models import Listed

# The cheap ones come first, so that the time which they leave goes to the others.
_LEARNERS = {
    "linear": "ridge",
    "additive": "additive",
    "extra_trees": "extra_trees",
    "kernel": "kernel",
    "gaussian_process": "gaussian_process",
    "lightgbm_shallow": "lightgbm_shallow",
    "lightgbm": "lightgbm",
    "lightgbm_extra": "lightgbm_extra",
    "lightgbm_deep": "lightgbm_deep",
    "mlp": "mlp",
    "mlp_wide": "mlp_wide",
    "catboost": "catboost",
    "catboost_deep": "catboost_deep",
}
PORTFOLIO = [Listed(name=name, learner=learner, tune=True) for name, learner in _LEARNERS.items()]
TEXT_PORTFOLIO = [Listed(learner="text_bayes", tune=True)]
SERIES_PORTFOLIO = [Listed(learner=name) for name in ("ets", "theta", "pooled")]
SERIES_PRIOR = {"ets": 2.0, "theta": 1.0, "pooled": 10.0, "chronos": 7.0}
"""Before any evidence, a blend of series weighs its learners in these proportions, and others as 1."""
_MANY_CLASSES = 10
_FOR_LONG_BUDGETS = ("additive", "lightgbm_deep", "mlp_wide", "catboost_deep")
_FIRST_TO_GO = ("extra_trees", "catboost", "lightgbm_extra", "mlp")


def is_long(budget: float | None, rows: int) -> bool:
    """Whether the budget is more than the usual members can make good use of."""
    return budget is not None and budget >= 60 + rows / 250


def portfolio_shares(rows: int, columns: int, budget: float | None) -> dict[str, float]:
    """The members that suit a table of this size, each with its weight in the time."""
    tunings = {name: tuning for name, its in _LEARNERS.items() if (tuning := LEARNERS[its].tuning)}
    shares = {n: t.share for n, t in tunings.items() if rows <= 4 * t.most_rows or n == "linear"}
    if not is_long(budget, rows):
        # Small trees are slow to learn all that many rows can teach.
        idle = [*_FOR_LONG_BUDGETS, *["lightgbm_shallow"] * (rows > 5000)]
        idle += ["gaussian_process"] * (budget is not None and budget < 8 + rows / 1000)
        shares = {name: share for name, share in shares.items() if name not in idle}
    if rows < 3000:
        # Encoding is most of what these cost here, and they pass on what they do not need.
        shares |= {name: 2.5 * shares[name] for name in ("linear", "extra_trees")}
    for name in _FIRST_TO_GO:
        # Short of time, a member that could see only a sliver of the rows gives way to the rest.
        seconds = (budget or math.inf) / 2 * shares.get(name, 0) / sum(shares.values())
        if name in shares and seconds * tunings[name].cells_per_second < rows * columns / 8:
            del shares[name]
    return shares


def with_text(shares: dict[str, float], alone: bool, classes: int) -> dict[str, float]:
    """The members for a table with free text. If it is `alone`, it leaves trees little to find."""
    own = {"text_bayes": 1.0, "linear": 4.0}
    suited: Collection[str] = ("lightgbm_shallow",) * (classes <= 2)
    if not alone:
        suited = ("extra_trees", "mlp") if classes > _MANY_CLASSES else shares
    return own | {
        name: share for name, share in shares.items() if name in suited and name not in own
    }


def for_series(other_features: bool) -> dict[str, float]:
    """A line finds the effect of a price or a holiday in far fewer rows than trees need."""
    return {
        "ets": 0.01,
        "theta": 0.01,
        **({"linear": 0.4} if other_features else {}),
        "pooled": 3.0,
    }
