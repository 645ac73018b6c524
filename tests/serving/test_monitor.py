import json
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from sqlalchemy import URL
from support.tables import panel, table
from support.tasks import BINARY, REGRESSION

import lacre
from lacre.actions.score import score_study
from lacre.judging.live import has_decayed, judge_decay
from lacre.judging.metrics import METRICS
from lacre.judging.scorecards import scorecard
from lacre.judging.scored import Scored
from lacre.records.study_store import StudyStore
from lacre.serving.prediction_log import last_monitoring
from lacre.study.loading import load_study


def test_only_predictions_made_before_their_target_count_and_each_once(home, write_study):
    rows = table(1600).assign(who=[f"{n:05}" for n in range(1600)])
    keys = {"id": "who", "models": ["logistic"], "language": "pt"}
    keys["score"] = {"source": "new.csv", "output": {"connection": "db", "table": "risk"}}
    path = write_study(rows[:1000], **keys)
    final = lacre.run(path).final.metrics["log_loss"]
    assert lacre.monitor(path).versions == []

    # Rows 1000 to 1099 have their target in the source before they are scored.
    write_study(rows[:1100], **keys)
    rows[1000:].drop(columns="y").to_csv("new.csv", index=False)
    with sqlite3.connect("out.db") as link:
        link.execute("create table risk (who, prediction, probability_1, scoring)")
    for run in ("first", "first", "second"):
        scoring = score_study(
            load_study(path), lambda _: URL.create("sqlite", database="out.db"), run
        )
    written = pd.read_sql("select * from risk", f"sqlite:///{Path('out.db').resolve()}")
    assert written.groupby("scoring").size().to_dict() == {"first": 600, "second": 600}
    assert written["scored_at"].iloc[-1][:19] == scoring.time[:19].replace("T", " ")

    write_study(rows[:1500].sample(frac=1, random_state=0), **keys)
    (version,) = lacre.monitor(path).versions
    assert (version.rows, version.too_late, version.waiting) == (400, 100, 100)
    expected = log_loss(rows["y"][1100:1500], written["probability_1"][100:500])
    assert version.metrics["log_loss"].value == pytest.approx(expected)
    assert (version.final, version.decayed) == (final, False)
    (stored,) = last_monitoring(StudyStore("study")).versions
    assert stored.metrics[stored.metric].value == pytest.approx(expected)

    write_study(rows.assign(y=rows["y"].where(rows.index < 1100, 1 - rows["y"])), **keys)
    assert [finding.code for finding in lacre.monitor(path).findings] == ["decayed"]


def test_a_panel_is_judged_by_period_and_each_scoring_has_a_report(home, write_study):
    rows = panel(80, 14).rename(columns={"b": "<b>"})
    keys = {"entity": "unit", "split": {"by": "time", "column": "year"}, "models": ["logistic"]}
    waiting = rows.assign(y=rows["y"].mask(rows["year"] > 2012))
    path = write_study(waiting, gate={"promote": "never"}, score={}, **keys)
    lacre.run(path)
    lacre.promote(path, 1)
    first = lacre.score(path)
    page = Path(first.report).read_text()
    assert all(text in page for text in ("No drift", "160 rows", first.output, "&lt;b&gt;"))

    write_study(rows, **keys)
    second = lacre.score(path)
    assert second.output is None
    risk = pd.read_csv(first.output).merge(rows)
    assert {each.period: each.metrics["roc_auc"].value for each in second.monitoring.periods} == {
        year: pytest.approx(roc_auc_score(part["y"], part["probability_1"]))
        for year, part in risk.groupby("year")
    }
    assert "Live score over time" in Path(second.report).read_text()
    stored = json.loads(Path(second.report).with_name("scoring.json").read_text())
    assert stored["monitoring"]["versions"][0]["rows"] == 160


def test_chance_is_seldom_called_decay_and_doubled_errors_always_are():
    rng, metric = np.random.default_rng(0), METRICS["rmse"]

    def card(noise):
        return scorecard(Scored(REGRESSION, rng.normal(0, noise, 200), np.zeros(200)), [metric])

    def share(noise):
        return np.mean(
            [has_decayed(metric, card(noise), card(1).metrics["rmse"]) for _ in range(100)]
        )

    assert share(1) <= 0.06
    assert share(2) == 1
    assert share(0.5) == 0


@pytest.mark.slow
def test_a_sound_model_has_not_decayed_while_only_the_events_are_known(home, write_study):
    rows = table(2400).assign(who=range(2400))
    new, keys = rows.index >= 1200, {"id": "who", "models": ["logistic"], "score": {}}

    def monitored(labels):
        write_study(rows.assign(y=rows["y"].mask(new, labels)), **keys)
        return lacre.monitor(path)

    path = write_study(rows.assign(y=rows["y"].mask(new)), **keys)
    lacre.run(path)
    lacre.score(path)
    events = monitored(rows["y"].where(rows["y"] == 1))
    (version,) = events.versions
    assert version.metrics["log_loss"].low > version.final.high
    assert (version.decayed, version.provisional, events.findings) == (False, True, [])
    assert monitored((1 - rows["y"]).where(rows.index % 2 == 0)).versions[0].decayed


def share_decayed(draw, metric, arrives):
    """Of 40 trials, in which `draw(rng, live)` gives rows and `arrives` picks the known targets."""
    rng, metric, calls = np.random.default_rng(0), METRICS[metric], []
    for _ in range(40):
        final, live = scorecard(draw(rng, False), [metric]).metrics[metric.name], draw(rng, True)
        known = rng.random(len(live.truth)) < arrives(live.truth)
        part, waiting = live.take(np.flatnonzero(known)), live.predicted[~known]
        calls.append(
            judge_decay(metric, part, scorecard(part, [metric]), waiting, final)["decayed"]
        )
    return np.mean(calls)


def classes(live_slope=1.5, live_shift=0):
    def draw(rng, live):
        x = rng.normal(size=800)
        told = 1 / (1 + np.exp(1.5 - 1.5 * x))
        true = 1 / (1 + np.exp(1.5 - live_shift - live_slope * x)) if live else told
        return Scored(BINARY, (rng.random(800) < true) * 1, np.column_stack([1 - told, told]), 0.5)

    return draw


def values(live_noise=1):
    def draw(rng, live):
        x = rng.normal(size=800)
        return Scored(REGRESSION, x + rng.normal(0, live_noise if live else 1, 800), x)

    return draw


@pytest.mark.parametrize(
    ("draw", "metric", "arrives"),
    [
        (classes(), "log_loss", lambda y: y),
        (classes(), "log_loss", lambda y: np.where(y, 1, 0.05)),
        (classes(), "brier", lambda y: np.where(y, 1, 0.4)),
        (classes(), "precision", lambda y: np.where(y, 0.1, 1)),
        (values(), "rmse", lambda y: y > 1.5),
    ],
)
def test_the_order_in_which_targets_arrive_is_not_taken_for_decay(draw, metric, arrives):
    assert share_decayed(draw, metric, arrives) <= 0.1


@pytest.mark.parametrize(
    ("draw", "metric", "arrives"),
    [
        (classes(live_slope=0), "log_loss", lambda y: 0.5),
        (classes(live_slope=0), "log_loss", lambda y: np.where(y, 1, 0.4)),
        (classes(live_shift=2), "log_loss", lambda y: 0.95),
        (values(live_noise=2), "rmse", lambda y: 0.5),
    ],
)
def test_decay_is_found_although_some_targets_wait(draw, metric, arrives):
    assert share_decayed(draw, metric, arrives) >= 0.85
