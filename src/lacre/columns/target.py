"""The target as it is stored, and the labels of its classes."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lacre.columns.errors import listing
from lacre.columns.text import as_text, cell_text, fold, folded, is_number
from lacre.columns.values import commonest_spellings

Label = bool | int | float | str
MERGED = ["other", "positive"]
# What a class gets from a model that never saw it: tiny, but not an infinite loss.
UNSEEN_CLASS = 1e-6
YES = {"1", "true", "t", "yes", "y", "sim", "s", "sí", "si", "verdadeiro", "verdadero"}
NO = {"0", "false", "f", "no", "n", "não", "nao", "falso"}
_NEGATION = r"(?:not|no|non|não|nao|sem|sin|without|did not)[ _-]+"


@dataclass(frozen=True)
class Target:
    """`tasks.task.task_of` gives the object that works with it."""

    name: str
    task: str
    classes: list[Label] = field(default_factory=list)
    """In the order of their codes; for a binary task the positive class is second."""
    merged: list[Label] = field(default_factory=list)
    """The raw values that count as "positive", when several do."""
    event: str | None = None
    """For durations: the column that says whether each spell has ended."""

    def merge(self, labels: pd.Series) -> pd.Series:
        """Raw labels as "positive" and "other", if the study merges classes."""
        if not self.merged:
            return labels
        positive = class_codes(labels, self.merged) >= 0
        merged = pd.Series(np.array(MERGED)[positive.astype(int)], index=labels.index, dtype="str")
        return merged.mask(labels.isna())


def label_key(label: object) -> str:
    return fold(cell_text(label))


def class_codes(labels: pd.Series, classes: list[Label]) -> np.ndarray:
    """Each label's place among the classes, or -1."""
    codes, distinct = pd.factorize(labels)
    known = {label_key(label): code for code, label in enumerate(classes)}
    for one, other in (("true", "1"), ("false", "0"), ("1", "true"), ("0", "false")):
        if one in known:
            known.setdefault(other, known[one])
    return np.array([*(known.get(label_key(label), -1) for label in distinct), -1])[codes]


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


def yes_or_no(label: object) -> bool | None:
    """A survey's code may stand before the answer, as in "2 - No"."""
    key = re.sub(r"^\d+ ?[-.:=)] ?(?=[^\W\d])", "", label_key(label))
    return True if key in YES else False if key in NO else None


def endings(cells: pd.Series) -> np.ndarray:
    """1 where a spell has ended, 0 where it is still open, and NaN for any other cell."""
    codes, distinct = pd.factorize(cells)
    return np.array([*map(yes_or_no, distinct), None], dtype=float)[codes]


def affirmative(classes: Iterable[Label]) -> Label | None:
    """Of two classes, the one that the other denies: yes beside no, coup beside no_coup."""
    first, second = classes
    for one, other in ((first, second), (second, first)):
        answers = yes_or_no(one) and (yes_or_no(other) is False or label_key(other) == "-1")
        if answers or re.fullmatch(_NEGATION + re.escape(label_key(one)), label_key(other)):
            return one
    return None


def find_label(value: Label, classes: Iterable[Label]) -> Label | None:
    """The class that a value stands for, where any word for yes or for no finds the others."""
    key = label_key(value)
    for spellings in ({key}, *(words for words in (YES, NO) if key in words)):
        found = [label for label in classes if label_key(label) in spellings]
        if len(found) == 1:
            return found[0]
    return None


def label_hint(value: Label, classes: Iterable[Label]) -> str:
    """Suggests a class only for a slip of the finger: the nearest one is often the opposite."""
    ours = _unaccented(value)
    for label in classes:
        theirs = _unaccented(label)
        shorter, longer = sorted((ours, theirs), key=len)
        one_less = {longer[:at] + longer[at + 1 :] for at, c in enumerate(longer) if c.isalpha()}
        swapped = {
            ours[:at] + ours[at + 1] + ours[at] + ours[at + 2 :] for at in range(len(ours) - 1)
        }
        slip = shorter in one_less or theirs in {ours, *swapped}
        if slip and ours[:1] == theirs[:1]:
            return f"Did you mean '{label}'?"
    return f"Its values are {listing(classes, 20)}."


def _unaccented(label: Label) -> str:
    letters = unicodedata.normalize("NFD", label_key(label))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
