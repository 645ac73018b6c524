"""Every finding is provoked by some test. Those that no other test provokes are here."""

import ast
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.linear_model import LinearRegression
from support.programs import ROOT
from support.tables import codes, finding, panel, study, table

import lacre
from lacre.audit.catalogue import checks


def texts_in(node):
    """The strings in a piece of code, but for those that a test expects to be absent."""
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.NotIn | ast.NotEq):
        return
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return
    if isinstance(node, ast.Constant):
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from texts_in(child)


def test_every_code_is_expected_by_some_test():
    files = (ROOT / "tests").rglob("*.py")
    expected = {text for file in files for text in texts_in(ast.parse(file.read_bytes()))}
    assert sorted({check.code for check in checks()} - expected) == []


@pytest.mark.parametrize(
    ("code", "cells", "words"),
    [
        ("read_as_negative", ["(12)", *range(13, 112)], "'(12)'"),
        ("durations_in_seconds", [f"26:{n % 60:02}:00" for n in range(100)], "93600"),
        ("words_in_dates", ["pending", *pd.date_range("2020", periods=99).date], "pending"),
    ],
)
def test_cells_that_had_to_be_interpreted_are_pointed_out(write_study, code, cells, words):
    found = finding(lacre.check(write_study(table(100).assign(cell=cells))), code)
    assert found.columns == ["cell"]
    assert words in found.message


def test_a_scale_with_labels_at_its_ends_is_said_to_stay_a_number(write_study):
    rows, labels = table(100).assign(trust=np.arange(100) % 7 + 1), {1: "Not at all", 7: "A lot"}
    pyreadstat.write_sav(rows, Path("poll.sav"), variable_value_labels={"trust": labels})
    found = finding(lacre.check(write_study(source="poll.sav")), "scale_read_as_number")
    assert "'Not at all' is 1" in found.message


def test_rows_without_a_target_are_counted():
    rows = pd.concat([table(100), table(7, seed=1).assign(y=None)])
    assert finding(lacre.check(study(), rows), "rows_dropped").message.startswith("7 rows")


def test_rows_whose_target_reaches_into_the_next_sample_are_counted():
    split = {"by": "time", "column": "year", "test_from": 2007, "validation_from": 2010}
    plan = study(entity="unit", split=split, forecast={"ahead": 2})
    # Three years of 40 rows: 2006 tells of a year in test, and 2008 and 2009 of years in validation.
    assert finding(lacre.check(plan, panel()), "border_rows_set_aside").message.startswith("120 ")


def test_one_wild_target_is_said_to_decide_a_score_that_is_followed_by_a_refit_on_all(home):
    rows = table(300, "regression").assign(part=["train", "test", "validation"] * 100)
    rows.loc[2, "y"] = 60
    plan = study(models=["linear"], split={"by": "column", "column": "part"}, refit="all")
    result = lacre.run(plan, rows)
    assert "ne of the 100 scored rows" in finding(result, "error_concentrated").message
    assert "refit_all" in codes(result)


def test_a_precision_that_no_threshold_reaches_is_pointed_out(home):
    rows = table(signal=0)[["colour", "y"]]
    result = lacre.run(study(threshold={"min_precision": 0.9}), rows)
    assert "threshold_aim_missed" in codes(result)


def test_too_few_rows_for_two_sizes_of_train_give_no_learning_curve(home):
    rows = table(40, "regression").assign(part=["train"] * 12 + ["test", "validation"] * 14)
    plan = study(models=["linear"], split={"by": "column", "column": "part"}, learning_curve=True)
    assert "learning_curve_skipped" in codes(lacre.run(plan, rows))


def test_a_refit_and_a_backtest_that_the_learner_refuses_are_left_out_and_named(home):
    class Limited(LinearRegression):
        def fit(self, matrix, truth):
            if len(truth) > 240:
                raise ValueError("more rows than I can hold")
            return super().fit(matrix, truth)

    split = {"by": "time", "column": "year", "test_from": 2007, "validation_from": 2010}
    plan = study(models=[Limited()], split=split, backtest={"from": 2010})
    result = lacre.run(plan, panel(task="regression").drop(columns="unit"))
    assert (result.winner, result.backtest) == ("Limited", None)
    for code in ("refit_skipped", "backtest_skipped"):
        assert "more rows than I can hold" in finding(result, code).message
