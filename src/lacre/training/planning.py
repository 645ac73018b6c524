"""The candidates of a study, their folds, and each step's share of the budget."""

from lacre.judging.result import Record
from lacre.learners.portfolio import members_for
from lacre.study.schema import Study
from lacre.training.task_spec import TaskSpec


class Plan(Record):
    candidates: dict[str, float]
    """Each candidate's weight in the time for training."""
    parts: int
    folds: int
    """The train rows are cut into `parts`, of which `folds` are held out in turn."""


def make_plan(spec: TaskSpec, rows: int) -> Plan:
    study, columns = spec.study, len(spec.features.types)
    if study.models:
        shares = {m.name: 4.0 if m.search else 1.0 for m in study.models if m.learner != "baseline"}
        parts, folds = (5, 5) if rows < 100_000 else (rows // 25_000 + 1, 2)
    else:
        shares = members_for(rows, columns, study.budget)
        parts, folds = _folds(rows, columns, study.budget)
    return Plan(candidates={"baseline": 0.0, **shares}, parts=parts, folds=folds)


def _folds(rows: int, columns: int, budget: float | None) -> tuple[int, int]:
    """Many folds steady a small table's blend; a large table needs the time more."""
    if rows >= 60_000:
        return max(6, rows // 20_000), 2
    hurried = budget is not None and rows * columns > 25_000 * budget
    if rows >= 15_000 or hurried:
        return 5, 2 if hurried or budget else 4
    if budget is not None and budget < 8:
        # Each fold costs some hundredths of a second, however few its rows.
        return 4, 4 if budget >= 5 else 2
    return (8, 8) if rows < 2_000 else (6, 6) if rows < 6_000 else (4, 4)


def allowance(study: Study, step: str, spent: float) -> float | None:
    """The seconds for a step: its part of what the steps before it have left."""
    if study.budget is None:
        return None
    refits = study.split.by != "none" and study.refit is not False
    weight = 0.3 if study.models else 0.8
    steps = {
        "train": 3.0 if study.resample else 1.0,
        "refit": weight * refits,
        "backtest": 1.0 * bool(study.backtest),
        "refit_all": weight * (study.refit == "all" and study.split.by != "none"),
    }
    remaining = list(steps.values())[list(steps).index(step) :]
    return max(study.budget - spent, 0) * remaining[0] / (sum(remaining) or 1)


def candidate_allowance(
    study: Study, plan: Plan, name: str, spent: dict[str, float]
) -> float | None:
    """What finished candidates did not use is shared among the rest, in any order of running."""
    total = allowance(study, "train", 0)
    if total is None:
        return None
    waiting = sum(share for other, share in plan.candidates.items() if other not in spent)
    return max(total - sum(spent.values()), 0) * plan.candidates[name] / (waiting or 1)
