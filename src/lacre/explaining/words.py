"""Which words move a prediction, measured by taking each out of the texts that hold it."""

from collections.abc import Callable
from itertools import chain

import numpy as np
import pandas as pd

from lacre.judging.result import WordEffect
from lacre.model.ngrams import holders_of, without_word, words_of
from lacre.model.predictors import Predictor, one_fit_each, predict_in_parts
from lacre.samples.training_rows import TrainingRows
from lacre.training.task_spec import TaskSpec

_MOST_ROWS, _FEWEST_HOLDERS = 20_000, 3
_CANDIDATES, _TEXTS_A_WORD, _SHOWN = 120, 6, 30
_SLIGHT = 0.1
_TRIED_A_ROW, _NAMED_A_ROW = 100, 3


def word_effects(spec: TaskSpec, predictor: Predictor, train: TrainingRows) -> list[WordEffect]:
    """For each column of text, the words that push furthest each way, or towards each class."""
    rows = train.take(slice(None, None, len(train) // _MOST_ROWS + 1))
    quick = one_fit_each(predictor)

    def predict(features: pd.DataFrame) -> np.ndarray:
        return rows.task.explained(spec.scale.to_units(predict_in_parts(quick, features)))

    names = [name for name, kind in rows.kinds.items() if kind == "text"]
    return [effect for name in names for effect in _effects_in(name, rows, predict, spec)]


def _effects_in(
    name: str, rows: TrainingRows, predict: Callable[[pd.DataFrame], np.ndarray], spec: TaskSpec
) -> list[WordEffect]:
    words, holds = holders_of(rows.features[name])
    counts, outcomes = np.diff(holds.indptr), rows.task.explained(rows.task.outcomes(rows.truth))
    lean = (holds.T @ (outcomes - outcomes.mean(axis=0))) / np.sqrt(counts + 10)[:, None]
    lean[counts < _FEWEST_HOLDERS] = 0
    classes = spec.target.classes if len(spec.target.classes) == outcomes.shape[1] else []
    # Each side is a column of the predictions, with the direction in which a word moves it.
    sides = [(code, 1) for code in range(len(classes))] if len(classes) > 2 else [(-1, 1), (-1, -1)]
    tried = [
        (word, code, sign)
        for code, sign in sides
        for word in np.argsort(-sign * lean[:, code], kind="stable")[
            : _CANDIDATES // len(sides) + 3
        ]
        if sign * lean[word, code] > 0
    ]
    if not tried:
        return []
    holders = [holds.indices[holds.indptr[word] : holds.indptr[word + 1]] for word, *_side in tried]
    some = [each[:: -(-len(each) // _TEXTS_A_WORD)] for each in holders]
    trial = np.repeat(np.arange(len(tried)), [len(each) for each in some])
    whole = rows.features.iloc[np.concatenate(some)].reset_index(drop=True)
    moved = predict(whole) - predict(_without(whole, name, [words[tried[at][0]] for at in trial]))
    found: dict[tuple[int, int], list[WordEffect]] = {side: [] for side in sides}
    for at, (word, code, sign) in enumerate(tried):
        if sign * (effect := float(moved[trial == at, code].mean())) > 1e-9:
            label = classes[code] if classes else None
            one = WordEffect(
                column=name, word=words[word], effect=effect, label=label, rows=counts[word]
            )
            found[code, sign].append(one)
    ranked = (sorted(each, key=_weight_of, reverse=True) for each in found.values())
    return [
        one
        for each in ranked
        for one in each[: max(_SHOWN // len(sides), 3)]
        if abs(one.effect) >= _SLIGHT * abs(each[0].effect)
    ]


def _weight_of(found: WordEffect) -> float:
    """A word of few texts may owe its effect to chance, and so comes later."""
    return abs(found.effect) * found.rows / (found.rows + 30)


def leading_words(
    predict: Callable[[pd.DataFrame], np.ndarray],
    features: pd.DataFrame,
    name: str,
    codes: np.ndarray,
    signs: np.ndarray,
) -> list[str | None]:
    """For each row, the words of a column that push prediction `codes` furthest towards `signs`."""
    # Of a long text, the longest words are tried, since the shortest seldom carry the meaning.
    tried = [
        sorted(dict.fromkeys(words_of(text)), key=len, reverse=True)[:_TRIED_A_ROW]
        for text in features[name].tolist()
    ]
    row = np.repeat(np.arange(len(tried)), [len(each) for each in tried])
    if not len(row):
        return [None] * len(tried)
    copies = _without(features.iloc[row], name, [*chain.from_iterable(tried)])
    moved = predict(features)[row, codes[row]] - predict(copies)[np.arange(len(row)), codes[row]]
    pushes = np.split(moved * signs[row], np.cumsum([len(each) for each in tried])[:-1])
    return [
        ", ".join(
            words[at]
            for at in np.argsort(-push, kind="stable")[:_NAMED_A_ROW]
            if push[at] > max(1e-9, push.max() / 5)
        )
        or None
        for words, push in zip(tried, pushes, strict=True)
    ]


def _without(features: pd.DataFrame, name: str, words: list[str]) -> pd.DataFrame:
    texts = [without_word(*each) for each in zip(features[name].tolist(), words, strict=True)]
    return features.reset_index(drop=True).assign(**{name: pd.array(texts, dtype="str")})
