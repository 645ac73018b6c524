"""That a few seconds suffice for a large table. benchmarks/speed.py measures how well they hold."""

import pytest
from support.tables import study, table

import lacre

pytestmark = pytest.mark.budgets


def test_200_000_rows_and_five_seconds_give_a_good_model(home):
    result = lacre.run(study(models=None, budget=5), table(200_000))
    assert result.verdict.outcome == "promoted"
    assert result.validation.metrics["roc_auc"].value > 0.8
