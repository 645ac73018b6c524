"""The target: its task, its classes, and raw values as the numbers that learners take."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lacre.columns.numbers import as_numbers
from lacre.columns.text import as_text, cell_text, fold, folded, is_number
from lacre.columns.values import commonest_spellings

Label = bool | int | float | str
MERGED = ["other", "positive"]
# What a class gets from a model that never saw it: tiny, but not an infinite loss.
UNSEEN_CLASS = 1e-6


@dataclass(frozen=True)
class Target:
    name: str
    task: str
    classes: list[Label] = field(default_factory=list)
    """In the order of their codes; for a binary task the positive class is second."""
    merged: list[Label] = field(default_factory=list)
    """The raw values that count as "positive", when several do."""

    @property
    def positive(self) -> Label | None:
        return self.classes[1] if self.task == "binary" else None

    @property
    def probability_columns(self) -> list[str]:
        return [f"probability_{cell_text(label)}" for label in self.classes]

    def encode(self, labels: pd.Series) -> np.ndarray:
        """Values for regression; otherwise class codes, with -1 for a class that is not ours."""
        if self.task == "regression":
            return as_numbers(labels).to_numpy()
        codes, distinct = pd.factorize(labels)
        known = {label_key(label): code for code, label in enumerate(self.classes)}
        for one, other in (("true", "1"), ("false", "0"), ("1", "true"), ("0", "false")):
            if one in known:
                known.setdefault(other, known[one])
        return np.array([*(known.get(label_key(label), -1) for label in distinct), -1])[codes]

    def decode(self, codes: np.ndarray) -> pd.Series:
        return pd.Series(self.classes).take(codes).reset_index(drop=True)

    def merge(self, labels: pd.Series) -> pd.Series:
        """Raw labels as "positive" and "other", if the study merges classes."""
        if not self.merged:
            return labels
        positive = Target(self.name, "multiclass", self.merged).encode(labels) >= 0
        merged = pd.Series(np.array(MERGED)[positive.astype(int)], index=labels.index, dtype="str")
        return merged.mask(labels.isna())


def label_key(label: object) -> str:
    return fold(cell_text(label))


def classes_in(labels: pd.Series) -> dict[Label, int]:
    """Each class with its number of rows, in the classes' natural order."""
    labels = labels.dropna()
    if pd.api.types.infer_dtype(labels) == "boolean":
        return {bool(k): int(n) for k, n in labels.value_counts().sort_index().items()}
    if is_number(labels):
        counts = labels.value_counts().sort_index()
        whole = bool((counts.index % 1 == 0).all())
        return {(int(k) if whole else float(k)): int(n) for k, n in counts.items()}
    text = as_text(labels)
    counts = folded(text).value_counts()
    return {spelt: int(counts[key]) for key, spelt in commonest_spellings(text).items()}
