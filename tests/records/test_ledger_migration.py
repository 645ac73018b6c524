"""A row keeps its sample when a new release reads its cells differently."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.tables import study

from lacre.columns.fingerprints import cell_hashes, row_hashes
from lacre.records.ledger_store import extend_ledger, read_ledger
from lacre.records.migrations.ledgers import rehashed
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore
from lacre.samples.assignment import assign
from lacre.samples.ledger import TRAIN, VALIDATION, Ledger
from lacre.serving.monitor import _rows_of
from lacre.serving.prediction_log import LoggedBatch
from lacre.table.targets import decide_target
from lacre.version import __version__

ROWS = 400


def dealt(rows, ledger, **keys):
    plan, plain = study(**keys), rows.reset_index(drop=True)
    return assign(plan, plain, decide_target(plan, plain["y"], None), plain["y"], ledger)


def upgraded(before, after, **keys):
    """The deals of an earlier release and of this one."""
    first, last = dealt(before, Ledger(), **keys), before.reset_index(drop=True)
    stored = replace(first.ledger, last_table=last.copy)
    return first, dealt(after, rehashed(stored, after.reset_index(drop=True)), **keys)


def people(rng):
    return pd.DataFrame(
        {
            "income": rng.normal(3000, 900, ROWS).round(2),
            "region": rng.choice(["north", "south", "east"], ROWS),
            "y": rng.integers(0, 2, ROWS),
        }
    )


def percentages(rng):
    shown = rng.integers(0, 101, ROWS)
    return {"share": (shown / 100, shown)}


def short_years(rng):
    born = pd.Series(
        pd.Timestamp("1925-01-01") + pd.to_timedelta(rng.integers(0, 25000, ROWS), "D")
    )
    return {"born": (born.mask(born.dt.year < 1940, born + pd.DateOffset(years=100)), born)}


def scattered_signs(rng):
    columns = {}
    for name, sign in zip("abcd", [":", "<1", "X", "-"], strict=True):
        counts, signed = pd.Series(rng.integers(0, 9, ROWS)), rng.random(ROWS) < 0.1
        meaning = 0 if sign == "-" else np.nan
        columns[name] = counts.astype("str").mask(signed, sign), counts.mask(signed, meaning)
    return columns


def long_ids(rng):
    ids = [10**19 + n for n in range(ROWS)]
    return {"account": (list(map(float, ids)), list(map(str, ids)))}


def wrapped_durations(rng):
    seconds = rng.integers(0, 40, ROWS) * 3600
    return {"waited": (seconds % 86400, seconds)}


def local_clocks(rng):
    times = pd.date_range("2020-01-01", periods=ROWS, freq="h")
    return {"seen": (times, times - pd.Timedelta(hours=3))}


def labelled_ends(rng):
    warmth = pd.Series(rng.integers(0, 11, ROWS))
    return {"warmth": (warmth.astype("str").replace({"0": "Cold", "10": "Warm"}), warmth)}


READINGS = [
    percentages,
    short_years,
    scattered_signs,
    long_ids,
    wrapped_durations,
    local_clocks,
    labelled_ends,
]
CHANGES = {
    "nothing": lambda rows: (rows, rows),
    "appended": lambda rows: (rows[:300], rows),
    "reordered": lambda rows: (rows, rows.sample(frac=1, random_state=1)),
    "all at once": lambda rows: (rows[:350], rows[50:].sample(frac=1, random_state=1)),
}


def both_readings(rows, *readings):
    rng = np.random.default_rng(1)
    columns = {name: pair for reading in readings for name, pair in reading(rng).items()}
    return (rows.assign(**{name: pair[n] for name, pair in columns.items()}) for n in (0, 1))


def assert_rows_keep_their_samples(old, new, change, **keys):
    before, after = change(old)[0], change(new)[1]
    first, second = upgraded(before, after, **keys)
    common = before.index.intersection(after.index)
    for field in ("sample", "keys"):
        was = pd.Series(getattr(first, field), before.index)
        now = pd.Series(getattr(second, field), after.index)
        assert (now[common] != was[common]).sum() == 0


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    "readings",
    [*([each] for each in READINGS), READINGS],
    ids=[*(each.__name__ for each in READINGS), "all"],
)
def test_rows_keep_their_samples_whichever_cells_are_read_differently(readings, change):
    old, new = both_readings(people(np.random.default_rng(0)), *readings)
    assert_rows_keep_their_samples(old, new, CHANGES[change])


@pytest.mark.parametrize("change", ["nothing", "appended"])
@pytest.mark.parametrize("reading", [percentages, long_ids, local_clocks, wrapped_durations])
def test_rows_that_nothing_else_tells_apart_are_known_by_their_order(reading, change):
    rows = people(np.random.default_rng(0)).drop(columns="income")
    assert_rows_keep_their_samples(*both_readings(rows, reading), CHANGES[change])


def test_a_reordered_table_of_nothing_but_percentages_is_known_by_their_ranks():
    shown = pd.DataFrame(np.random.default_rng(0).uniform(0, 99, (ROWS, 2)), columns=["x", "y"])
    assert_rows_keep_their_samples(shown / 100, shown, CHANGES["reordered"])


def test_an_id_that_is_read_differently_is_followed():
    old, new = both_readings(people(np.random.default_rng(0)), long_ids)
    old["account"] = 1e19 + 4096.0 * np.arange(ROWS)
    assert_rows_keep_their_samples(old, new, CHANGES["all at once"], id="account")


@pytest.mark.parametrize("order", [["country", "year"], ["year", "country"]])
def test_a_new_year_does_not_take_the_place_of_one_that_has_left(order):
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([range(20), range(2000, 2020)], names=["country", "year"])
    rows = rows.to_frame(index=False).assign(x=rng.random(ROWS), y=rng.random(ROWS))
    old, new = both_readings(rows.sort_values(order), percentages)
    before, after = old[old["year"] < 2019], new[new["year"] > 2000]
    second = upgraded(before, after, split={"by": "time", "column": "year"})[1]
    assert second.new.tolist() == (after["year"] == 2019).tolist()
    assert set(second.sample[second.new]) == {VALIDATION}


def test_a_series_that_was_split_in_the_wrong_century_is_split_again():
    days = pd.Series(pd.date_range("1930-01-01", "1999-12-31", periods=ROWS).normalize())
    new = people(np.random.default_rng(0)).assign(day=days)
    old = new.assign(day=days.mask(days.dt.year < 1940, days + pd.DateOffset(years=100)))
    first, second = upgraded(old, new, split={"by": "time", "column": "day"})
    assert (first.sample[30], second.sample[30], second.sample[-1]) == (
        VALIDATION,
        TRAIN,
        VALIDATION,
    )
    assert second.keys.tolist() == first.keys.tolist()
    assert second.once_learned == (second.sample == VALIDATION).sum()


def frozen(rows, run="r1"):
    folder = RunFolder(StudyStore("study"), run, "split")
    folder.write_table("source.parquet", rows)
    (folder.place / "manifests/split.json").write(b"{}")
    return RunFolder(folder.store, run)


@pytest.mark.parametrize(("read_by", "known"), [("", ROWS), (__version__, 0)])
def test_only_the_ledger_of_another_release_is_migrated(home, read_by, known):
    old = people(np.random.default_rng(0)).assign(share=0.55)
    new, store = old.assign(share=55), frozen(old).store
    extend_ledger(store, 0, dealt(old, Ledger()).ledger.with_terms(read_by=read_by))
    found = read_ledger(store, new)[1].recognise(new, cell_hashes(new["y"]))
    assert (found >= 0).sum() == known


def test_kept_predictions_find_their_rows_when_the_targets_have_arrived(home):
    old, new = both_readings(people(np.random.default_rng(0)), percentages, short_years)
    frozen(old.assign(y=old["y"].where(old.index < 300)))
    names, scores = ["born", "share", "income"], np.zeros((100, 1))
    batch = LoggedBatch("", names, row_hashes(old[300:], names), np.zeros(100, bool), scores, "")
    source = new[::-1].reset_index(drop=True)
    assert _rows_of([batch], source, study(name="study"), "r1").tolist() == list(range(99, -1, -1))
