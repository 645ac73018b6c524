"""Made-up series, and a study of them."""

import numpy as np
import pandas as pd

import lacre


def shops(count=12, months=72, seed=0):
    """Monthly sales with a season and a trend, whose sizes run from tens to millions."""
    rng, time = np.random.default_rng(seed), np.arange(months)
    parts = []
    for shop, size in enumerate(np.geomspace(10, 1e6, count)):
        season = 0.3 * np.sin(2 * np.pi * (time + rng.integers(12)) / 12)
        level = np.cumsum(rng.normal(0.006, 0.015, months))
        sales = size * np.exp(level + season + rng.normal(0, 0.03, months))
        month = pd.date_range("2015-01-01", periods=months, freq="MS")
        parts.append(pd.DataFrame({"shop": f"s{shop}", "month": month, "sales": sales}))
    return pd.concat(parts, ignore_index=True)


def shop_study(**keys):
    usual = {
        "name": "shops",
        "target": "sales",
        "entity": "shop",
        "split": {"by": "time", "column": "month"},
        "forecast": {"steps": 6},
    }
    return lacre.Study(**usual | keys)
