"""The lines that a remedy asks the user to put in the study, as valid YAML."""

import json
import re
from collections.abc import Iterable

from lacre.study.language import _
from lacre.study.schema import Study

_PLAIN = re.compile(r"(?!(?:true|false|null|yes|no|on|off)$)[^\W\d][\w.]*", re.IGNORECASE)


def quoted(name: str) -> str:
    return name if _PLAIN.fullmatch(name) else json.dumps(name, ensure_ascii=False)


def yaml_list(names: Iterable[str]) -> str:
    return f"[{', '.join(quoted(name) for name in dict.fromkeys(names))}]"


def excluding(study: Study, columns: list[str]) -> str:
    """Beside `include`, `exclude` may name only events, so the line follows what the study has."""
    columns = [*study.features.exclude, *study.as_written(columns)]
    if (included := study.features.include) is None:
        return f"features: {{exclude: {yaml_list(columns)}}}"
    kept = (name for name in included if name not in columns and not study.is_automatic(name))
    events = [*filter(study.is_of_events, columns)]
    also = f", exclude: {yaml_list(events)}" * bool(events)
    return f"features: {{include: {yaml_list(kept)}{also}}}"


def trusting(study: Study, columns: list[str]) -> str:
    return (
        f"features: {{trusted: {yaml_list([*study.features.trusted, *study.as_written(columns)])}}}"
    )


def splitting_by(kind: str, columns: list[str]) -> str:
    column = quoted(columns[0]) if len(columns) == 1 else yaml_list(columns)
    return f"split: {{by: {kind}, column: {column}}}"


def enlarging(study: Study, sample: str) -> str:
    """How this study's kind of split gives `test` or `validation` more rows."""
    if study.time_column:
        return _("Let `{sample}` begin earlier, with `split.{sample}_from`.", sample=sample)
    if column := study.split.sample_column:
        return _("Mark more rows as `{sample}` in '{column}'.", sample=sample, column=column)
    return _("Give `{sample}` a larger share under `split.sizes`.", sample=sample)
