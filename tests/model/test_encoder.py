import numpy as np
import pytest
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, QuantileTransformer

from lacre.model.encoder import Levels, Ranks


@pytest.mark.filterwarnings("ignore:Found unknown")
@pytest.mark.parametrize("most", [None, 3, 5, 40])
@pytest.mark.parametrize("drop_first", [False, True])
def test_levels_are_those_of_scikit_learn(most, drop_first):
    rng = np.random.default_rng(0)
    codes, new = rng.integers([-1, 0, 2, 0], [4, 30, 3, 6], (60, 4)), rng.integers(-1, 33, (200, 4))
    drop = "first" if drop_first else None
    theirs = (
        OneHotEncoder(
            drop=drop, handle_unknown="ignore", max_categories=most + 1, sparse_output=False
        )
        if most
        else OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    )
    ours = Levels(most, drop_first and bool(most))
    np.testing.assert_array_equal(ours.fit(codes).transform(new), theirs.fit(codes).transform(new))


def test_ranks_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    matrix = np.column_stack([rng.lognormal(size=2000), rng.integers(0, 5, 2000)])
    inner = (matrix[:, 1] > 0) & (matrix[:, 1] < 4)  # it pins a column's ends to 0 and 1
    theirs = QuantileTransformer(n_quantiles=100).fit_transform(matrix)
    assert Ranks().fit_transform(matrix)[inner] == pytest.approx(theirs[inner], abs=0.01)
