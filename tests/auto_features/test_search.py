import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML
from support.hidden_signals import SHOP, loans, purchases
from support.tables import codes, finding

from lacre import Study, StudyError
from lacre.actions.starter.writing import write_study
from lacre.actions.studies import opened
from lacre.audit.study_lines import excluding
from lacre.auto_features.history import history_proposals
from lacre.auto_features.one_row import OneRow
from lacre.auto_features.proposal import Names, study_with
from lacre.judging.result import AutoFeature
from lacre.reading.provenance import Provenance
from lacre.runs.preparing import prepare
from lacre.samples.ledger import Ledger
from lacre.table.building import build
from lacre.table.rows import Sources


def prepared(keys, rows=None, search=True, **events):
    tables = {name: Sources(table) for name, table in events.items()}
    sources = Sources(pd.DataFrame() if rows is None else rows, [], tables)
    return prepare(Study(**keys), sources, Provenance(), None, Ledger(), search=search)


def kept(*arguments, **keywords):
    return prepared(*arguments, **keywords).dataset.auto_features


@pytest.mark.parametrize(
    ("keys", "on"),
    [
        ({}, True),
        ({"models": ["logistic"]}, False),
        ({"features": {"include": ["a"]}}, False),
        ({"features": {"auto": False}}, False),
        ({"features": {"auto": True}, "models": ["logistic"]}, True),
        ({"resample": {"folds": 5}}, False),
        ({"split": {"by": "none"}}, False),
        (SHOP | {"models": ["logistic"]}, True),
    ],
)
def test_the_default_follows_the_study(keys, on):
    assert Study(**{"target": "y"} | keys).proposes_features is on


def test_features_are_never_chosen_on_rows_that_resample_scores():
    with pytest.raises(StudyError, match=r"features\.auto chooses on the train rows"):
        Study(target="y", features={"auto": True}, resample={"folds": 5})


def test_the_days_behind_a_target_are_found_and_audited():
    found = prepared({"target": "y"}, loans())
    days = found.dataset.auto_features[0]
    assert (days.name, days.definition) == ("days_from_lent_to_due", "date_diff('day', lent, due)")
    assert found.rows[days.name].tolist() == (loans()["due"] - loans()["lent"]).dt.days.tolist()
    assert any(days.name in each.columns for each in found.dataset.findings)
    assert days.name not in found.dataset.never_failed
    assert excluding(found.built.own.study, [days.name]) == "features: {exclude: [lent, due]}"


def test_a_study_that_includes_its_columns_can_still_exclude_those_of_events():
    rows = pd.DataFrame({"customer": range(150), "age": np.arange(150) % 37})
    keys = SHOP | {"data": {"source": "customers.csv"}, "features": {"include": ["age"]}}
    found = prepared(keys, rows, purchases=purchases())
    spent = next(f.name for f in found.dataset.auto_features if f.made_from == ["purchases.amount"])
    line = excluding(found.built.own.study, [spent])
    assert line == "features: {include: [age], exclude: [purchases.amount]}"
    after = kept(keys | YAML(typ="safe").load(line), rows, purchases=purchases())
    assert after
    assert not any("purchases.amount" in each.made_from for each in after)
    with pytest.raises(ValueError, match="include or exclude, not both"):
        Study(**keys | {"features": {"include": ["age"], "exclude": ["town"]}})


def test_a_check_does_not_search():
    assert kept({"target": "y"}, loans(), search=False) == []


@pytest.mark.parametrize("slope", [0, 1])
def test_nothing_is_kept_where_the_columns_say_it_all(slope):
    rng = np.random.default_rng(slope)
    rows = pd.DataFrame(rng.normal(10, 1, (600, 5)), columns=[*"abcde"])
    rows["y"] = slope * (rows["a"] - rows["b"]) + rng.normal(size=600)
    assert kept({"target": "y"}, rows) == []


def test_each_definition_gives_the_values_that_were_judged():
    rng, count = np.random.default_rng(0), 90
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, count), "D")
    rows = pd.DataFrame(
        {
            'renda "R$" {x}': rng.normal(5, 2, count),
            "order": rng.integers(0, 6, count),
            "born": rng.integers(1950, 2000, count),
            "city": rng.choice(["d'Oeste", "{São}", "Rio"], count),
            "zone": rng.integers(1, 3, count),
            "day": start,
            "end": start + pd.to_timedelta(rng.integers(0, 900, count), "h"),
            "y": rng.random(count),
        }
    )
    rows.loc[3, ["order", "city"]] = None
    kinds = dict(zip(rows, [*["number"] * 3, *["category"] * 2, "date", "date"], strict=False))
    study = Study(target="y", split={"by": "time", "column": "day"})
    proposals = list(OneRow(study, rows, kinds, Names(rows.columns)).proposals())
    built = build(study_with(study, [each.feature for each in proposals]), Sources(rows)).rows
    assert {"years_since_born", "order_minus_its_mean_by_city", "days_from_day_to_end"} < {*built}
    for each in proposals:
        np.testing.assert_allclose(built[each.feature.name].astype(float), each.values, atol=1e-9)


@pytest.fixture(scope="module")
def shop():
    return prepared(SHOP, purchases=purchases())


def test_features_that_grow_with_time_raise_no_alarm(shop):
    assert "purchases_since_first" in shop.dataset.features
    assert not {"train_test_shift", "duplicates_across_samples"} & set(codes(shop.dataset))


def test_a_summary_of_a_group_is_not_watched_for_drift():
    made = [
        AutoFeature(
            name=name, definition=entry, section="features.history", made_from=["purchases"]
        )
        for own in [{"count": "purchases", "over": "30 days"}]
        for name, entry in {"own": own, "of_region": own | {"per": ["region"]}}.items()
    ]
    assert study_with(Study(**SHOP), made).moving_features == ["of_region"]


