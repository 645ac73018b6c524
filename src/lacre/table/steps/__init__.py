"""The steps that make a table's columns. Each file here holds one kind, which is found by itself."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, ClassVar

from lacre.columns.errors import StudyError
from lacre.model.problems import Cause
from lacre.model.row_steps import Made, RowStep
from lacre.study.schema import Study
from lacre.table.remarks import Remark

if TYPE_CHECKING:
    from lacre.table.rows import Rows, StudyRows


KINDS: list[type["Step"]] = []


class Step(ABC):
    """It takes whatever it must learn from `own`, the study's rows, and then serves any rows."""

    place: ClassVar[int] = 100
    """Where its columns stand among the built ones."""
    is_feature: ClassVar[bool] = True
    """Whether its columns are features even when `features.include` does not name them."""
    over_time: ClassVar[bool] = False
    """Whether it looks beyond the row, at other times."""
    cause: ClassVar[Cause] = "lookup"
    """What the column `problem` says of a row for which it fails."""

    def __init_subclass__(cls) -> None:
        if Step in cls.__bases__:
            KINDS.append(cls)

    def __init__(self, own: "StudyRows", name: str, key: str) -> None:
        self.own, self.study, self.name, self.key = own, own.study, name, key
        self.looks_back_at: list[str] = []
        """The columns of the study's own rows whose known values it copies or sums up."""

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        """Each column that this kind of step computes for a study, with the key that asks for it."""
        return {}

    @classmethod
    def all_in(cls, own: "StudyRows") -> list["Step"]:
        return [cls(own, name, key) for name, key in cls.names(own.study).items()]

    def bind(self, columns: list[str]) -> None:  # noqa: B027
        """Take note of all the table's names, before `inputs` is asked for."""

    def fault(self, why: str) -> StudyError:
        return StudyError(f"{self.key}: {why}")

    def clash(self, names: str) -> str:
        return f"{self.key} would make {names}, which is already a column."

    @property
    def outputs(self) -> list[str]:
        return [self.name]

    @property
    def applies(self) -> bool:
        """False where the table turns out to have no use for it, which a study alone cannot tell."""
        return True

    @property
    @abstractmethod
    def inputs(self) -> list[str]:
        """The columns that it reads in the row itself."""

    @abstractmethod
    def transform(self, rows: "Rows") -> Made:
        """Its columns, for the study's rows and for new ones alike."""

    def remarks(self) -> Iterator[Remark]:
        """What the audit should know of how it went on the study's rows."""
        return iter(())

    @property
    def portable(self) -> RowStep | None:
        """The step as a model carries it, if it needs no source."""
        return None


@cache
def _import_all() -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")


def step_kinds() -> list[type[Step]]:
    _import_all()
    return sorted(KINDS, key=lambda kind: kind.place)


def built_columns(study: Study) -> dict[str, str]:
    """Each column that Lacre computes, with the key that asks for it."""
    return {name: key for kind in step_kinds() for name, key in kind.names(study).items()}


def built_features(study: Study) -> list[str]:
    return [name for kind in step_kinds() if kind.is_feature for name in kind.names(study)]


def builds(study: Study) -> bool:
    """Whether the table's columns differ from the source's."""
    return bool(built_columns(study) or study.recode or study.data.join or study.events)
