"""Building a table from frames, with no file read."""

from lacre.table.building import build
from lacre.table.rows import Sources
from support.tables import study

IN_TIME = {"entity": "unit", "split": {"by": "time", "column": "year"}}


def built(rows, *joined, **keys):
    return build(study(**keys), Sources(rows.reset_index(drop=True), list(joined)))


def cells(column):
    """With None for a blank, so that two lists can be compared."""
    return column.astype(object).where(column.notna(), None).tolist()
