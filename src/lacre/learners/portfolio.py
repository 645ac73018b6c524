"""The models that a study gets when it lists none, and which of them suit a table."""

import math

from lacre.learners.catalogue import LEARNERS
from lacre.study.sections.models import Listed

_LEARNERS = {
    "linear": "ridge",
    "extra_trees": "extra_trees",
    "kernel": "kernel",
    "lightgbm": "lightgbm",
    "lightgbm_extra": "lightgbm_extra",
    "mlp": "mlp",
    "catboost": "catboost",
}
PORTFOLIO = [Listed(name=name, learner=learner, tune=True) for name, learner in _LEARNERS.items()]


def portfolio_shares(rows: int, columns: int, budget: float | None) -> dict[str, float]:
    """The members that suit a table of this size, each with its weight in the time."""
    tunings = {name: tuning for name, its in _LEARNERS.items() if (tuning := LEARNERS[its].tuning)}
    shares = {n: t.share for n, t in tunings.items() if rows <= 4 * t.most_rows or n == "linear"}
    if rows < 3000:
        # Encoding is most of what these cost here, and they pass on what they do not need.
        shares |= {name: 3 * shares[name] for name in ("linear", "extra_trees")}
    for name in ("extra_trees", "catboost", "lightgbm_extra", "mlp"):
        # Short of time, a member that could see only a sliver of the rows gives way to the rest.
        seconds = (budget or math.inf) / 2 * shares.get(name, 0) / sum(shares.values())
        if name in shares and seconds * tunings[name].cells_per_second < rows * columns / 8:
            del shares[name]
    return shares
