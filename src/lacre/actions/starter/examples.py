"""The examples of `lacre init --example`: each is a study and the one file that it reads."""

from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, did_you_mean

_SHIPPED = files("lacre") / "examples"


def _shipped(name: str) -> str:
    return (_SHIPPED / "data" / name).read_text("utf-8")


def _csv(rows: pd.DataFrame) -> str:
    return rows.to_csv(index=False, lineterminator="\n")


def _turnover() -> str:
    from statsmodels.datasets import elec_equip

    index = elec_equip.load().data.iloc[:, 0]
    return _csv(pd.DataFrame({"month": index.index.strftime("%Y-%m"), "turnover": index.array}))


def _purchases() -> str:
    """Each customer buys at a pace of their own, until one day they stop without a word."""
    # Unlike the newer generators, this one gives the same numbers in every release of NumPy.
    rng, days, found = np.random.RandomState(0), 3 * 365 + 1, []
    for customer in range(1, 1001):
        first, stay = rng.uniform(0, days), rng.exponential(500)
        later = rng.uniform(0, stay, rng.poisson(stay * rng.gamma(0.8, 1 / 40)))
        usual = rng.normal(3.5, 0.5)
        found += [
            (customer, int(day), round(rng.lognormal(usual, 0.4), 2))
            for day in first + np.append(0, later)
            if day < days
        ]
    rows = pd.DataFrame(found, columns=["customer", "date", "amount"])
    rows["date"] = pd.to_datetime(rows["date"], unit="D", origin="2022-01-01")
    return _csv(rows.sort_values(["date", "customer"], kind="stable"))


def _messages() -> str:
    """Sentences of a few stock parts. A tenth of the messages went to a department at random."""
    subjects = {
        "health": ["the clinic", "the queue for vaccines", "the doctor's hours", "the ambulance"],
        "schools": ["the nursery", "the school meals", "the classroom roof", "the school bus"],
        "transport": ["the bus stop", "the traffic lights", "the cycle lane", "the night bus"],
    }
    openings = ["Please look into", "I am writing about", "Nobody has seen to", "We worry about"]
    places = ["by the river", "in the old town", "near the school", "behind the clinic", "uptown"]
    endings = ["It is worse than ever", "I have called twice", "Thank you", "When will you act"]
    rng, found = np.random.RandomState(0), []
    for _ in range(900):
        about, other = rng.choice(list(subjects), 2)
        parts = [rng.choice(each) for each in (openings, subjects[about], places, endings)]
        text = "{} {} {}. {}, after {} days.".format(*parts, rng.randint(2, 90))
        found.append((text, other if rng.uniform() < 0.1 else about))
    return _csv(pd.DataFrame(found, columns=["message", "department"]))


_EXAMPLES: dict[str, tuple[str, Callable[[], str]]] = {
    "anes96": ("anes96.csv", partial(_shipped, "anes96.csv")),
    "penguins": ("penguins.csv", partial(_shipped, "penguins.csv")),
    "penguin_mass": ("penguins.csv", partial(_shipped, "penguins.csv")),
    "shop": ("simulated_purchases.csv", _purchases),
    "turnover": ("turnover.csv", _turnover),
    "messages": ("simulated_messages.csv", _messages),
}
_OF_KIND = {"table": "anes96", "events": "shop", "series": "turnover", "text": "messages"}


def write_example(name: str, folder: Path) -> Path:
    """`name` is an example's, or that of a kind of data."""
    name = _OF_KIND.get(name, name)
    if name not in _EXAMPLES:
        known = [*_EXAMPLES, *_OF_KIND]
        raise StudyError(f"'{name}' is not an example. {did_you_mean(name, known)}")
    study, (file, make) = folder / f"{name}.yaml", _EXAMPLES[name]
    contents = {
        study: (_SHIPPED / study.name).read_bytes(),
        folder / "data" / file: make().encode(),
    }
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise StudyError(f"{path} exists already; move it, or choose another place with -o.")
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return study
