import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from support.programs import ROOT
from support.tables import codes, finding, study, table

import lacre


def money(seed, rows=600):
    return np.random.default_rng(seed).lognormal(5, 0.8, rows).round(2)


def some(share, rows=600):
    return np.random.default_rng(9).random(rows) < share


ROWS, VALUES = table(600), table(600, "regression")
EVENT, DUE, PAID = ROWS["y"] == 1, money(1), money(2)
START = pd.Timestamp("2020") + pd.to_timedelta(DUE.round(), "D")
PARTIAL = {
    "filled in": ROWS.assign(after=np.where(EVENT & some(0.65), DUE, np.nan)),
    "not zero": ROWS.assign(after=np.where(EVENT & some(0.5), DUE, 0)),
    "blank": ROWS.assign(after=np.where(EVENT & some(0.4), np.nan, DUE)),
    "one value": ROWS.assign(after=np.where(EVENT & some(0.3), "closed", ROWS["colour"])),
    "for the commoner class": ROWS.assign(after=np.where(~EVENT & some(0.6), DUE, np.nan)),
    "some of a number": VALUES.assign(after=VALUES["y"].where(some(0.3)) * 2),
}
COMBINED = {
    "ratio": ROWS.assign(p=PAID, q=DUE, y=(PAID / DUE < 1).astype(int)),
    "paid in full or not": ROWS.assign(p=DUE * np.where(EVENT, PAID / PAID.max(), 1), q=DUE),
    "weighted sum": ROWS.assign(p=PAID, q=DUE, y=(PAID + 3 * DUE > 700).astype(int)),
    "bands": ROWS.assign(p=PAID, q=DUE, y=pd.qcut(PAID / DUE, 3, labels=list("xyz")).astype(str)),
    "dates": ROWS.assign(
        p=START, q=START + pd.to_timedelta(PAID.round(), "D"), y=(PAID.round() > 200).astype(int)
    ),
    "and": ROWS.assign(p=PAID, q=some(0.5), y=((PAID > 150) & some(0.5)).astype(int)),
    "difference": VALUES.assign(p=DUE + VALUES["y"].round(2), q=DUE),
    "product": VALUES.assign(p=PAID, q=DUE, y=(PAID * DUE).round()),
    "with mistakes": VALUES.assign(p=PAID, q=np.where(some(0.03), 1, DUE), y=PAID - DUE),
}


def holding(rows, **keys):
    found = lacre.check(study(models=None, **keys), rows).findings
    return [(each.code, each.columns) for each in found if each.holds]


@pytest.mark.parametrize("case", PARTIAL)
def test_a_column_that_settles_part_of_the_target_is_found(case):
    assert holding(PARTIAL[case]) == [("partial_leak", ["after"])]


@pytest.mark.parametrize("case", COMBINED)
def test_columns_that_give_the_target_away_together_are_found(case):
    assert holding(COMBINED[case]) == [("combined_leak", ["p", "q"])]


@pytest.mark.parametrize(
    ("code", "rows"), [("partial_leak", PARTIAL["filled in"]), ("combined_leak", COMBINED["ratio"])]
)
def test_either_line_of_the_remedy_ends_the_finding(code, rows):
    rows = rows.rename(columns={"after": "taxa, R$", "p": "no"})
    lines = finding(lacre.check(study(), rows), code).remedy.split("`")[1::2]
    assert len(lines) == 2
    for line in lines:
        assert code not in codes(lacre.check(study(**YAML(typ="safe").load(line)), rows))


@pytest.mark.parametrize(
    "rows",
    [
        table(600, signal=10),
        table(600, "multiclass", signal=10),
        table(600, "regression", signal=25),
        ROWS.assign(asked=np.where(some(0.3), DUE, np.nan)),
        table(30, signal=10),
        ROWS.assign(huge=DUE * 1e305, same=1.0, empty=np.nan),
    ],
)
def test_a_table_that_is_merely_easy_or_odd_is_not_accused(rows):
    assert holding(rows) == []


@pytest.mark.parametrize("kind", [int, lambda step: f"party {step}"], ids=["scale", "category"])
def test_the_far_end_of_a_smooth_trend_is_no_leak(kind):
    rates = [0.02, 0.05, 0.1, 0.2, 0.3, 0.6, 0.9, 1]
    steps = [(kind(step), int(n < 80 * rate)) for step, rate in enumerate(rates) for n in range(80)]
    rows = table(640).assign(**pd.DataFrame(steps, columns=["leaning", "y"]))
    assert holding(rows) == []


def test_an_island_with_one_species_holds_no_model_and_small_clusters_are_no_twins(home):
    rows = pd.read_csv(ROOT / "src/lacre/examples/data/penguins.csv").drop(columns="year")
    checked = lacre.check(study(target="species"), rows)
    assert not finding(checked, "partial_leak").holds
    assert "twins_across_samples" not in codes(checked)
