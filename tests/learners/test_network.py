from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax

from lacre.learners.deadline import Deadline
from lacre.learners.network import Descent
from lacre.learners.request import EncodedRows, FitRequest


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_gradient_agrees_with_finite_differences(classes, weighted):
    rng = np.random.default_rng(classes)
    matrix = rng.normal(size=(1000, 3)).astype(np.float32)
    truth = rng.integers(0, classes, 1000) if classes else rng.normal(size=1000)
    descent = Descent(
        FitRequest(EncodedRows(matrix, truth, None), None, {}, classes, 0, 0, Deadline())
    )
    assert len(descent.network.ramps.columns), "the table should be long enough to get ramps"
    rows = EncodedRows(matrix[:9], truth[:9], rng.uniform(0.5, 2, 9) if weighted else None)
    descent.find_gradient(rows)

    def loss(weights):
        outputs = replace(descent.network, weights=weights).predict(rows.matrix)
        if classes:
            each = -log_softmax(outputs, axis=1)[np.arange(9), rows.truth]
        else:
            each = (outputs[:, 0] - rows.truth) ** 2 / 2
        return each @ rows.weight if weighted else each.sum()

    weights = descent.network.weights.astype(float)
    for layer in descent.network.layers(np.arange(len(weights))):
        for place in [*rng.choice(layer[:-1].ravel(), 12), *layer[-1, :3]]:
            step = np.zeros(len(weights))
            step[place] = 1e-5
            slope = (loss(weights + step) - loss(weights - step)) / 2e-5
            assert descent.gradient[place] == pytest.approx(slope, rel=2e-3, abs=2e-6)
