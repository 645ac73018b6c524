"""How large a regression's error tends to be for each row, which sets its interval's width."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.columns.types import Schema
from lacre.model.predictors import Predictor


@dataclass(frozen=True)
class ErrorSize:
    knots: np.ndarray
    """Predictions, in rising order, on the learned scale."""
    sizes: np.ndarray
    """The usual error at each knot, as a multiple of the usual error over all rows."""
    by_features: Predictor | None = None
    """A further factor, where the features tell what the prediction does not."""
    codes: dict[str, np.ndarray] | None = None
    """For each category, the code that `by_features` learned for each of today's codes."""

    def of(self, learned: np.ndarray, features: pd.DataFrame) -> np.ndarray:
        size = np.interp(learned, self.knots, self.sizes)
        if self.by_features is None:
            return size
        recoded = {name: codes[features[name]] for name, codes in (self.codes or {}).items()}
        return size * self.by_features.predict(features.assign(**recoded))

    def recoded(self, before: Schema, after: Schema) -> "ErrorSize":
        """For a model that was fitted again, on rows whose categories have other codes."""
        codes = {}
        for name, column in after.types.items():
            if column.kind == "category":
                levels = pd.Series(column.levels, dtype="str")
                unknown = len(before.types[name].levels)
                known = before.types[name].apply(levels).values.cat.codes.clip(upper=unknown)
                codes[name] = np.array([*known, unknown, -1], np.int32)
        return replace(self, codes=codes)
