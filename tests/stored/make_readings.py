"""Makes readings/RELEASE.tar.xz. Run it with that release on the path: make_readings.py RELEASE"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet
import pyreadstat

ROWS = 120
archive = Path(__file__).resolve().parent / "readings" / f"{sys.argv[1]}.tar.xz"
os.chdir(tempfile.mkdtemp())
os.environ["LACRE_HOME"] = str(Path("home").resolve())
rng = np.random.default_rng(0)
base = pd.DataFrame({"income": rng.permutation(ROWS) + 1000, "y": rng.choice(["yes", "no"], ROWS)})


def some(usual, odd, share=0.08):
    return [odd if rng.random() < share else cell for cell in usual]


counts = rng.integers(1, 9, ROWS).tolist()
base.assign(
    born=[f"25/04/{year % 100:02}" for year in rng.integers(1930, 1996, ROWS)],
    month=rng.choice(["Jan/2020", "Fev/2020", "Ago/2021"], ROWS),
    colon=some(counts, ":"),
    absent=some(counts, "NA"),
    bound=some(counts, "<1"),
    balance=some([f"{n},5" for n in counts], "(3.839,50)"),
    lap=[f"1:0{n}:03" for n in counts],
).to_csv("text.csv", sep=";", index=False)

base.assign(share=rng.integers(0, 101, ROWS) / 100).to_excel("book.xlsx", index=False)
book = openpyxl.load_workbook("book.xlsx")
for cell in book.active["C"][1:]:
    cell.number_format = "0%"
book.save("book.xlsx")

table = pa.Table.from_pandas(base)
accounts = [Decimal(10**19 + int(n)) for n in rng.integers(0, 30, ROWS)]
ends = some([datetime(2020, 1, n) for n in counts], datetime(9999, 12, 31), 0.3)
table = table.append_column("account", pa.array(accounts, pa.decimal128(20, 0)))
table = table.append_column("valid_to", pa.array(ends, pa.timestamp("us")))
parquet.write_table(table, "spark.parquet", use_deprecated_int96_timestamps=True, store_schema=False)

pyreadstat.write_sav(
    base.assign(waited=rng.integers(0, 40, ROWS) * 3600, warmth=rng.integers(0, 11, ROWS)),
    "survey.sav",
    variable_format={"waited": "TIME8"},
    variable_value_labels={"warmth": {0: "Cold", 10: "Warm"}},
)


class Dealt(BaseException):
    pass


def stop(*args, **keys):
    raise Dealt


import lacre
import lacre.stages.train

lacre.stages.train.run = stop
samples = {}
for source in map(Path, ["text.csv", "book.xlsx", "spark.parquet", "survey.sav"]):
    study = source.with_suffix(".yaml")
    study.write_text(f"data: {{source: {source}}}\ntarget: y\nmodels: [logistic]\n")
    try:
        lacre.run(study)
    except Dealt:
        pass
    (run,) = Path("home/studies", source.stem, "runs").iterdir()
    samples[source.stem] = {
        name: sorted(map(int, pd.read_parquet(run / f"{name}.parquet")["income"]))
        for name in ("train", "test", "validation")
    }
    # Otherwise the next study would take over this one's deal.
    Path("studies").mkdir(exist_ok=True)
    shutil.move(run.parent.parent, "studies")
shutil.rmtree("home")
Path("samples.json").write_text(json.dumps(samples))
archive.parent.mkdir(exist_ok=True)
with tarfile.open(archive, "w:xz") as packed:
    packed.add(".")
