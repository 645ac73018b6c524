"""Small tables with a known signal."""

import numpy as np
import pandas as pd

from lacre import Study


def table(rows=400, task="binary", seed=0, signal=1.5):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": rng.normal(size=rows).round(5),
            "b": rng.normal(size=rows).round(5),
            "colour": rng.choice(["red", "green", "blue"], rows),
        }
    )
    latent = signal * (frame["a"] + (frame["colour"] == "red")) + rng.logistic(size=rows)
    if task == "regression":
        return frame.assign(y=(10 + latent).round(4))
    if task == "multiclass":
        return frame.assign(
            y=pd.cut(latent, [-99, -0.5, 1.5, 99], labels=["low", "mid", "top"]).astype(str)
        )
    return frame.assign(y=(latent > 1.5).astype(int))


def awkward(rows=300, task="binary", seed=0):
    """Whole numbers, blanks, dates, text, many levels and names that trouble libraries."""
    rng = np.random.default_rng(seed + 1)
    words = ["school", "farm", "bank", "clinic", "shop", "court", "mill", "port"]
    return table(rows, task, seed).assign(
        age=rng.integers(18, 90, rows),
        **{
            "renda [R$]": np.where(rng.random(rows) < 0.1, np.nan, rng.gamma(2, 900, rows).round(2))
        },
        **{"a:b": rng.choice(["x", "y", None], rows), "a,b": rng.random(rows).round(4)},
        born=(
            pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.integers(0, 9000, rows), "D")
        ).astype(str),
        job=[" ".join(rng.choice(words, 3)) for _ in range(rows)],
        town=[f"t{n}" for n in rng.integers(0, 150, rows)],
    )


def panel(entities=40, years=12, seed=0, task="binary"):
    frame = table(entities * years, task, seed)
    frame.insert(0, "year", np.tile(np.arange(2001, 2001 + years), entities))
    frame.insert(0, "unit", np.repeat([f"u{n}" for n in range(entities)], years))
    return frame


def study(**keys):
    return Study(**{"target": "y", "models": ["logistic"], **keys})


def codes(result):
    return [finding.code for finding in result.findings]


def finding(result, code):
    return next(each for each in result.findings if each.code == code)


def numbers(result):
    """Everything in a result that must repeat exactly."""
    board = [entry.model_dump(exclude={"fit_seconds"}) for entry in result.leaderboard]
    final = result.validation and result.validation.model_dump(exclude={"looks"})
    return result.samples, result.winner, result.threshold, board, final


def stored(result, name):
    return pd.read_parquet(f"{result.run_dir}/{name}.parquet")
