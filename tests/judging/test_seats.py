"""Seats by list: the rules against published examples, and the forecast against simulated votes."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from lacre.model.ranking import Quota
from lacre.model.seats import SeatForecast

AUSTRIA = [1305956, 903151, 650114, 532193, 319024]


def competition(rows, top, rule=None, per=()):
    return Quota(top, per, "party", rule).competition(rows, rows[["id"]])


def candidates(totals, each):
    """Each list's votes, spread unevenly over its candidates."""
    shares = np.arange(each, 0, -1) / np.arange(each + 1).sum()
    rows = pd.DataFrame({"party": np.repeat(range(len(totals)), each)})
    return rows.assign(id=rows.index, votes=np.outer(totals, shares).ravel())


@pytest.mark.parametrize(
    ("rule", "totals", "seats"),
    [
        # Austria's seats in the European Parliament of 2019, among the parties above 4%.
        ("dhondt", AUSTRIA, [7, 5, 3, 2, 1]),
        # The worked examples of staatsrecht.honikel.de, "Berechnungsbeispiele".
        ("dhondt", [6100, 5000, 900], [6, 4, 0]),
        ("sainte_lague", [6100, 5000, 900], [5, 4, 1]),
        # The example of the Julia package Apportionment.jl.
        ("dhondt", [10, 8, 3, 2], [4, 3, 1, 0]),
        ("sainte_lague", [10, 8, 3, 2], [3, 3, 1, 1]),
    ],
)
def test_a_rule_shares_the_seats_as_published_and_fills_each_list_from_its_top(rule, totals, seats):
    rows = candidates(totals, 8).sample(frac=1, random_state=0)
    chosen = competition(rows, sum(seats), rule).columns(rows["votes"].to_numpy())["selected"]
    expected = [8 * party + place for party, count in enumerate(seats) for place in range(count)]
    assert sorted(rows["id"][chosen]) == expected


def test_a_short_list_passes_its_seats_on_and_rows_without_a_list_stand_alone():
    rows = pd.DataFrame({"party": ["a", "b", "b", None, None], "id": range(5)})
    found = competition(rows, 3, "dhondt").columns(np.array([900.0, 50, 40, 30, 35]))
    assert found["selected"].tolist() == [True, True, True, False, False]


def test_the_chances_sum_to_the_seats_whatever_the_order_and_the_other_contests():
    rng = np.random.default_rng(0)
    rows = candidates([1] * 6, 20).assign(state=np.tile(["x", "y"], 60), p=rng.random(120) ** 2)
    rows.loc[0, "p"] = np.nan

    def forecast(some):
        rivals = competition(some, 7, per=("state",))
        return some.assign(**SeatForecast(0.5).columns(rivals, some["p"].to_numpy()))

    found = forecast(rows)
    assert found.groupby("state")["seat_probability"].sum().tolist() == pytest.approx([7, 7])
    by_list = found.groupby(["state", "party"])["seat_probability"].transform("sum")
    np.testing.assert_allclose(found["list_seats"][1:], by_list[1:])
    assert found.iloc[0, -4:].isna().all()
    alone = rows.query("state == 'y'")[::-1]
    pd.testing.assert_frame_equal(forecast(alone), found.loc[alone.index])


@pytest.mark.parametrize("rule", [None, "dhondt"])
def test_the_intervals_hold_when_whole_lists_swing(rule):
    def election(seed):
        rng, rows = np.random.default_rng(seed), pd.DataFrame({"id": range(1200)})
        rows = rows.assign(state=rows["id"] // 200, party=rows["id"] // 25)
        known, rivals = rng.normal(size=1200), competition(rows, 50, rule, ("state",))
        votes = np.exp(known + 0.7 * rng.normal(size=48)[rows["party"]] + rng.normal(0, 0.6, 1200))
        score = np.exp(known) if rule else expit(1.8 * known - 1.7)
        return rows, rivals, score, votes, rivals.rank(votes) <= 50

    _, rivals, score, votes, won = election(0)
    fit = SeatForecast.of_values if rule else SeatForecast.of_chances
    learned = fit(rivals, score, votes if rule else won)
    rows, rivals, score, _, won = election(1)
    seats = pd.Series(won).groupby(rows["party"]).transform("sum")

    def held(forecast):
        found = forecast.columns(rivals, score)
        return seats.between(found["list_seats_low"], found["list_seats_high"]).mean()

    assert held(SeatForecast(0, learned.scatter, learned.unit)) < 0.8 < held(learned)
