"""How often the audit finds a planted fault, and how often it accuses a table that has none."""

from functools import partial

import numpy as np
import pandas as pd

from simulated import Report
from simulated.auditing import audit, audited


def honest(rng, rows=1500, signal=1.0, shift=0.8):
    table = pd.DataFrame(rng.normal(size=(rows, 5)).round(4), columns=list("abcde"))
    table["region"] = rng.choice(["north", "south", "east", "west"], rows)
    risk = signal * (table["a"] + 0.5 * table["b"] + 0.5 * (table["region"] == "north"))
    return table.assign(y=(risk + rng.logistic(size=rows) > shift * signal).astype(int))


def people(rng, count=300, each=5, fine=True, named=False, signal=0.0):
    """The label belongs to the person. With `fine`, an exact income marks each one out."""
    person = pd.DataFrame(
        {
            "age": rng.integers(18, 80, count),
            "town": rng.choice([f"t{n}" for n in range(12)], count),
            "schooling": rng.integers(0, 16, count),
            "y": rng.integers(0, 2, count),
        }
    )
    if fine:
        person["income"] = rng.lognormal(8, 0.5, count).round(2)
    if named:
        person["person"] = [f"p{n}" for n in range(count)]
    table = person.loc[person.index.repeat(each)].reset_index(drop=True)
    noise = rng.normal(size=(2, len(table)))
    return table.assign(mood=noise[0] + signal * table["y"], hour=noise[1])


