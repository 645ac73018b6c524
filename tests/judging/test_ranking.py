import numpy as np
import pandas as pd
import pytest
from support.tables import panel, study, table
from support.tasks import BINARY, REGRESSION

import lacre
from lacre import Study, StudyError
from lacre.audit.catalogue import findings_about
from lacre.audit.deciding import Decisions
from lacre.judging.curves import curves
from lacre.judging.metrics import METRICS, RANKING_METRICS
from lacre.judging.scorecards import estimates
from lacre.judging.scored import Scored
from lacre.model.ranking import Quota

ROWS = pd.DataFrame(
    {
        "id": range(8),
        "year": [1, 1, 1, 1, 2, 2, 2, 2],
        "seats": [1, 1, None, 1, 3, 3, 3, 3],
        "score": [0.9, 0.8, 0.7, 0.6, 0.4, 0.3, 0.2, 0.1],
        "y": [1, 1, 0, 0, 0, 0, 1, 0],
    }
)


def scored(rows, top, per=("year",)):
    competition = Quota(top, per).competition(rows, rows[["id"]])
    pair = np.column_stack([1 - rows.score, rows.score])
    return Scored(BINARY, rows.y.to_numpy(), pair, 0.5, competition=competition)


def both(found):
    return [METRICS[name].value(found) for name in RANKING_METRICS]


@pytest.mark.parametrize(
    ("top", "selected", "expected"),
    [
        (2, [0, 1, 4, 5], [2 / 4, 2 / 3]),
        (0.25, [0, 4], [1 / 2, 1 / 3]),
        ("seats", [0, 4, 5, 6], [2 / 4, 2 / 3]),
        (9, list(range(8)), [3 / 8, 1]),
    ],
)
def test_rows_compete_within_their_groups(top, selected, expected):
    found = scored(ROWS, top)
    assert found.rank_columns["rank"].tolist() == [1, 2, 3, 4] * 2
    assert np.flatnonzero(found.rank_columns["selected"]).tolist() == selected
    assert both(found) == pytest.approx(expected)


def test_a_slice_keeps_who_was_selected_among_all_the_rows():
    assert both(scored(ROWS, 1).part(np.array([1, 4]))) == [0, 0]


def test_in_a_regression_a_hit_is_a_row_that_truly_is_among_the_top():
    truth = np.array([50.0, 10, 40, 20, 9, 8, 1, 2])
    found = Scored(
        REGRESSION, truth, ROWS.score.to_numpy(), competition=scored(ROWS, 2).competition
    )
    assert both(found) == [3 / 4, 3 / 4]


def test_ties_do_not_follow_the_order_of_the_file():
    rows = pd.DataFrame({"id": range(1000), "y": [1] * 100 + [0] * 900})
    rows["score"] = np.where(rows.id == 999, 0.1, 0.3)
    chosen = [
        set(each.id[scored(each, 100, ()).rank_columns["selected"]]) for each in (rows, rows[::-1])
    ]
    assert chosen[0] == chosen[1] and len(chosen[0]) == 100
    assert both(scored(rows, 100, ()))[0] == rows.y[list(chosen[0])].mean() < 0.2
    assert both(scored(rows.assign(score=0.3), 100, ())) == pytest.approx([0.1, 0.1])


def test_the_table_by_group_and_the_gains_curve_agree_with_the_counts():
    found = curves(scored(ROWS, 2))
    assert [(g.group, g.rows, g.selected, g.wanted, g.hits) for g in found.groups] == [
        ("1", 4, 2, 2, 2),
        ("2", 4, 2, 1, 0),
    ]
    assert found.gains.taken == [0, 0.25, 0.5, 0.75, 1]
    assert found.gains.caught == pytest.approx([0, 1 / 3, 2 / 3, 1, 1])
    assert found.gains.at_top == pytest.approx((0.5, 2 / 3))


