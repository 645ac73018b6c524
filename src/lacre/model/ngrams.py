"""Free text as numbers, by way of its words and its runs of letters.

A model knows each n-gram by its hash, so the way in which texts are cut and hashed never changes.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from lacre.columns.prose import UNSPACED

# In a script without spaces each sign counts as a word, and so each pair of signs as a phrase.
_WORD = re.compile(rf"(?:(?![{UNSPACED}])[\w\u0300-\u036f\u0900-\u0dff])+|[^\s\ufe0f\u200d]")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_RUN = 5
_MOST_REMEMBERED = 20_000


@dataclass(frozen=True)
class Counts:
    """How often each text holds each n-gram."""

    matrix: sparse.csr_array
    hashes: np.ndarray
    """Of the n-gram in each column, in rising order."""


@dataclass(frozen=True)
class Vocabulary:
    hashes: np.ndarray
    idf: np.ndarray

    def weigh(self, counts: Counts) -> sparse.csr_array:
        """Sublinear TF-IDF of the known n-grams, in rows of length 1."""
        _both, theirs, ours = np.intersect1d(counts.hashes, self.hashes, True, True)
        known = counts.matrix[:, theirs]
        places = ours.astype(known.indices.dtype)[known.indices]
        values = (1 + np.log(known.data)) * self.idf[places]
        sizes = np.diff(known.indptr)
        squares = np.add.reduceat(values**2, known.indptr[:-1][sizes > 0], dtype=float)
        values /= np.repeat(np.sqrt(squares).astype(np.float32), sizes[sizes > 0])
        return sparse.csr_array((values, places, known.indptr), (len(sizes), len(self.hashes)))


@dataclass(frozen=True)
class Opinions:
    """What some linear models make of a text. Among classes, each one's lead over its best rival."""

    coefficients: np.ndarray
    """A row for each column and a last one for the intercept; `each` columns for each model."""
    each: int

    def transform(self, matrix: sparse.csr_array | np.ndarray) -> np.ndarray:
        scores = (matrix @ self.coefficients[:-1] + self.coefficients[-1]).astype(float)
        if self.each == 1:
            return scores
        by_model = scores.reshape(len(scores), -1, self.each)
        second, best = np.split(np.sort(by_model)[..., -2:], 2, axis=2)
        return (by_model - np.where(by_model == best, second, best)).reshape(scores.shape)


@dataclass(frozen=True)
class Ngrams:
    """Words and pairs of words, beside the runs of one to five letters inside them."""

    words: Vocabulary
    letters: Vocabulary

    def transform(self, texts: pd.Series) -> sparse.csr_array:
        return self.weigh(*count_ngrams(texts))

    def weigh(self, words: Counts, letters: Counts) -> sparse.csr_array:
        return sparse.hstack([self.words.weigh(words), self.letters.weigh(letters)], "csr")


def words_of(text: str) -> list[str]:
    """In lower case. A punctuation mark or an emoji is a word too."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def without_word(text: str, word: str) -> str:
    """`word` is one of `words_of`."""
    text = unicodedata.normalize("NFKC", text)
    return " ".join(
        _WORD.sub(lambda found: "" if found[0].lower() == word else found[0], text).split()
    )


def holders_of(texts: pd.Series) -> tuple[np.ndarray, sparse.csc_array]:
    """The distinct words, and a matrix that says which texts hold each."""
    found = [dict.fromkeys(words_of(text)) for text in texts.tolist()]
    codes, words = pd.factorize(np.array([*chain.from_iterable(found)], object))
    ends = np.cumsum([0, *map(len, found)])
    holds = sparse.csr_array((np.ones(len(codes)), codes, ends), (len(found), len(words)))
    return words, holds.tocsc()


def count_ngrams(texts: pd.Series) -> tuple[Counts, Counts]:
    """Of words, and of letters. The members of a blend read the same texts in turn."""
    return (_count_again if len(texts) <= _MOST_REMEMBERED else _count)(tuple(texts.tolist()))


def _count(texts: tuple[str, ...]) -> tuple[Counts, Counts]:
    """What stands between two spaces recurs, so it is cut up only once."""
    split = pc.utf8_split_whitespace(pa.array(texts, pa.large_string()))
    coded = split.flatten().dictionary_encode()
    pieces = [unicodedata.normalize("NFKC", each).lower() for each in coded.dictionary.to_pylist()]
    piece, row = coded.indices.to_numpy(), pc.list_parent_indices(split).to_numpy()
    letters = _count_runs(pieces)
    in_texts = _tally(row, piece, (len(texts), len(pieces)))
    words = _count_words(pieces, piece, row, len(texts))
    return words, Counts(in_texts @ letters.matrix, letters.hashes)


_count_again = lru_cache(maxsize=2)(_count)


def _count_words(pieces: list[str], piece: np.ndarray, row: np.ndarray, rows: int) -> Counts:
    """Without their accents, which people often leave out. The runs of letters keep them."""
    bare = (_ACCENTS.sub("", unicodedata.normalize("NFD", each)) for each in pieces)
    found = [[zlib.crc32(word.encode()) for word in _WORD.findall(each)] for each in bare]
    in_order = pa.array(found, pa.large_list(pa.uint64())).take(piece)
    words, row = in_order.flatten().to_numpy(), row[pc.list_parent_indices(in_order).to_numpy()]
    together = row[1:] == row[:-1]
    pairs = (words[:-1] * _MIXER + words[1:])[together]
    return _counted([row, row[1:][together]], [words, pairs], rows)


def _count_runs(pieces: list[str]) -> Counts:
    padded = [f" {each} " if each else "" for each in pieces]
    signs = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    piece = np.repeat(np.arange(len(padded)), [len(each) for each in padded])
    rows, hashes, running = [piece[signs != 32]], [signs[signs != 32]], signs
    for extra in range(1, _LONGEST_RUN):
        running = running[:-1] * _MIXER + signs[extra:]
        inside = piece[:-extra] == piece[extra:]
        rows.append(piece[extra:][inside])
        hashes.append(running[inside])
    return _counted(rows, hashes, len(pieces))


def _counted(rows: Iterable[np.ndarray], hashes: Iterable[np.ndarray], count: int) -> Counts:
    columns, distinct = pd.factorize(np.concatenate([*hashes]), sort=True)
    return Counts(_tally(np.concatenate([*rows]), columns, (count, len(distinct))), distinct)


def _tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), places), shape)


@dataclass(frozen=True)
class LetterGrams:
    """TF-IDF of the runs of letters inside words, as models of formats 1 and 2 read a text."""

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
