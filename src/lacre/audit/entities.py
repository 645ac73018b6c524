"""People, places or firms with rows in both train and test, whom a model may simply remember."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.audit.catalogue import Notice, check, once_per_subject
from lacre.audit.entity_search import Grouping, likely_entities
from lacre.audit.inflation import can_be_scored, score_falls, scores_in_words
from lacre.audit.simple_models import HonestPredictions, predict_as_new
from lacre.audit.study_lines import splitting_by, trusting
from lacre.audit.subjects import Audited, AuditedScores
from lacre.columns.errors import listing
from lacre.columns.keys import group_hashes
from lacre.samples.splits import split_of
from lacre.study.language import _, percent


@dataclass(frozen=True)
class SharedEntity:
    grouping: Grouping
    known: np.ndarray
    """For each test row, whether its entity has a row in train."""
    as_new: HonestPredictions | None
    """None if remembering the entities would do little for a model."""


@check("entity_across_samples", about=Audited)
def entities_before_training(seen: Audited) -> Iterator[Notice]:
    if shared := shared_entity(seen):
        yield _notice(seen, shared)


@check("entity_across_samples", about=AuditedScores, holds=True, retells=True)
def score_on_new_entities(scores: AuditedScores) -> Iterator[Notice]:
    seen, test = scores.seen, scores.test
    shared = shared_entity(seen)
    if not shared or not (as_new := shared.as_new):
        return
    honest = test.take(np.flatnonzero(~shared.known))
    words = {"everywhere": scores_in_words(test, scores.metric)}
    if can_be_scored(honest, 100):
        both = _(
            "On all test rows the winner scores {everywhere}. On the {rows} whose case is not in "
            "train, it scores {alone}.",
            rows=len(honest.truth),
            alone=scores_in_words(honest, scores.metric),
            **words,
        )
    else:
        honest = as_new.beside_winner(scores)[1]
        both = _(
            "On the test rows the winner scores {everywhere}. A simple model that saw no row of "
            "the same case scores {alone}.",
            alone=scores_in_words(honest, scores.metric),
            **words,
        )
    notice = _notice(seen, shared)
    yield replace(notice, message=f"{notice.message} {both}", excused=not score_falls(test, honest))


def _notice(seen: Audited, shared: SharedEntity) -> Notice:
    key, columns = shared.grouping.key, shared.grouping.columns
    message = _(
        "Rows that share {columns} seem to belong to one case, such as a person or a place, and "
        "{share} of the test rows belong to a case that is also in train.",
        columns=listing(columns),
        share=percent(shared.known.mean()),
    )
    if shared.as_new:
        message += " " + _("A model can score well on them just by remembering each case.")
    remedy = _(
        "To learn how the model does on new cases, use `{split}`. If it will only ever predict "
        "cases that it already knows, say so with `{trust}`.",
        split=splitting_by("group", key),
        trust=trusting(seen.study, key),
    )
    return Notice(message, columns, remedy)


@once_per_subject
def shared_entity(seen: Audited) -> SharedEntity | None:
    """The entity that train and test share, if any. A time split is meant to share its entities."""
    if split_of(seen.study).forward or seen.in_train.all():
        return None
    declared, harmless = seen.study.entity_columns, None
    if declared and not set(declared) <= set(seen.study.features.trusted):
        codes = pd.factorize(group_hashes(seen.rows, declared))[0]
        harmless = _examine(seen, Grouping(declared, declared, codes))
        if harmless and harmless.as_new:
            return harmless
    for grouping in likely_entities(seen)[:2]:
        if (shared := _examine(seen, grouping)) and shared.as_new:
            return shared
    return harmless


def _examine(seen: Audited, grouping: Grouping) -> SharedEntity | None:
    codes = grouping.codes
    known = np.isin(codes[~seen.in_train], codes[seen.in_train])
    if not known.any():
        return None
    return SharedEntity(
        grouping, known, predict_as_new(seen, codes) if known.mean() >= 0.2 else None
    )
