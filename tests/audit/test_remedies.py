"""A remedy, when followed, ends its finding.

A case gives a study that provokes a finding. Each line of YAML that the remedy spells out is then
put in the study in turn. Where the remedy only names a key, the case has the edit that it asks for.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from support.tables import panel, table
from support.tasks import BINARY, REGRESSION, with_classes
from support.texts import comments

import lacre
from lacre.audit.catalogue import checks, findings_about
from lacre.audit.deciding import Decisions
from lacre.audit.far_values import ScoredRows
from lacre.audit.final_scores import FinalScores, JudgedScores
from lacre.audit.fitting import WinnerChoices
from lacre.audit.subjects import WinnerScores
from lacre.explaining.regression import stated_regression
from lacre.judging.metrics import METRICS
from lacre.judging.result import ValidationScores
from lacre.judging.scored import Scored
from lacre.reading.study_sources import read_sources
from lacre.runs.preparing import prepare
from lacre.samples.ledger import VALIDATION, Ledger
from lacre.study.loading import load_study
from lacre.training.task_spec import TaskSpec
from lacre.training.thresholds import aim_is_met, choose_threshold

RNG = np.random.default_rng(0)
ROWS, VALUES, PANEL = table(), table(task="regression"), panel(20)
NOISE, EVEN = RNG.normal(size=400).round(3), RNG.random(400)
BY_YEAR = {"by": "time", "column": "year"}
CUT = {**BY_YEAR, "test_from": 2007, "validation_from": 2012}
MOMENTS = pd.Timestamp("2020") + pd.to_timedelta(np.arange(400) ** 2 * 70 + 1, "s")


# Where a finding comes from


def prepared(plan, ledger=None):
    sources = read_sources(plan, None, None)
    return prepare(plan, sources, sources.provenance, None, ledger or Ledger())


def checked(plan):
    return prepared(plan).dataset.findings


def explored(plan):
    return lacre.explore(plan).findings


def after(earlier):
    """The findings of a second run, where the first had the rows that `earlier` makes of today's."""

    def second_run(plan):
        today = Path("rows.csv").read_text()
        earlier(pd.read_csv("rows.csv")).to_csv("rows.csv", index=False)
        ledger = prepared(plan).assignment.ledger
        Path("rows.csv").write_text(today)
        return prepared(plan, ledger).dataset.findings

    return second_run


def regressed(plan):
    made = prepared(plan)
    spec = TaskSpec(plan, made.dataset.target, made.dataset.columns.only(made.dataset.features))
    return findings_about(stated_regression(spec, made.rows))


def rare_event(plan, told=lambda risk: risk):
    """A model that knows each row's true risk, which is never above 0.3."""
    rng, metric = np.random.default_rng(0), METRICS[plan.metric or "log_loss"]
    risk = 0.3 * rng.random(2000) ** 4
    truth = 1 * (rng.random(2000) < risk)
    ours, guess = (
        Scored(BINARY, truth, np.column_stack([1 - p, p]))
        for p in (told(risk), np.full(2000, 0.06))
    )
    ours, guess = (
        replace(each, threshold=choose_threshold(plan.threshold, metric, each))
        for each in (ours, guess)
    )
    return findings_about(
        Decisions(plan, metric, "logistic", ours, guess),
        WinnerScores(plan, metric, ours, ours, ours),
        WinnerChoices(aim_is_met(plan.threshold, ours), None, 3),
    )


def one_wild_row(classes):
    def judged(plan):
        task, truth = with_classes(classes), np.arange(400) % (classes or 2)
        predicted = np.eye(classes)[truth].clip(0.001, 0.999) if classes else truth + NOISE
        predicted[0] = np.roll(predicted[0], 1) ** 4 if classes else 1000
        scored, rows = Scored(task, truth, predicted), pd.DataFrame(index=range(400))
        metric = METRICS[plan.metric or task.default_metric]
        assert task.is_among(metric.tasks)
        return findings_about(JudgedScores(plan, scored, metric, ScoredRows("test", rows, [])))

    return judged


def final_periods(plan):
    made = prepared(plan)
    rows = made.rows[made.assignment.sample == VALIDATION]
    scored = Scored(REGRESSION, *rows[["a", "b"]].to_numpy().T, period=rows["year"].to_numpy())
    scored_rows = ScoredRows("validation", rows[[]], [])
    return findings_about(JudgedScores(plan, scored, METRICS["mae"], scored_rows))


