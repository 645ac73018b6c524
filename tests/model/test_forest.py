import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from lacre.learners.scikit_learn import as_data


@pytest.mark.parametrize("blanks", [False, True])
@pytest.mark.parametrize(
    "theirs",
    [
        ExtraTreesClassifier(5, random_state=0),
        RandomForestRegressor(5, max_leaf_nodes=30, random_state=0),
        DecisionTreeRegressor(min_samples_split=10**6),
    ],
)
def test_a_forest_gives_scikit_learns_answers_to_the_last_bit(theirs, blanks):
    rng = np.random.default_rng(0)
    # Neighbours in single precision, so that many cuts lie between two such numbers.
    matrix = 1000 + rng.integers(0, 40, (9000, 3)) * 2.0**-14
    truth = (matrix[:, 0] > matrix[:, 1]) + rng.integers(0, 2, 9000)
    matrix[rng.random(matrix.shape) < 0.1 * blanks] = np.nan
    method = "predict_proba" if hasattr(theirs, "predict_proba") else "predict"
    expected = getattr(theirs.fit(matrix[:300], truth[:300]), method)(matrix)
    ours = getattr(as_data(theirs), method)
    np.testing.assert_array_equal(ours(matrix), expected)
    np.testing.assert_array_equal(ours(matrix[:1]), expected[:1])
