"""Two or three columns that give the target away together, as `revenue` and `cost` do a profit.

A table may be honestly easy, so doing very well is not enough. The columns must reproduce the
target all but exactly, by a simple rule, where none of them comes near it alone.
"""

from collections.abc import Iterator

import numpy as np

from lacre.audit.catalogue import Notice, check
from lacre.audit.leak_rules import FEWEST_ROWS, formulas_for_values, rules_for_classes
from lacre.audit.leaks import enough_rows, leak_remedy, leaking
from lacre.audit.points import numbers_of
from lacre.audit.subjects import Audited
from lacre.columns.errors import listing
from lacre.study.language import _

MOST_ROWS = 2000


@check("combined_leak", about=Audited, holds=True)
def combined_leak(seen: Audited) -> Iterator[Notice]:
    rows, alone = enough_rows(seen.task.groups(seen.truth), MOST_ROWS), leaking(seen)
    names = [name for name in seen.features if name not in alone]
    if len(names) < 2 or len(rows) < FEWEST_ROWS:
        return
    table, truth = seen.rows[names].iloc[rows], seen.truth[rows]
    numbers = np.column_stack([numbers_of(table[name]) for name in names])
    with np.errstate(all="ignore"):
        if not seen.target.classes:
            found = list(formulas_for_values(numbers, truth))
        else:
            truth = np.unique(truth, return_inverse=True)[1]
            found = rules_for_classes(table, numbers, truth)
    if not found:
        return
    fewest = min(found, key=len)
    columns = [names[place] for place in sorted(fewest)]
    if suspects := [name for name in columns if name in seen.suspects]:
        message = _(
            "Together, {columns} give the target away: a simple rule on them, such as a "
            "difference or a ratio, reproduces it almost exactly. The target was probably "
            "computed from them.",
            columns=listing(columns),
        )
        yield Notice(message, columns, leak_remedy(seen.study, suspects))