def new_class(plan):
    scores = ValidationScores(rows=400, metrics={}, looks=1, baseline={})
    return findings_about(
        FinalScores(plan, scores, Scored(REGRESSION, NOISE, NOISE), None, ["new"])
    )


# The cases


@dataclass
class Case:
    code: str
    rows: pd.DataFrame | str = field(default_factory=lambda: ROWS)
    keys: dict = field(default_factory=dict)
    edit: dict | None = None
    """None takes a key out."""
    find: Callable = checked
    other: pd.DataFrame | None = None
    """Saved as other.csv."""
    mended: pd.DataFrame | None = None
    """The rows, once the remedy has been applied to them."""


def with_cells(*cells):
    return ROWS.assign(cell=[*cells, *(np.arange(len(cells), 400) * 7 % 90 + 1)])


def as_category(code, rows):
    return Case(code, rows, edit={"features": {"categorical": ["cell"]}})


def of_events(code, edit, **keys):
    days = pd.Timestamp("2004") + pd.to_timedelta(RNG.integers(0, 3600, 300), "D")
    events = pd.DataFrame({"unit": RNG.choice(PANEL["unit"], 300), "at": days})
    events.loc[:4, "at"], events.loc[5:9, "unit"] = None, "U 1"
    study = {"events": {"buys": {"source": "other.csv", "time": "at"}}, "entity": "unit"}
    study |= {"split": BY_YEAR, "outcome": {"any": "buys", "within": "1 year"}}
    return Case(code, PANEL.drop(columns="y"), study | keys, edit, other=events)


def of_effects(code, rows, terms, edit):
    return Case(code, rows, {"effects": f"y ~ {terms}"}, edit, regressed)


def overlapping():
    noise = RNG.random((40, 33)) < 0.1
    return panel(40, 30).assign(y=(noise[:, 1:-2] + noise[:, 2:-1] + noise[:, 3:]).ravel() * 1)


