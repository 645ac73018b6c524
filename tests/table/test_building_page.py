import re
from pathlib import Path

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from support.manual import blocks, follow
from support.programs import ROOT

PAGE = "docs/guide/table.md"


def test_the_examples_of_the_page_make_one_study(home):
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([range(60), range(1994, 2023, 4)], names=["person", "year"])
    rows = rows.to_frame(index=False).assign(
        city=rng.choice(["Santos", "Niterói"], 480),
        state="SP",
        party=rng.choice(["PMDB", "MDB", "PR", "unknown", "PT", "PSOL"], 480),
        birth_date="1970-12-25",
        vote_date=lambda rows: rows["year"].astype(str) + "-10-01",
        spending=rng.integers(0, 5000, 480),
        elected=rng.integers(0, 2, 480),
    )
    rows.to_csv("candidates.csv", index=False)
    census = pd.DataFrame({"city": ["SANTOS", "Niterói"], "population": [400, 500], "area": 1})
    census.to_excel("census.xlsx", index=False)
    Path("polls.csv").write_text("uf,poll_date,lead\nSP,1990-01-31,1\nSP,2002-09-30,2\n")
    yaml, keys = YAML(typ="safe"), {}
    for block in map(yaml.load, blocks(PAGE, "yaml")):
        for key, value in block.items():
            keys[key] = keys[key] | value if key in keys else value
    recipes = re.findall(
        r"^\| [A-Z][^|]* \| `([^`]*)` \|$", (ROOT / PAGE).read_text(), re.MULTILINE
    )
    assert len(recipes) == 6
    keys["derive"] |= {f"recipe{number}": sql for number, sql in enumerate(recipes)}
    yaml.dump(keys, Path("study.yaml"))
    follow(PAGE)
    made = pd.read_csv("built.csv")
    assert made["year"].min() == 1998
    assert set(made["sample"]) == {"train", "test"}
    assert set(made["party"].dropna()) == {"MDB", "PL", "PT", "PSOL"}
    assert (made["age"] == made["year"] - 1971).all()
    assert (made["lead"] == 1 + (made["year"] >= 2002)).all()
    heads = made["city"].map({"Santos": 400, "Niterói": 500})
    np.testing.assert_allclose(made["spend_per_head"], made["spending"] / heads)
