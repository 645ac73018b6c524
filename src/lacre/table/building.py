"""Building a study's table from its sources."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lacre.columns.target import Target
from lacre.columns.text import cell_text
from lacre.model.row_steps import RowSteps
from lacre.study.schema import Study
from lacre.table.builder import TableBuilder
from lacre.table.built import Built, DelayedHistory, Remark, Sources, UnmatchedRows
from lacre.table.filters import filtered_columns, idle_filters


def build(
    study: Study, sources: Sources, earlier: Target | None = None, *, for_cleaning: bool = False
) -> Built:
    """`earlier` is the target as a run or a model has decided it already.

    `for_cleaning` builds only the columns that decide which rows take part.
    """
    builder = TableBuilder(study, sources, earlier)
    lineage = builder.lineage
    deciding = [study.target, *study.id, *study.split.column, *filter(None, [study.weight])]
    names = deciding if for_cleaning else list(lineage.origins)
    idle = [
        remark
        for name in filtered_columns(study)
        for remark in idle_filters(study, name, builder.column(name))
    ]
    rows, wanted = builder.frame(names), builder.wanted()
    labels, event = builder.today, None
    if study.now_column:
        labels, event = builder.future()
        rows[study.target] = labels = labels.set_axis(rows.index)
    return Built(
        rows=rows,
        inputs=pd.DataFrame({name: builder.unrecoded(name) for name in names}, copy=False),
        raw=sources.rows,
        labels=labels,
        today=builder.today,
        event=event,
        wanted=wanted,
        copies=builder.copies,
        steps=RowSteps(builder.steps) if builder.steps else None,
        from_target=lineage.from_target,
        beside_target=lineage.beside_target,
        operands=list(builder.operands),
        remarks=[] if for_cleaning else [*idle, *_remarks(builder, wanted)],
    )


def _remarks(builder: TableBuilder, wanted: np.ndarray) -> Iterator[Remark]:
    for table in builder.joined:
        if len(lost := np.flatnonzero(wanted & (builder.matches(table) < 0))):
            keys = builder.frame(table.our_keys).iloc[lost].astype(object)
            commonest = keys.value_counts(dropna=False).index[:5]
            examples = [
                " / ".join("" if pd.isna(v) else cell_text(v) for v in k) for k in commonest
            ]
            yield UnmatchedRows(
                table.key, table.our_keys, table.columns, len(lost), int(wanted.sum()), examples
            )
    yield from builder.remarks
    study, lineage = builder.study, builder.lineage
    asked = {
        **study.lag_columns,
        **{name: (entry.column, 1) for name, entry in study.features.history.items()},
    }
    if delayed := [name for name, (source, back) in asked.items() if back < lineage.delay(source)]:
        yield DelayedHistory(delayed, study.horizon)
