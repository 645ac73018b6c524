"""A model answers only for the study, and the question, that it was made for."""

import json
import shutil
from pathlib import Path

import pytest
from support.tables import study, table

import lacre
from lacre.actions.studies import opened
from lacre.columns.target import Target
from lacre.records.study_file import record_study_file
from lacre.serving.question import changed_question
from lacre.study.loading import load_study

WON = Target("y", "binary", ["lost", "won"])
PANEL = {"entity": "unit", "split": {"by": "time", "column": "year"}}
DERIVED = {"derive": {"share": "votes / total", "y": "share > 0.5", "older": "age + 1"}}


def derived(**changes):
    return {"derive": DERIVED["derive"] | changes}


@pytest.mark.parametrize(
    ("made", "today", "named"),
    [
        ({}, {"target": "rent"}, "'rent'"),
        ({}, {"task": "multiclass"}, "`task`"),
        ({}, {"positive": "lost"}, "`positive`"),
        ({}, {"positive": ["won", "runoff"]}, "`positive`"),
        ({}, {"recode": {"y": {"won": "lost"}}}, "`recode`"),
        ({"recode": {"y": {"runoff": "won"}}}, {"recode": {"y": {"runoff": "lost"}}}, "`recode`"),
        (DERIVED, derived(y="share > 0.4"), "`derive`"),
        (DERIVED, derived(share="votes / voters"), "`derive`"),
        (PANEL | {"forecast": {"ahead": 1}}, PANEL | {"forecast": {"ahead": 3}}, "`forecast`"),
        (PANEL, PANEL | {"forecast": {"within": 1}}, "`forecast`"),
    ],
)
def test_a_change_in_what_is_predicted_is_named(made, today, named):
    assert named in changed_question(study(**made), WON, study(**today))


@pytest.mark.parametrize(
    ("made", "today"),
    [
        ({}, {"target": "Y", "task": "binary", "positive": "Won", "metric": "roc_auc"}),
        ({}, {"recode": {"y": {"wonn": "won"}}, "features": {"exclude": "a"}}),
        (DERIVED, derived(y="share>0.5", older="age + 2")),
        (PANEL, PANEL | {"forecast": {"known_after": 2}}),
    ],
)
def test_other_changes_leave_the_question_as_it_is(made, today):
    assert changed_question(study(**made), WON, study(**today)) is None


@pytest.mark.slow
def test_a_champion_of_the_former_target_predicts_only_when_asked_for_by_number(
    home, write_study, caplog
):
    rows = table(task="regression").rename(columns={"y": "price"}).assign(rent=table(seed=1)["a"])
    keys = {"models": ["linear"], "features": {"include": ["a", "colour"]}}
    path = write_study(rows, target="price", **keys)
    lacre.run(path)
    prices = lacre.predict(path, rows)
    assert lacre.run(write_study(target="rent", **keys)).verdict.outcome != "promoted"
    for ask in (lambda: lacre.predict(path, rows), lambda: lacre.score(path)):
        with pytest.raises(lacre.StudyError, match=r"predicts 'price'.* now 'rent'.*--version 1"):
            ask()
    assert lacre.predict(path, rows, version=1).equals(prices)
    assert "answers another question" in caplog.text
    lacre.promote(path, 2)
    assert abs(lacre.predict(path, rows)["prediction"].mean()) < 1


def study_in(folder, **keys):
    Path(folder).mkdir(parents=True, exist_ok=True)
    keys = {"data": {"source": "rows.csv"}, "target": "y", "models": ["logistic"], **keys}
    (path := Path(folder, "study.yaml")).write_text(json.dumps(keys))
    return path


def test_a_namesake_in_another_folder_is_refused_by_every_command(home):
    north, south = study_in("north"), study_in("south")
    for path in (north, south):
        table().to_csv(path.with_name("rows.csv"), index=False)
    lacre.run(north)
    for command, *arguments in [
        *([name] for name in ("run", "explore", "check", "score", "monitor", "history")),
        *([name] for name in ("rollback", "compare")),
        ["predict", table()],
        ["promote", 1],
        ["export", "out"],
    ]:
        with pytest.raises(lacre.StudyError, match=r"belongs to .*north.*south.* a `name`"):
            getattr(lacre, command)(south, *arguments)
    assert lacre.history(study_in("south", name="south")).versions == []
    assert len(lacre.history(north).versions) == 1


def is_refused(path):
    try:
        with opened(path):
            return False
    except lacre.StudyError as error:
        return "belongs to" in str(error)


def test_a_study_keeps_its_name_when_it_is_moved_copied_whole_or_deployed(monkeypatch):
    monkeypatch.setenv("LACRE_HOME", "project/.lacre")
    record_study_file(load_study(study_in("project/north")))
    study_in("project/south")
    same_rows = {"data": {"source": "../north/rows.csv"}}
    assert not is_refused(study_in("project/dags", **same_rows, schedule="@daily"))
    assert is_refused(study_in("project/red", **same_rows, clean={"keep": {"colour": "red"}}))

    shutil.copytree("project", "copy")
    monkeypatch.setenv("LACRE_HOME", "copy/.lacre")
    assert not is_refused("copy/north/study.yaml")
    assert is_refused("copy/south/study.yaml")
    Path("copy/north").rename("copy/norte")
    assert not is_refused("copy/norte/study.yaml")
