"""Stable: a row keeps its sample as the table grows, shrinks or is reordered."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tables import panel, study, table

from lacre import StudyError
from lacre.audit.catalogue import findings_about
from lacre.samples.assignment import assign
from lacre.samples.ledger import TEST, TRAIN, VALIDATION, Ledger
from lacre.table.targets import decide_target


class History:
    def __init__(self, **keys):
        self.keys, self.ledger = keys, Ledger()

    def run(self, rows, **changes):
        """Each row's sample, under the index that it was given."""
        now, plain = study(**self.keys | changes), rows.reset_index(drop=True)
        target = decide_target(now, plain["y"], self.ledger.terms and self.ledger.terms.target)
        assignment = assign(now, plain, target, plain["y"], self.ledger)
        self.ledger = replace(assignment.ledger, last_table=plain.copy)
        self.codes = [finding.code for finding in findings_about(assignment)]
        assert len(set(assignment.keys)) == len(rows)
        return pd.Series(assignment.sample, rows.index)


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_twenty_events_fall_14_4_2_whatever_the_seed(seed):
    rows = table(500, seed=seed).assign(y=(np.arange(500) < 20).astype(int))
    sample = History(seed=seed).run(rows)
    assert np.bincount(sample[rows["y"] == 1]).tolist() == [14, 4, 2]
    assert np.bincount(sample).tolist() == [350, 100, 50]


@settings(max_examples=30)
@given(
    st.integers(0, 10**6),
    st.sampled_from([{}, {"id": ["unit", "year"]}, {"split": {"by": "group", "column": "unit"}}]),
    st.sampled_from(["binary", "multiclass", "regression"]),
)
def test_a_row_keeps_its_sample_through_growth_loss_and_reordering(seed, keys, task):
    rows, history, rng = panel(seed=seed, task=task), History(**keys), np.random.default_rng(seed)
    given_samples = {}
    for share in (0.5, 0.8, 0.6, 1.0):
        sample = history.run(rows.sample(frac=share, random_state=rng))
        for row, now in sample.items():
            assert given_samples.setdefault(row, now) == now
        if "split" in keys:
            assert (sample.groupby(rows["unit"]).nunique() == 1).all()


def test_rows_that_arrive_one_at_a_time_still_fill_the_shares():
    rows, history = table(140), History()
    for count in range(40, 141):
        sample = history.run(rows.head(count))
    assert np.abs(np.bincount(sample) - [98, 28, 14]).max() <= 2


def test_look_alike_rows_with_different_targets_keep_their_samples_when_reordered():
    rows = table(300)[["colour", "y"]]
    history = History()
    first = rows.assign(sample=history.run(rows)).value_counts()
    again = rows.assign(sample=history.run(rows.sample(frac=1, random_state=1))).value_counts()
    assert first.sort_index().equals(again.sort_index())


def test_a_blank_or_a_word_that_changes_a_columns_type_moves_no_row():
    rows, history = table().assign(n=np.arange(400) % 7), History()
    before = history.run(rows)
    extra = table(2, seed=5).assign(n=[None, "unknown"]).set_axis([400, 401])
    assert history.run(pd.concat([rows.astype({"n": str}), extra]))[:400].equals(before)
    assert history.codes == []


def test_edited_rows_go_to_train_and_ask_for_an_id():
    rows, history = table(), History()
    before = history.run(rows)
    rows.loc[:59, "b"] += 1
    after = history.run(rows)
    assert (after[:60] == TRAIN).all()
    assert after[60:].equals(before[60:])
    assert history.codes == ["rows_edited"]


def test_an_id_added_later_takes_over_the_rows_samples():
    rows, history = table().assign(code=range(400)), History()
    before = history.run(rows)
    assert history.run(rows, id="code").equals(before)
    assert history.run(rows.assign(b=0.0), id="code").equals(before)


def test_a_new_seed_moves_no_row():
    rows, history = table(), History()
    assert history.run(rows).equals(history.run(rows, seed=7))
    assert history.codes == ["samples_kept"]


def test_a_new_split_seals_learned_rows_only_with_a_finding():
    rows, history = panel(), History()
    before = history.run(rows)
    smaller = history.run(rows, split={"sizes": {"train": 0.6, "test": 0.35, "validation": 0.05}})
    assert (before[smaller == VALIDATION] == VALIDATION).all()
    assert history.codes == []
    for _ in range(2):
        history.run(rows, split={"by": "time", "column": "year"})
        assert history.codes == ["split_changed"]


