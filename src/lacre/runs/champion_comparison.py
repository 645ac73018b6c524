"""The champion, scored beside the challenger on rows that it has never seen."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from lacre.columns.errors import StudyError, listing
from lacre.columns.target import Target, label_key
from lacre.columns.text import cell_text
from lacre.columns.types import PLAIN
from lacre.columns.values import holds
from lacre.judging.challenge import (
    Anchor,
    ChampionComparison,
    against_champion,
    beats_anchor,
    wear_of,
)
from lacre.judging.result import Finding
from lacre.judging.rulings import PASS
from lacre.judging.scored import Scored
from lacre.model.model import Model
from lacre.reading.percentages import as_learned
from lacre.records.gate_store import GateStore
from lacre.records.moves import Champion
from lacre.records.registered import Registered
from lacre.records.registry import Registry
from lacre.runs.context import Context
from lacre.runs.frozen_sources import frozen_sources
from lacre.runs.winner_audit import repaired_flaw, unused_features
from lacre.study.language import _
from lacre.study.schema import Study
from lacre.study.secrets import redact
from lacre.study.sections.table import Features
from lacre.table.labels import blank_words
from lacre.table.lookups import Lookups
from lacre.table.rows import Decided
from lacre.tasks.task import task_of


@dataclass(frozen=True)
class Challenger:
    """Today's winner on the rows that the verdict rests on."""

    target: Target
    rows: pd.DataFrame
    """From before `recode` and `derive`, which each version does in its own way."""
    keys: np.ndarray
    scored: Scored
    baseline: Scored
    findings: list[Finding]


@dataclass(frozen=True)
class _Meeting:
    """A registered version and the challenger, on the rows that neither has seen."""

    keys: np.ndarray
    ours: Scored
    theirs: Scored
    baseline: Scored


class _CannotMeet(Exception):
    pass


def contest(context: Context, challenger: Challenger) -> ChampionComparison | None:
    registry = Registry(context.store.study)
    version = Champion(context.store, registry).current()
    if version is None:
        return None
    try:
        champion = _load(registry, version)
    except _CannotMeet as why:
        return ChampionComparison(version, obstacle=str(why))
    if misread := _misread_target(context.study, champion.model, challenger.target):
        return ChampionComparison(version, flaw=misread)
    if not _same_question(champion.model, challenger.target):
        return ChampionComparison(version, obstacle=_("it predicts another target"))
    earlier = Context(context.store.study, champion.run, context.task)
    if earlier.folder.has_done("ingest") and earlier.study.forecast != context.study.forecast:
        return ChampionComparison(version, obstacle=_("it was made under another `forecast`"))
    if earlier.folder.has_done("ingest") and earlier.study.outcome != context.study.outcome:
        return ChampionComparison(version, obstacle=_("it predicts another target"))
    try:
        found = _compared(context, registry, champion, challenger)
    except _CannotMeet as why:
        found = ChampionComparison(version, obstacle=str(why))
    if against_champion(context.spec.metric, found, context.study.promotion)[0] == PASS:
        return found
    flaw = repaired_flaw(earlier, context, challenger.findings)
    return replace(found, flaw=flaw.message) if flaw else found


def hand_on_anchor(context: Context, promoted: ChampionComparison) -> None:
    """Record that the anchor stays, if the promoted model did not beat it."""
    if promoted.anchor and not beats_anchor(context.spec.metric, promoted):
        GateStore(context.store).keep_anchor(context.run, promoted.anchor.version)


def _compared(
    context: Context, registry: Registry, champion: Registered, challenger: Challenger
) -> ChampionComparison:
    met, gate, wear = _meet(context, champion, challenger), GateStore(context.store), 0.0
    if not np.array_equal(met.ours.predicted, met.theirs.predicted):
        wear = wear_of(met.keys, gate.challenge(champion.version, met.keys, met.ours.predicted))
    used = set(context.dataset.features) - unused_features(context)
    left_out = tuple(name for name in champion.model.features.types if name not in used)
    found = ChampionComparison(champion.version, met.ours, met.theirs, wear=wear, left_out=left_out)
    if context.study.promotion != "not_worse":
        return found
    version = champion.version
    if earlier := gate.anchor_of(champion.run):
        # An anchor that can no longer be met passes its role to the champion.
        with suppress(_CannotMeet):
            met, version = _meet(context, _load(registry, earlier), challenger), earlier
    anchor = Anchor(version, met.ours, met.theirs, met.baseline, context.study.gate.margin)
    before = gate.shortfalls(version, context.run, anchor.shortfall(context.spec.metric))
    return replace(found, anchor=replace(anchor, earlier=tuple(before)))


def _load(registry: Registry, version: int) -> Registered:
    try:
        return registry.load(version, sealed=True)
    except Exception as error:  # a damaged file or a missing library can raise anything
        raise _CannotMeet(_("it cannot be loaded ({why})", why=_cause(error))) from error


