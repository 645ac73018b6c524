"""The audit of one table, without a run: a random split, and a forest in the winner's place."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from lacre import Study
from lacre.audit.catalogue import findings_about, merged, will_be_retold
from lacre.audit.subjects import Audited, AuditedScores
from lacre.columns.target import Target
from lacre.judging.metrics import METRICS
from lacre.judging.scored import Scored
from lacre.tasks.task import task_of


def audited(rows, rng, target="y", task="binary", **keys):
    study = Study(target=target, **keys)
    labels = rows[target]
    if task == "regression":
        truth, classes = labels.to_numpy(float), []
    else:
        truth, classes = pd.factorize(labels, sort=True)
    roles = {target, study.weight, *study.entity, *study.features.exclude}
    features = [name for name in rows if name not in roles]
    in_train = rng.random(len(rows)) < 7 / 9
    return Audited(study, Target(target, task, list(classes)), rows, truth, features, in_train)


def forest_scores(seen):
    """A forest remembers rows as well as any model does."""
    table = seen.rows[seen.features].apply(
        lambda column: column if column.dtype.kind in "fi" else pd.factorize(column, sort=True)[0]
    )
    train, test = seen.in_train, ~seen.in_train
    weight = seen.rows[seen.study.weight].to_numpy() if seen.study.weight else np.ones(len(train))
    kind = RandomForestClassifier if seen.target.classes else RandomForestRegressor
    forest = kind(40, max_features="sqrt", random_state=0).fit(table[train], seen.truth[train])
    if not seen.target.classes:
        return Scored(task_of(seen.target), seen.truth[test], forest.predict(table[test]))
    chances = np.full((test.sum(), len(seen.target.classes)), 0.01)
    chances[:, forest.classes_] += forest.predict_proba(table[test])
    threshold = 0.5 if seen.target.task == "binary" else None
    return Scored(
        task_of(seen.target),
        seen.truth[test],
        chances / chances.sum(axis=1)[:, None],
        threshold,
        weight[test],
    )


def audit(seen):
    """The findings of a run."""
    before = findings_about(seen)
    if not will_be_retold(before):
        return before
    metric = METRICS[task_of(seen.target).default_metric]
    return merged(before, findings_about(AuditedScores(seen, forest_scores(seen), metric)))
