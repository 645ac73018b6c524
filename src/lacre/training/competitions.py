"""A study's `ranking`, applied to its own rows."""

from collections.abc import Iterable

import pandas as pd

from lacre.model.ranking import Competition, Quota
from lacre.study.schema import Study


def quota_of(study: Study) -> Quota | None:
    return Quota(study.ranking.top, tuple(study.ranking.per)) if study.ranking else None


def competition_of(study: Study, rows: pd.DataFrame, features: Iterable[str]) -> Competition | None:
    """Ties fall as they do in the registered model: by the rows' ids, or else their features."""
    if (quota := quota_of(study)) is None:
        return None
    ids = study.id or dict.fromkeys([*study.entity_columns, *filter(None, [study.time_column])])
    return quota.competition(rows, rows[list(ids or features)])
