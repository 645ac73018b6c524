"""What reading learned about a table, besides its cells."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

from lacre.audit.reading import Adjusted
from lacre.columns.names import fold
from lacre.columns.spelling import PLAIN, Spelling


class Provenance(Adjusted):
    spelling: Spelling = PLAIN
    absent: list[str] = []
    """Columns that some file of a glob lacks."""
    labelled: list[str] = []
    """Columns that the source declares to be categories."""
    variable_labels: dict[str, str] = {}
    """What the source says about a column, such as the question that a survey asked."""
    read_by: str = ""
    """The release that read a study's sources; blank before 0.3.0."""

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The same, with some columns under other names."""
        folded = {fold(old): fold(new) for old, new in names.items()}
        spelt = self.spelling.columns and {
            folded.get(n, n): c for n, c in self.spelling.columns.items()
        }
        update = {
            "spelling": replace(self.spelling, columns=spelt),
            "absent": [names.get(name, name) for name in self.absent],
            "labelled": [names.get(name, name) for name in self.labelled],
            "variable_labels": {names.get(n, n): text for n, text in self.variable_labels.items()},
            "adjustments": [
                each.model_copy(update={"column": names.get(each.column or "", each.column)})
                for each in self.adjustments
            ],
        }
        return self.model_copy(update=update)
