"""A study's `ranking`, applied to its own rows."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from lacre.model.ranking import Competition, Quota
from lacre.study.schema import Study


def quota_of(study: Study) -> Quota | None:
    return Quota(study.ranking.top, tuple(study.ranking.per)) if study.ranking else None


def competition_of(
    study: Study, rows: pd.DataFrame, features: Iterable[str], *, each_period: bool = False
) -> Competition | None:
    """The groups in which the rows are ranked. Ties fall by the ids, or else by the features."""
    if (quota := quota_of(study)) is None:
        return None
    if each_period and study.time_column:
        quota = replace(quota, per=tuple(dict.fromkeys([*quota.per, study.time_column])))
    ids = study.id or dict.fromkeys([*study.entity_columns, *filter(None, [study.time_column])])
    return quota.competition(rows, rows[list(ids or features)])
