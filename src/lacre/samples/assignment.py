"""Giving each row its sample, under the study's split and the ledger's history."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.columns.fingerprints import cell_hashes
from lacre.columns.target import Target
from lacre.columns.time_axis import TimeAxis
from lacre.judging.result import SAMPLES
from lacre.samples.ledger import TEST, TRAIN, UNDEALT, VALIDATION, Identity, Ledger, Terms
from lacre.samples.recognition import recognise_changed
from lacre.samples.splits import RowsToDeal, SplitKind, split_of
from lacre.samples.takeover import deal_to_take_over
from lacre.study.schema import Study
from lacre.table.targets import target_basis
from lacre.tasks.task import task_of

FEWEST_ROWS = 10


@dataclass(frozen=True)
class Assignment:
    study: Study
    sample: np.ndarray
    keys: np.ndarray
    ledger: Ledger
    """The state that follows this deal."""
    before: Terms | None
    new: np.ndarray
    """True for the rows that the ledger did not know."""
    edited: int
    """New rows that may be edits of rows that have vanished."""
    respelt: int
    """Rows that were recognised although their id or their columns had changed."""
    once_learned: int
    """Validation rows that were in train or test in an earlier run."""
    taken_over_from: str | None

    @property
    def seen(self) -> np.ndarray:
        """True for the rows of train and test, the only ones that may shape the study."""
        return (self.sample == TRAIN) | (self.sample == TEST)


def assign(
    study: Study,
    table: pd.DataFrame,
    target: Target,
    labels: pd.Series,
    ledger: Ledger,
    raw: pd.DataFrame | None = None,
    axis: TimeAxis | None = None,
) -> Assignment:
    """`table` holds the labelled rows. They are recognised by `raw`, the same rows as read."""
    if len(table) < FEWEST_ROWS:
        raise StudyError(f"only {len(table)} rows have a target; Lacre needs {FEWEST_ROWS}.")
    split, hashes = split_of(study, axis), cell_hashes(labels)
    raw = (
        table
        if raw is None
        else raw.assign(**{n: table[n].array for n in study.id if n not in raw})
    )
    giver, ledger = deal_to_take_over(study, raw, hashes, ledger) or (None, ledger)
    identity = ledger.identity_for(study, raw)
    plainly = ledger.recognise(raw, hashes)
    found = recognise_changed(ledger, identity, raw, hashes, plainly)
    terms = _terms(split, table, target, labels, identity, ledger.terms)
    resplit = ledger.terms is not None and not ledger.terms.deals_like(study)
    if ledger.terms and not resplit and (found >= 0).all() and not study.split.stated:
        # Only new rows move a cut-off that Lacre has chosen.
        terms = terms.model_copy(update={"cut_offs": ledger.terms.cut_offs})

    prints, groups = identity.fingerprints(raw), split.groups(table)
    assert prints is not None
    keys = _stored(ledger, found, "key", ledger.new_keys(prints[found < 0]))
    strata = task_of(terms.target).strata(labels, terms.edges)
    if _same_target(ledger.terms, target):
        strata = _stored(ledger, found, "stratum", strata[found < 0])
    entries = pd.DataFrame(
        {
            "key": keys,
            "identity": terms.identities.index(identity),
            "fingerprint": prints,
            "label": hashes,
            "stratum": strata,
            "group": keys if groups is None else groups,
            "sample": UNDEALT if resplit else _stored(ledger, found, "sample", UNDEALT),
            "learned": _stored(ledger, found, "learned", False),
            "present": True,
        }
    )
    edited = _may_be_edits(ledger, identity, raw, found)
    earlier = ledger.entries[(ledger.entries["sample"] != UNDEALT) & (not resplit)]
    dealt = split.deal(RowsToDeal(table, entries, terms, edited, earlier)).astype(np.int8)
    sample = split.set_borders_aside(table, dealt)
    shrunk = (entries["sample"] != UNDEALT).all() and len(entries) < len(earlier)
    left_to_lacre = split.by_chance or (split.forward and not study.split.stated)
    dealer = (giver or study.name) if shrunk and left_to_lacre else None
    _require_samples(split, table, sample, bool(edited.any()), dealer)

    learned = entries["learned"].to_numpy()
    entries = entries.assign(sample=dealt, learned=learned | (dealt != VALIDATION))
    following = ledger.with_rows(terms, entries, found)
    if resplit and split.by_chance:
        # Absent rows were dealt under the old split; they are dealt again if they come back.
        following.entries.loc[~following.entries["present"], "sample"] = UNDEALT
    return Assignment(
        study,
        sample,
        keys,
        following,
        before=ledger.terms,
        new=found < 0,
        edited=int(edited.sum()),
        respelt=int((found != plainly).sum()),
        once_learned=int((learned & (dealt == VALIDATION)).sum()),
        taken_over_from=giver,
    )


def _stored(ledger: Ledger, found: np.ndarray, name: str, default: object) -> np.ndarray:
    """A column of the ledger for each row, with `default` for the new ones."""
    values, new = np.empty(len(found), ledger.entries[name].dtype), found < 0
    values[new], values[~new] = default, ledger.entries[name].to_numpy()[found[~new]]
    return values


def _may_be_edits(
    ledger: Ledger, identity: Identity, raw: pd.DataFrame, found: np.ndarray
) -> np.ndarray:
    gone = np.delete(ledger.entries["present"].to_numpy(), found[found >= 0]).any()
    # Rows that were told apart by columns now lost may be among the new ones, whatever the id.
    lost = any(each.fingerprints(raw.head(0)) is None for each in ledger.identities[-1:])
    return (found < 0) & gone & (not identity.is_id or lost)


def _same_target(before: Terms | None, now: Target) -> bool:
    if before is None:
        return False
    was = before.target
    return (was.name, was.task, was.merged) == (now.name, now.task, now.merged)


def _terms(
    split: SplitKind,
    table: pd.DataFrame,
    target: Target,
    labels: pd.Series,
    identity: Identity,
    before: Terms | None,
) -> Terms:
    study = split.study
    kept = before if _same_target(before, target) else None
    edges = kept.edges if kept else task_of(target).strata_edges(labels)
    identities = before.identities if before else []
    return Terms(
        target=target,
        identities=identities + [identity] * (identity not in identities),
        split=study.split.model_dump(),
        seed=before.seed if before and before.deals_like(study) else study.seed,
        edges=edges,
        cut_offs=split.cut_offs(table, before),
        target_basis=target_basis(study),
        origin=before.origin if before else None,
    )


def _require_samples(
    split: SplitKind, table: pd.DataFrame, sample: np.ndarray, edited: bool, dealer: str | None
) -> None:
    """`dealer` is the study whose earlier run decided every row's sample, if one did."""
    for code in split.required_samples():
        if (sample == code).any():
            continue
        why = split.why_empty(table, SAMPLES[code])
        if edited and split.by_chance:
            why = (
                "the rows are not those of the last run, so they may be edits of rows already "
                "learned from. Put back the columns or values that changed and run once with an "
                "id; or give the study a new name, to start afresh"
            )
        elif dealer:
            why = (
                f"each row keeps the sample that it had when '{dealer}' ran on more rows, and "
                f"those of {SAMPLES[code]} are gone. Put them back, or set LACRE_HOME to another "
                "folder to start afresh"
            )
        raise StudyError(f"the {SAMPLES[code]} sample is empty: {why}.")
