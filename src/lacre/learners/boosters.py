"""LightGBM and CatBoost on a matrix whose first columns are category codes."""

import inspect
from typing import Any, Self

import numpy as np
import pandas as pd

from lacre.study.errors import StudyError, did_you_mean


def with_categories(matrix: np.ndarray, count: int) -> pd.DataFrame | np.ndarray:
    """CatBoost takes categories only as whole numbers."""
    if not count:
        return matrix
    codes = pd.DataFrame(np.nan_to_num(matrix[:, :count], nan=-1).astype(np.int32))
    return codes.join(pd.DataFrame(matrix[:, count:], columns=range(count, matrix.shape[1])))


class Booster:
    categories = 0
    model: Any

    def fit(self, matrix: np.ndarray, truth: np.ndarray, sample_weight: Any = None) -> Self:
        raise NotImplementedError

    def inputs(self, matrix: np.ndarray) -> Any:
        return matrix

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self.model.predict(self.inputs(matrix))

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        return self.model.predict_proba(self.inputs(matrix))


def _toy(task: str) -> tuple[np.ndarray, np.ndarray]:
    truth = np.arange(30) % (2 if task == "binary" else 3)
    return np.arange(30.0)[:, None], truth


class LightGBM(Booster):
    def __init__(self, task: str, params: dict[str, Any], seed: int) -> None:
        import lightgbm

        kind = lightgbm.LGBMRegressor if task == "regression" else lightgbm.LGBMClassifier
        quiet: dict[str, Any] = {
            "verbose": -1,
            "n_jobs": 1,
            "deterministic": True,
            "force_col_wise": True,
        }
        self.task, self.params = task, params
        self.model = kind(**{**quiet, "random_state": seed, **params})

    def fit(self, matrix: np.ndarray, truth: np.ndarray, sample_weight: Any = None) -> Self:
        from lightgbm.basic import LightGBMError

        try:
            self.model.fit(
                matrix, truth, sample_weight, categorical_feature=[*range(self.categories)]
            )
        except LightGBMError as error:
            raise ValueError(str(error)) from error
        return self

    def try_out(self) -> None:
        """LightGBM ignores names that it does not know, and checks values only when it fits."""
        from lightgbm import LGBMModel
        from lightgbm.basic import _ConfigAliases

        aliases = _ConfigAliases._get_all_param_aliases().values()
        known = {*inspect.signature(LGBMModel).parameters, *(n for names in aliases for n in names)}
        for key in set(self.params) - known:
            raise StudyError(f"'{key}' is not a parameter of LightGBM. {did_you_mean(key, known)}")
        scalars = {k: v for k, v in self.params.items() if not isinstance(v, list | dict)}
        LightGBM(self.task, scalars, 0).fit(*_toy(self.task))


class CatBoost(Booster):
    def __init__(self, task: str, params: dict[str, Any], seed: int) -> None:
        import catboost

        kind = catboost.CatBoostRegressor if task == "regression" else catboost.CatBoostClassifier
        known = inspect.signature(kind).parameters
        for key in set(params) - set(known):
            raise StudyError(f"'{key}' is not a parameter of CatBoost. {did_you_mean(key, known)}")
        quiet = {"allow_writing_files": False, "thread_count": 1}
        seeded = {} if {"random_seed", "random_state"} & set(params) else {"random_seed": seed}
        self.task, self.params = task, params
        self.model = kind(**{**quiet, **seeded, **params})

    def inputs(self, matrix: np.ndarray) -> Any:
        return with_categories(matrix, self.categories)

    def fit(
        self, matrix: np.ndarray, truth: np.ndarray, sample_weight: Any = None, **more: Any
    ) -> Self:
        from catboost import CatBoostError

        categories = [*range(self.categories)]
        try:
            self.model.fit(
                self.inputs(matrix),
                truth,
                categories,
                sample_weight=sample_weight,
                verbose=False,
                **more,
            )
        except CatBoostError as error:
            raise ValueError(str(error).split(": ", 1)[-1]) from error
        return self

    def try_out(self) -> None:
        scalars = {k: v for k, v in self.params.items() if not isinstance(v, list | dict)}
        CatBoost(self.task, scalars, 0).fit(*_toy(self.task), callbacks=[_StopAtOnce()])


class _StopAtOnce:
    def after_iteration(self, info: object) -> bool:
        return False