LEAK, COPIES = ROWS.assign(after=ROWS["y"] * 2), pd.concat([table(200)] * 2)
SPELLS = VALUES.assign(ended=ROWS["y"]).rename(columns={"y": "duration"})
TALK = comments(300).assign(comment=lambda rows: rows["comment"] + np.where(rows["y"], " won", ""))
PEOPLE = panel(60, 8).assign(y=np.repeat(EVEN[:60] < 0.5, 8) * 1).drop(columns="year")
ONE_AMBER = VALUES.assign(colour=["amber", *VALUES["colour"][1:]])
TO_BLUE, NO_B = {"recode": {"colour": {"amber": "blue"}}}, {"effects": "y ~ a"}
LOOKUP = pd.DataFrame({"colour": ["red", "verde", "blue"], "hue": [0, 120, 240]})
JOINED = {"data": {"join": [{"source": "other.csv", "by": ["colour"]}]}}
PARTS = ["train"] * 300 + ["test"] * 100
CASES = [
    # Leaks
    Case("target_leak", LEAK),
    Case("target_leak", LEAK, {"features": {"include": ["a", "after"]}}),
    Case("target_leak", LEAK, {"features": {"exclude": ["b"], "trusted": ["a"]}}),
    Case(
        "target_leak", LEAK, {"derive": {"late": "after + 1"}, "features": {"exclude": ["after"]}}
    ),
    Case("strong_predictor", ROWS.assign(after=ROWS["y"] * 2.6 + NOISE)),
    Case(
        "partial_leak",
        ROWS.assign(**{"taxa, R$": np.where(ROWS["y"] & (EVEN < 0.6), NOISE, np.nan)}),
    ),
    Case("combined_leak", VALUES.assign(no=VALUES["y"] + 50 * NOISE, q=50 * NOISE)),
    Case("word_leak", TALK),
    Case("identifier_feature", ROWS.assign(row_id=range(400))),
    Case("identifier_feature", ROWS.sort_values("y").assign(row_id=range(400))),
    Case(
        "lag_overlaps_target",
        overlapping(),
        {"split": BY_YEAR, "entity": "unit", "features": {"lags": {"y": [1]}}},
    ),
    Case(
        "future_columns",
        PANEL.assign(gdp_2005=NOISE[:240], gdp_2010=EVEN[:240]),
        {"split": BY_YEAR},
        {"features": {"trusted": ["gdp_2005", "gdp_2010"]}},
    ),
    Case(
        "unfinished_spells", SPELLS, {"target": "duration"}, {"task": "survival", "event": "ended"}
    ),
    # Rows that are not independent
    Case("duplicates_across_samples", COPIES),
    Case("twins_across_samples", pd.concat([table(300).assign(c=NOISE[:300])] * 2)),
    Case(
        "duplicates_across_samples",
        COPIES.assign(n=range(400), person=[*range(200)] * 2),
        {"id": "n", "features": {"exclude": ["person"]}},
        {"split": {"by": "group", "column": "person"}},
    ),
    Case("entity_across_samples", PEOPLE, {"entity": "unit"}),
    Case("time_ordered", PANEL),
    Case("time_ordered", PANEL, {"resample": {"folds": 3}}, {"split": BY_YEAR, "resample": None}),
    Case(
        "time_ordered",
        SPELLS.assign(day=MOMENTS.normalize()),
        {"target": "duration", "event": "ended"},
        {"split": {"by": "time", "column": "day"}, "unit": "hours"},
    ),
    # Samples
    Case("few_events", table(500), {}, {"split": {"sizes": {"train": 0.5, "test": 0.25}}}),
    Case("few_events", table(700), {"split": {"sizes": {"train": 0.7, "test": 0.05}}}),
    Case(
        "few_events",
        panel(),
        {"split": {**CUT, "test_from": 2005}},
        {"split": {"validation_from": 2009}},
    ),
    Case("few_events", table(100), mended=table(1200)),
    Case("few_periods", PANEL, {"split": CUT}, {"split": {"validation_from": 2009}}, final_periods),
    Case("in_sample", keys={"split": {"by": "none"}}),
    Case(
        "no_validation",
        keys={"split": {"sizes": {"train": 0.7, "test": 0.3}}},
        edit={"split": {"sizes": {"test": 0.2}}},
    ),
    Case(
        "no_validation",
        PANEL,
        {"split": {**BY_YEAR, "test_from": 2007}},
        {"split": {"validation_from": 2011}},
    ),
    Case(
        "no_validation",
        ROWS.assign(part=PARTS),
        {"split": {"by": "column", "column": "part"}},
        mended=ROWS.assign(part=PARTS[:350] + ["validation"] * 50),
    ),
    Case(
        "rows_edited",
        ROWS.assign(n=RNG.permutation(400)),
        {"features": {"exclude": ["n"]}},
        {"id": "n"},
        after(lambda rows: rows.assign(b=rows["b"] + (rows.index < 60))),
    ),
    Case(
        "new_rows_sealed",
        PANEL,
        {"split": {**CUT, "validation_from": 2010}},
        {"refit": "all"},
        after(lambda rows: rows.query("year < 2012")),
    ),
    # The target and the columns
    Case(
        "rare_class",
        ROWS.assign(y=["odd"] * 6 + ["one", "two"] * 197),
        edit={"recode": {"y": {"odd": "one"}}},
    ),
    Case("rare_class", ROWS.assign(y=[1] * 9 + [0] * 391), mended=ROWS),
    Case("skewed_target", VALUES.assign(y=np.exp(VALUES["y"])), {"metric": "rmsle"}),
    Case(
        "weights_follow_target",
        ROWS.assign(w=ROWS["y"] + 1),
        {"weight": "w"},
        {"weight": None, "features": {"exclude": ["w"]}},
    ),
    Case(
        "constant_in_train",
        PANEL.assign(new=PANEL["year"] > 2008),
        {"split": CUT, "features": {"include": ["a", "new"]}},
    ),
    Case(
        "train_test_shift",
        PANEL.assign(b=PANEL["b"] + 3 * (PANEL["year"] > 2006)),
        {"split": CUT, "features": {"include": ["a", "b"]}},
        {"derive": {"c": "b - 3 * (year > 2006)::int"}, "features": {"include": ["a", "c"]}},
    ),
    Case(
        "outside_training_range",
        PANEL.assign(b=PANEL["b"].mask(PANEL.index == 7, 999)),
        {"split": CUT, "features": {"include": ["b"]}},
        {"data": {"missing": [999]}},
    ),
    Case(
        "unique_text",
        ROWS.assign(name=[f"person {n}" for n in range(400)]),
        {"features": {"exclude": ["b"]}},
        {"features": {"include": ["a", "name"], "exclude": None}},
    ),
    Case(
        "column_absent",
        ROWS,
        {"data": {"source": "*.csv"}},
        {"features": {"include": ["a", "b"]}},
        other=table(seed=1).drop(columns="b"),
    ),
    Case(
        "part_of_target",
        ROWS,
        {"target": "high", "derive": {"high": "b > a"}},
        {"features": {"include": ["a", "b"]}},
    ),
    # Reading and building
    Case("words_in_numbers", with_cells("Refused"), edit={"data": {"missing": ["Refused"]}}),
    Case(
        "words_in_dates",
        ROWS.assign(cell=["pending", *MOMENTS[1:].date]),
        edit={"data": {"missing": ["pending"]}},
    ),
    as_category("words_in_numbers", with_cells("Refused")),
    as_category("read_as_negative", with_cells("(12)")),
    as_category("symbols_read_as_blank", with_cells("...")),
    as_category(
        "durations_in_seconds", ROWS.assign(cell=[f"26:{n % 60:02}:00" for n in range(400)])
    ),
    Case("bounds_among_numbers", with_cells("<1"), edit={"recode": {"cell": {"<1": 0}}}),
    Case("dash_unclear", with_cells("-"), edit={"data": {"dash": "missing"}}),
    Case(
        "dash_read_as_zero",
        with_cells("-").to_csv(index=False)
        + "\nFonte: IBGE\n- Zero absoluto, não resultante de arredondamento\n",
        edit={"data": {"dash": "missing"}},
    ),
    Case(
        "join_unmatched", keys=JOINED, edit={"recode": {"colour": {"green": "verde"}}}, other=LOOKUP
    ),
    Case(
        "filter_unmatched",
        keys={"clean": {"drop": {"a": "< 0"}}},
        edit={"clean": {"drop": None, "where": "not (a < 0)"}},
    ),
    Case(
        "expression_failed", keys={"derive": {"c": "ln(a)"}}, edit={"derive": {"c": "try(ln(a))"}}
    ),
    Case(
        "known_at_assumed",
        VALUES.assign(t=MOMENTS),
        {"split": {"by": "time", "column": "t"}, "features": {"history": {"past": {"mean": "y"}}}},
        {"forecast": {"known_after": "2 hours"}},
    ),
    Case(
        "zone_assumed",
        ROWS.assign(t=MOMENTS),
        {"data": {"join": [{"source": "other.csv", "as_of": {"t": "seen"}}]}},
        {"split": {"zone": "America/Sao_Paulo"}},
        other=pd.DataFrame({"seen": MOMENTS.tz_localize("UTC"), "wind": NOISE}),
    ),
    of_events("events_unmatched", {"events": {"buys": {"recode": {"unit": {"U 1": "u1"}}}}}),
    of_events("events_without_time", {"events": {"buys": {"where": '"at" is not null'}}}),
    of_events("events_begin_late", {"clean": {"where": "year >= 2004"}}),
    # Deciding
    Case(
        "ranking_groups_cut",
        ROWS.assign(town=np.arange(400) % 20),
        {"ranking": {"top": 2, "per": "town"}},
    ),
    Case("ranking_groups_cut", PANEL, {"split": CUT, "ranking": {"top": 2, "per": "colour"}}),
    Case(
        "ranking_pools_periods",
        ROWS.assign(t=MOMENTS),
        {"split": {"by": "time", "column": "t"}, "ranking": {"top": 2}},
    ),
    Case("flags_nothing", find=rare_event),
    Case("flags_nothing", keys={"threshold": 0.4}, find=rare_event),
    Case("poor_calibration", find=lambda plan: rare_event(plan, lambda risk: risk**0.2)),
    Case("majority_accuracy", find=rare_event),
    Case("majority_accuracy", keys={"metric": "accuracy", "threshold": "f1"}, find=rare_event),
    Case(
        "threshold_aim_missed",
        keys={"threshold": {"min_precision": 0.9}},
        edit={"threshold": {"min_precision": 0.2}},
        find=lambda plan: rare_event(plan, lambda risk: risk.round(1)),
    ),
    *(Case("error_concentrated", find=one_wild_row(classes)) for classes in (0, 2, 3)),
    # Fits
    Case(
        "not_converged",
        keys={"models": [{"learner": "logistic", "params": {"max_iter": 1}}]},
        edit={"models": [{"learner": "logistic", "params": {"max_iter": 10000}}]},
        find=explored,
    ),
    of_effects("effects_collinear", VALUES.assign(b=2 * VALUES["a"]), "a + b", NO_B),
    of_effects("effects_skipped", VALUES.assign(b=[1, 2, *[None] * 398]), "a + b", NO_B),
    of_effects("effects_single_row", ONE_AMBER, "a + colour", TO_BLUE),
    of_effects(
        "effects_separation",
        ROWS.assign(colour=ROWS["colour"].mask((ROWS["y"] == 0) & (EVEN < 0.1), "amber")),
        "a + colour",
        TO_BLUE,
    ),
]

