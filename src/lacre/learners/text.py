"""Learning from free text: linear models on its n-grams, and their opinions for other learners."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from lacre.learners.deadline import Deadline, Unsuitable
from lacre.learners.request import EncodedRows, FitRequest, Setting
from lacre.learners.sparse_linear import SparseRegression, scores_of
from lacre.model.linear import Linear
from lacre.model.ngrams import Counts, Ngrams, Opinions, Vocabulary, count_ngrams
from lacre.samples.training_rows import TrainingRows

_MOST_COEFFICIENTS = 2_000_000
_SMOOTHING = 4.0
# The prior variances of a text's coefficients that are tried in turn, on the scale of log-odds.
_VARIANCES = (0.06, 0.25, 1.0, 4.0, 16.0, 64.0)
_USUAL: Setting = {"variance": 8.0, "text": 1.0, "others": 1.0}
_MOST_TO_TUNE_ON = 12_000
_MOST_WORK = 3e7
_REMEMBERED = 12
_opinions: dict[bytes, tuple[list[Any], np.ndarray]] = {}


def fit_ngrams(texts: pd.Series, classes: int) -> tuple[Ngrams, sparse.csr_array]:
    """The commonest n-grams that two texts or more hold, and the texts' matrix."""
    most = int(np.clip(_MOST_COEFFICIENTS / max(classes, 1), 20_000, 150_000))

    def vocabulary(counts: Counts) -> Vocabulary:
        holders = np.bincount(counts.matrix.indices, minlength=len(counts.hashes))
        kept = np.sort(np.argsort(-holders, kind="stable")[: min(most, (holders > 1).sum())])
        idf = 1 + np.log((1 + len(texts)) / (1 + holders[kept]))
        return Vocabulary(counts.hashes[kept], idf.astype(np.float32))

    counted = count_ngrams(texts)
    ngrams = Ngrams(*map(vocabulary, counted))
    return ngrams, ngrams.weigh(*counted)


def leanings(rows: EncodedRows, classes: int) -> np.ndarray:
    """Naive Bayes' log-count ratio of each n-gram, for each class against the rest.

    For a value, it is how far the rows that hold the n-gram lie from the mean, shrunk likewise.
    """
    matrix: Any = rows.matrix
    holds = sparse.csr_array(
        (np.ones_like(matrix.data), matrix.indices, matrix.indptr), matrix.shape
    )
    weight = np.ones(len(rows.truth)) if rows.weight is None else rows.weight / rows.weight.mean()
    if not classes:
        centred = rows.truth - np.average(rows.truth, weights=weight)
        return ((holds.T @ (weight * centred)) / (holds.T @ weight + _SMOOTHING))[:, None]
    members = sparse.csr_array(
        (weight, (np.arange(len(weight)), rows.truth)), (len(weight), classes)
    )
    counts = (holds.T @ members.astype(holds.dtype)).toarray()
    shares = (counts.sum(axis=0) + 1) / (counts.sum() + classes + 1)
    others = np.maximum(counts.sum(axis=1, keepdims=True) - counts, 0)
    ratios = np.log(counts / shares + _SMOOTHING) - np.log(others / (1 - shares) + _SMOOTHING)
    return ratios[:, classes == 2 :]


class _TextRegression:
    """A regression in which an n-gram is held back less, the more it leans to one class.

    The idea is that of Wang and Manning (2012).
    """

    def __init__(self, request: FitRequest) -> None:
        train, self.request = request.train, request
        self.first = train.matrix.shape[1] - request.ngrams - request.embedded
        self.centre = 0 if request.classes else np.average(train.truth, weights=train.weight)
        self.solver = SparseRegression(
            replace(train, truth=train.truth - self.centre), request.classes
        )
        lean = np.abs(leanings(_ngram_part(request), request.classes)).mean(axis=1) ** 1.5
        floor = 0.1 if request.classes else 0.5
        spread = floor + (1 - floor) * lean / max(lean.sum() / max(len(lean), 1), 1e-30)
        self.spread = np.append(spread, np.ones(request.embedded)) / (1 if request.classes else 8)
        self.means = np.asarray(self.solver.matrix.mean(axis=0))[self.first :]

    def solve(self, variance: float, penalty: float, start: np.ndarray | None) -> np.ndarray:
        """`penalty` is that of the columns that are not text."""
        every = np.append(np.full(self.first, penalty), 1 / (variance * self.spread))
        return self.solver.solve(every[:, None], self.request.deadline, start)

    def parts(self, found: np.ndarray) -> list[np.ndarray]:
        """The coefficients as a sum: of the text's, centred on the average text, and the others."""
        text = np.zeros_like(found)
        text[self.first : -1] = found[self.first : -1]
        text[-1] = -self.means @ found[self.first : -1]
        return [text, found - text]


