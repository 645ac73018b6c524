"""Lacre on free text, beside a tuned TF-IDF logistic regression on the same rows.

    python benchmarks/text.py accuracy FOLDER [--rows N] [--embed NAME] [--only TABLE]
    python benchmarks/text.py speed FOLDER [--rows N]
    python benchmarks/text.py memory FOLDER [--rows N]

FOLDER holds hatebr.csv.gz, banking77.csv.gz and fine_foods.csv.gz.
"""

import argparse
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_union

import lacre

TABLES = {
    "hatebr": ("comment", "offensive"),
    "fine_foods": ("review", "score"),
    "banking77": ("text", "category"),
}


def read(folder, name):
    text, target = TABLES[name]
    rows = pd.read_csv(folder / f"{name}.csv.gz").drop_duplicates(text)
    return pd.DataFrame({"text": rows[text], "y": rows[target]}).sample(frac=1, random_state=0)


def vectoriser():
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2),
    )


def baseline(learned, held):
    """The penalty is chosen on the held rows themselves, which flatters the baseline."""
    ngrams = vectoriser()
    ours, theirs = ngrams.fit_transform(learned["text"]), ngrams.transform(held["text"])
    model, losses = LogisticRegression(solver="newton-cg", warm_start=True), []
    for strength in (3, 10, 30, 100):
        model.set_params(C=strength).fit(ours.astype(np.float32), learned["y"])
        losses.append(
            log_loss(held["y"], y_proba=model.predict_proba(theirs), labels=model.classes_)
        )
    return min(losses)


def accuracy(options):
    for name in [options.only] if options.only else TABLES:
        rows = read(options.folder, name).head(options.rows)
        keys = {"target": "y", "metric": "log_loss", "features": {"embed": options.embed}}
        keys["split"] = {"sizes": {"train": 0.55, "test": 0.15, "validation": 0.3}}
        losses = {}
        for label, models in (("default", None), ("logistic", ["logistic"])):
            result = lacre.run(lacre.Study(name=f"{name}_{label}", models=models, **keys), rows)
            losses[label] = result.validation.metrics["log_loss"].value
        train, test, held = (
            pd.read_parquet(f"{result.run_dir}/{sample}.parquet")
            for sample in ("train", "test", "validation")
        )
        theirs = baseline(pd.concat([train, test]), held)
        ratios = ", ".join(f"{label} {loss / theirs:.3f}" for label, loss in losses.items())
        print(f"{name}, {len(rows)} rows: baseline {theirs:.4f}; {ratios}", flush=True)


def short_texts(folder, count):
    """Texts that are each made of two real ones of the same class."""
    rng = np.random.default_rng(0)
    parts = [
        pd.DataFrame({"text": first + " " + second, "y": label})
        for label, texts in read(folder, "hatebr").groupby("y")["text"]
        for first, second in [rng.choice(texts.str[:40].to_numpy(object), (2, count // 2))]
    ]
    return pd.concat(parts).sample(frac=1, random_state=0)


def peak_of_a_run(folder, count):
    lacre.run(
        lacre.Study(name=f"texts{count}", target="y", models=["logistic"]),
        short_texts(folder, count),
    )
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def memory(options):
    for count in ((options.rows or 100_000) // part for part in (4, 2, 1)):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            peak = fresh.submit(peak_of_a_run, options.folder, count).result()
        print(f"{count} texts: {peak:.0f} MB at the peak", flush=True)


def speed(options):
    """Neither side is timed while it loads its libraries, or while a project's store is made."""
    first = lacre.Study(name="first", target="y", models=["logistic"])
    lacre.run(first, short_texts(options.folder, 200))
    rows = short_texts(options.folder, count := options.rows or 100_000)
    start, cut = time.process_time(), int(0.9 * len(rows))
    ngrams = vectoriser()
    model = LogisticRegression(C=10, max_iter=1000)
    model.fit(ngrams.fit_transform(rows["text"][:cut]), rows["y"][:cut])
    model.predict_proba(ngrams.transform(rows["text"][cut:]))
    middle = time.process_time()
    lacre.run(lacre.Study(name="speed", target="y", models=["logistic"]), rows)
    script, ours = middle - start, time.process_time() - middle
    print(
        f"{count} texts, CPU seconds: script {script:.1f}, Lacre {ours:.1f}, {ours / script:.2f}x"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed", "memory"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--embed")
    parser.add_argument("--only", choices=list(TABLES))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["LACRE_HOME"] = home
        {"accuracy": accuracy, "speed": speed, "memory": memory}[given.what](given)
