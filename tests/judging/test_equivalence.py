"""Whether a signal is absent, present or undecided."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import mannwhitneyu
from support.tables import study, table
from support.tasks import BINARY, REGRESSION

import lacre
from lacre.judging.equivalence import Learning, equivalence
from lacre.judging.scored import Scored
from lacre.study.sections.deciding import Bound

AMPLE = Learning(10**6, 1)


def scored(rows, distance):
    truth = np.arange(rows) % 2
    chance = expit(distance * truth + np.random.default_rng(1).normal(size=rows))
    return Scored(BINARY, truth, np.column_stack([1 - chance, chance]), 0.5)


@pytest.mark.parametrize(
    ("rows", "distance", "outcome"),
    [(50, 0, "undecided"), (1000, 0, "absent"), (200, 1, "present")],
)
def test_the_outcome_and_what_textbooks_give_for_p_and_power(rows, distance, outcome):
    found = equivalence(some := scored(rows, distance), Bound(roc_auc=0.6), AMPLE)
    test = mannwhitneyu(some.score[1::2], some.score[::2], alternative="greater")
    assert found.outcome == outcome
    assert found.p == pytest.approx(test.pvalue, abs=0.05)
    assert found.detectable == pytest.approx(0.5 + 2.8 / np.sqrt(3 * rows), abs=0.01)


def test_a_model_with_too_few_rows_to_learn_from_proves_no_absence():
    assert (
        equivalence(scored(1000, 0), Bound(roc_auc=0.6), Learning(100, 50)).outcome == "undecided"
    )


def test_predictions_on_a_wrong_scale_still_show_their_signal():
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    found = equivalence(Scored(REGRESSION, x + noise, 50 * x), Bound(r2=0.1), AMPLE)
    assert found.outcome == "present"
    assert found.signal.value == pytest.approx(np.corrcoef(x, x + noise)[0, 1] ** 2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"equivalence": {"r2": 0.1}}, "Give the bound as roc_auc"),
        ({"equivalence": {"roc_auc": 0.4}}, "roc_auc"),
        ({"equivalence": {"roc_auc": 0.6}, "split": {"by": "none"}}, "has not seen"),
    ],
)
def test_a_bound_that_cannot_be_tested_is_refused(home, keys, message):
    with pytest.raises(lacre.StudyError, match=message):
        lacre.check(study(**keys), table())


@pytest.mark.slow
def test_when_the_baseline_wins_the_best_model_answers_and_the_report_says_it_first(home):
    plan = study(equivalence={"roc_auc": 0.65}, slices=["colour"], language="pt")
    noise = np.random.default_rng(1).normal(size=(20, 4000))
    rows = table(4000, signal=0).assign(**{f"x{n}": each for n, each in enumerate(noise)})
    result = lacre.run(plan, rows)
    assert (result.winner, result.equivalence.outcome) == ("baseline", "absent")
    assert result.equivalence.signal.value != 0.5
    page = Path(result.run_dir, "report.html").read_text()
    assert "Qualquer sinal é menor" in page.partition('id="summary">')[2].partition("</p>")[0]
    assert 'alt="Diferença em taxa de falsos positivos"' in page
