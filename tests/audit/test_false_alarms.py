import numpy as np
import pandas as pd
import pytest
from support.tables import codes, study, table

import lacre


def crabs(seed):
    """Two species of all sizes, whose shape differs: no one measurement tells them apart."""
    rng = np.random.default_rng(seed)
    orange, size = np.arange(200) % 2, rng.uniform(15, 47, 200)
    shapes = {
        "lobe": (0.47, 0.045),
        "length": (1, 0),
        "width": (1.15, -0.04),
        "depth": (0.42, 0.03),
    }
    measured = {
        name: (size * (share + shift * orange) * rng.normal(1, 0.015, 200)).round(1)
        for name, (share, shift) in shapes.items()
    }
    return pd.DataFrame(measured).assign(y=np.where(orange, "orange", "blue"))


@pytest.mark.parametrize("seed", range(3))
def test_species_that_their_shape_tells_apart_are_no_leak(seed):
    assert "combined_leak" not in codes(lacre.check(study(), crabs(seed)))


def test_a_class_that_was_computed_from_the_same_measurements_is_a_leak():
    rows = crabs(0).query("y == 'blue'")
    rows = pd.concat([rows, crabs(1).query("y == 'blue'")])
    slender = rows["depth"] / rows["width"]
    assert "combined_leak" in codes(lacre.check(study(), rows.assign(y=slender > slender.median())))


@pytest.mark.parametrize("kind", ["the target in words", "the score behind the target"])
def test_an_excluded_outcome_does_not_make_independent_rows_into_people(kind):
    rng = np.random.default_rng(0)
    rows = table(400).assign(age=rng.integers(18, 80, 400))
    score = (rows["age"] / 8 + rng.logistic(size=400)).round(1)
    outcome = np.where(score > 6, "passed", "failed") if "words" in kind else score
    rows = rows.assign(y=(score > 6).astype(int), outcome=outcome)
    checked = lacre.check(study(features={"exclude": "outcome"}), rows)
    assert "entity_across_samples" not in codes(checked)
