"""A condition on rows that are already built, such as a model's `where`."""

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.study.schema import Study
from lacre.table.deriving import derive, operand_for, require_condition
from lacre.table.expressions import parse


def meets(study: Study, rows: pd.DataFrame, sql: str, key: str = "models: where") -> np.ndarray:
    """True for the rows that meet the condition. A row for which it is blank does not."""
    expression = parse(key, sql, list(rows))
    columns = {name: operand_for(study, name, rows[name]) for name in expression.columns.values()}
    derivation, made = derive(key, expression, columns, len(rows))
    require_condition(expression, derivation)
    return made.columns[key].to_numpy(dtype=bool, na_value=False)


def vet_model_conditions(study: Study, rows: pd.DataFrame, in_train: np.ndarray) -> None:
    for number, model in enumerate(study.models or [], 1):
        key = f"models[{number}].where"
        if model.where and not meets(study, rows[in_train], model.where, key).any():
            raise StudyError(f'{key}: no train row meets "{model.where}".')
