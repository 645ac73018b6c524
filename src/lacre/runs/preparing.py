"""From a study's sources to three typed samples. No choice here rests on a validation row."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.audit.catalogue import findings_about
from lacre.audit.deciding import RankedSamples
from lacre.audit.spells import audit_rows
from lacre.audit.subjects import Audited, SampleCounts
from lacre.audit.table import AbsentPositives, rows_to_audit
from lacre.audit.time_order import FutureColumns
from lacre.auto_features.proposal import study_with
from lacre.auto_features.search import find_features
from lacre.columns.errors import StudyError
from lacre.columns.series_names import AHEAD
from lacre.columns.target import Target
from lacre.columns.time_axis import TimeAxis
from lacre.columns.types import Schema
from lacre.explaining.regression import formula_columns, vet_columns
from lacre.judging.metrics import METRICS
from lacre.judging.result import SAMPLES, AutoFeature, Finding, Record, SampleSize
from lacre.model.row_steps import RowSteps
from lacre.model.sentences import SentenceEncoder, require_encoder
from lacre.reading.provenance import Provenance
from lacre.reading.value_labels import answers_in_order
from lacre.samples.assignment import Assignment, assign
from lacre.samples.ledger import TRAIN, VALIDATION, Ledger
from lacre.samples.splits import split_of
from lacre.study.schema import Study
from lacre.table.building import Built, build
from lacre.table.cleaning import Cleaned, at_horizons, clean
from lacre.table.conditions import vet_model_conditions
from lacre.table.features import FeatureChoice, TypedTable, choose_features, type_table
from lacre.table.labels import require_clear_labels, require_inputs
from lacre.table.rows import Sources, StudyRows
from lacre.table.spells import as_known, spell_starts
from lacre.table.steps import builds
from lacre.table.steps.series import series_features
from lacre.table.targets import absent_positives, decide_target, target_basis
from lacre.table.time import timeline_of
from lacre.tasks.task import task_of
from lacre.training.backtesting import backtest_periods
from lacre.training.study_checks import named_metrics, vet_for_task, vet_params
from lacre.training.task_spec import TaskSpec, competition_of


class Dataset(Record):
    """The target, the columns and the samples of a run, as `split` fixed them."""

    target: Target
    columns: Schema
    steps: RowSteps | None = None
    """How to recode and derive a raw row."""
    features: list[str]
    reserved: list[str] = []
    """The features that only some listed models name, and that the others do not get."""
    samples: dict[str, SampleSize]
    findings: list[Finding]
    axis: TimeAxis | None = None
    never_failed: list[str] = []
    encoder: SentenceEncoder | None = None
    auto_features: list[AutoFeature] = []
    horizons: list[int] = []
    never_negative: bool = False


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    rows: pd.DataFrame
    """The typed rows that have a target."""
    assignment: Assignment
    built: Built
    cleaned: Cleaned
    search_seconds: float


def prepare(
    study: Study,
    sources: Sources,
    provenance: Provenance,
    cleaned: Cleaned | None,
    ledger: Ledger,
    *,
    search: bool = False,
) -> Prepared:
    """Build, deal, type and audit the table. `cleaned` is what the stage `clean` found, if it has run.

    Only with `search` does `features.auto` add its features, which takes some fitting.
    """
    # 1. Build the table, and keep the rows that can be learned from.
    earlier = earlier_target(study, ledger)
    built = build(study, sources, earlier)
    cleaned = cleaned or clean(study, built)
    own, waiting = built.own, np.union1d(cleaned.labelled, cleaned.unlabelled)
    require_clear_labels(study, own.raw(study.target).iloc[waiting], own.today.iloc[waiting])
    require_inputs(study, own.given.iloc[waiting], own.today.iloc[waiting])
    origins = cleaned
    built, cleaned = at_horizons(built, origins)
    rows = cleaned.among(built.rows)
    stated = built.labels.iloc[cleaned.labelled].reset_index(drop=True)

    # 2. Decide the task, and check that the study's models and metrics fit it.
    scale = answers_in_order(provenance.spelling.of(study.target).labels)
    target = built.event or decide_target(study, stated, earlier, scale)
    labels = target.merge(stated)
    vet_for_task(study, target.task)
    vet_params(study, task_of(target))

    # 3. Deal the rows into samples.
    raw = cleaned.among(built.asked.given) if builds(study) else rows
    axis = built.line.axis if built.line else None
    assignment = assign(study, rows, target, labels, ledger, raw, axis)
    sample, seen = assignment.sample, assignment.seen
    answers = rows[[study.event] if study.event else []].assign(**{target.name: labels.array})
    if (spells := task_of(target).spells(answers)) is not None:
        answers[study.event] = spells[:, 1] == 1
        if split_of(study).forward:
            starts = spell_starts(study, timeline_of(study, rows, axis))[:, 0]
            answers = as_known(study, answers, spells, starts, sample == VALIDATION)
    task = task_of(target).learned_from(answers[seen])
    target, truth = task.target, task.truth(answers)
    task.require_contrast(truth[sample == TRAIN], labels)
    answers[target.name] = task.stored_labels(answers[target.name], truth).array
    if study.backtest:
        backtest_periods(study, timeline_of(study, rows, axis), rows)
    if study.resample and study.resample.folds > seen.sum():
        raise StudyError(f"resample.folds is {study.resample.folds}, above the {seen.sum()} rows.")
    samples = {
        name: SampleSize(
            rows=int((sample == code).sum()),
            events=task.events(truth[sample == code]),
        )
        for code, name in enumerate(SAMPLES)
    }

    # 4. Type the columns and choose the features, from train and test alone.
    stored, looked_at = answers[target.name], rows_to_audit(seen, truth, target)

    def typed_and_chosen(built: Built, rows: pd.DataFrame) -> tuple[TypedTable, FeatureChoice]:
        study = built.own.study
        typed = type_table(study, rows, stored, seen, provenance.labelled)
        typed = replace(typed, rows=typed.rows.assign(**answers))
        in_view = typed.rows.iloc[looked_at]
        return typed, choose_features(study, built, in_view, typed.types, provenance.absent)

    typed, choice = typed_and_chosen(built, rows)
    if study.features.embed:
        require_encoder()
        if all(typed.types[name].kind != "text" for name in choice.features):
            raise StudyError(
                "features.embed: no feature is free text. Name one under features.text."
            )
    vet_model_conditions(study, typed.rows, sample == TRAIN)

    # 5. Look for more features, in train alone. From here on, the study includes them.
    found, start = [], time.perf_counter()
    if search and searches(study, own):
        shared = [name for name in choice.features if name not in choice.reserved]
        spec = TaskSpec(study, target, Schema(typed.types, typed.missing).only(shared), axis)
        train = np.flatnonzero(sample == TRAIN)
        found = find_features(spec, built.own, typed.rows, train, built.origins[cleaned.labelled])
        if not found and not choice.features:
            raise StudyError(
                "no column is left to be a feature, and nothing in the past tells the train rows "
                "apart. Check that the events come before the rows, and name the same entities."
            )
    search_seconds = time.perf_counter() - start
    if found:
        study = study_with(study, found)
        built = at_horizons(build(study, sources, earlier), origins)[0]
        typed, choice = typed_and_chosen(built, cleaned.among(built.rows))

    # 6. Audit all of it.
    in_view, in_train = typed.rows.iloc[looked_at], sample[looked_at] == TRAIN
    used = built.own.lineage.behind(
        [*choice.features, *(built.own.where.inputs if built.own.where else [])]
    )
    columns = Schema(
        typed.types, typed.missing, replace(provenance.spelling, zone=study.split.zone)
    )
    given = [name for name in choice.features if name not in (AHEAD, *series_features(study))]
    given = given if study.by_horizon else choice.features
    audited = Audited(study, target, in_view, truth[looked_at], given, in_train)
    findings = audit_rows(audited.screened(columns.kinds)) + findings_about(
        assignment,
        SampleCounts(study, samples, task.censored),
        provenance,
        *built.remarks,
        AbsentPositives(study.target, absent_positives(study, built.own.today), built.own.today),
        choice,
        FutureColumns(study, built.own.lineage, choice.features, in_view),
        *(words for words in typed.lost if words.column in used),
        cleaned,
    )
    findings += check_deciding(study, target, choice.features, typed.rows, sample, axis)
    # A row must not lose its prediction to a ratio or a group that its author never asked for.
    optional = {each.name for each in found if each.section == "derive" or "per" in each.definition}
    dataset = Dataset(
        target=target,
        columns=columns,
        steps=built.steps,
        features=choice.features,
        reserved=choice.reserved,
        samples=samples,
        findings=findings,
        axis=axis,
        never_failed=[n for n in built.never_failed(cleaned.labelled[seen]) if n not in optional],
        auto_features=found,
        horizons=own.horizons.tolist() if study.by_horizon else [],
        never_negative=bool(study.reach and "interval" in task.keys and truth[seen].min() >= 0),
    )
    return Prepared(dataset, typed.rows, assignment, built, cleaned, search_seconds)


def searches(study: Study, own: StudyRows) -> bool:
    """A series has its features without a search, which is made only for events or on request."""
    return study.proposes_features and (
        not own.is_series or bool(study.events or study.features.auto)
    )


def check_deciding(
    study: Study,
    target: Target,
    features: list[str],
    rows: pd.DataFrame,
    sample: np.ndarray,
    axis: TimeAxis | None,
) -> list[Finding]:
    """Check `ranking` and `effects`. Of the validation rows, only groups and levels are counted."""
    vet_deciding(study, target, features, rows)
    if (competition := competition_of(study, rows, features, axis)) is None:
        return []
    dealt, moments = np.isin(sample, range(len(SAMPLES))), split_of(study, axis).moments(rows)
    period = None if moments is None else moments[dealt]
    return findings_about(RankedSamples(study, competition.take(dealt), sample[dealt], period))


def earlier_target(study: Study, ledger: Ledger) -> Target | None:
    """The target that earlier runs inferred, or None if a key that bears on it has changed since."""
    if ledger.terms is None:
        return None
    same = ledger.terms.target_basis in ("", target_basis(study))
    return ledger.terms.target if same else None


def vet_deciding(study: Study, target: Target, features: list[str], rows: pd.DataFrame) -> None:
    for key, name in named_metrics(study):
        if METRICS[name].needs_ranking and not study.ranking:
            raise StudyError(
                f"{key}: '{name}' needs to know how many rows are selected. Add a line such as "
                "'ranking: {top: 10}'."
            )
    for key in ("ranking", "effects"):
        if getattr(study, key) and key not in task_of(target).keys:
            if study.event:
                raise StudyError(f"{key} is not for durations; sort the predictions by their risk.")
            hint = " If they have an order, set task: ordinal." * (key == "effects")
            raise StudyError(
                f"{key} needs a number or two classes, and '{target.name}' has "
                f"{len(target.classes)} classes. Name the ones that count under positive.{hint}"
            )
    if study.ranking and study.ranking.rule and target.classes:
        raise StudyError(
            f"ranking.rule shares seats by votes, but '{target.name}' holds classes. Make the "
            "votes the target, or leave rule out and keep lists."
        )
    if bound := study.equivalence:
        fitting = [n for n in ("roc_auc", "r2") if task_of(target).is_among(METRICS[n].tasks)]
        if ("roc_auc" if bound.roc_auc else "r2") not in fitting:
            hint = f" Give the bound as {fitting[0]}." if fitting else ""
            raise StudyError(
                f"equivalence: {bound.stated[0]} does not apply to a {target.task} target.{hint}"
            )
    if study.effects:
        vet_columns(rows[formula_columns(study.effects, features)], study.reference)
