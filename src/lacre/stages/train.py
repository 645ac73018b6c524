"""Fit one candidate, or take its fit from an exploration of the same study and rows."""

import math
import secrets
import time
from dataclasses import replace

import numpy as np

from lacre.audit.fitting import reason
from lacre.learners.catalogue import LEARNERS
from lacre.learners.deadline import Unsuitable
from lacre.records.study_store import explorations
from lacre.runs.context import Context
from lacre.runs.manifests import TrainManifest as Manifest
from lacre.training.candidates import TrainingData, folds_for, outer_folds, train_candidate
from lacre.training.lineup import fitted_models
from lacre.training.planning import candidate_allowance
from lacre.training.selection import ColumnChooser

_CHOSEN = "work/chosen_columns.pkl"


def run(context: Context, candidate: int) -> Manifest:
    if reused := _reused_fit(context):
        return reused
    plan = context.split.plan
    name = list(plan.candidates)[candidate]
    child = context.start_child(name)
    with context.all_cores():
        data, choosing = _training_data(context), 0.0
        if context.study.features.select and name != "baseline":
            data, choosing = _with_chosen_columns(context, data)
        spent = {done.name: done.seconds for done in context.trained()}
        seconds = candidate_allowance(
            context.study, plan, name, spent, choosing, context.waiting_time()
        )
        start = time.perf_counter()
        try:
            trained = train_candidate(data, name, seconds)
        except Unsuitable as error:
            used = min(time.perf_counter() - start, math.inf if seconds is None else seconds)
            why = reason(str(error))
            manifest = Manifest(
                name=name, file=None, left_out=why, seconds=used + choosing, mlflow_run_id=child
            )
        else:
            # Each try has a file of its own, so one that was given up for dead can spoil nothing.
            file = f"work/candidate-{candidate}-{secrets.token_hex(4)}.pkl"
            context.folder.pickle(file, trained)
            used = trained.seconds + choosing
            manifest = Manifest(
                name=name, file=file, seconds=used, mlflow_run_id=child, features=trained.columns
            )
    if manifest.left_out:
        context.tracker.log(child, tags={"left_out": manifest.left_out})
    context.tracker.end(child, "FAILED" if manifest.left_out else "FINISHED")
    return manifest


def _training_data(context: Context) -> TrainingData:
    spec, dataset = context.spec, context.dataset
    train = spec.examples(context.rows("train"))
    both = spec.examples(context.rows("train", "test")) if context.study.resample else None
    shared = [name for name in dataset.features if name not in dataset.reserved]
    folds = folds_for(spec, context.split.plan, train)
    return TrainingData(spec, train, folds, both, shared if dataset.reserved and shared else None)


def _with_chosen_columns(context: Context, data: TrainingData) -> tuple[TrainingData, float]:
    """The data with the columns of `features.select`, and the seconds that choosing them took here."""
    if context.folder.reading(_CHOSEN).exists():
        return replace(data, chosen=context.folder.unpickle(_CHOSEN)), 0.0
    study, both, start = context.study, data.both, time.perf_counter()
    additive = all(LEARNERS[m.learner].additive for m in fitted_models(study) if not m.columns)
    chosen = ColumnChooser(study.features.most_selected, additive, study.seed, study.budget).choose(
        data.train.only(data.shared),
        data.folds,
        both and both.only(data.shared),
        [fold for folds in outer_folds(data.spec, both) for fold in folds] if both else [],
    )
    context.folder.pickle(_CHOSEN, chosen)
    return replace(data, chosen=chosen), time.perf_counter() - start


def _reused_fit(context: Context) -> Manifest | None:
    """This task's manifest, with its file copied here, if an exploration has done the same fit."""
    if context.intent.force:
        return None
    for explored in reversed(explorations(context.store)):
        earlier = Context(context.store.study, explored.run, None)
        same = explored.fingerprint == context.ingested.fingerprint
        if not (same and earlier.folder.has_done(context.task) and _same_deal(context, earlier)):
            continue
        done = earlier.folder.manifest(context.task, Manifest)
        if done.file is None:
            return None
        context.folder.writing(done.file).write(earlier.folder.reading(done.file).read())
        child = context.start_child(done.name)
        context.tracker.log(child, tags={"reused_from": explored.run})
        context.tracker.end(child, "FINISHED")
        return done.model_copy(update={"mlflow_run_id": child})
    return None


def _same_deal(ours: Context, theirs: Context) -> bool:
    """Whether two runs have the same samples, target and plan, which runs between them may change."""
    same_rows = all(
        np.array_equal(ours.keys(name), theirs.keys(name)) for name in ("train", "test")
    )
    same_target = ours.dataset.target == theirs.dataset.target
    same_target &= ours.dataset.encoder == theirs.dataset.encoder
    same_features = ours.dataset.auto_features == theirs.dataset.auto_features
    return same_rows and same_target and same_features and ours.split.plan == theirs.split.plan
