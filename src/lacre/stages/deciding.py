"""What can be said of `ranking` and `effects` as soon as the rows are dealt."""

import numpy as np
import pandas as pd

from lacre.audit.catalogue import findings_about
from lacre.audit.deciding import RankedSamples
from lacre.columns.target import Target
from lacre.explaining.vetting import vet_deciding
from lacre.judging.result import SAMPLES, Finding
from lacre.samples.splits import split_of
from lacre.study.schema import Study
from lacre.training.competitions import competition_of


def check_deciding(
    study: Study, target: Target, features: list[str], rows: pd.DataFrame, sample: np.ndarray
) -> list[Finding]:
    """`rows` are typed, and include validation, of which only the groups and levels are counted."""
    vet_deciding(study, target, features, rows)
    if (competition := competition_of(study, rows, features)) is None:
        return []
    dealt, moments = np.isin(sample, range(len(SAMPLES))), split_of(study).moments(rows)
    period = None if moments is None else moments[dealt]
    return findings_about(RankedSamples(study, competition.take(dealt), sample[dealt], period))