def test_a_shift_in_automatic_features_is_not_blamed_on_a_renamed_category():
    bought = purchases()
    later = bought[bought["day"] > "2020-08-01"]
    busier = prepared(SHOP, purchases=pd.concat([bought, *[later] * 4])).dataset
    assert finding(busier, "train_test_shift").remedy.startswith("Lacre made these features")


def test_pasted_definitions_build_the_same_columns(shop):
    found = shop.dataset.auto_features
    assert found
    history = {each.name: each.definition for each in found if each.section != "derive"}
    derive = {each.name: each.definition for each in found if each.section == "derive"}
    keys = SHOP | {"features": {"auto": False, "history": history}, "derive": derive}
    pd.testing.assert_frame_equal(prepared(keys, purchases=purchases()).rows, shop.rows)


@pytest.mark.slow
@settings(max_examples=2)
@given(st.integers(0, 1000))
def test_nothing_in_the_validation_period_changes_what_is_kept(shop, seed):
    events, others = purchases(), purchases(seed=seed + 1, customers=400)
    others = others.assign(amount=-1000 * others["amount"], channel="new")
    cut = SHOP["split"]["validation_from"]
    changed = pd.concat([others[others["day"] >= cut], events[events["day"] < cut]])
    assert kept(SHOP, purchases=changed.reset_index(drop=True)) == shop.dataset.auto_features


@pytest.mark.slow
@settings(max_examples=2)
@given(st.integers(0, 1000))
def test_no_validation_row_changes_what_is_kept(seed):
    rows = loans().assign(sample=np.resize(["train"] * 3 + ["test", "validation"], 500))
    keys = {"target": "y", "split": {"by": "column", "column": "sample"}}
    others = loans(seed + 1).assign(y=lambda rows: 1 - rows["y"], sample="validation")
    changed = pd.concat([others, rows[rows["sample"] != "validation"]], ignore_index=True)
    assert kept(keys, changed) == kept(keys, rows) != []


def test_an_excluded_column_of_the_events_is_left_alone(shop):
    assert any("purchases.amount" in each.made_from for each in shop.dataset.auto_features)
    keys = SHOP | {"features": {"exclude": ["purchases.amount"]}}
    assert not any("amount" in each.name for each in kept(keys, purchases=purchases()))


def test_the_usual_summaries_of_a_telling_column_are_all_kept_and_those_of_noise_are_not():
    events = purchases()
    noise = [f"noise_{n}" for n in range(6)]
    events[noise] = np.random.default_rng(0).normal(size=(len(events), 6))
    found = kept(SHOP, purchases=events)
    summaries = [each.definition for each in found if each.section != "derive"]
    assert {"since": "purchases"} in summaries
    assert sum(each.get("mean") == "purchases.amount" for each in summaries) >= 2
    assert sum("noise" in each.name for each in found) < len(found) / 3


def test_a_panel_gets_the_past_of_its_target():
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([range(40), range(2000, 2020)], names=["city", "year"])
    rows = rows.to_frame(index=False).assign(x=rng.normal(size=800))
    rows["y"] = rng.normal(size=40)[rows["city"]] + rng.normal(size=800)
    keys = {"target": "y", "entity": "city", "split": {"by": "time", "column": "year"}}
    strongest = kept(keys | {"features": {"auto": True}}, rows)[:3]
    assert [each.made_from for each in strongest] == [["y"]] * 3
    assert any("mean" in each.definition for each in strongest)


def test_fixed_facts_mostly_blank_groups_and_coded_years_are_not_summed_up():
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([range(60), range(2000, 2012)], names=["player", "year"])
    rows = rows.to_frame(index=False).assign(form=rng.normal(size=720), y=rng.normal(size=720))
    rows["height"] = rng.normal(size=60)[rows["player"]]
    rows["club"] = "c" + (rows["player"] % 12).astype(str)
    rows["died_in"] = ("d" + rows["player"].astype(str)).where(rows["player"] < 15)
    games = rows[["player", "year"]].assign(yearID=rows["year"], runs=rng.poisson(9, 720))
    keys = {"target": "y", "entity": "player", "split": {"by": "time", "column": "year"}}
    keys["events"] = {"games": {"source": "games.csv", "time": "year"}}
    own = prepared(keys, rows, search=False, games=games).built.own
    kinds = {"form": "number", "height": "number", "died_in": "category", "club": "category"}
    proposed = history_proposals(own, np.arange(720), kinds, Names([]))
    names = " ".join(each.name for part in proposed for each in part)
    assert all(word in names for word in ("form_mean", "per_club", "games_runs_sum"))
    assert not any(word in names for word in ("height", "died_in", "yearID"))


def test_a_target_that_may_not_be_known_yet_is_not_looked_back_on():
    rng = np.random.default_rng(0)
    left = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.sort(rng.random(600)) * 9, "D")
    rows = pd.DataFrame({"plane": rng.integers(0, 9, 600), "at": left, "x": rng.random(600)})
    rows["y"] = rng.normal(size=600).cumsum()
    keys = {"target": "y", "entity": "plane", "split": {"by": "time", "column": "at"}}
    assert not any("y" in f.made_from for f in kept(keys | {"features": {"auto": True}}, rows))


def test_init_turns_it_on_for_a_panel():
    rows = pd.MultiIndex.from_product([range(30), range(2000, 2005)], names=["city", "year"])
    rng = np.random.default_rng(0)
    rows.to_frame().assign(x=rng.random(150), y=rng.random(150)).to_csv("panel.csv", index=False)
    with opened(write_study("panel.csv", "y", None, {}, None)[0]) as study:
        assert (study.features.auto, study.entity) == (True, ["city"])
