"""The champion, scored beside the challenger on rows that it has never seen."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.columns.target import UNSEEN_CLASS, Target, label_key
from lacre.columns.types import PLAIN
from lacre.judging.scored import Scored
from lacre.judging.verdict import ChampionComparison
from lacre.records.moves import Champion
from lacre.records.registry import Registry
from lacre.stages.context import Context
from lacre.study.errors import StudyError, listing
from lacre.study.language import _


def contest(
    context: Context, target: Target, rows: pd.DataFrame, keys: np.ndarray, challenger: Scored
) -> ChampionComparison | None:
    registry = Registry(context.store.study)
    version = Champion(context.store, registry).current()
    if version is None:
        return None
    try:
        champion = registry.load(version, sealed=True)
        if not _same_question(champion.model.target, target):
            return ChampionComparison(version, obstacle=_("it predicts another target"))
        fresh = np.flatnonzero(~np.isin(keys, champion.seen))
        if not len(fresh):
            return ChampionComparison(
                version, obstacle=_("it learned from, or was chosen on, all of these rows")
            )
        typed, strange = champion.model.typed(rows.iloc[fresh], PLAIN)
    except StudyError as error:
        return ChampionComparison(
            version, obstacle=_("it cannot score these rows ({why})", why=str(error).rstrip("."))
        )
    kinds = champion.model.features.kinds
    if lost := [
        n for n, count in strange.items() if count > len(fresh) / 2 and kinds[n] != "category"
    ]:
        return ChampionComparison(
            version, obstacle=_("it cannot read {columns}", columns=listing(lost))
        )
    scores = champion.model.scores(typed)
    if target.task == "multiclass":
        theirs = champion.model.target.encode(pd.Series(target.classes))
        scores = np.where(theirs >= 0, scores[:, theirs], UNSEEN_CLASS)
        scores = scores / scores.sum(axis=1, keepdims=True)
    # With resample, the challenger has scored each row once a repeat.
    starts = np.arange(0, len(challenger.truth), len(rows))
    ours = challenger.take((starts[:, None] + fresh).ravel())
    predicted = np.concatenate([scores] * len(starts))
    return ChampionComparison(
        version, ours, replace(ours, predicted=predicted, threshold=champion.model.threshold)
    )


def _same_question(theirs: Target, ours: Target) -> bool:
    def question(target: Target) -> tuple[object, ...]:
        merged = {label_key(label) for label in target.merged}
        return label_key(target.name), target.task, label_key(target.positive), merged

    return question(theirs) == question(ours)