NO_EDIT_TO_FOLLOW = {
    "they only say what was done": """
        refit_all features_selected deal_taken_over rows_recognised rows_replaced samples_kept
        border_rows_set_aside history_delayed rows_dropped percentages_rescaled total_row_left_out
        notes_left_out header_lines_left_out footnote_marks_removed scale_read_as_number
        no_answer_read_as_blank""",
    "they ask for a look, for care in quoting, or for other rows": """
        value_unmatched positive_absent validation_worn split_changed train_test_gap coverage_missed
        decayed no_prediction class_unseen""",
    "they ask for more time, and no test is timed": """
        candidate_left_out stopped_early refit_skipped backtest_skipped members_dropped
        learning_curve_skipped""",
}


def edited(keys, edit):
    merged = dict(keys)
    for key, value in edit.items():
        both = isinstance(value, dict) and isinstance(keys.get(key), dict) and "by" not in value
        merged[key] = edited(keys[key], value) if both else value
    return {key: value for key, value in merged.items() if value is not None}


def findings(case, keys, rows):
    Path("rows.csv").write_text(rows if isinstance(rows, str) else rows.to_csv(index=False))
    if case.other is not None:
        case.other.to_csv("other.csv", index=False)
    Path("study.yaml").write_text(json.dumps(keys))
    return [each for each in case.find(load_study(Path("study.yaml"))) if each.code == case.code]


