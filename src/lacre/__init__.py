"""Lacre: one study in; an honest score and a registered model out.

Names load on first use, so that parsing a DAG or printing `--help` imports nothing heavy.
"""

import importlib
from typing import TYPE_CHECKING, Any

from lacre.version import __version__

if TYPE_CHECKING:
    from lacre.actions.check import Check
    from lacre.actions.export import export
    from lacre.actions.prune import prune
    from lacre.actions.versions import history, promote, rollback
    from lacre.api import check, predict, run, score
    from lacre.judging.metrics import Metric
    from lacre.judging.result import Result
    from lacre.learners.catalogue import Learner
    from lacre.study.errors import StudyError
    from lacre.study.schema import Study

__all__ = [
    "Check",
    "Learner",
    "Metric",
    "Result",
    "Study",
    "StudyError",
    "__version__",
    "check",
    "export",
    "history",
    "predict",
    "promote",
    "prune",
    "rollback",
    "run",
    "score",
]

_HOMES = {
    "actions.check": ["Check"],
    "actions.export": ["export"],
    "actions.prune": ["prune"],
    "actions.versions": ["history", "promote", "rollback"],
    "api": ["check", "predict", "run", "score"],
    "judging.metrics": ["Metric"],
    "judging.result": ["Result"],
    "learners.catalogue": ["Learner"],
    "study.errors": ["StudyError"],
    "study.schema": ["Study"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"lacre.{module}"), name)
    raise AttributeError(f"module 'lacre' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
