"""The target's column: as it is read, and as the samples store it."""

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.numbers import CODE, as_numbers
from lacre.columns.target import Target, classes_in
from lacre.columns.text import as_text, is_date, is_number
from lacre.columns.types import decide_type, words_in
from lacre.columns.values import blank_out
from lacre.study.schema import Study


def tidy_labels(study: Study, raw: pd.Series) -> pd.Series:
    """The target's cells as numbers, truth values or text; blank where there is no target."""
    labels = blank_out(raw, study.missing_in(study.target))
    if is_date(labels):
        raise StudyError(f"target '{study.target}' holds dates; it needs numbers or classes.")
    if pd.api.types.infer_dtype(labels) == "boolean":
        return labels
    if is_number(labels):
        return as_numbers(labels)
    text = as_text(labels)
    if decide_type(text).kind != "number":
        return text
    numbers = as_numbers(text)
    # "4+" beside 1, 2 and 3 is a class, while "Unknown" beside them is a blank.
    classes = words_in(text, numbers).str.contains(r"\d").any() and numbers.nunique() <= 20
    return text if classes or text.str.fullmatch(CODE).any() else numbers


def own_labels(target: Target, labels: pd.Series, truth: np.ndarray) -> pd.Series:
    """The labels with one spelling for each class."""
    if target.task == "regression":
        return as_numbers(labels)
    known = target.decode(truth.clip(0))
    if (truth >= 0).all():
        return known
    if known.dtype == "str":
        return known.where(truth >= 0, as_text(labels))
    return labels if (labels % 1).any() else labels.astype(int)


def require_contrast(target: Target, truth: np.ndarray, labels: pd.Series) -> None:
    """`truth` is that of the train sample, which must have something to learn from."""
    if len(truth) < 5:
        raise StudyError(f"the train sample has only {len(truth)} rows; Lacre needs 5 there.")
    if target.task == "regression":
        return
    counts = np.bincount(truth, minlength=len(target.classes))
    if (counts >= 2).sum() < 2:
        scarce = [
            label
            for label in classes_in(labels)
            if label not in target.decode(np.flatnonzero(counts >= 2)).tolist()
        ]
        raise StudyError(
            f"the train sample needs at least 2 rows each of two classes of '{target.name}', and has "
            f"fewer of {listing(scarce)}. With the default shares, that takes 3 such rows in all."
        )
