"""A small neural network, its weights averaged along the way and kept at their best.

It is written on NumPy for what scikit-learn's lacks: smooth units, decoupled weight decay and
access to the weights between steps.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from lacre.learners.deadline import OutOfTime
from lacre.learners.request import EncodedRows, FitRequest, Setting
from lacre.model.network import Network, PiecewiseLinearEncoder, logistic

_WIDTHS = (64, 64)
_RATE = 0.01
_LEAST_DECAY, _MOST_DECAY = 0.03, 0.3
_STEPS_A_LEG = 32
_MOST_LEGS = 250
_ROWS_A_BIN = 250
_SLIGHT = 1e-4
_MOST_RAMPS = 200
# An absolute error is rounded off this near zero, as in Huber's loss.
_BEND = 0.01


def _ramps(matrix: np.ndarray) -> PiecewiseLinearEncoder:
    found: dict[bytes, tuple[int, np.ndarray]] = {}
    for column, values in enumerate(matrix[:: len(matrix) // 5000 + 1].T):
        distinct, order = np.unique(values, return_inverse=True)
        if len(distinct) > 4:
            # Columns in the same order, as a number and its rank are, need ramps only once.
            found.setdefault(order.tobytes(), (column, distinct))
    bins = min(len(matrix) // _ROWS_A_BIN, _MOST_RAMPS // max(len(found), 1), 32)
    ramps = [
        (column, *edges)
        for column, distinct in (found.values() if bins > 2 else ())
        for edges in pairwise(
            np.unique(np.quantile(distinct, np.linspace(0, 1, bins + 1), method="nearest"))
        )
    ]
    columns, low, high = np.array(ramps, np.float32).reshape(-1, 3).T
    return PiecewiseLinearEncoder(columns.astype(int), low, high)


class Descent:
    """AdamW, on layers of SiLU units."""

    def __init__(self, request: FitRequest, widths: tuple[int, ...] = _WIDTHS) -> None:
        self.rng, self.classes, self.steps = np.random.default_rng(request.seed), request.classes, 0
        self.for_median = request.for_median
        # Few rows are soon told apart by their classes, and the weights then grow without limit.
        wanted = 400 / request.rows if request.classes else 0
        self.decay = min(max(wanted, _LEAST_DECAY), _MOST_DECAY)
        ramps = _ramps(request.train.matrix)
        sizes = (request.train.matrix.shape[1] + len(ramps.columns), *widths, request.classes or 1)
        state = np.zeros((4, sum((a + 1) * b for a, b in pairwise(sizes))), np.float32)
        weights, self.gradient, self.momentum, self.energy = state
        self.network = Network(ramps, sizes, weights)
        self.layers, self.slopes = map(self.network.layers, (weights, self.gradient))
        for layer in self.layers:
            layer[:] = self.rng.uniform(-1, 1, layer.shape) * len(layer) ** -0.5

    def step(self, rows: EncodedRows) -> None:
        self.find_gradient(rows)
        self._move()

    def find_gradient(self, rows: EncodedRows) -> None:
        """Of the summed log loss, of half the summed squared error, or of the absolute error."""
        inputs, bends, count = [self.network.ramps.add_to(rows.matrix)], [], len(rows.truth)
        for layer in self.layers[:-1]:
            sums = inputs[-1] @ layer[:-1] + layer[-1]
            gate = logistic(sums)
            inputs.append(sums * gate)
            bends.append(gate + inputs[-1] * (1 - gate))
        error = inputs[-1] @ self.layers[-1][:-1] + self.layers[-1][-1]
        if self.classes:
            # The floor keeps gradients from turning subnormal, on which a processor crawls.
            error = np.maximum(softmax(error, axis=1), 1e-9)
            error[np.arange(count), rows.truth] -= 1
        else:
            error[:, 0] -= rows.truth
            error = error.clip(-_BEND, _BEND) / _BEND if self.for_median else error
        if rows.weight is not None:
            error *= rows.weight[:, None]
        for depth in reversed(range(len(self.layers))):
            np.matmul(inputs[depth].T, error, out=self.slopes[depth][:-1])
            error.sum(axis=0, out=self.slopes[depth][-1])
            if depth:
                error = (error @ self.layers[depth][:-1].T) * bends[depth - 1]

    def _move(self) -> None:
        self.steps += 1
        self.gradient += 1e-12
        self.momentum += 0.1 * (self.gradient - self.momentum)
        self.energy += 0.02 * (self.gradient**2 - self.energy)
        rate = _RATE * (1 - 0.98**self.steps) ** 0.5
        weights = self.network.weights
        weights *= 1 - rate * self.decay
        weights -= rate * self.momentum / (np.sqrt(self.energy) + 1e-6)


def mlp_wide(request: FitRequest) -> tuple[Network, Setting]:
    return mlp(request, (192, 128, 64))


def mlp(request: FitRequest, widths: tuple[int, ...] = _WIDTHS) -> tuple[Network, Setting]:
    batch = int(np.clip(request.rows // 8, 4, 128 if request.rows < 5000 else 256))
    descent, steps = Descent(request, widths), min(_STEPS_A_LEG, -(-2 * request.rows // batch))
    size, train = steps * batch, request.train
    wanted = np.inf if request.watch else request.setting["passes"] * request.rows / size
    kept = average = descent.network
    watched = average.ramps.add_to(request.watch.matrix) if request.watch else None
    order, best, best_leg, legs = np.array([], dtype=int), np.inf, 0, 0
    while legs < min(wanted, _MOST_LEGS * (1 if request.watch else 2), best_leg * 1.3 + 10):
        start = request.deadline.now()
        while len(order) < size:
            order = np.concatenate([order, descent.rng.permutation(request.rows)])
        for rows in order[:size].reshape(steps, batch):
            descent.step(train.take(rows))
        order, legs = order[size:], legs + 1
        pull = max(0.05, 5 / (legs + 4)) * (descent.network.weights - average.weights)
        average, loss = replace(average, weights=average.weights + pull), float(-legs)
        if watched is not None:
            outputs = average.forward(watched)
            loss = request.loss_of(softmax(outputs, axis=1) if request.classes else outputs)
        if loss < best - _SLIGHT * bool(request.classes):
            best, best_leg, kept = loss, legs, average
        if request.deadline.left < 2 * (request.deadline.now() - start):
            if legs < min(wanted / 2, 4):
                raise OutOfTime
            break
    return kept, {"passes": max(best_leg, 1) * size / request.rows}
