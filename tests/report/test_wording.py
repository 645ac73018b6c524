"""What the page, the terminal and the exports say. A few runs serve all the tests."""

import base64
import logging
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup
from matplotlib.figure import Figure
from support.tables import panel, study, table

import lacre
from lacre.cli import views
from lacre.judging.result import Estimate, Finding, Result
from lacre.report import opening, tables, words
from lacre.report.explaining_tables import CoefficientTable
from lacre.report.exports import latex
from lacre.report.figure import log_ticks
from lacre.study.language import speaking

NINE = [f"class_{letter}" for letter in "abcdefghi"]


@dataclass
class Told:
    result: Result
    rows: pd.DataFrame
    html: str
    terminal: str
    progress: list[str]
    exports: Path

    @property
    def page(self):
        return Markup(re.sub(r"(?s)<style.*?</style>|</t[dh]>", " ", self.html)).striptags()

    def table(self, name):
        return pd.read_csv(self.exports / f"{name}.csv", index_col=0)

    def colours(self, name):
        """Each text of a plot, with the colour of the last line that was drawn before it."""
        picture = re.search(rf'src="[^,]*,([^"]*)" alt="{name}"', self.html)[1]
        legend = base64.b64decode(picture).decode().partition('id="legend_1"')[2]
        pairs = re.findall(r"(?s)stroke: (#\w+).*?<text[^>]*>([^<]*)", legend)
        return {label: colour for colour, label in pairs}


@pytest.fixture(scope="module")
def tell(tmp_path_factory, empty_store):
    def run(plan, rows):
        folder, steps = tmp_path_factory.mktemp("told"), []
        shutil.copy(empty_store, folder)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("LACRE_HOME", str(folder))
            patch.setattr(logging.getLogger("lacre"), "info", steps.append)
            checked, result = lacre.check(plan, rows), lacre.run(plan, rows)
            lacre.export(plan, folder / "out")
        with speaking(plan.language):
            terminal = "\n".join([*views.check(checked), *views.result(result)])
        html = Path(result.run_dir, "report.html").read_text()
        return Told(result, rows, html, terminal, steps, folder / "out")

    return run


def with_rare_answers(rows):
    answers = np.where(rows["b"] > 0, "PRETA", "PARDA")
    rare = (rows["y"] == 1) & (rows["a"] > 0.9)
    return rows.assign(y=np.where(rare, answers, "BRANCA"))


@pytest.fixture(scope="module")
def rare(tell):
    rows = with_rare_answers(table(1500)).assign(town=[f"t{n % 45}" for n in range(1500)])
    rows.loc[:99, "y"] = None
    keys = {"positive": ["PRETA", "PARDA"], "threshold": {"min_recall": 0.9}, "effects": "y ~ a"}
    return tell(study(models=["logistic", "lda", "blend"], **keys), rows)


@pytest.fixture(scope="module")
def portuguese(tell):
    keys = {"entity": "unit", "split": {"by": "time", "column": "year"}, "backtest": {"from": 2011}}
    plan = study(language="pt", positive="PRETA", models=["logistic", "lda", "blend"], **keys)
    return tell(plan, with_rare_answers(panel(60)))


@pytest.fixture(scope="module")
def classes(tell):
    rows = table(900)
    return tell(study(), rows.assign(y=pd.qcut(rows["a"] + rows["b"] / 2, 9, NINE).astype(str)))


def test_merged_classes_are_named_in_the_users_own_words(rare):
    assert "is “PRETA” or “PARDA”" in rare.page
    assert "positive class: PRETA or PARDA" in rare.terminal
    assert "An event is “PRETA or PARDA”" in rare.terminal
    assert rare.table("confusion_matrix").index.tolist() == ["any other", "PRETA or PARDA"]
    written = [path.read_text() for path in rare.exports.glob("*.csv")]
    assert not [text[:80] for text in written if re.search(r"positive|(?<!any )other", text)]
    assert not re.search(r"[“=] ?positive|Predicted (positive|other)", rare.page + rare.terminal)


def test_the_accuracy_of_a_rare_event_stands_beside_that_of_always_saying_no(rare):
    size, scores = rare.result.samples["validation"], rare.table("final_scores")
    always_no = 1 - size.events / size.rows
    assert scores.loc["Accuracy", "Always “any other”"] == pytest.approx(always_no)
    assert scores.loc["Recall", "Always “any other”"] == 0
    assert scores.loc["Recall", "Baseline (flags every row)"] == 1
    assert f"always answering “any other”, which is {always_no:.3f}" in rare.page


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({}, "the scores to quote"),
        ({"validation": None}, "come from the rows that chose the model"),
        ({"validation": None, "selection": "in_sample"}, "do not say how well it predicts"),
        ({"findings": [Finding(code="leak", message="", remedy="", holds=True)]}, "Do not quote"),
    ],
)
def test_only_scores_that_can_be_trusted_are_called_those_to_quote(rare, change, said):
    held = rare.result.verdict.model_copy(update={"outcome": "held"})
    result = rare.result.model_copy(update={"verdict": held, **change})
    text = latex(tables.final_scores(result)) + opening.next_step(result, study())
    assert said in text
    assert ("the scores to quote" in text) == (not change)


