"""What reading learned about a table, besides its cells."""

from lacre.columns.types import PLAIN, Spelling
from lacre.judging.result import Record


class Provenance(Record):
    """What reading learned about a table, besides its cells."""

    spelling: Spelling = PLAIN
    absent: list[str] = []
    """Columns that some file of a glob lacks."""
    labelled: list[str] = []
    """Columns that the source declares to be categories."""
