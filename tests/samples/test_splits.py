import typing

import numpy as np
import pandas as pd
import pytest
from support.tables import panel, study
from support.tasks import with_classes

from lacre import StudyError
from lacre.samples.assignment import assign
from lacre.samples.ledger import TEST, TRAIN, VALIDATION, Ledger
from lacre.samples.splits import split_of
from lacre.samples.training_rows import TrainingRows
from lacre.study.sections.split import Split
from lacre.table.targets import decide_target

COLUMNS = {"group": "unit", "time": "year", "column": "part"}
BY_TIME = {"by": "time", "column": "year", "test_from": 2011, "validation_from": 2016}


def samples(plan, rows):
    return assign(plan, rows, decide_target(plan, rows["y"], None), rows["y"], Ledger()).sample


def folds(plan, rows):
    split, known = split_of(plan), split_of(plan).known(rows)
    truth, group, time = rows["y"].to_numpy(), split.groups(rows), split.moments(rows)
    return split.folds(
        TrainingRows(rows[[]], {}, truth, with_classes(2), None, group, time, known), 4, 0
    )


@pytest.mark.parametrize("by", typing.get_args(Split.model_fields["by"].annotation))
def test_every_kind_of_split_deals_all_rows_makes_folds_and_describes_itself(by):
    rows = panel().assign(part=np.resize(["treino", "test", "train"], 480))
    plan = study(split={"by": by, "column": COLUMNS.get(by)})
    assert set(samples(plan, rows)) == set(split_of(plan).required_samples())
    assert COLUMNS.get(by, "ows") in split_of(plan).describe()
    for fold in folds(plan, rows):
        fit, held = rows.iloc[fold.fit], rows.iloc[fold.held]
        assert len(fit) and len(held) and fit.index.intersection(held.index).empty
        assert by != "group" or set(fit["unit"]).isdisjoint(held["unit"])
        assert by != "time" or fit["year"].max() < held["year"].min()


@pytest.mark.parametrize(
    ("forecast", "last_train", "last_test"),
    [
        ({"known_after": 1}, 2010, 2015),
        ({"known_after": 3}, 2008, 2013),
        ({"within": 3}, 2008, 2012),
    ],
)
def test_no_sample_or_fold_learns_a_target_that_was_not_yet_known(forecast, last_train, last_test):
    rows = panel(years=20)
    plan = study(entity="unit", split=BY_TIME, forecast=forecast)
    years = pd.Series(rows["year"].to_numpy()).groupby(samples(plan, rows))
    assert (years.max()[TRAIN], years.max()[TEST]) == (last_train, last_test)
    assert (years.min()[TEST], years.min()[VALIDATION]) == (2011, 2016)
    for fold in folds(plan, rows):
        assert (
            rows["year"][fold.fit].max() + max(forecast.values()) == rows["year"][fold.held].min()
        )


def test_a_forecast_that_leaves_a_sample_empty_says_so():
    plan = study(entity="unit", split=BY_TIME, forecast={"known_after": 8})
    with pytest.raises(StudyError, match=r"test sample is empty.*wait for their target"):
        samples(plan, panel(years=20))
