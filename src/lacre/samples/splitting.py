"""Giving each row its sample, under the study's split and the ledger's history."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import cell_hashes, row_hashes
from lacre.columns.target import Target
from lacre.columns.text import as_text, folded
from lacre.judging.result import SAMPLES, Finding
from lacre.samples.dealing import deal
from lacre.samples.ledger import TEST, TRAIN, UNDEALT, VALIDATION, Ledger, Terms
from lacre.study.errors import StudyError, listing
from lacre.study.language import _
from lacre.study.schema import Study
from lacre.table.periods import Timeline, cut_offs

FEWEST_ROWS = 10
_SAMPLE_NAMES = {
    **dict.fromkeys(["train", "training", "treino"], TRAIN),
    **dict.fromkeys(["test", "teste"], TEST),
    **dict.fromkeys(["validation", "validação", "validacao"], VALIDATION),
}


@dataclass(frozen=True)
class Assignment:
    sample: np.ndarray
    keys: np.ndarray
    ledger: Ledger
    findings: list[Finding]


def assign(
    study: Study, table: pd.DataFrame, target: Target, labels: pd.Series, ledger: Ledger
) -> Assignment:
    """`table` holds the labelled rows as they were read."""
    if len(table) < FEWEST_ROWS:
        raise StudyError(f"only {len(table)} rows have a target; Lacre needs {FEWEST_ROWS}.")
    terms = _terms(study, table, target, labels, ledger)
    identity = ledger.identity_for(study, table)
    rows = pd.DataFrame({"fingerprint": identity.fingerprints(table), "label": cell_hashes(labels)})
    found = ledger.recognise(table, rows["label"].to_numpy())
    new = found < 0
    resplit = ledger.terms is not None and ledger.terms.split != terms.split

    def stored(name: str, default: object) -> np.ndarray:
        values = np.empty(len(found), ledger.entries[name].dtype)
        values[new], values[~new] = default, ledger.entries[name].to_numpy()[found[~new]]
        return values

    gone = np.delete(ledger.entries["present"].to_numpy(), found[~new]).any()
    # Rows that were told apart by columns now lost may be among the new ones, whatever the id.
    lost = [i for i in ledger.identities[-1:] if i.fingerprints(table.head(0)) is None]
    edited = new & gone & (not identity.is_id or bool(lost))
    strata = _strata(terms, labels)
    keys = stored("key", ledger.new_keys(rows["fingerprint"].to_numpy()[new]))
    rows = rows.assign(
        key=keys,
        identity=terms.identities.index(identity),
        stratum=stored("stratum", strata[new]) if _same_target(ledger, terms) else strata,
        group=row_hashes(table, study.split.column) if study.split.by == "group" else keys,
        sample=UNDEALT if resplit else stored("sample", UNDEALT),
        learned=stored("learned", False),
        present=True,
    )
    rows["sample"] = _samples(study, table, rows, terms, edited, None if resplit else ledger)
    sample = rows["sample"].to_numpy(np.int8)
    _require_samples(study, table, sample, bool(edited.any()))
    findings = [
        *_history_findings(study, ledger, rows, edited),
        *_growth(study, ledger, sample[new]),
    ]
    rows["learned"] |= sample != VALIDATION
    following = ledger.with_rows(terms, rows, found)
    if resplit and study.split.by in ("random", "group"):
        # Absent rows were dealt under the old split; they are dealt again if they come back.
        following.entries.loc[~following.entries["present"], "sample"] = UNDEALT
    return Assignment(sample, keys, following, findings)


def _same_target(ledger: Ledger, terms: Terms) -> bool:
    before, now = ledger.terms.target if ledger.terms else None, terms.target
    return before is not None and (before.name, before.task, before.merged) == (
        now.name,
        now.task,
        now.merged,
    )


def _terms(
    study: Study, table: pd.DataFrame, target: Target, labels: pd.Series, ledger: Ledger
) -> Terms:
    before, split = ledger.terms, study.split.model_dump()
    identity = ledger.identity_for(study, table)
    edges: list[float] = []
    if target.task == "regression":
        steps = np.linspace(0, 1, int(np.clip(len(labels) // 20, 1, 10)) + 1)[1:-1]
        edges = np.unique(np.quantile(labels, steps)).tolist()
    cuts: list[float | None] = [None, None]
    if study.time_column:
        same_axis = before and (before.split["by"], before.split["column"]) == (
            "time",
            split["column"],
        )
        cuts = cut_offs(
            study, Timeline.of(study, table), before.cut_offs if before and same_axis else cuts
        )
    terms = Terms(
        target=target,
        identities=ledger.identities + [identity] * (identity not in ledger.identities),
        split=split,
        seed=before.seed if before and before.split == split else study.seed,
        edges=edges,
        cut_offs=cuts,
    )
    if before and _same_target(ledger, terms):
        return terms.model_copy(update={"edges": before.edges})
    return terms


def _strata(terms: Terms, labels: pd.Series) -> np.ndarray:
    if terms.target.task == "multiclass":
        return cell_hashes(labels)
    values = terms.target.encode(labels)
    if terms.target.task == "regression":
        values = np.searchsorted(terms.edges, values)
    return values.astype(np.uint64)


def _samples(
    study: Study,
    table: pd.DataFrame,
    rows: pd.DataFrame,
    terms: Terms,
    edited: np.ndarray,
    ledger: Ledger | None,
) -> np.ndarray:
    sample = rows["sample"].to_numpy().copy()
    if study.split.by == "none":
        return np.full(len(rows), TRAIN)
    if study.split.by == "column":
        return _named_samples(study.split.column[0], table)
    if study.split.by == "time":
        cuts = [cut for cut in terms.cut_offs if cut is not None]
        timed = np.searchsorted(cuts, Timeline.of(study, table).moments, side="right")
        return np.where(sample == UNDEALT, timed, np.minimum(sample, timed))
    if study.split.by == "group" and ledger is not None:
        # A row moved to another group follows it too, but never into the sealed sample.
        known = ledger.entries[ledger.entries["sample"] != UNDEALT]
        follows = rows["group"].map(known.groupby("group")["sample"].min()).to_numpy()
        sample = np.where(np.isnan(follows), sample, follows).astype(int)
        kept = pd.Series(
            np.where(rows["sample"] == UNDEALT, sample, np.minimum(sample, rows["sample"]))
        )
        sample = kept.mask(kept == UNDEALT).groupby(rows["group"]).transform("min")
        sample = sample.fillna(UNDEALT).to_numpy(int).copy()
    suspect = rows["group"].isin(rows["group"][edited]).to_numpy()
    sample[suspect & (sample == UNDEALT)] = TRAIN
    return deal(rows.assign(sample=sample), study.split.sizes, terms.seed)


def _named_samples(name: str, table: pd.DataFrame) -> np.ndarray:
    text = as_text(table[name])
    sample = folded(text).map(_SAMPLE_NAMES)
    if sample.isna().any():
        raise StudyError(
            f"split.column '{name}' may hold only train, test and validation, but it also holds "
            f"{listing(text[sample.isna()].unique())}."
        )
    return sample.to_numpy(int)


def _require_samples(study: Study, table: pd.DataFrame, sample: np.ndarray, edited: bool) -> None:
    split = study.split
    sealed = split.validation_from is not None or (
        split.by != "column" and split.test_from is None and split.sizes.validation > 0
    )
    for code, name in enumerate(SAMPLES[: 1 if split.by == "none" else 2 + sealed]):
        if (sample == code).any():
            continue
        if split.by == "time":
            why = f"{Timeline.of(study, table).span}. Move the cut-offs"
        elif split.by == "column":
            why = f"no row has '{name}' in '{split.column[0]}'"
        elif edited:
            why = (
                "the rows are not those of the last run, so they may be edits of rows already "
                "learned from. Put back the columns or values that changed and run once with an "
                "id; or give the study a new name, to start afresh"
            )
        else:
            why = f"there are too few {'groups' if split.by == 'group' else 'rows'} for split.sizes"
        raise StudyError(f"the {name} sample is empty: {why}.")


def _history_findings(
    study: Study, ledger: Ledger, rows: pd.DataFrame, edited: np.ndarray
) -> Iterator[Finding]:
    if edited.any():
        yield Finding(
            code="rows_edited",
            message=_(
                "Some rows vanished while {count} appeared, so rows may have been edited. The new "
                "ones go to train, unless their time, group or sample column places them.",
                count=int(edited.sum()),
            ),
            remedy=_("Name the columns that identify a row under id."),
        )
    if reused := int((rows["learned"] & (rows["sample"] == VALIDATION)).sum()):
        yield Finding(
            code="split_changed",
            message=_(
                "The split has changed: {count} validation rows were in train or test in earlier "
                "runs. This model has not seen them, but the study was shaped with them in view.",
                count=reused,
            ),
            remedy=_("Restore the earlier split, or say so when you quote the final score."),
        )
    before = ledger.terms
    same_split = before is not None and before.split == study.split.model_dump()
    if (
        before
        and same_split
        and before.seed != study.seed
        and study.split.by in ("random", "group")
    ):
        yield Finding(
            code="samples_kept",
            message=_("The seed has changed, but every row keeps the sample that it was given."),
            remedy=_("Nothing to do: the new seed still changes the folds and the models."),
        )


def _growth(study: Study, ledger: Ledger, new: np.ndarray) -> Iterator[Finding]:
    fixed = study.split.validation_from is not None and ledger.terms is not None
    if fixed and len(new) and (new == VALIDATION).all() and study.refit != "all":
        yield Finding(
            code="new_rows_sealed",
            message=_(
                "All {count} new rows fall into the fixed validation period, so the model learns "
                "nothing from them.",
                count=len(new),
            ),
            remedy=_("Set refit: all, or move the cut-offs forward."),
        )