def _meet(context: Context, registered: Registered, challenger: Challenger) -> _Meeting:
    model, rows = _taking_groups(context, registered.model), challenger.rows
    fresh = np.flatnonzero(~np.isin(challenger.keys, registered.seen))
    if not len(fresh):
        raise _CannotMeet(_("it learned from, or was chosen on, all of these rows"))
    rows = as_learned(rows, context.dataset.columns.spelling, model.features.spelling)
    try:
        typed, strange = model.typed(
            model.built(_with_own_history(context, registered, rows.iloc[fresh]), PLAIN), PLAIN
        )
        scores = model.scores(typed)
    except Exception as error:  # as may a model that another version of a library stored
        raise _CannotMeet(_("it cannot score these rows ({why})", why=_cause(error))) from error
    kinds = model.features.kinds
    if lost := [n for n, bad in strange.items() if bad > len(fresh) / 2 and kinds[n] != "category"]:
        raise _CannotMeet(_("it cannot read {columns}", columns=listing(lost)))
    task, their_task = challenger.scored.task, model.task
    scores = task.adopt(scores, their_task)
    threshold = np.nextafter(0.5, 1) if task.is_opposite_of(their_task) else model.threshold
    # With resample, the challenger has scored each row once a repeat.
    starts = np.arange(0, len(challenger.scored.truth), len(rows))
    places = (starts[:, None] + fresh).ravel()
    ours, predicted = challenger.scored.take(places), np.concatenate([scores] * len(starts))
    return _Meeting(
        challenger.keys[fresh],
        ours,
        replace(ours, predicted=predicted, threshold=threshold),
        challenger.baseline.take(places),
    )


def _taking_groups(context: Context, model: Model) -> Model:
    """A summary that today's study makes too is taken as made, since rows without a target count."""
    ours = context.dataset.steps.summaries if context.dataset.steps else []
    if model.steps is None or not ours:
        return model
    made = [replace(each, axis=None) for each in ours]
    taken = [each for each in model.steps.summaries if replace(each, axis=None) in made]
    steps = [step for step in model.steps.steps if not any(step is each for each in taken)]
    return replace(model, steps=replace(model.steps, steps=steps))


def _with_own_history(context: Context, registered: Registered, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with the version's lags and history, as it defines them, from today's sources."""
    model, today = registered.model, context.study
    if registered.study is None or not today.time_column:
        return rows
    keys = YAML(typ="safe", pure=True).load(registered.study)
    made = Study(**{**keys, "schedule": None, "score": None, "notify": None})
    theirs, ours = made.features, today.features
    alike = model.axis and all(ours.history.get(n) == each for n, each in theirs.history.items())
    own = [
        name
        for name in model.input_kinds(list(rows))
        if name in (*theirs.history, *made.lag_columns)
    ]
    if not own or (alike and set(own) <= set(rows)):
        return rows
    lags = {
        name: [*ours.lags.get(name, []), *theirs.lags.get(name, [])]
        for name in ours.lags | theirs.lags
    }
    features = Features(history=ours.history | theirs.history, lags=lags)
    study = today.model_copy(update={"features": features, "derive": today.derive | made.derive})
    lookups = Lookups(
        study, partial(frozen_sources, context.folder, today), Decided(model.target, model.axis)
    )
    return lookups.fill(rows.drop(columns=own, errors="ignore"), own)[0]


def _cause(error: Exception) -> str:
    text = str(error) if isinstance(error, StudyError) else f"{type(error).__name__}: {error}"
    return redact(text).rstrip(".")[:300]


def _chooses_rows(model: Model) -> bool:
    """Whether its answers depend on which class is the event."""
    return model.ranking is not None or model.threshold != 0.5


def _same_question(model: Model, target: Target) -> bool:
    ours, theirs = task_of(target), model.task
    return not _chooses_rows(model) if ours.is_opposite_of(theirs) else ours.asks_the_same(theirs)


def _misread_target(study: Study, model: Model, ours: Target) -> str:
    """How a champion took this target in a way that no score of its own can make up for."""
    theirs = model.target
    if label_key(theirs.name) != label_key(ours.name):
        return ""
    task, their_task = task_of(ours), task_of(theirs)
    if task.is_opposite_of(their_task) and _chooses_rows(model) and not study.positive:
        return _(
            "It looks for “{theirs}”, and the event is “{ours}”.",
            theirs=cell_text(their_task.positive),
            ours=cell_text(task.positive),
        )
    blanks = [*blank_words(study, theirs.classes)[0], *study.missing_in(ours.name)]
    classes = pd.Series(theirs.classes, dtype=object)
    if len(taken := classes[holds(classes, blanks)]):
        return _("It takes {words}, which stands for a blank, for a class.", words=listing(taken))
    return ""
