import numpy as np
import pytest
from support.tables import codes, finding, numbers, study, table

import lacre
from lacre.columns.target import Target
from lacre.reading.provenance import Provenance
from lacre.runs.preparing import prepare
from lacre.samples.ledger import Ledger
from lacre.table.rows import Sources
from lacre.table.targets import decide_target


def labelled(*counts, **named):
    values = [label for label, count in (named or dict(counts)).items() for _ in range(count)]
    return table(len(values)).assign(y=values)


def test_the_rarer_class_is_positive():
    checked = lacre.check(study(), labelled(golpe=20, calma=80))
    assert (checked.task, checked.positive) == ("binary", "golpe")


@pytest.mark.slow
def test_every_spelling_of_a_target_gives_the_same_metrics(new_home, write_study):
    rows, seen = table(), []
    spellings = [({0: 0, 1: 1}, None), ({0: "no", 1: "yes"}, "yes"), ({0: False, 1: True}, True)]
    for labels, positive in [*spellings, ({0: "no", 1: " YES"}, True)]:
        new_home()
        spelt = rows.assign(y=rows["y"].map(labels).astype(object))
        spelt.loc[0, "y"] = None
        result = lacre.run(write_study(spelt, models=["logistic"], positive=positive))
        assert result.dropped == {"no_target": 1}
        seen.append(numbers(result))
    assert all(each == seen[0] for each in seen)


@pytest.mark.parametrize(
    "rows", [labelled(a=50, b=50, c=1), labelled((0, 97), (1, 3))], ids=["50-50-1", "97-3"]
)
@pytest.mark.slow
def test_a_tiny_class_runs_with_a_finding_and_does_not_vanish(home, rows):
    result = lacre.run(study(models=None), rows)
    assert sorted(result.classes) == sorted(rows["y"].unique())
    assert "rare_class" in codes(result)
    assert "candidate_left_out" not in codes(result)


def test_ratings_are_classes_unless_the_metric_says_otherwise():
    rows = table().assign(y=np.arange(400) % 5 + 1)
    assert lacre.check(study(models=None), rows).task == "multiclass"
    assert lacre.check(study(models=None, metric="rmse"), rows).task == "regression"


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        *[("yes", "no"), ("Sim", "Não"), (True, False), (1, 0), (1, -1), ("T", "F"), ("sí", "no")],
        *[("1 - Yes", "2 - No"), ("ELEITO", "NÃO ELEITO"), ("coup", "no_coup")],
    ],
)
def test_the_affirmative_is_the_event_however_common(yes, no):
    assert lacre.check(study(), labelled((yes, 58), (no, 42))).positive == yes


@pytest.mark.parametrize("keys", [{}, {"positive": 0}], ids=["inferred", "stated"])
@pytest.mark.parametrize(
    ("classes", "blank"),
    [
        *[(["yes", "no"], blank) for blank in ("NA", "None", "#N/A", "nan", "?")],
        *[(classes, "NA") for classes in (["TRUE", "FALSE"], ["1", "0"], ["coup", "calm"])],
    ],
)
def test_rows_marked_as_not_available_have_no_outcome(classes, blank, keys):
    rows = labelled((classes[0], 30), (classes[1], 40), (blank, 30))
    checked = lacre.check(study(**{key: classes[at] for key, at in keys.items()}), rows)
    assert (checked.task, checked.rows, checked.dropped) == ("binary", 70, {"no_target": 30})
    assert sum(size.events for size in checked.samples.values()) == 30


@pytest.mark.parametrize(
    ("classes", "keys"),
    [
        (["BR", "NA", "ZA"], {}),
        (["Many", "None", "Some"], {}),
        (["APAC", "EMEA", "NA"], {"data": {"not_missing": "NA"}}),
        (["NA", "no", "yes"], {"data": {"not_missing": "NA"}}),
    ],
)
def test_a_real_class_may_be_called_na_or_none(classes, keys):
    rows = labelled(**dict.fromkeys(classes, 30))
    assert lacre.check(study(**keys), rows).classes == classes


@pytest.mark.parametrize("others", [["APAC", "EMEA"], ["left", "centre", "right"]])
def test_an_na_that_may_be_either_is_asked_about(others):
    rows = labelled(**dict.fromkeys([*others, "NA"], 30))
    with pytest.raises(lacre.StudyError, match=r"'NA' in 30 rows.*data.missing.*data.not_missing"):
        lacre.check(study(), rows)
    assert lacre.check(study(data={"missing": ["NA"]}), rows).classes == sorted(others)


def test_the_affirmative_replaces_an_event_that_an_earlier_run_inferred():
    earlier = Target("y", "binary", ["yes", "no"])
    assert decide_target(study(), labelled(yes=58, no=42)["y"], earlier).classes[1] == "yes"


def test_a_list_of_positives_is_merged_against_the_rest():
    checked = lacre.check(study(positive=["QP", "media"]), labelled(qp=20, media=10, lost=70))
    assert checked.classes == ["other", "positive"]
    assert sum(size.events for size in checked.samples.values()) == 30


