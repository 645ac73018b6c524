"""Free text as numbers, by way of its runs of letters."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True)
class LetterGrams:
    """TF-IDF of the runs of letters inside words: a sparse row of length 1 for each text."""

    grams: list[str]
    idf: np.ndarray
    sizes: tuple[int, ...] = (3, 4)

    def transform(self, texts: pd.Series) -> sparse.csr_array:
        # Words repeat far more than texts do, so each is cut into runs only once.
        words: dict[str, int] = {}
        in_texts = [
            [words.setdefault(word, len(words)) for word in text.lower().split()]
            for text in texts.tolist()
        ]
        places = dict(zip(self.grams, range(len(self.grams)), strict=True))
        in_words = [
            [places[gram] for gram in self._runs(f" {word} ") if gram in places] for word in words
        ]
        weights = _counts(in_texts, len(words)) @ _counts(in_words, len(places))
        weights.sort_indices()
        weights.data *= self.idf[weights.indices]
        row = np.repeat(np.arange(len(texts)), np.diff(weights.indptr))
        weights.data /= np.sqrt(np.bincount(row, weights.data**2))[row]
        return weights.astype(np.float32)

    def _runs(self, word: str) -> list[str]:
        return [word[at : at + size] for size in self.sizes for at in range(len(word) - size + 1)]


@dataclass(frozen=True)
class Components:
    """A few sums over the columns of a sparse matrix."""

    loadings: np.ndarray
    """A row for each column."""
    spread: float

    def transform(self, matrix: sparse.csr_array) -> np.ndarray:
        return np.asfortranarray(matrix @ self.loadings) / np.float32(self.spread)


def _counts(found: list[list[int]], columns: int) -> sparse.csr_array:
    ends = np.cumsum([0, *map(len, found)])
    places = np.fromiter(chain.from_iterable(found), int, ends[-1])
    return sparse.csr_array((np.ones(len(places)), places, ends), (len(found), columns))
