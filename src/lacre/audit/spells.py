"""Findings about durations."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lacre.audit.catalogue import Notice, check, findings_about
from lacre.audit.subjects import Audited
from lacre.columns.names import fold
from lacre.judging.result import Finding
from lacre.study.language import N_, _
from lacre.tasks.binary import BinaryTask

_DURATION = re.compile(
    r"\b(?:\w*time|dur\w*|tenure|surv\w*|spell|length|tempo|sobrevi\w+|perman\w+"
    r"|(?:day|week|month|year|dia|semana|ano)s?|meses)\b"
)
_ENDING = re.compile(
    r"\b(?:observed|events?|evento|f?u?status|delta|ended|finished|fell|fail(?:ed|ure)?|died|dead"
    r"|death|alive|churn(?:ed)?|arrest(?:ed)?|exit(?:ed)?|ongoing|still|active|ativo|ainda|[oó]bito"
    r"|morte|morreu|falha|caiu|saiu|terminou|encerrado|observado)\b"
)
_CENSORING = re.compile(r"\b(?:un)?cens(?:or\w*|ura\w*)?\b")


def _words(name: str) -> str:
    return re.sub(r"[\W_\d]+", " ", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


@check(
    "unfinished_spells",
    about=Audited,
    holds=True,
    remedy=N_(
        "Set `task: survival`, and name under `event` a column that is true where the spell has "
        "ended. If this column means something else, list it under `features.trusted`."
    ),
)
def unfinished_spells(seen: Audited) -> Iterator[Notice]:
    study, target = seen.study, seen.rows[seen.target.name]
    if study.event or study.forecast or target.dtype.kind not in "iuf" or target.min() < 0:
        return
    lasting = _DURATION.search(_words(study.target))
    for name in seen.rows:
        named = _CENSORING.search(_words(name)) or (lasting and _ENDING.search(_words(name)))
        flag = named and name not in study.features.trusted and seen.rows[name].nunique() == 2
        if flag and target.nunique() > 2:
            yield Notice(
                _(
                    "'{target}' looks like a duration, and '{column}' seems to say which spells "
                    "have not ended. The study takes them all as finished, so its predictions "
                    "would be too short.",
                    target=study.target,
                    column=name,
                )
            )


def audit_rows(seen: Audited) -> list[Finding]:
    """The findings about the rows. Of spells, only a finished one has a target to compare with.

    A column can also give away whether a spell has ended, as the reason for leaving office does.
    """
    if not seen.task.censored:
        return findings_about(seen)
    ended = seen.task.groups(seen.truth) == 1
    rows = seen.rows[ended].reset_index(drop=True)
    found = findings_about(
        replace(seen, rows=rows, truth=seen.truth[ended], in_train=seen.in_train[ended])
    )
    if min(ended.sum(), (~ended).sum()) < 10:
        return found
    event = BinaryTask.of(seen.target.name, [False, True]).target
    whether = findings_about(replace(seen, target=event, truth=ended.astype(int)))
    return [*found, *(f for f in whether if f.code == "target_leak" and f not in found)]
