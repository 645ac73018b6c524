"""How large a regression's error tends to be for each row, which sets its interval's width."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.model.predictors import Predictor


@dataclass(frozen=True)
class ErrorSize:
    knots: np.ndarray
    """Predictions, in rising order, on the learned scale."""
    sizes: np.ndarray
    """The usual error at each knot, as a multiple of the usual error over all rows."""
    by_features: Predictor | None = None
    """A further factor, where the features tell what the prediction does not."""

    def of(self, learned: np.ndarray, features: pd.DataFrame) -> np.ndarray:
        size = np.interp(learned, self.knots, self.sizes)
        return size if self.by_features is None else size * self.by_features.predict(features)