def test_in_a_time_split_rows_move_only_towards_train_and_periods_stay_whole():
    rows, history = panel(years=20), History(split={"by": "time", "column": "year"})
    before = pd.Series(VALIDATION, rows.index)
    for years in ((2001, 2010), (2001, 2016), (2001, 2020), (1900, 2020)):
        older = panel(seed=1, years=20).eval("year = year - 20").set_axis(range(800, 1600))
        now = pd.concat([rows, older]).query(f"{years[0]} <= year <= {years[1]}")
        sample = history.run(now)
        assert (sample.groupby(now["year"]).nunique() == 1).all()
        assert sample.groupby(now["year"]).max().is_monotonic_increasing
        assert (sample.reindex(before.index).fillna(0) <= before).all()
        before.update(sample)


def test_test_from_alone_means_no_validation():
    rows = panel()
    sample = History(split={"by": "time", "column": "year", "test_from": 2010}).run(rows)
    assert (sample == np.where(rows["year"] >= 2010, TEST, TRAIN)).all()


def test_new_rows_that_are_all_sealed_are_pointed_out():
    rows = panel()
    history = History(
        split={"by": "time", "column": "year", "test_from": 2007, "validation_from": 2010}
    )
    history.run(rows.query("year < 2012"))
    history.run(rows)
    assert history.codes == ["new_rows_sealed"]


def test_an_empty_sample_is_refused_with_the_span_of_the_data():
    split = {"by": "time", "column": "year", "test_from": 2005, "validation_from": 2030}
    with pytest.raises(
        StudyError, match="validation sample is empty: 'year' runs from 2001 to 2012"
    ):
        History(split=split).run(panel())


def test_a_table_that_has_lost_its_later_rows_is_told_why_a_sample_is_empty():
    history = History(name="whole", split={"by": "time", "column": "year"})
    history.run(rows := panel())
    with pytest.raises(StudyError, match=r"test sample is empty.*when 'whole' ran on more rows"):
        history.run(rows.query("year < 2006"))


@pytest.mark.parametrize("few_values", [False, True])
@pytest.mark.parametrize(
    "respell",
    ["{:05}".format, "{:03}".format, "A{}".format, lambda n: f"x{n * 7919 % 10007 + 20000}"],
)
def test_respelt_ids_move_no_row(respell, few_values):
    rows, history = table().assign(code=range(400)), History(id="code")
    rows = rows.drop(columns=["a", "b"] * few_values)
    before = history.run(rows)
    rows["code"] = rows["code"].map(respell)
    assert history.run(rows).equals(before)
    assert history.codes == ["rows_recognised"]
    assert history.run(rows.iloc[::-1]).sort_index().equals(before)
    assert history.codes == []


def test_ids_respelt_in_a_shuffled_table_whose_values_also_changed_move_no_row():
    rows, history = table().assign(code=range(400)), History(id="code")
    before = history.run(rows)
    rows = rows.assign(code=rows["code"].map("A{}".format), b=rows["b"] * 100)
    assert history.run(rows.sample(frac=1, random_state=0)).sort_index().equals(before)


def test_a_renamed_id_column_moves_no_row():
    rows, history = table().assign(code=range(400)), History()
    before = history.run(rows, id="code")
    renamed = rows.rename(columns={"code": "number"}).iloc[::-1]
    assert history.run(renamed, id="number").sort_index().equals(before)


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.drop(columns="b"),
        lambda rows: rows.drop(columns=["a", "b"]),
        lambda rows: rows.rename(columns={"a": "age", "b": "size"}).iloc[::-1],
        lambda rows: rows.assign(b=rows["b"] * 100).iloc[::-1],
    ],
)
def test_without_an_id_a_dropped_renamed_or_rescaled_column_moves_no_row(change):
    rows, history = table(), History()
    before = history.run(rows)
    assert history.run(change(rows)).sort_index().equals(before)
    assert history.codes == ["rows_recognised"]


@pytest.mark.parametrize("columns", [["a", "b", "colour", "y"], ["colour", "y"]])
def test_rows_that_really_are_new_are_not_taken_for_old_ones(columns):
    history = History(id="code")
    history.run(table()[columns].assign(code=[f"A{n}" for n in range(400)]))
    history.run(table(seed=1)[columns].assign(code=[f"B{n}" for n in range(400)]))
    assert history.codes == ["rows_replaced"]
    assert len(history.ledger.entries) == 800


def test_a_key_that_a_later_release_adds_to_the_split_moves_no_row():
    rows, history = table(), History()
    before = history.run(rows)
    history.ledger.terms.split["added_later"] = True
    assert history.run(rows, seed=3).equals(before)
    assert history.codes == ["samples_kept"]
