"""Checks on the rows before any training. They are never shown the validation sample."""

from collections.abc import Iterator

import pandas as pd

from lacre.audit.catalogue import Notice, check, findings_about
from lacre.audit.column_roles import looks_like_id, looks_like_time
from lacre.audit.subjects import Audited
from lacre.columns.fingerprints import row_hashes
from lacre.study.errors import listing
from lacre.study.language import _, percent

__all__ = ["Audited", "audit", "looks_like_id", "looks_like_time"]
audit = findings_about


@check("duplicates_across_samples", about=Audited)
def duplicates(seen: Audited) -> Iterator[Notice]:
    if seen.in_train.all():
        return
    hashes = pd.Series(row_hashes(seen.rows, [*seen.features, seen.target.name]))
    copies = int(hashes[~seen.in_train].isin(hashes[seen.in_train]).sum())
    if copies:
        yield Notice(
            message=_(
                "{count} test rows ({share}) repeat a train row in every feature and the target.",
                count=copies,
                share=percent(copies / (~seen.in_train).sum()),
            ),
            remedy=_(
                "If they are copies of one record, set clean.drop_duplicates or split by group. "
                "If different cases merely look alike, nothing is wrong."
            ),
        )


@check("entity_across_samples", about=Audited)
def entities(seen: Audited) -> Iterator[Notice]:
    columns = seen.study.entity_columns
    if not columns or seen.study.split.by in ("time", "none"):
        return
    entity = pd.Series(row_hashes(seen.rows, columns))
    if shared := len(set(entity[seen.in_train]) & set(entity[~seen.in_train])):
        yield Notice(
            columns=columns,
            message=_(
                "{count} values of {columns} have rows in both train and test.",
                count=shared,
                columns=listing(columns),
            ),
            remedy=_("To learn how the model does on new ones, set split.by: group."),
        )