def test_the_summary_names_the_column_that_made_the_target(rare):
    assert next(iter(rare.result.leading_features)) == "a"
    assert "b" not in rare.result.leading_features
    assert "The model rests most on “a”" in rare.page.partition("Verdict")[0]
    assert "The model rests most on “a”" in rare.terminal


def test_a_leading_column_whose_interval_reaches_zero_is_said_to_be_unsure(rare):
    found = {"b": Estimate(value=2, low=-1, high=5), "a": Estimate(value=1, low=0.5, high=1.5)}
    said = words.what_mattered(rare.result.model_copy(update={"leading_features": found}))
    assert said == "The model rests most on “b” and “a”. For “b”, that may be chance."


def test_the_candidates_are_explained_and_the_blend_is_taken_apart(rare):
    assert "Linear discriminant analysis" in rare.page
    weights = rare.table("blend")["Weight"]
    assert set(weights.index) <= {"logistic", "lda"}
    assert weights.sum() == pytest.approx(1)
    assert "Members of “blend”" in rare.page


def test_a_worst_error_is_found_again_by_its_row_number(rare):
    worst = rare.table("worst_errors")
    assert worst.index.name == "Row"
    assert rare.rows["a"].iloc[worst.index - 1].tolist() == worst["a"].tolist()


def test_a_page_shows_the_largest_of_many_coefficients_and_the_export_has_all(rare):
    section = rare.html.partition('id="coefficients"')[2].partition("</section>")[0]
    terms = len(rare.table("coefficients"))
    assert terms == 1 + 2 + 2 + 44
    assert section.count("<tr>") == 1 + 30
    assert f"the 30 of {terms} terms" in section
    assert ">a</td>" in section


def test_a_portuguese_run_leaves_no_word_of_lacres_in_english(portuguese):
    prose = re.sub(r"<code>.*?</code>", "", portuguese.html)
    written = [path.read_text() for path in portuguese.exports.glob("*.csv")]
    terminal = re.sub(r"`[^`]*`", "", portuguese.terminal)
    text = " ".join(
        [Markup(re.sub(r"(?s)<style.*?</style>", "", prose)).striptags(), terminal, *written]
    )
    assert (
        re.findall(r"(?i)\b(?:positive|other|persistence|blend|backtest|baseline|rows)\b", text)
        == []
    )
    assert portuguese.progress[:3] == ["leitura", "limpeza", "divisão"]
    assert "treino linha de base" in portuguese.progress


def test_each_of_nine_classes_has_a_line_and_keeps_its_colour(classes):
    colours = classes.colours("ROC curve")
    assert list(colours) == NINE
    assert len(set(colours.values())) == 9
    assert all(classes.colours(plot) == colours for plot in ("Calibration", "a"))
    assert [head[-7:] for head in classes.table("effect_curves").columns[1:]] == NINE


def test_the_confusion_matrix_is_one_table(classes):
    section = classes.html.partition('id="confusion_matrix"')[2].partition("</section>")[0]
    assert (section.count("<table"), section.count("<td")) == (1, 9 * 10)
    assert max(len(line) for line in views.table_lines(tables.confusion(classes.result))) < 80


def test_an_average_over_classes_is_called_so(classes, rare):
    means = classes.table("per_class")[["Recall", "F1"]].mean()
    for name, title in (("Recall", "Class-averaged recall"), ("F1", "Class-averaged F1")):
        assert classes.table("final_scores").loc[title, "logistic"] == pytest.approx(means[name])
    assert "averaged equally" in classes.page
    assert "averaged equally" not in rare.page


@pytest.mark.parametrize(
    ("language", "values", "shown"),
    [
        ("en", [161.394, 37885.2, 1.394, 0.25], ["161.39", "37,885", "1.3940", "0.2500"]),
        ("pt", [161.394, 37885.2], ["161,39", "37.885"]),
        ("en", [161.394, 1.394], ["161.394", "1.394"]),
    ],
)
def test_beside_thousands_no_number_has_three_decimals(language, values, shown):
    with speaking(language):
        rows = CoefficientTable("", "", ["Estimate"], [[value] for value in values]).shown()
    assert [row[0].text for row in rows] == shown


@pytest.mark.parametrize("ends", [(0, 3), (0, 68), (11, 14), (6e4, 9e5), (2e5, 4e5), (0, 3e9)])
def test_a_logarithmic_axis_has_several_ticks(ends):
    axes = Figure().add_subplot()
    axes.plot(ends, ends)
    for axis in (axes.xaxis, axes.yaxis):
        log_ticks(axis)
        assert 3 <= sum(ends[0] <= tick <= ends[1] for tick in axis.get_majorticklocs()) <= 10
