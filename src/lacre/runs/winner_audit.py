"""The audit of a run's train and test rows again, now that it has a winner."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.audit.catalogue import findings_about, holding, will_be_retold
from lacre.audit.spells import audit_rows
from lacre.audit.subjects import Audited, AuditedScores
from lacre.judging.metrics import METRICS
from lacre.judging.result import Finding
from lacre.runs import manifests
from lacre.runs.context import Context

_MOST_ROWS = 200_000


def findings_with_scores(context: Context) -> list[Finding]:
    """Repeat the findings on duplicates, shared entities and weights, with their effect on the score."""
    if context.study.split.in_sample or not will_be_retold(context.dataset.findings):
        return []
    return findings_about(_scores(context))


def unused_features(context: Context) -> set[str]:
    used = context.folder.manifest("evaluate", manifests.EvaluateManifest).columns
    return set(context.dataset.features) - {*used, *context.study.as_written(used)}


def repaired_flaw(earlier: Context, today: Context, findings: list[Finding]) -> Finding | None:
    """What today's checks hold against an earlier run's model, and not against today's.

    The earlier run's own rows are audited, since a repair may have removed the evidence from
    today's. Only the columns that today's study trusts are trusted.
    """
    if not earlier.folder.has_done("evaluate") or earlier.study.split.in_sample:
        return None
    if earlier.study.metric and earlier.study.metric not in METRICS:
        # It was a function, which this program has not been given.
        earlier.study = earlier.study.model_copy(update={"metric": None})
    used = set(today.dataset.features) - unused_features(today)
    unused = unused_features(earlier)
    same_rules = earlier.ingested.study_hash == today.ingested.study_hash
    if same_rules and set(earlier.dataset.features) - unused <= used:
        return None
    scores = _scores(earlier)
    features = earlier.study.features.model_copy(update={"trusted": today.study.features.trusted})
    seen = replace(scores.seen, study=earlier.study.model_copy(update={"features": features}))
    before = audit_rows(seen)
    flaws = [each for each in holding(before, unused) if not set(each.columns) <= used]
    if not flaws and will_be_retold(before):
        after, codes = findings_about(replace(scores, seen=seen)), {f.code for f in findings}
        flaws = [each for each in holding(after, unused) if each.code not in codes]
    return flaws[0] if flaws else None


def _scores(context: Context) -> AuditedScores:
    dataset, train, test = context.dataset, context.rows("train"), context.rows("test")
    winner = context.chosen_scores()[0]
    # With resample the winner has scored train and then test, once for each repeat.
    first = len(train) if context.study.resample else 0
    step = (len(train) + len(test)) // _MOST_ROWS + 1
    rows = pd.concat([train.iloc[::step], test.iloc[::step]], ignore_index=True)
    truth = context.spec.task.truth(rows)
    in_train = np.arange(len(rows)) < len(train.iloc[::step])
    seen = Audited(context.study, dataset.target, rows, truth, dataset.features, in_train)
    on_test = winner.take(first + np.arange(0, len(test), step))
    return AuditedScores(seen.screened(dataset.columns.kinds), on_test, context.spec.metric)