def names_in(edit):
    for key, value in edit.items():
        yield key
        if isinstance(value, dict | list):
            yield from (
                n for each in np.ravel(value) if isinstance(each, dict) for n in names_in(each)
            )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.code)
def test_a_remedy_that_is_followed_ends_its_finding(home, case):
    keys = edited({"data": {"source": "rows.csv"}, "target": "y"}, case.keys)
    remedy = findings(case, keys, case.rows)[0].remedy
    lines = [YAML(typ="safe").load(line) for line in re.findall(r"`(\w+: [^`]+)`", remedy)]
    assert all(edited(keys, line) != keys for line in lines), "the study already says so"
    if case.mended is not None:
        assert findings(case, keys, case.mended) == []
        return
    if case.edit:
        assert any(name in remedy for name in names_in(case.edit)) or "try(" in remedy
    edits = [case.edit] if case.edit else lines
    assert edits
    for edit in edits:
        assert findings(case, edited(keys, edit), case.rows) == [], edit


def test_every_finding_has_a_case_or_no_edit_to_follow():
    excused = " ".join(NO_EDIT_TO_FOLLOW.values()).split()
    assert {each.code for each in checks()} == {*excused, *(case.code for case in CASES)}


@pytest.mark.parametrize(
    ("case", "unfit"),
    [
        (
            Case("few_events", panel(), {"split": CUT, "backtest": {"from": 2010}}),
            "sizes|resample|backtest",
        ),
        (Case("few_events", table(500)), "backtest|_from"),
        (
            Case(
                "few_periods", PANEL, {"split": CUT, "backtest": {"from": 2010}}, find=final_periods
            ),
            "backtest",
        ),
        (Case("class_unseen", keys={"refit": "all"}, find=new_class), "refit"),
        (Case("rare_class", ROWS.assign(y=[1] * 9 + [0] * 391)), "merge"),
        (
            Case("duplicates_across_samples", COPIES.assign(n=range(400)), {"id": "n"}),
            "drop_duplicates",
        ),
    ],
)
def test_a_remedy_offers_nothing_that_the_study_has_or_cannot_use(case, unfit):
    keys = edited({"data": {"source": "rows.csv"}, "target": "y"}, case.keys)
    assert not re.search(unfit, findings(case, keys, case.rows)[0].remedy)


@pytest.mark.parametrize("shift", [0, 0.3, 0.45])
def test_a_threshold_is_offered_only_if_it_catches_more_events(shift):
    [remedy] = [
        each.remedy
        for each in rare_event(lacre.Study(target="y"), lambda risk: risk + shift)
        if each.code == "majority_accuracy"
    ]
    shares = [float(share) for share in re.findall(r"([\d.]+)%", remedy)]
    assert ("threshold:" in remedy) == (shift < 0.45) == bool(shares)
    assert shares == sorted(set(shares))
