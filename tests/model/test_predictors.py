import numpy as np
import pandas as pd
import pytest

from lacre.model.predictors import predict_in_parts


class Doubling:
    def __init__(self):
        self.sizes = []

    def predict(self, features):
        self.sizes.append(len(features))
        return 2 * features["x"].to_numpy()


@pytest.mark.parametrize("rows", [1, 20_000, 20_001, 130_007])
def test_many_rows_are_predicted_in_order_and_in_the_same_parts_on_any_cores(rows, monkeypatch):
    parts = []
    for cores in ("1", "3"):
        monkeypatch.setenv("LACRE_CORES", cores)
        predictor = Doubling()
        predicted = predict_in_parts(predictor, pd.DataFrame({"x": np.arange(rows)}))
        assert predicted.tolist() == list(range(0, 2 * rows, 2))
        parts.append(sorted(predictor.sizes))
    assert parts[0] == parts[1]
    assert max(parts[0]) <= 20_000
