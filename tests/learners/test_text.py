"""Free text reaches every learner, and the sparse fit is the one that scikit-learn finds."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from support.fits import typed_task
from support.texts import comments

from lacre.columns.prose import is_prose
from lacre.learners.deadline import Deadline
from lacre.learners.encoding import encode
from lacre.learners.recipes import Recipe
from lacre.learners.request import EncodedRows
from lacre.learners.sparse_linear import SparseRegression, scores_of
from lacre.model.ngrams import count_ngrams, without_word, words_of


def halves(frame, task):
    spec, typed = typed_task(frame, task)
    rows = spec.examples(typed)
    return rows.head(len(rows) // 2), rows.take(slice(len(rows) // 2, None))


def loss(learner, train, held, columns=None, **params):
    predicted = Recipe(learner, params, columns).fit(train, 0, Deadline()).predict(held.features)
    return held.task.loss(held.truth, predicted, 1e-9).mean()


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_the_sparse_fit_is_that_of_scikit_learn(classes):
    rng = np.random.default_rng(0)
    matrix = sparse.random_array((200, 60), density=0.1, rng=rng, format="csr")
    truth = rng.integers(classes, size=200) if classes else rng.normal(size=200)
    weight = rng.uniform(0.5, 2, 200)
    solver = SparseRegression(EncodedRows(matrix, truth, weight), classes)
    ours = scores_of(matrix, solver.solve(np.full((60, 1), 0.5), Deadline(), tolerance=1e-9))
    if classes:
        theirs = LogisticRegression(tol=1e-8).fit(matrix, truth, 2 * weight).predict_proba(matrix)
        ours = softmax(ours, axis=1) if classes > 2 else expit(np.hstack([-ours, ours]))
    else:
        theirs = Ridge(0.5, tol=1e-8).fit(matrix, truth, weight).predict(matrix)[:, None]
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


def test_the_counts_are_those_of_scikit_learn():
    texts = pd.Series(["the cat saw the other cat", "", "Other CATS saw the dog", "the cat"])
    words = count_ngrams(texts)[0].matrix
    theirs = CountVectorizer(ngram_range=(1, 2)).fit_transform(texts)
    assert ((words @ words.T).toarray() == (theirs @ theirs.T).toarray()).all()


def test_the_hashes_that_stored_models_hold_never_change():
    words, letters = count_ngrams(pd.Series(["Não 好"]))
    assert (int(words.hashes.sum()), int(letters.hashes.sum())) == (
        15800617297793639810,
        8197364388658997211,
    )


def test_words_are_found_in_any_script():
    assert words_of("NÃO gostei!👎 很好 हिन्दी") == ["não", "gostei", "!", "👎", "很", "好", "हिन्दी"]
    assert without_word("Bad, not badly: BAD", "bad") == ", not badly:"


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("learner", ["linear", "lda"])
def test_text_beside_a_number_beats_either_alone(learner, task):
    learner = "elastic_net" if (learner, task) == ("lda", "regression") else learner
    train, held = halves(comments(800, task), task)
    alone = [loss(learner, train, held, [name]) for name in ("comment", "a")]
    assert loss(learner, train, held) < 0.92 * min(alone)


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_booster_too_gains_from_text_beside_a_number(task):
    train, held = halves(comments(800, task), task)
    both, *alone = (
        loss("lightgbm", train, held, columns, num_leaves=4, n_estimators=50)
        for columns in (None, ["comment"], ["a"])
    )
    assert both < 0.92 * min(alone)


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_text_that_says_nothing_does_no_harm(task):
    frame = comments(800, task).assign(comment=comments(800, seed=5)["comment"])
    train, held = halves(frame, task)
    assert loss("ridge", train, held) < 1.02 * loss("ridge", train, held, ["a"])


def test_the_opinion_of_a_train_row_has_not_seen_its_target():
    frame = comments(800).assign(comment=comments(800, seed=5)["comment"]).drop(columns="a")
    train = halves(frame, "binary")[0]
    encoder, matrix = encode(train, "trees", 0)
    own, again = (
        np.corrcoef(each[:, -1], train.truth)[0, 1]
        for each in (matrix, encoder.transform(train.features))
    )
    assert abs(own) < 0.15 < 0.5 < again


def test_opinions_stop_at_the_deadline_and_hurried_ones_are_not_remembered_as_whole(monkeypatch):
    train, products = halves(comments(600, seed=7), "binary")[0], []

    def counted(matrix, coefficients):
        products.append(1)
        return scores_of(matrix, coefficients)

    monkeypatch.setattr("lacre.learners.sparse_linear.scores_of", counted)
    hurried = encode(train, "trees", 0, deadline=Deadline.after(0))[1]
    few = len(products)
    encode(train, "trees", 0)
    assert 0 < few < (len(products) - few) / 2
    assert np.corrcoef(hurried[:, -1], train.truth)[0, 1] > 0.3


@pytest.mark.parametrize("params", [{}, {"C": 30}])
def test_a_script_without_spaces_is_learned_beside_empty_and_huge_texts(params):
    rng = np.random.default_rng(0)
    signs, y = [chr(0x4E00 + n) for n in range(200)], rng.integers(2, size=300)
    texts = [
        "".join([*rng.choice(signs, 6), "糟糕" if bad else "满意", *rng.choice(signs, 6)])
        for bad in y
    ]
    texts[:3], texts[-3:] = ([None, "\ufe0f", "长" * 50_000],) * 2
    train, held = halves(pd.DataFrame({"comment": texts, "y": y}), "binary")
    assert sparse.issparse(encode(train, "scaled", 0, ngrams=True)[1])
    assert loss("logistic", train, held, **params) < 0.25


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("comment", "Essa não tem vergonha {}", True),
        ("comment", "NAO GOSTEI NEM UM POUCO DESSE PRODUTO {}", True),
        ("comment", "这个产品的质量非常好{}", True),
        ("candidate", "Maria da Silva Santos {}", False),
        ("candidate", "JOSE CARLOS DE OLIVEIRA {}", False),
        ("nome_completo", "maria da silva santos {}", False),
        ("candidate", "王小明{}", False),
        ("link", "https://example.org/a-long-story-of-words/{}", False),
        ("key", "ab{} 77f0 9c1d 0e2a 11b3 5d6e 7f8a", False),
    ],
)
def test_prose_is_told_from_ids_names_and_addresses(name, cell, expected):
    assert is_prose(pd.Series([cell.format(n) for n in range(50)], dtype="str"), name) is expected
