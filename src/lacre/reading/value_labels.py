"""Survey columns whose codes have labels: a category, or a scale that stays a number."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from lacre.audit.reading import Adjustment, Rule
from lacre.columns.names import fold
from lacre.columns.spelling import ValueLabels
from lacre.columns.text import cell_text, is_number
from lacre.columns.values import holds
from lacre.reading.request import Request

_NO_ANSWER = re.compile(
    r"\b(?:do(?:n.?t|es ?n.?t| not) (?:know|recogni[sz]e|apply)|dk|refus\w+|no (?:answer|response)"
    r"|not (?:applicable|asked|ascertained|answered|available|sure)|inap\w*|missing|unknown|n/a"
    r"|skipped|prefer not|n[aã]o (?:sabe|sei|respond\w+|se aplica|conhece|informad\w+|aplic\w+)"
    r"|ns|nr|nsa|recus\w+|ignorad\w+|sem (?:resposta|declara\w+|informa\w+)|no (?:sabe|contesta))\b"
)
_RESERVED_CODE = re.compile(r"9+[5-9]|7{2,}|8{2,}|6{2,}")


@dataclass(frozen=True)
class Labelled:
    column: pd.Series
    labels: ValueLabels
    adjustments: list[Adjustment]


def with_labels(
    name: str, column: pd.Series, given: Mapping[object, str], request: Request
) -> Labelled:
    # "3" on the code 3 says nothing: such a scale is labelled at its ends only.
    labels = {code: text for code, text in given.items() if text.strip() != cell_text(code)}
    missing = request.options.missing_in(name)
    codes = pd.Series([cell_text(code) for code in labels], dtype="str")
    texts = pd.Series(list(labels.values()), dtype="str")
    named = holds(codes, missing) | holds(texts, missing)
    listed = [code for code, hit in zip(labels, named, strict=True) if hit]
    column = column.mask(column.isin(listed) | holds(column, missing))
    counts = column.value_counts()
    unanswered: list[object] = []
    if scale := is_number(column) and _is_scale(name, counts, labels, request):
        unanswered = [code for code in labels if _no_answer(code, labels, counts, request)]
        column = column.mask(column.isin(unanswered))
    else:
        levels = {code: _level(name, code, labels, request) for code in counts.index}
        column = column.map(levels).astype("category")
    kept = ValueLabels(
        dict(zip(codes, texts, strict=True)),
        bool(scale),
        [cell_text(code) for code in dict.fromkeys([*listed, *unanswered])],
    )
    found = _adjustments(name, counts, labels, unanswered) if scale else ()
    return Labelled(column, kept, list(found) if request.matters(name) else [])


def answers_in_order(labels: ValueLabels | None) -> list[str]:
    """A labelled category's answers, from the lowest code up. "Don't know" has no place there."""
    if labels is None or labels.scale:
        return []
    codes = pd.to_numeric(pd.Series(list(labels.by_code), list(labels.by_code)), errors="coerce")
    if codes.isna().any():
        return []
    texts = (labels.by_code[code] for code in codes.sort_values().index if code not in labels.blank)
    return [text for text in texts if not _NO_ANSWER.search(fold(text))]


def _is_scale(name: str, counts: pd.Series, labels: Mapping[object, str], request: Request) -> bool:
    """New rows follow the model, so that no row's reading depends on the rows beside it."""
    if request.for_new_rows:
        trained = request.fallback.of(name).labels
        return trained.scale if trained else request.types(name)
    if fold(name) in request.labels and len(labels):
        return False
    bare = counts[[code not in labels for code in counts.index]]
    # A stray code or two among labelled ones makes no scale of a list of parties.
    stray = bare.sum() < 0.05 * counts.sum() and len(bare) * 3 < len(counts)
    return bool(len(bare)) and not stray


def _level(name: str, code: object, labels: Mapping[object, str], request: Request) -> str:
    known, plain = request.model_type(name), cell_text(code)
    label = labels.get(code, plain)
    learned_as_code = known and plain in known.levels and label not in known.levels
    return plain if learned_as_code else label


def _no_answer(
    code: object, labels: Mapping[object, str], counts: pd.Series, request: Request
) -> bool:
    """By its label, or as a code such as 998 or -9 that lies far off the scale."""
    if not isinstance(code, int | float):
        return False
    if _NO_ANSWER.search(fold(labels[code])):
        return True
    bare = [value for value in counts.index if value not in labels]
    if request.for_new_rows or not bare:  # the model itself knows its other codes
        return False
    low, high = min(bare), max(bare)
    if code < 0:
        return bool(low >= 0 and -code not in labels)
    # "99 or more" is the top of a scale, while "99. Other" only repeats its code.
    words = re.sub(rf"^{cell_text(code)}\s*[.:=)-]", "", labels[code])
    reserved = _RESERVED_CODE.fullmatch(cell_text(code)) and not re.search(r"\d", words)
    return bool(reserved and code - high > (high - low) / 2)


def _adjustments(
    name: str, counts: pd.Series, labels: Mapping[object, str], unanswered: list[object]
) -> Iterator[Adjustment]:
    present = [code for code in labels if code in set(counts.index)]
    groups: dict[Rule, list[object]] = {
        "scale": [code for code in present if code not in unanswered],
        "no_answer": [code for code in present if code in unanswered],
    }
    for rule, codes in groups.items():
        if codes:
            count, first = int(counts[counts.index.isin(codes)].sum()), codes[0]
            yield Adjustment(
                rule=rule, count=count, example=labels[first], column=name, became=cell_text(first)
            )