def text_linear(
    request: FitRequest, penalty: float = 4.0, near: Linear | None = None
) -> tuple[Linear, Setting]:
    """With watched rows, it finds the text's penalty and how sharply to trust what it learned.

    Without them, it can start from a model that is `near`.
    """
    model = _TextRegression(request)
    found = None
    if request.watch is None:
        setting = _USUAL | request.setting
        if near is not None:
            found = np.vstack([near.coef_.T, near.intercept_ - model.centre], dtype="f4")
        parts = model.parts(model.solve(setting["variance"], penalty, found))
        return _combined(parts, setting, model.centre), setting
    best: tuple[float, list[np.ndarray], Setting] | None = None
    for variance in _VARIANCES[0 if model.first else 3 if request.classes > 2 else 2 :]:
        start = request.deadline.now()
        parts = model.parts(found := model.solve(variance, penalty, found))
        loss, setting = _calibrated(parts, request, model.centre)
        gain = np.inf if best is None else best[0] - loss
        if gain > 0:
            best = loss, parts, {"variance": variance, **setting}
        if (
            variance >= 4 and gain < 0.003
        ) or request.deadline.left < request.deadline.now() - start:
            break
    assert best is not None
    return _combined(best[1], best[2], model.centre), best[2]


def listed_text_linear(request: FitRequest, penalty: float) -> Linear:
    """For a listed model, which has no watched rows: it holds some of its own out for a while."""
    train, groups, found = request.train, request.groups, []
    some = np.sort(np.random.default_rng(0).permutation(request.rows)[:_MOST_TO_TUNE_ON])
    folds = _folds(len(some), None if groups is None else groups[some], 5)
    for fit, held in list(folds)[: 0 if len(some) < 30 else 3 if len(some) < 3000 else 1]:
        trial = replace(request, train=train.take(some[fit]), watch=train.take(some[held]))
        found.append(text_linear(trial, penalty))
    found.sort(key=lambda each: each[1]["variance"] * each[1]["text"] ** 2)
    near, setting = found[len(found) // 2] if found else (None, {})
    return text_linear(replace(request, setting=setting), penalty, near)[0]


def text_bayes(request: FitRequest) -> tuple[Linear, Setting]:
    """Naive Bayes on the n-grams alone, calibrated. It errs on other rows than a regression does."""
    if not request.ngrams:
        raise Unsuitable("it learns only from free text")
    train, rows = request.train, _ngram_part(request)
    lean, end = leanings(rows, request.classes), train.matrix.shape[1] - request.embedded
    text = np.zeros((train.matrix.shape[1] + 1, lean.shape[1]), np.float32)
    text[end - request.ngrams : end] = lean
    # Centring on the train rows would set back a class for the score of its own texts, among many.
    text[-1] = -(request.classes <= 2) * np.average(rows.matrix @ lean, 0, train.weight)
    prior, centre = np.zeros_like(text), 0.0
    if request.classes:
        logs = np.log(np.bincount(train.truth, train.weight) + 1e-9)
        prior[-1] = logs[1] - logs[0] if request.classes == 2 else logs - logs.mean()
    else:
        centre = float(np.average(train.truth, weights=train.weight))
    setting = _calibrated([text, prior], request, centre)[1] if request.watch else request.setting
    return _combined([text, prior], setting, centre), setting


def _ngram_part(request: FitRequest) -> EncodedRows:
    matrix = request.train.matrix
    end = matrix.shape[1] - request.embedded
    whole = request.ngrams == matrix.shape[1]
    part = matrix if whole else matrix[:, end - request.ngrams : end]
    return replace(request.train, matrix=part if request.ngrams else sparse.csr_array(part))


def _calibrated(
    parts: list[np.ndarray], request: FitRequest, centre: float
) -> tuple[float, Setting]:
    """The logarithm of the watched loss, and the multiples of the two parts that give it."""
    watch = request.watch
    assert watch is not None
    scores = np.array([scores_of(watch.matrix, part) for part in parts], float)
    if request.classes == 2:
        scores = np.concatenate([np.zeros_like(scores), scores], axis=2)
    weight = (
        np.ones(len(watch.truth)) if watch.weight is None else watch.weight / watch.weight.mean()
    )
    truth = (
        np.eye(request.classes)[watch.truth] if request.classes else watch.truth[:, None] - centre
    )

    def loss(times: np.ndarray) -> tuple[float, np.ndarray]:
        """Summed over the rows, with its slope."""
        summed = np.tensordot(times, scores, 1)
        if request.classes:
            logs = log_softmax(summed, axis=1)
            value, errors = -weight @ (truth * logs).sum(axis=1), np.exp(logs) - truth
        else:
            variance = weight @ (summed - truth)[:, 0] ** 2 / len(weight) + 1e-30
            value, errors = len(weight) * np.log(variance) / 2, (summed - truth) / variance
        return value, np.tensordot(scores, weight[:, None] * errors, 2)

    def penalised(times: np.ndarray) -> tuple[float, np.ndarray]:
        # The prior keeps a few rows that happen to be all right from promising certainty.
        (value, slope), pull = loss(times), (times - 1) * [2, 16]
        return value + pull @ (times - 1) / 2, slope + pull

    times = minimize(penalised, np.ones(2), jac=True, bounds=[(0, 8), (0.25, 4)]).x
    mean = loss(times)[0] / len(weight)
    setting = {"text": float(times[0]), "others": float(times[1])}
    return float(np.log(mean + 1e-9) if request.classes else mean), setting


def _combined(parts: list[np.ndarray], setting: Setting, centre: float) -> Linear:
    found = setting["text"] * parts[0] + setting["others"] * parts[1]
    return Linear(found[:-1].T, found[-1].astype(float) + centre)


def fit_opinions(
    rows: TrainingRows, name: str, embedded: bool, deadline: Deadline
) -> tuple[list[Any], np.ndarray]:
    """The transforms from a text to what linear models make of it, and the rows' own opinions.

    Those come out of fold. Every learner of a portfolio asks for the same, so they are remembered.
    """
    texts = rows.features[name]
    facts = [pd.util.hash_pandas_object(texts, index=False).to_numpy(), rows.truth]
    facts += [each for each in (rows.weight, rows.group) if each is not None]
    about = repr(
        (embedded and rows.encoder, rows.classes, rows.weight is None, deadline.limited)
    ).encode()
    key = hashlib.sha256(about + b"".join(each.tobytes() for each in facts)).digest()
    if (found := _opinions.get(key)) is None:
        found = _opinions[key] = _fit_opinions(rows, texts, embedded, deadline)
        for oldest in list(_opinions)[:-_REMEMBERED]:
            with suppress(KeyError):
                del _opinions[oldest]
    return found


def _fit_opinions(
    rows: TrainingRows, texts: pd.Series, embedded: bool, deadline: Deadline
) -> tuple[list[Any], np.ndarray]:
    reader: Any = rows.encoder
    if embedded:
        matrix = sparse.csr_array(reader.transform(texts))
    else:
        reader, matrix = fit_ngrams(texts, rows.classes)
    present, codes = np.unique(rows.truth, return_inverse=True)
    classes, width = len(present) if rows.classes else 0, matrix.shape[1]
    truth = codes if classes else (rows.truth - rows.truth.mean()) / (rows.truth.std() or 1)
    weight = None if rows.weight is None else rows.weight / rows.weight.mean()
    whole, each = EncodedRows(matrix, truth, weight), classes if classes > 2 else 1
    # Among many classes naive Bayes is nearly as good as the regression, and far quicker.
    regresses = embedded or classes <= 2 or matrix.nnz * each <= _MOST_WORK

    def opinions(some: EncodedRows, deadline: Deadline) -> np.ndarray:
        found = [] if embedded else [np.pad(leanings(some, classes), ((0, 1), (0, 0)))]
        if regresses:
            request = FitRequest(some, None, {}, classes, 0, 0, deadline)
            request = replace(request, ngrams=width * (not embedded), embedded=width * embedded)
            found.append(_TextRegression(request).solve(_USUAL["variance"], 1, None))
        coefficients = np.hstack(found, dtype=np.float32)
        if each == 1:
            # Centred, since a fold's own intercept would tell of the rows that it held out.
            coefficients[-1] = -np.asarray(some.matrix.mean(axis=0)) @ coefficients[:-1]
        return coefficients

    total, values = np.float32(0), np.zeros((len(rows), 1))
    folds = list(_folds(len(rows), rows.group, 4))
    for number, (fit, held) in enumerate(folds):
        coefficients = opinions(whole.take(fit), deadline.share(1 / (len(folds) - number)))
        said = Opinions(coefficients, each).transform(matrix[held])
        if not number:
            values = np.zeros((len(rows), said.shape[1]))
        values[held], total = said, total + coefficients / np.float32(len(folds))
    return [reader, Opinions(np.asarray(total), each)], values


def _folds(
    count: int, groups: np.ndarray | None, parts: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows to fit and the rows to hold out, with each group kept together."""
    codes = np.arange(count) if groups is None else pd.factorize(groups)[0]
    codes = codes if codes.max() >= parts else np.arange(count)
    part = np.random.default_rng(0).permutation(codes.max() + 1)[codes] % parts
    for each in np.unique(part):
        yield np.flatnonzero(part != each), np.flatnonzero(part == each)
