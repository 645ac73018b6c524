"""Made-up tables whose signal lies in features that no column holds."""

import numpy as np
import pandas as pd

SHOP = {
    "entity": "customer",
    "target": "y",
    "events": {"purchases": {"source": "purchases.csv", "time": "day"}},
    "snapshots": {"every": "month", "from": "2020-03-01"},
    "outcome": {"any": "purchases", "within": "1 month"},
    "split": {
        "by": "time",
        "column": "as_of",
        "test_from": "2020-10-01",
        "validation_from": "2021-01-01",
    },
}


def purchases(seed=0, customers=150, habits=True):
    """With `habits`, each customer has a rate of buying, and the keen ones spend more."""
    rng = np.random.default_rng(seed)
    rate = rng.gamma(1, 1, customers) if habits else np.full(customers, 0.7)
    who = np.repeat(np.arange(customers), rng.poisson(rate * 18))
    return pd.DataFrame(
        {
            "customer": who,
            "day": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(0, 547, len(who)), "D"),
            "amount": (rate[who] * rng.normal(20, 2, len(who))).round(2),
            "channel": rng.choice(["web", "shop", "phone"], len(who)),
        }
    )


def loans(seed=0, count=500):
    """The long loans go bad."""
    rng = np.random.default_rng(seed)
    lent = pd.Timestamp("2000-01-01") + pd.to_timedelta(rng.integers(0, 7000, count), "D")
    days = rng.integers(10, 60, count)
    bad = (days + rng.normal(0, 4, count) > 40).astype(int)
    due = lent + pd.to_timedelta(days, "D")
    return pd.DataFrame({"lent": lent, "due": due, "amount": rng.gamma(2, 100, count), "y": bad})
