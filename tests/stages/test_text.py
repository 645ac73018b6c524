"""Whole studies of free text."""

import importlib.util
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from support.tables import finding, study
from support.texts import BAD, GOOD, comments

import lacre
from lacre.cli import views

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def test_free_text_is_a_feature_but_ids_names_and_addresses_are_not(home):
    rows = comments(200)
    rows = rows.assign(
        key=[f"k{n}x" for n in rows.index],
        author=[" ".join(text.split()[:3]).title() for text in rows["comment"]],
        link=[f"https://example.org/{n}" for n in rows.index],
    )
    found = lacre.check(study(), rows)
    assert found.features == ["comment", "a"]
    assert finding(found, "unique_text").columns == ["key", "author", "link"]
    assert "author" in lacre.check(study(features={"text": "author"}), rows).features


def test_without_the_extra_the_message_says_what_to_install(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(lacre.StudyError, match=r"pip install '\.\[pretrained\]'"):
        lacre.check(study(features={"embed": "some/encoder"}), comments(100))


@pytest.mark.slow
def test_the_words_are_in_the_result_the_report_and_the_reasons(mlflow_client):
    plan, rows = study(models=None, language="pt"), comments(500).drop(columns="a")
    result = lacre.run(plan, rows)
    down, up = ([e.word for e in result.words if sign * e.effect > 0] for sign in (-1, 1))
    assert set(down[:2]) < set(BAD)
    assert set(up[:2]) < set(GOOD)
    report = Path(result.run_dir, "report.html").read_text()
    assert "Palavras que movem" in report
    assert "adorei" in report
    new = pd.DataFrame({"comment": ["eu ODIEI isso", "otimo mesmo", None]})
    predicted = lacre.predict(plan, new, version=1, reasons=1)
    assert predicted["reason_1_words"].fillna("").tolist() == ["odiei", "otimo", ""]
    served = mlflow.pyfunc.load_model(
        mlflow_client.get_model_version_download_uri("study", "1")
    ).predict(new)
    np.testing.assert_allclose(served["probability_1"], predicted["probability_1"])


def test_of_very_many_texts_a_listed_model_is_fitted_twice_and_last_on_all(home, monkeypatch):
    from lacre.learners import listed
    from lacre.training import candidates, planning

    sizes, fit = [], listed.listed_text_linear
    monkeypatch.setattr(listed, "listed_text_linear", lambda *a: sizes.append(a[0].rows) or fit(*a))
    for module in (candidates, planning):
        monkeypatch.setattr(module, "MANY_TEXTS", 300)
    lacre.run(study(), comments(500).drop(columns="a"))
    assert sizes == [280, 450]
    lacre.explore(study(refit=False), comments(500).drop(columns="a"))
    assert sorted(sizes[2:]) == [280, 350]


@pytest.mark.slow
def test_many_classes_show_their_commonest_confusions(home):
    rows = comments(600).drop(columns="a").assign(y=[f"topic{n % 15}" for n in range(600)])
    rows["comment"] += " " + rows["y"].replace("topic1", "topic0").str.replace("topic", "word")
    shown = list(views.result(lacre.explore(study(features={"trusted": "comment"}), rows)))
    table = "\n".join(shown).partition("Commonest confusions")[2].split("\n\n")[0]
    assert "topic0" in table
    assert "topic1" in table
    assert "topic5" not in table


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the extra pretrained")
def test_an_encoder_knows_words_that_no_train_row_holds(mlflow_client):
    from lacre.model import sentences

    liked = ["I loved the {}", "The {} was wonderful", "What a great {}", "A really good {}"]
    hated = ["I hated the {}", "The {} was terrible", "What an awful {}", "A really bad {}"]
    things = [
        "film",
        "book",
        "meal",
        "hotel",
        "song",
        "game",
        "trip",
        "phone",
        "shop",
        "class",
        "car",
        "show",
    ]
    rows = pd.DataFrame(
        [
            (form.format(thing), y)
            for y, forms in enumerate([hated, liked])
            for form in forms
            for thing in things
        ],
        columns=["comment", "y"],
    )
    plan = study(features={"text": "comment", "embed": ENCODER})
    lacre.run(plan, rows)
    (kept,) = Path(sentences.SentenceEncoder.find(ENCODER)._folder).iterdir()
    lacre.explore(plan.model_copy(update={"seed": 1}), rows)
    assert list(kept.parent.iterdir()) == [kept]
    new = pd.DataFrame({"comment": ["Adorei, que maravilha", "Odiei, que porcaria"]})
    predicted = lacre.predict(plan, new, version=1)
    assert predicted["prediction"].tolist() == [1, 0]
    address = mlflow_client.get_model_version_download_uri("study", "1")
    folder = Path(mlflow.artifacts.download_artifacts(address, dst_path="fetched"))
    assert kept.parent.name in next(folder.rglob("model/contents.json")).read_text()
    assert "sentence-transformers==" in (folder / "requirements.txt").read_text()
    served = mlflow.pyfunc.load_model(str(folder)).predict(new)
    np.testing.assert_allclose(served["probability_1"], predicted["probability_1"], atol=1e-5)


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the extra pretrained")
def test_an_encoder_from_a_folder_serves_until_the_folder_changes(home):
    from sentence_transformers import SentenceTransformer

    from lacre.model import sentences

    SentenceTransformer(ENCODER).save("encoder")
    plan = study(features={"embed": "./encoder"})
    lacre.run(plan, comments(200).drop(columns="a"))
    new = pd.DataFrame({"comment": ["I loved it, wonderful", "I hated it, terrible"]})
    liked, hated = lacre.predict(plan, new, version=1)["probability_1"]
    assert liked > hated
    Path("encoder/config.json").write_text("{}")
    sentences._loaded.cache_clear()
    with pytest.raises(lacre.StudyError, match="is not the one that the model learned with"):
        lacre.predict(plan, new.assign(comment="never encoded before"), version=1)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["ordinal", "survival"])
def test_text_serves_answers_in_order_and_durations(home, task):
    rows = comments(600, "regression").drop(columns="a")
    if task == "ordinal":
        keys = {}
        rows["y"] = np.digitize(rows["y"], [98, 100, 102]) + 1
    else:
        keys, lasted = {"event": "ended", "times": [1, 2, 4]}, 2 * np.exp((rows["y"] - 100) / 3)
        rows = rows.assign(y=lasted.clip(upper=6), ended=lasted < 6)
    plan = study(task=task, models=["ridge", "lightgbm_shallow"], **keys)
    result = lacre.run(plan, rows)
    losses = {each.name: each.metrics[result.metric].value for each in result.leaderboard}
    assert max(losses["ridge"], losses["lightgbm_shallow"]) < 0.9 * losses["baseline"]
    predicted = lacre.predict(plan, pd.DataFrame({"comment": [GOOD[1], BAD[1]]}), version=1)
    good, bad = predicted["probability_4" if task == "ordinal" else "survival_2"]
    assert good > bad + 0.2
