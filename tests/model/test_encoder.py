import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, QuantileTransformer, TargetEncoder
from support.tasks import with_classes

from lacre.learners.encoding import encode, fit_levels, fit_ranks
from lacre.samples.training_rows import TrainingRows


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
    ours = fit_levels(codes, most, drop_first and bool(most))
    np.testing.assert_array_equal(ours.transform(new), theirs.fit(codes).transform(new))


def test_ranks_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    matrix = np.column_stack([rng.lognormal(size=2000), rng.integers(0, 5, 2000)])
    inner = (matrix[:, 1] > 0) & (matrix[:, 1] < 4)  # it pins a column's ends to 0 and 1
    theirs = QuantileTransformer(n_quantiles=100).fit_transform(matrix)
    assert fit_ranks(matrix).transform(matrix)[inner] == pytest.approx(theirs[inner], abs=0.01)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_target_means_are_those_of_scikit_learn(classes):
    rng = np.random.default_rng(0)
    codes, new = (pd.DataFrame(rng.integers(-1, n, (300, 2)), columns=["a", "b"]) for n in (30, 40))
    truth = rng.integers(classes, size=300) if classes else rng.random(300)
    rows = TrainingRows(codes, dict.fromkeys(codes, "category"), truth, with_classes(classes))
    theirs = TargetEncoder().fit(codes, truth).transform(new)
    ours = encode(rows, "trees", 0)[0].transform(new)
    np.testing.assert_array_equal(ours[:, -theirs.shape[1] :], theirs)


def test_dates_are_those_of_skrub():
    from skrub import DatetimeEncoder

    rng = np.random.default_rng(0)
    days = pd.Series(pd.to_datetime(rng.integers(-(10**9), 10**9, 300), unit="s"), name="day")
    features = days.mask(days.index % 7 == 0).to_frame()
    rows = TrainingRows(features, {"day": "date"}, np.zeros(300)).head(200)
    theirs = DatetimeEncoder(add_weekday=True).fit(rows.features["day"]).transform(features["day"])
    ours = encode(rows, "native", 0)[0].transform(features)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
