import numpy as np
import pandas as pd
import pytest

from lacre.columns.types import ColumnType, Schema
from lacre.samples.training_rows import TrainingRows
from lacre.training.prediction_intervals import fit_interval

SPREADS = {
    "even": lambda rows: 1.0,
    "growing": lambda rows: 0.05 + rows["x"] / 4,
    "by_group": lambda rows: np.where(rows["group"] == 1, 3.0, 0.5),
}


def drawn(count, spread, seed):
    rng = np.random.default_rng(seed)
    features = pd.DataFrame({"x": rng.uniform(0, 10, count), "group": rng.integers(0, 3, count)})
    predicted = 2 * features["x"].to_numpy()
    truth = predicted + rng.normal(size=count) * np.asarray(SPREADS[spread](features))
    return TrainingRows(features, {"x": "number", "group": "category"}, truth), predicted


def covered(spread):
    interval = fit_interval(*drawn(2000, spread, 0), 0, 0.9)
    new, predicted = drawn(20_000, spread, 1)
    half = interval.radius * interval.error_size.of(predicted, new.features)
    return new.features.assign(inside=np.abs(new.truth - predicted) <= half)


def test_errors_that_grow_with_the_prediction_are_covered_evenly_in_every_fifth():
    rows = covered("growing")
    assert rows.groupby(pd.qcut(rows["x"], 5))["inside"].mean().between(0.85, 0.96).all()


def test_a_noisy_group_gets_wider_intervals_though_its_predictions_are_like_the_rest():
    assert covered("by_group").groupby("group")["inside"].mean().between(0.85, 0.96).all()


def test_even_errors_get_the_one_width_that_a_normal_table_gives():
    interval = fit_interval(*drawn(2000, "even", 0), 0, 0.9)
    assert interval.error_size is None
    assert interval.radius == pytest.approx(1.645, rel=0.05)


def test_a_group_keeps_its_width_when_a_refit_gives_the_categories_other_codes():
    sizes = fit_interval(*drawn(2000, "by_group", 0), 0, 0.9).error_size
    before, after = (
        Schema({"x": ColumnType("number"), "group": ColumnType("category", levels)})
        for levels in (["calm", "wild", "still"], ["wild", "new", "still", "calm"])
    )
    earlier = sizes.of(np.full(3, 10.0), pd.DataFrame({"x": 5.0, "group": [0, 1, 2]}))
    now = pd.DataFrame({"x": 5.0, "group": [3, 0, 2]})
    assert sizes.recoded(before, after).of(np.full(3, 10.0), now).tolist() == earlier.tolist()
    assert earlier[1] > 3 * earlier[0]
