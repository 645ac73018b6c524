"""Free text that gives the answer away: by one of its words, or by being a copy of another."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lacre.audit.catalogue import Notice, check
from lacre.audit.leaks import enough_rows, leaking
from lacre.audit.study_lines import trusting
from lacre.audit.subjects import Audited
from lacre.columns.errors import listing
from lacre.columns.prose import words_per_text
from lacre.model.ngrams import Vocabulary, count_ngrams, holders_of
from lacre.study.language import _

_FEWEST_HOLDERS, _PURE, _COMMON, _NEARLY_ALL = 15, 0.99, 0.4, 0.9
_ALIKE, _UNLIKE, _NEIGHBOURS, _FEWEST_WORDS = 0.85, 0.7, 30, 5
_CELLS_AT_ONCE = 4_000_000
_FIRST_LOOK, _HARDLY_ANY = 400, 0.01


def _texts(seen: Audited, names: list[str]) -> dict[str, pd.Series]:
    columns = {name: seen.rows[name] for name in names if seen.rows[name].dtype == "str"}
    return {name: each.fillna("") for name, each in columns.items()}


@check("word_leak", about=Audited, holds=True)
def leaking_words(seen: Audited) -> Iterator[Notice]:
    """A word that most rows of one answer hold, and no other rows do."""
    rows = enough_rows(seen.task.groups(seen.truth))
    answers, code, sizes = np.unique(seen.truth[rows], return_inverse=True, return_counts=True)
    if not 1 < len(answers) <= len(rows) / _FEWEST_HOLDERS:
        return
    for name, texts in _texts(seen, seen.suspects).items():
        words, holds = holders_of(texts.iloc[rows])
        common = np.diff(holds.indptr) >= _FEWEST_HOLDERS
        if name in leaking(seen) or not common.any():
            continue
        counts = holds[:, common].T @ np.eye(len(answers))[code]
        holders = counts.sum(axis=1, keepdims=True)
        # Where one answer is nearly every row's, any word is nearly pure.
        pure = (holders - counts) / (len(rows) - sizes) <= (1 - _PURE) * counts / sizes
        reach = np.where(pure & (counts >= _PURE * holders), counts / sizes, 0)
        best = reach.max(axis=0)
        # Among many topics some have a word of their own, so most of the answers must have one.
        needed = (len(answers) - 1) / 2 if len(answers) > 5 else 1
        if (best >= _COMMON).sum() < needed:
            continue
        lengths = np.array([len(word) for word in words[common]])[:, None]
        shown = words[common][(reach + 1e-9 * lengths).argmax(axis=0)[best >= _COMMON]].tolist()
        message = _(
            "In '{column}', a word gives the target away: nearly every text with {words} has the "
            "same target.",
            column=name,
            words=listing(shown, 5),
        )
        remedy = _(
            "If the word was added once the outcome was known, take it out of the texts. If it "
            "really is there beforehand, say so with `{trust}`.",
            trust=trusting(seen.study, [name]),
        )
        yield Notice(message, [name], remedy, excused=bool((best >= _NEARLY_ALL).sum() < needed))


def copied_texts(seen: Audited, train: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Which of these rows have a text that is nearly that of a train row, as a retweet's is.

    The rows come in a random order, so if hardly any of the first is a copy, the rest are skipped.
    """
    copied = np.zeros(len(rows), bool)
    for texts in _texts(seen, seen.features).values():
        if words_per_text(texts.iloc[rows]) < 2:
            continue
        counts = count_ngrams(texts.iloc[np.append(rows, train)])[0]
        holders = np.bincount(counts.matrix.indices, minlength=len(counts.hashes))
        # Words that no other text has count little, since a copy often adds a name or a link.
        idf = np.where(holders > 1, np.log(len(texts) / holders) + 0.1, 2).astype(np.float32)
        weights = Vocabulary(counts.hashes, idf).weigh(counts)
        ours, theirs = weights[: len(rows)], weights[len(rows) :].tocsc()
        long = np.diff(ours.indptr) >= 2 * _FEWEST_WORDS - 1
        for part in np.array_split(
            np.flatnonzero(long), len(rows) * len(train) // _CELLS_AT_ONCE + 1
        ):
            used = np.unique(ours[part].indices)
            likeness = (theirs[:, used] @ ours[part][:, used].T.toarray()).T
            # Texts that fill in one form are all alike, and none is a copy.
            apart = (likeness > _UNLIKE).sum(axis=1) < max(_NEIGHBOURS, len(train) / 20)
            copied[part] |= (likeness.max(axis=1, initial=0) >= _ALIKE) & apart
            looked = part.max(initial=0)
            if looked >= _FIRST_LOOK and copied[:looked].mean() < _HARDLY_ANY:
                break
    return copied
