"""A slice's differences from the other rows."""

import numpy as np
import pandas as pd
import pytest
from support.tasks import BINARY

from lacre.judging.metrics import METRICS
from lacre.judging.scored import Scored
from lacre.judging.slices import slices


def sliced(truth, flagged, groups):
    scored = Scored(BINARY, truth, np.column_stack([1 - flagged, flagged]) * 1.0, 0.5)
    return slices(scored, pd.DataFrame({"group": groups}), "test", [METRICS["accuracy"]])


def test_two_groups_get_the_interval_that_newcombe_published():
    # 56/70 against 48/80, from Statistics in Medicine 17 (1998), 873.
    flagged = np.repeat([1, 0, 1, 0], [56, 14, 48, 32])
    first, second = sliced(np.zeros(150, int), flagged, np.repeat(["a", "b"], [70, 80]))
    found = first.difference["false_positive_rate"]
    assert (found.value, found.low, found.high) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
    assert first.metrics["false_positive_rate"].value == pytest.approx(0.8)
    assert second.difference["false_positive_rate"].high == pytest.approx(-found.low)
    assert first.difference["false_negative_rate"].reason == "the rows hold no event"


def test_many_equal_groups_seldom_differ_and_an_unequal_one_does():
    rng, alarms = np.random.default_rng(0), []
    groups = np.arange(1200) % 12
    for _ in range(20):
        truth, flagged = rng.integers(2, size=(2, 1200))
        found = [each.difference["false_negative_rate"] for each in sliced(truth, flagged, groups)]
        alarms.append(any(not each.low <= 0 <= each.high for each in found))
    assert sum(alarms) <= 3  # plain 95% intervals would give about 9
    found = sliced(truth, flagged * (groups > 0), groups)[0].difference["false_negative_rate"]
    assert found.value == pytest.approx(flagged[(truth == 1) & (groups > 0)].mean())
    assert found.low > 0.3


def test_the_only_group_has_nothing_to_differ_from():
    (only,) = sliced(np.array([0, 1, 1]), np.array([0, 1, 0]), ["a"] * 3)
    assert only.difference["accuracy"].reason == "there are no other rows"
