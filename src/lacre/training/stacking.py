"""A second layer: small trees that correct a blend from the way in which its members disagree."""

from dataclasses import replace

import numpy as np

from lacre.model.boosters import LightGBMFile
from lacre.model.predictors import Mixture
from lacre.samples.folds import grouped, stratified
from lacre.samples.training_rows import TrainingRows

_FEWEST_ROWS, _MOST_ROWS = 2000, 50_000
_MOST_ROUNDS = 200
_LEAST_GAIN = 0.002


def stacked(
    mixture: Mixture, predictions: dict[str, np.ndarray], held: TrainingRows, seed: int
) -> Mixture:
    """From predictions out of fold. The layer is kept only if it wins on rows that it did not see."""
    import lightgbm

    if len(held) < _FEWEST_ROWS:
        return mixture
    some = np.arange(0, len(held), len(held) // _MOST_ROWS + 1)
    held, predictions = held.take(some), {name: each[some] for name, each in predictions.items()}
    blended = mixture.combine(predictions)
    if held.classes:
        start, truth = np.log(np.maximum(blended, 1e-12)), held.truth
    else:
        mixture = replace(mixture, error=float(np.std(held.truth - blended)) or 1)
        start, truth = np.zeros(len(held)), (held.truth - blended) / mixture.error
    params = {
        "objective": "multiclass" if held.classes else "l2",
        "num_class": held.classes or 1,
        "num_leaves": 6,
        "learning_rate": 0.03,
        "min_data_in_leaf": 30,
        "feature_fraction": 0.5,
        "extra_trees": True,
        "lambda_l2": 10,
        "seed": seed,
        "num_threads": 1,
        "verbose": -1,
    }
    inputs = mixture.disagreements(predictions, blended)
    rows = lightgbm.Dataset(
        inputs, truth, weight=held.weight, init_score=start, free_raw_data=False
    )
    folds = [(fold.fit, fold.held) for fold in grouped(held, 4, seed) or stratified(held, 4, seed)]
    stop = lightgbm.early_stopping(20, verbose=False)
    curves = lightgbm.cv(params, rows, _MOST_ROUNDS, folds, callbacks=[stop])
    losses = np.array(next(iter(curves.values())))
    if losses[-1] > (1 - _LEAST_GAIN) * losses[0]:
        return mixture
    layer = lightgbm.train(params, rows, len(losses)).model_to_string()
    return replace(mixture, second_layer=LightGBMFile(layer.encode()))