def copied(rng, noise=0.0, times=3):
    table = pd.concat([honest(rng, 1500 // times)] * times, ignore_index=True)
    table[list("abcde")] += noise * rng.normal(size=(len(table), 5))
    return table


def fee(rng, otherwise=np.nan):
    table = honest(rng)
    charged = (table["y"] == 1) & (rng.random(len(table)) < 0.65)
    return table.assign(fee=np.where(charged, rng.gamma(2, 20, len(table)), otherwise))


def case_number(rng):
    table = honest(rng, shift=3)
    opened = (table["y"] == 1) & (rng.random(len(table)) < 0.6)
    return table.assign(case=np.where(opened, rng.permutation(len(table)) + 10_000, np.nan))


def paid_and_due(rng):
    table = honest(rng)
    due = rng.lognormal(6, 1, len(table)).round(2)
    share = np.where(table["y"], rng.uniform(0.3, 1, len(table)), rng.uniform(1, 1.1, len(table)))
    return table.assign(due=due, paid=(due * share).round(2))


def profit(rng, by_unit=False):
    table = honest(rng)
    price, quantity = rng.lognormal(3, 0.5, len(table)).round(2), rng.integers(1, 60, len(table))
    cost = (price * quantity * rng.uniform(0.7, 1.2, len(table))).round(2)
    sales = {"price": price, "quantity": quantity} if by_unit else {"revenue": price * quantity}
    return table.assign(**sales, cost=cost, y=price * quantity - cost)


def eligible(rng):
    table = honest(rng)
    age, citizen = rng.integers(5, 40, len(table)), rng.choice(["yes", "no"], len(table))
    return table.assign(age=age, citizen=citizen, y=((age >= 18) & (citizen == "yes")).astype(int))


def balanced(rng):
    table = honest(rng, shift=3)
    return table.assign(w=0.5 / table["y"].map(table["y"].value_counts(normalize=True)))


def dated(rng, trend=1.0):
    table = honest(rng)
    day = rng.integers(0, 2000, len(table))
    y = table["a"] + trend * day / 1000 + rng.normal(size=len(table))
    return table.assign(day=pd.Timestamp("2015-01-01") + pd.to_timedelta(day, "D"), y=y)


def wandering(rng):
    """The target's level rises and falls, and a model can read it off the rows of nearby days."""
    table = dated(rng, trend=0)
    week = (table["day"] - table["day"].min()).dt.days // 7
    return table.assign(y=table["y"] + 4 * np.sin(week / 12 + rng.uniform(0, 6)))


def sorted_by_target(rng):
    table = honest(rng)
    order = (table["y"] + 0.5 * rng.normal(size=len(table))).argsort()
    return table.iloc[order].reset_index(drop=True).assign(row=range(len(table)))


def few_distinct(rng):
    table = honest(rng)[["a", "b", "region", "y"]]
    return table.assign(a=table["a"].round(), b=table["b"].round())


def towns(rng):
    """Rows of one town are a little alike, as in any survey."""
    table, town = honest(rng), rng.integers(0, 60, 1500)
    risk = table["a"] + 0.5 * rng.normal(size=60)[town] + rng.logistic(size=1500)
    return table.assign(town=[f"t{n}" for n in town], y=(risk > 0.5).astype(int))


def precise(rng):
    table = honest(rng)
    return table.assign(y=table["a"] + table["b"] + 0.15 * rng.normal(size=len(table)))


def species(rng, rows=200):
    """Two species of the same range of sizes, which the shape of the body tells apart."""
    y, size = rng.integers(0, 2, rows), rng.normal(0, 0.22, rows)
    shapes = {"lobe": (15, 0.09), "length": (32, 0.0), "width": (36, -0.03), "depth": (14, 0.09)}
    table = {
        name: (usual * np.exp(size + shift * y + rng.normal(0, 0.017, rows))).round(1)
        for name, (usual, shift) in shapes.items()
    }
    return pd.DataFrame(table).assign(y=y)


def clusters(rng, rows=300):
    """Three species, of which each measurement sets one apart."""
    y = rng.integers(0, 3, rows)
    table = honest(rng, rows).assign(y=y)
    return table.assign(a=table["a"] + 6 * (y == 1), b=table["b"] + 6 * (y == 2))


def graded(rng, rows=400):
    """Independent rows. The target comes from `grade`, which the study rightly excludes."""
    table = honest(rng, rows).assign(age=rng.integers(18, 80, rows))
    grade = (table["a"] + table["age"] / 15 + 2 * rng.normal(size=rows)).round()
    return table.assign(grade=grade, y=(grade > 3).astype(int))


ENTITY, TWINS, VALUES = "entity_across_samples", "twins_across_samples", {"task": "regression"}
# Each case: its table, its study's keys, the finding that it needs, and whether that must hold.
FAULTY = {
    "People with 5 rows each, no `entity`": (people, {}, ENTITY, True),
    "The same, known only by age, town and schooling": (
        partial(people, fine=False),
        {},
        ENTITY,
        True,
    ),
    "The same, with `entity` and a random split": (
        partial(people, named=True),
        {"entity": "person"},
        ENTITY,
        True,
    ),
    "The same, with the person's id excluded": (
        partial(people, named=True),
        {"features": {"exclude": "person"}},
        ENTITY,
        True,
    ),
    "Every row three times": (copied, {}, TWINS, True),
    "Every row twice, with a little noise": (partial(copied, noise=0.05, times=2), {}, TWINS, True),
    "A fee filled in for 65% of the events": (fee, {}, "partial_leak", True),
    "The same, with zeros for blanks": (partial(fee, otherwise=0), {}, "partial_leak", True),
    "A case number that few rows have": (case_number, {}, "partial_leak", True),
    "The target is `paid / due < 1`": (paid_and_due, {}, "combined_leak", True),
    "The target is `revenue - cost`": (profit, VALUES, "combined_leak", True),
    "The target is `price * quantity - cost`": (
        partial(profit, by_unit=True),
        VALUES,
        "combined_leak",
        True,
    ),
    "The target is `age >= 18 and citizen`": (eligible, {}, "combined_leak", True),
    "Weights that balance the classes": (balanced, {"weight": "w"}, "weights_follow_target", False),
    "Unsorted dates that carry a trend": (dated, VALUES, "time_ordered", False),
    "Dates that carry a level that rises and falls": (wandering, VALUES, "time_ordered", True),
    "A row number, in a file roughly sorted by the target": (
        sorted_by_target,
        {},
        "identifier_feature",
        True,
    ),
}
SOUND = {
    "An ordinary table": (honest, {}),
    "A small table (100 rows)": (partial(honest, rows=100), {}),
    "An easy table": (partial(honest, signal=12), {}),
    "A rare event": (partial(honest, shift=4.5), {}),
    "Few distinct rows": (few_distinct, {}),
    "Towns that differ a little": (towns, {}),
    "A number that two columns explain to 99%": (precise, VALUES),
    "Dates without a trend": (partial(dated, trend=0), VALUES),
    "Two species that differ in shape (200 rows)": (species, {}),
    "Three species in clusters (300 rows)": (clusters, {"task": "multiclass"}),
    "An excluded column that settles the target (400 rows)": (
        graded,
        {"features": {"exclude": "grade"}},
    ),
}
WATCHED = {code for _make, _keys, code, _holds in FAULTY.values()} | {"duplicates_across_samples"}


def measure(draws):
    report = Report(["Table", "Finding", "Found", "Held"])
    tables, rng = max(draws // 50, 1), np.random.default_rng(0)
    for name, (make, keys, code, holds) in FAULTY.items():
        runs = [audit(audited(make(rng), rng, **keys)) for _ in range(tables)]
        found = np.mean([any(each.code == code for each in run) for run in runs])
        held = np.mean([any(each.holds for each in run) for run in runs])
        report.rows.append([name, f"`{code}`", f"{found:.0%}", f"{held:.0%}"])
        report.require(found >= 0.9 and (held >= 0.9 if holds else not held), f"{name}: missed")
    for name, (make, keys) in SOUND.items():
        runs = [audit(audited(make(rng), rng, **keys)) for _ in range(tables)]
        found = np.mean([any(each.code in WATCHED for each in run) for run in runs])
        held = np.mean([any(each.holds for each in run) for run in runs])
        report.rows.append([name, "any of those", f"{found:.0%}", f"{held:.0%}"])
        report.require(found <= 0.05 and not held, f"{name}: false alarm")
    return report
