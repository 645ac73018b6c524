"""Test rows that repeat a train row exactly, more often than different cases would by chance."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from lacre.audit.catalogue import Notice, check
from lacre.audit.subjects import Audited
from lacre.columns.fingerprints import mix
from lacre.study.language import N_, _, percent


@check(
    "duplicates_across_samples",
    about=Audited,
    remedy=N_(
        "If they are copies of one record, add `clean: {{drop_duplicates: true}}`. If different "
        "cases merely look alike, nothing is wrong."
    ),
)
def duplicates(seen: Audited) -> Iterator[Notice]:
    train, test = seen.in_train, ~seen.in_train
    if not test.any():
        return
    features, log_chance = np.zeros(len(train), dtype=np.uint64), np.zeros(len(train))
    for name in seen.features:
        codes = pd.factorize(seen.rows[name], use_na_sentinel=False)[0]
        features = mix(features, codes)
        log_chance += np.log((np.bincount(codes)[codes] - 1).clip(0.01) / len(codes))
    whole = mix(features, pd.factorize(seen.truth)[0])
    alike, copied = (
        pd.Series(each[test]).isin(each[train]).to_numpy() for each in (features, whole)
    )
    # The train rows that would match each test row if the columns had nothing to do with each other.
    expected = train.sum() * np.exp(log_chance[test])
    unusual = expected < 0.05
    copies = int(copied[unusual].sum())
    beyond_chance = copies and pdtrc(copies - 1, 3 * expected[unusual].sum()) < 0.01
    # Related columns make more rows alike than that, but only true copies always share a target.
    if beyond_chance and copies >= 0.95 * alike[unusual].sum():
        yield Notice(
            _(
                "{count} test rows ({share}) repeat a train row in every feature and in the "
                "target, which is more than chance would give.",
                count=int(copied.sum()),
                share=percent(copied.mean()),
            )
        )