def test_the_positive_class_stays_when_it_becomes_the_commoner(home):
    rows = labelled(rare=40, usual=60).assign(n=range(100))
    lacre.run(study(id="n"), rows)
    grown = labelled(rare=40, usual=60, later=100).assign(n=range(200)).replace("later", "rare")
    assert lacre.check(study(id="n"), grown).positive == "rare"


@pytest.mark.parametrize(
    ("rows", "keys", "expected"),
    [
        (labelled(a=50), {}, "only one value, 'a'"),
        (labelled(a=4, b=4), {}, "only 8 rows"),
        (labelled(a=99, b=1), {}, "at least 2 rows each"),
        (labelled(a=50, b=50), {"positive": "bb"}, "Did you mean 'b'"),
        (labelled(a=50, b=50), {"metric": "rmse"}, "needs a numeric target"),
        (table(task="multiclass"), {"metric": "average_precision"}, "does not fit"),
        (table(task="regression").eval("y = y * 1e200"), {}, "too large to compute"),
        (table(), {"clean": {"keep": {"a": "> 0"}}}, 'clean.where: "a > 0"'),
        (table(), {"target": "yy"}, "target 'yy' is not a column. Did you mean 'y'"),
        (table(), {"id": "colour"}, "id does not identify the rows"),
        (table(), {"weight": "a"}, "A weight is a number, 0 or more"),
        (table(), {"clean": {"keep": {"colour": "gren"}}}, "Did you mean 'green'"),
        (table(), {"split": {"by": "column", "column": "colour"}}, "may hold only train, test"),
        (table(), {"models": [{"learner": "logistic", "params": {"c": 1}}]}, "Did you mean 'C'"),
        (table(), {"models": [{"learner": "logistic", "search": {"C": [1, -1]}}]}, "'C' parameter"),
        (table(), {"models": [{"learner": "lightgbm", "params": {"num_leafs": 4}}]}, "num_leaf"),
        (table(), {"models": [{"learner": "catboost", "params": {"depth": 99}}]}, "depth"),
        (table(task="regression"), {}, "'logistic' does not fit"),
        (
            table(task="regression").eval("y = y - 10"),
            {"target_transform": "log"},
            "is negative in",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_found_before_any_training(rows, keys, expected):
    with pytest.raises(lacre.StudyError, match=expected):
        lacre.check(study(**keys), rows)


def test_filters_and_duplicates_are_counted():
    rows = table(200)
    rows = rows.iloc[[*range(200), *range(10)]]
    checked = lacre.check(study(clean={"drop": {"colour": "Red"}, "drop_duplicates": True}), rows)
    kept = rows[rows["colour"] != "red"]
    assert checked.dropped == {
        "filtered": len(rows) - len(kept),
        "duplicate": kept.duplicated().sum(),
    }


def test_one_absent_positive_of_a_list_is_a_finding_and_counts_once_it_appears():
    checked = lacre.check(study(positive=["qp", "media"]), labelled(qp=20, lost=70))
    assert sum(size.events for size in checked.samples.values()) == 20
    assert "'media'" in finding(checked, "positive_absent").message


@pytest.mark.parametrize(
    ("positive", "other"),
    [("ELEITO", "NÃO ELEITO"), ("employed", "unemployed"), ("legal", "ilegal"), (">50K", "<=50K")],
)
def test_a_hint_never_offers_the_opposite_class(positive, other):
    with pytest.raises(lacre.StudyError, match=r"is not a value of 'y'. Its values are"):
        lacre.check(study(positive=positive), labelled((other, 50), ("z", 50)))


@pytest.mark.parametrize(
    ("labels", "before", "after"),
    [
        ([0, 0, 1], {"positive": 0}, {}),
        ([0, 1, 2], {"task": "regression"}, {}),
        ([0, 1, 2], {"metric": "rmse"}, {}),
        ([0, 0, 1, 9], {}, {"data": {"missing": [9]}}),
        ([0, 0, 1, 9], {}, {"recode": {"y": {9: 0}}}),
        ([0, 0, 1, 9], {}, {"clean": {"drop": {"y": 9}}}),
    ],
)
def test_a_corrected_study_infers_its_target_afresh(labels, before, after):
    rows = table(120).assign(y=np.resize(labels, 120), n=range(120))

    def prepared(keys, ledger):
        return prepare(
            study(id="n", models=None, **keys), Sources(rows), Provenance(), None, ledger
        )

    first, fresh = prepared(before, Ledger()), prepared(after, Ledger()).dataset.target
    assert prepared(after, first.assignment.ledger).dataset.target == fresh != first.dataset.target


def test_columns_that_only_one_model_names_are_reserved_for_it():
    models = ["logistic", {"learner": "logistic", "name": "wide", "features": ["a", "b"]}]
    plan = study(models=models, features={"include": ["a"]})
    dataset = prepare(plan, Sources(table()), Provenance(), None, Ledger()).dataset
    assert (dataset.features, dataset.reserved) == (["a", "b"], ["b"])
