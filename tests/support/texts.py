"""Made-up comments, in which a few words carry the signal."""

import numpy as np
import pandas as pd

GOOD, BAD = ["ótimo", "adorei", "👍"], ["péssimo", "odiei", "👎"]


def comments(rows=500, task="binary", seed=0):
    """`mood` shows only in the comment, and `a` only in its column."""
    letters = np.random.default_rng(0).choice(list("bcdfglmnprstuv"), (300, 5))
    filler, rng = ["".join(each) for each in letters], np.random.default_rng(seed)
    mood, a = rng.choice([-1, 1], rows), rng.normal(size=rows).round(3)
    texts = [
        " ".join(rng.permutation([*rng.choice(filler, 7), rng.choice(GOOD if each > 0 else BAD)]))
        for each in mood
    ]
    latent = 2 * mood + 1.5 * a + rng.logistic(size=rows)
    y = {
        "binary": (latent > 0).astype(int),
        "multiclass": np.array(["low", "mid", "top"])[np.digitize(latent, [-1.5, 1.5])],
        "regression": (100 + latent).round(3),
    }
    return pd.DataFrame({"comment": texts, "a": a, "y": y[task]})
