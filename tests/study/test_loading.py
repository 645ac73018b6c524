import json

import pytest
from support.programs import ROOT

from lacre import Study, StudyError
from lacre.actions.studies import opened
from lacre.study.formula import parse_formula

BASE = "data: {source: t.csv}\ntarget: y\n"


def load(tmp_path, text, name="coups.yaml", encoding="utf-8"):
    (tmp_path / name).write_text(text, encoding)
    with opened(tmp_path / name) as study:
        return study


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("buget: 5", "unknown key 'buget'. Did you mean 'budget'?"),
        ("split: {by: time, colum: year}", "split: unknown key 'colum'. Did you mean 'column'?"),
        ("split: {by: grup}", "split.by: 'grup' is not allowed. Did you mean 'group'?"),
        ("split: {by: group}", "by: group needs a column"),
        ("split: {sizes: {train: 0.5, test: 0.2, validation: 0.1}}", "add up to 0.8"),
        ("metric: acuracy", "metric: 'acuracy' is not a metric. Did you mean 'accuracy'?"),
        ("task: regression\nmetric: roc_auc", "'roc_auc' does not fit"),
        ("task: multiclass\nthreshold: 0.3", "threshold is only for a binary task"),
        ("threshold: 1.5", "not a probability"),
        ("threshold: roc_auc", "does not depend on a threshold"),
        ("threshold: {min_recal: 0.5}", "Did you mean 'min_recall'?"),
        ("threshold: {cost_fp: 1}", "both cost_fp and cost_fn"),
        ("models: [logistc]", "Did you mean 'logistic'?"),
        ("models: [lda, lda]", "two are named 'lda'"),
        ("models: [{name: x}]", "models[1].learner is required"),
        ("models: [{learner: os.system}]", "is not a learner"),
        ("gate: {at_least: {auc: 0.7}}", "gate.at_least: 'auc' is not a metric"),
        ("budget: -1", "budget: should be greater than 0"),
        ("schedule: every day", "neither a cron line"),
        ("schedule: @daily", "line 3 is not valid YAML"),
        ("target: z", "duplicate key"),
        ("name: ../up", "may hold only letters"),
        ("weight: y", "weight names the target"),
        ("formula: y ~ a", "formula replaces target"),
        ("features: {lags: {a: [1]}}", "features.lags needs a time split"),
        ("backtest: {from: 2000}", "backtest needs a time split"),
        ("[a, b]: 1", "line 3 has a list or a mapping where a key should be"),
        ("clean: {drop: {[a, [b]]: 1}}", "line 3 has a list or a mapping where a key should be"),
        ("name: {{study}}", "line 3 has a list or a mapping where a key should be"),
        ("seed: !!python/object/apply:os.getpid []", "not valid YAML"),
    ],
)
def test_a_fault_gets_one_line_that_names_the_file_and_the_cause(tmp_path, text, expected):
    with pytest.raises(StudyError) as caught:
        load(tmp_path, BASE + text)
    message = str(caught.value)
    assert message.startswith("coups.yaml: ")
    assert expected in message
    assert "\n" not in message


def test_a_merge_key_shares_settings(tmp_path):
    models = "models: [&a {learner: logistic, params: {C: 2}}, {<<: *a, name: again}]"
    assert load(tmp_path, BASE + models).models[1].params == {"C": 2}


def test_yaml_is_read_as_version_1_2(tmp_path):
    study = load(
        tmp_path, BASE + "positive: NO\nmodels: [{learner: logistic, params: {tol: 1e-10}}]"
    )
    assert study.positive == ["NO"]
    assert study.models[0].params == {"tol": 1e-10}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_saved_by_a_windows_editor_opens(tmp_path, encoding):
    text = "data: {source: eleições.csv}\r\ntarget: Situação\r\n"
    study = load(tmp_path, text, "eleições 2022.yaml", encoding)
    assert (study.name, study.target) == ("eleições_2022", "Situação")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#" * 1_100_000, "1,000,000 bytes"),
        ("a: &a 1\nb: [" + "*a, " * 200 + "]", "100 YAML aliases"),
        (
            "k0: &k0 [1]\n"
            + "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]\n" for n in range(9)),
            "expand past",
        ),
        ("a: &a [*a]", "levels deep"),
        (
            "k0: &k0 {a: 1}\n"
            + "".join(f"k{n + 1}: &k{n + 1} {{<<: [{f'*k{n}, ' * 9}]}}\n" for n in range(9)),
            "expand past",
        ),
    ],
    ids=["size", "aliases", "expansion", "cycle", "merges"],
)
def test_a_study_past_a_limit_is_refused(tmp_path, text, expected):
    with pytest.raises(StudyError, match=expected):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("mpg ~ . - model", ("mpg", None, ["model"])),
        ("y~a+b c", ("y", ["a", "b c"], [])),
        ("`a-b` ~ `x:y` + z", ("a-b", ["x:y", "z"], [])),
    ],
)
def test_a_formula_picks_columns(text, parts):
    formula = parse_formula(text)
    assert (formula.target, formula.include, formula.exclude) == parts


@pytest.mark.parametrize(
    "text", ["y", "y ~", "y ~ a * b", "y ~ log(a)", "y ~ a + + b", "y ~ a ~ b"]
)
def test_a_formula_that_does_more_than_pick_columns_is_refused(text):
    with pytest.raises(StudyError, match="formula"):
        Study(formula=text)


def test_two_sizes_imply_the_third():
    assert (
        Study(target="y", split={"sizes": {"train": 0.7, "test": 0.3}}).split.sizes.validation == 0
    )


def test_the_published_schema_is_the_current_one_and_accepts_the_examples():
    import jsonschema
    from ruamel.yaml import YAML

    schema = json.loads((ROOT / "docs/study.schema.json").read_text())
    assert schema == Study.model_json_schema()
    for example in (ROOT / "src/lacre/examples").glob("*.yaml"):
        jsonschema.validate(YAML(typ="safe").load(example), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"taget": "y"}, schema)
