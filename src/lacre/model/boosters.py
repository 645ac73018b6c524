"""Fitted boosters, each held as its library's own model file.

They read a matrix whose first columns are category codes. Each predicts on one thread, because
`predict_in_parts` shares the rows among the cores.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class BoosterFile:
    library: ClassVar[str]
    suffix: ClassVar[str]
    content: bytes

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        scores = self.predict(matrix)
        return np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores

    def __getstate__(self) -> dict[str, Any]:
        """Without the library's own object, which is made again from the file."""
        return {each.name: getattr(self, each.name) for each in fields(self)}


@dataclass(frozen=True)
class LightGBMFile(BoosterFile):
    library, suffix = "lightgbm", ".txt"
    single: bool = False
    """Whether it learned from numbers in single precision."""

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.content.decode())

    def predict(self, matrix: np.ndarray, *, raw: bool = False) -> np.ndarray:
        matrix = matrix.astype(np.float32) if self.single else matrix
        return self._booster.predict(matrix, raw_score=raw, num_threads=1)


@dataclass(frozen=True)
class CatBoostFile(BoosterFile):
    library, suffix = "catboost", ".cbm"
    categories: int = 0

    @cached_property
    def _booster(self) -> Any:
        import catboost

        return catboost.CatBoost().load_model(blob=self.content)

    @cached_property
    def _in_logs(self) -> bool:
        return self._booster.get_all_params()["loss_function"].startswith(("Poisson", "Tweedie"))

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self._predict(matrix, "Exponent" if self._in_logs else "RawFormulaVal")

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        return self._predict(matrix, "Probability")

    def _predict(self, matrix: np.ndarray, kind: str) -> np.ndarray:
        rows = with_categories(matrix, self.categories)
        return self._booster.predict(rows, prediction_type=kind, thread_count=1)


@dataclass(frozen=True)
class XGBoostFile(BoosterFile):
    library, suffix = "xgboost", ".ubj"

    @cached_property
    def _booster(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.content))

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self._booster.inplace_predict(matrix)


def with_categories(matrix: np.ndarray, count: int) -> pd.DataFrame | np.ndarray:
    """CatBoost takes categories only as whole numbers."""
    if not count:
        return matrix
    codes = pd.DataFrame(np.nan_to_num(matrix[:, :count], nan=-1).astype(np.int32))
    return codes.join(pd.DataFrame(matrix[:, count:], columns=range(count, matrix.shape[1])))
