"""Looks belong to rows, not to names: a new study takes over another's deal of the same rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.columns.text import fold
from lacre.samples.ledger import Ledger
from lacre.samples.recognition import labels_agree, recognise_changed
from lacre.study.schema import Study


def deal_to_take_over(
    study: Study, table: pd.DataFrame, labels: np.ndarray, own: Ledger
) -> tuple[str, Ledger] | None:
    """The study that has dealt most of these rows, with this target and split, and its ledger."""
    best, most = None, 0
    for name, ledger in own.of_other_studies():
        terms = ledger.terms
        if (
            not terms
            or fold(terms.target.name) != fold(study.target)
            or not terms.deals_like(study)
        ):
            continue
        identity = ledger.identity_for(study, table)
        found = recognise_changed(ledger, identity, table, labels, ledger.recognise(table, labels))
        known = found >= 0
        same = known.sum() > most and known.sum() >= min(len(table), len(ledger.entries)) / 2
        if same and labels_agree(labels[known], ledger.entries["label"].to_numpy()[found[known]]):
            terms = terms.model_copy(update={"origin": terms.origin or name})
            best, most = (name, replace(ledger, terms=terms)), known.sum()
    return best
