"""The candidates of a study, their folds, and each step's share of the budget."""

from lacre.judging.result import Record
from lacre.learners.catalogue import LEARNERS
from lacre.learners.portfolio import for_series, is_long, portfolio_shares, with_text
from lacre.study.schema import Study
from lacre.study.sections.models import Listed
from lacre.training.lineup import blends, fitted_models, is_tuned, own_models, portfolio_models
from lacre.training.task_spec import TaskSpec

_COLUMNS_A_TEXT = 50
MANY_TEXTS = 40_000


class Plan(Record):
    candidates: dict[str, float]
    """Each candidate's weight in the time for training."""
    parts: int
    folds: int
    """The train rows are cut into `parts`, of which `folds` are held out in turn."""


def make_plan(spec: TaskSpec, rows: int) -> Plan:
    study, columns = spec.study, len(spec.features.types)
    shares = {model.name: _share(model) for model in own_models(study)}
    parts, folds = (5, 5) if rows < 100_000 else (rows // 25_000 + 1, 2)
    kinds = set(spec.features.kinds.values())
    if "text" in kinds and rows >= MANY_TEXTS:
        parts, folds = max(5, rows // 15_000), 1
    portfolio = portfolio_models(study)
    if spec.is_series:
        suited = for_series(len(spec.series_features) < columns)
        shares |= {portfolio[n].name: share for n, share in suited.items() if n in portfolio}
        # Each fold of a forecast must leave out a whole horizon, so few of them fit.
        parts, folds = (4, 1) if rows >= 10_000 else (5, 2)
    elif portfolio:
        rows *= spec.task.copies
        suited = portfolio_shares(rows, columns, study.budget)
        if "text" in kinds:
            suited = with_text(suited, kinds == {"text"}, len(spec.target.classes))
        shares |= {portfolio[name].name: share for name, share in suited.items()}
        parts, folds = _folds(rows, columns + _COLUMNS_A_TEXT * ("text" in kinds), study.budget)
    return Plan(candidates={"baseline": 0.0, **shares}, parts=parts, folds=folds)


def _share(model: Listed) -> float:
    tuning = LEARNERS[model.learner].tuning
    if LEARNERS[model.learner].ready_made:
        return 0.01
    return tuning.share if tuning and is_tuned(model) else 4.0 if model.search else 1.0


def _folds(rows: int, columns: int, budget: float | None) -> tuple[int, int]:
    """The number of folds: many for a small table's steadiness, and few for a large table's speed."""
    if rows >= 60_000:
        return max(6, rows // 20_000), 2
    # Each column has a cost of its own, which is about that of 200 of its cells.
    hurried = budget is not None and max(rows, 200) * columns > 25_000 * budget
    if is_long(budget, rows) and not hurried:
        return (8, 8) if rows < 6_000 else (5, 5) if rows < 15_000 else (4, 4)
    if rows >= 15_000 or hurried:
        return 5, 2 if hurried or budget else 4
    if budget is not None and (budget < 20 or rows * columns > 250 * budget):
        # Each fold costs some hundredths of a second, however few its rows.
        return 4, 4 if budget >= 8 else 2
    return (8, 8) if rows < 2_000 else (6, 6) if rows < 6_000 else (4, 4)


def waiting_time(study: Study, overhead: float, features: float = 0.0) -> float:
    """What the budget is charged for the work around the fits, of which about half is to come.

    The seconds for automatic `features` come on top, but some time is always left for the fits.
    """
    budget = study.budget or 0
    return min(min(2 * overhead, budget / 3) + features, 0.7 * budget)


def allowance(study: Study, step: str, spent: float) -> float | None:
    """The seconds for a step: its part of what the steps before it have left."""
    if study.budget is None:
        return None
    refits = not study.split.in_sample and study.refit is not False
    weight = 0.8 if blends(study) or any(map(is_tuned, fitted_models(study))) else 0.3
    steps = {
        "train": 3.0 if study.resample else 1.0,
        "refit": weight * refits,
        "learning_curve": 1.0 * study.learning_curve,
        "backtest": 1.0 * bool(study.backtest),
        "refit_all": weight * (study.refit == "all" and refits),
    }
    remaining = list(steps.values())[list(steps).index(step) :]
    return max(study.budget - spent, 0) * remaining[0] / (sum(remaining) or 1)


def candidate_allowance(
    study: Study,
    plan: Plan,
    name: str,
    spent: dict[str, float],
    choosing: float = 0.0,
    waiting: float = 0.0,
) -> float | None:
    """A candidate's seconds: its share of what the finished candidates have left.

    `choosing` is the time that this task has just spent on `features.select`, and `waiting` is the
    run's `waiting_time`.
    """
    total = allowance(study, "train", waiting)
    if total is None:
        return None
    to_come = sum(share for other, share in plan.candidates.items() if other not in spent)
    return max(total - sum(spent.values()) - choosing, 0) * plan.candidates[name] / (to_come or 1)