def test_the_interval_of_precision_covers_its_long_run_value():
    rng, found = np.random.default_rng(0), []
    rows = pd.DataFrame({"id": range(400), "year": np.arange(400) // 100})
    for _ in range(100):
        score = rng.random(400)
        sample = scored(rows.assign(score=score, y=1 * (rng.random(400) < score / 2)), 10)
        found.append(estimates(sample, [METRICS["precision_at_top"]])["precision_at_top"])
    truth = (1 - 5.5 / 101) / 2  # half the mean of the ten largest of a hundred uniform draws
    assert 90 <= sum(each.low <= truth <= each.high for each in found) <= 99


@pytest.mark.parametrize(
    ("seats", "words"),
    [
        ([1, 2, 1, 1], "both 1 and 2 for the group '1'"),
        ([None] * 4, "no number of places for the group '1'"),
        ([1.5] * 4, "whole number"),
    ],
)
def test_a_faulty_column_of_counts_is_named(seats, words):
    with pytest.raises(StudyError, match=words):
        scored(ROWS.assign(seats=[*seats, 3, 3, 3, 3]), "seats")


@pytest.mark.parametrize("top", [0, -1, 2.5, True])
def test_top_is_a_count_a_share_or_a_column(top):
    with pytest.raises(StudyError, match="is not a count"):
        Study(target="y", ranking={"top": top})


@pytest.mark.parametrize(
    ("task", "keys", "words"),
    [
        ("binary", {"metric": "recall_at_top"}, "ranking: "),
        ("binary", {"ranking": {"top": 3, "per": "color"}}, "Did you mean 'colour'"),
        ("multiclass", {"ranking": {"top": 3}}, "two classes"),
        ("multiclass", {"effects": "y ~ a"}, "two classes"),
    ],
)
def test_faults_show_before_any_fitting(home, task, keys, words):
    with pytest.raises(StudyError, match=words):
        lacre.check(study(**keys), table(200, task))


BY_TIME = {"by": "time", "column": "year", "test_from": 2008, "validation_from": 2010}


@pytest.mark.parametrize(
    ("split", "ranking", "expected"),
    [
        ({}, {"top": 5, "per": "year"}, ["ranking_groups_cut"]),
        ({}, {"top": 5}, ["ranking_groups_cut"]),
        ({}, {"top": 0.1}, []),
        (BY_TIME, {"top": 5, "per": "colour"}, ["ranking_groups_cut"]),
        (BY_TIME, {"top": 5}, []),
        (BY_TIME, {"top": 5, "per": "year"}, []),
    ],
)
def test_a_split_that_cuts_the_groups_gets_a_message(home, split, ranking, expected):
    findings = lacre.check(study(split=split, ranking=ranking), panel(20)).findings
    assert [each.code for each in findings if each.code.startswith("ranking")] == expected


def test_a_list_is_drawn_up_in_each_period_unless_the_times_have_none(home):
    plan, rows = study(split=BY_TIME, ranking={"top": 5}), panel(20)
    tested = pd.read_parquet(f"{lacre.explore(plan, rows).run_dir}/test_predictions.parquet")
    assert set(tested.query("candidate == 'logistic'").groupby("year")["selected"].sum()) == {5}
    moments = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(rows)) ** 2 * 7, "s")
    plan = study(name="moments", split={"by": "time", "column": "year"}, ranking={"top": 5})
    findings = lacre.check(plan, rows.assign(year=moments)).findings
    assert "ranking_pools_periods" in [each.code for each in findings]


def test_a_column_that_is_constant_in_train_gets_a_finding(home):
    rows = panel(20).assign(reformed=lambda rows: 1 * (rows.year >= 2009))
    findings = lacre.check(study(split=BY_TIME), rows).findings
    assert [each.columns for each in findings if each.code == "constant_in_train"] == [["reformed"]]


@pytest.mark.parametrize(
    ("told", "expected"),
    [
        (lambda risk: risk, {"flags_nothing": "ranking: {top: 10}"}),
        (lambda risk: risk**0.2, {"poor_calibration": "metric: roc_auc"}),
        (lambda risk: risk[::-1], {}),
    ],
)
def test_a_good_ranker_that_decides_badly_gets_the_line_to_add(told, expected):
    rng = np.random.default_rng(0)
    risk = 0.3 * rng.random(2000) ** 4
    truth = 1 * (rng.random(2000) < risk)
    ours, guess = (
        Scored(BINARY, truth, np.column_stack([1 - p, p]), 0.5)
        for p in (told(risk), np.full(2000, 0.06))
    )
    findings = findings_about(Decisions(study(), METRICS["log_loss"], "logistic", ours, guess))
    assert [each.code for each in findings] == list(expected)
    assert all(expected[each.code] in each.remedy for each in findings)
