import ast
import base64
import re
import string
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po
from support.programs import ROOT
from support.tables import panel, study, table

import lacre
from lacre.report.figure import wrapped

HOSTILE = "<script>alert(1)</script> $x^$ & 100%_"


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.sections, self.sources, self.text = set(), [], [], ""
        self.feed(Path(result.run_dir, "report.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sections += [value for key, value in attributes if tag == "section" and key == "id"]
        self.sources += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_opens_with_the_verdict_in_plain_words_and_needs_no_other_file(home):
    result = lacre.run(study(slices=["colour"]), table(1000))
    page, cells = Page(result), result.validation.confusion
    assert (
        f"caught {cells['tp']} of {cells['tp'] + cells['fn']} events, with {cells['fp']} false alarms"
        in page.text
    )
    assert page.sections[:5] == ["summary", "verdict", "findings", "samples", "leaderboard"]
    assert {
        "confusion_matrix",
        "slices",
        "importance",
        "coefficients",
        "worst_errors",
        "methods",
    } <= set(page.sections)
    assert len(page.sources) >= 6
    assert all(source.startswith("data:image/svg+xml") for source in page.sources)
    assert result.data_hash in page.text
    assert "srcdoc=" in result._repr_html_()


def test_the_report_says_when_no_row_reaches_the_threshold(home):
    said = "No probability reached the threshold"
    assert said in Page(lacre.run(study(threshold=0.99999), table(600))).text
    assert said not in Page(lacre.run(study(threshold=0.5), table(600))).text


def test_names_and_labels_stay_text_in_the_page_the_plots_and_the_exports(home, tmp_path):
    rows = table(600, "multiclass").replace({"low": HOSTILE, "mid": "=1+1", "red": HOSTILE})
    plan = study(slices=[HOSTILE], models=[{"name": "$a_b$ <i>", "learner": "logistic"}])
    page = Page(lacre.run(plan, rows.rename(columns={"colour": HOSTILE})))
    assert not {"script", "i"} & page.tags
    assert HOSTILE in page.text
    pictures = [base64.b64decode(source.partition(",")[2]).decode() for source in page.sources]
    assert not any("<script" in picture for picture in pictures)
    assert "$a_b$" in pictures[0]
    lacre.export(plan, tmp_path / "out")
    assert "'=1+1" in pd.read_csv(tmp_path / "out/confusion_matrix.csv")["Actual"].tolist()


def test_importance_and_coefficients_find_the_true_features(home, tmp_path):
    plan = study(models=[{"learner": "linear", "scale": False}])
    result = lacre.run(plan, table(4000, "regression"))
    written = {path.name for path in lacre.export(plan, tmp_path / "out")}
    assert {"leaderboard.csv", "final_scores.tex", "residuals.pdf"} <= written
    assert pd.read_csv(tmp_path / "out/importance.csv")["Feature"].tolist() == ["a", "colour", "b"]
    found = pd.read_csv(tmp_path / "out/coefficients.csv", index_col="Term")["y"]
    expected = {"(intercept)": 10, "colour = green": 0, "colour = red": 1.5, "a": 1.5, "b": 0}
    assert found.to_dict() == pytest.approx(expected, abs=0.2)
    board = pd.read_csv(tmp_path / "out/leaderboard.csv")
    assert board["RMSE"][0] == pytest.approx(result.leaderboard[0].metrics["rmse"].value)


def test_the_report_speaks_portuguese(home):
    result = lacre.run(study(language="pt"), table(200))
    text = Page(result).text.lower()
    for word in (
        "treino",
        "teste (seleção)",
        "validação (final)",
        "acurácia",
        "precisão",
        "matriz de confusão",
    ):
        assert word in text
    assert re.search(r"0,\d{3}", text)
    assert "amostra" in result.findings[0].message


def test_the_catalogue_translates_every_message_and_keeps_its_names():
    def names(text):
        return {name for _, name, _, _ in string.Formatter().parse(text) if name}

    source = ROOT / "src/lacre"
    used = {each[2] for each in extract_from_dir(source, [("**.html", "jinja2.ext:babel_extract")])}
    # Babel's own extractor misses a call inside an f-string.
    for node in (
        node for path in source.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))
    ):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "N_"):
            used |= {first.value for first in node.args[:1] if isinstance(first, ast.Constant)}
    with (ROOT / "src/lacre/study/locale/pt_BR.po").open("rb") as file:
        translated = {
            entry.id: entry.string for entry in read_po(file) if entry.id and entry.string
        }
    assert set(translated) == used
    assert {
        english for english, text in translated.items() if names(english) != names(text)
    } == set()


def test_the_opening_says_which_years_were_used_and_what_the_threshold_aimed_at(home):
    split = {"by": "time", "column": "year", "test_from": 2008, "validation_from": 2011}
    result = lacre.run(study(split=split, threshold={"min_recall": 0.7}), panel())
    text, cells = Page(result).text, result.validation.confusion
    for said in (
        "learned from 280 rows from 2001 to 2007",
        "80 rows from 2011 to 2012 that had been sealed",
        "to catch at least 70.0% of the events",
        f"it caught {cells['tp'] / (cells['tp'] + cells['fn']):.1%} of the events",
        "What to do next.",
    ):
        assert said in text


def test_a_portuguese_report_keeps_all_digits_and_sorts_numeric_slices_by_size(home, tmp_path):
    rows = table(300, "regression").assign(size=[2.5, 10, 100] * 100, day="2021-03-14")
    rows.loc[:59, "y"] = 12345.67
    plan = study(language="pt", models=["linear"], slices=["size"], id=["day", "a"])
    text = Page(lacre.run(plan, rows)).text
    assert "12345,67" in text
    assert "14/03/2021" in text
    assert "baseline" not in text
    lacre.export(plan, tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/slices.csv")["Valor"].tolist() == ["2,5", "10", "100"]


@pytest.mark.parametrize("length", [30, 90, 400])
def test_long_labels_that_differ_anywhere_still_differ_in_a_plot(length):
    stem = ("share_of_households_" * 20)[:length]
    names = [
        f"{stem[:place]}{mark}{stem[place:]}" for place in (0, length // 2, length) for mark in "12"
    ]
    shown = wrapped(names)
    assert len(set(shown)) == len(names)
    assert max(len(line) for text in shown for line in text.splitlines()) <= 28


def test_without_plots_a_run_has_its_report_and_an_export_still_draws(home, monkeypatch, tmp_path):
    monkeypatch.setenv("LACRE_PLOTS", "0")
    page = Page(lacre.run(study(), table()))
    assert ("img" in page.tags, "Verdict" in page.text) == (False, True)
    assert ".pdf" in {path.suffix for path in lacre.export(study(), tmp_path / "out")}
