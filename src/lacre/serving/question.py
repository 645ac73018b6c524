"""Whether a version still answers the question that its study asks today."""

import re
from collections.abc import Iterator, Sequence

from lacre.columns.names import fold
from lacre.columns.target import Target, label_key
from lacre.study.language import _
from lacre.study.schema import Study
from lacre.tasks.task import task_of


def changed_question(made: Study, target: Target, today: Study) -> str | None:
    """How today's question differs from that of the study that `made` a model of this target."""
    if fold(made.target) != fold(today.target):
        return _(
            "it predicts '{old}', and the study's target is now '{new}'",
            old=made.target,
            new=today.target,
        )
    if keys := list(_changed_keys(made, target, today)):
        return _(
            "it predicts '{target}' as it was defined before the change of {keys}",
            target=made.target,
            keys=", ".join(f"`{key}`" for key in keys),
        )
    return None


def _changed_keys(made: Study, target: Target, today: Study) -> Iterator[str]:
    if today.task not in (None, target.task):
        yield "task"
    if today.positive:
        if _keys(today.positive) not in (
            _keys(made.positive),
            _keys(target.merged or [task_of(target).positive]),
        ):
            yield "positive"
    elif target.merged:
        yield "positive"
    if _horizon(made) != _horizon(today):
        yield "forecast"
    if made.outcome != today.outcome:
        yield "outcome"
    if _expressions(made, made.target) != _expressions(today, today.target):
        yield "derive"
    # A new line for a value that the model never met only tidies the newer rows.
    before, now = (_recoding(study) for study in (made, today))
    met = {*before, *_keys(target.merged or target.classes)}
    if any(before.get(value, value) != now.get(value, value) for value in met):
        yield "recode"


def _keys(labels: Sequence[object] | None) -> set[str]:
    return {label_key(label) for label in labels or []}


def _horizon(study: Study) -> dict[str, object]:
    """When a target becomes known does not change what it is."""
    keys = study.forecast.model_dump(exclude_none=True) if study.forecast else {}
    return {key: value for key, value in keys.items() if not key.startswith("known_")}


def _expressions(study: Study, name: str) -> set[str]:
    """Those from which a column is derived, directly or not, without their spaces."""
    derive = {fold(column): sql for column, sql in study.derive.items()}
    found, wanted = set(), [fold(name)]
    while wanted:
        if sql := derive.pop(wanted.pop(), None):
            found.add("".join(sql.split()))
            wanted += [n for n in derive if re.search(rf"(?<!\w){re.escape(n)}(?!\w)", fold(sql))]
    return found


def _recoding(study: Study) -> dict[str, str]:
    return {label_key(a): label_key(b) for a, b in study.recode.get(study.target, {}).items()}
