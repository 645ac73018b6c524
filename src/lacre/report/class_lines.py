"""One line for each class, in a colour that the class keeps in every plot."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from lacre.columns.errors import listing
from lacre.columns.text import cell_text
from lacre.judging.result import Result
from lacre.report.figure import COLOURS, INK, legend_below
from lacre.study.language import _

_SINGLED_OUT = 5
_FAINT = "#c3c7ce"


def class_labels(result: Result) -> list[str]:
    """In the order of their codes, with those last that only the final rows hold."""
    labels = (result.final.confusion or {}).get("labels", result.classes)
    return [cell_text(label) for label in labels]


def _colours(result: Result) -> dict[str, str]:
    """Of more classes than a reader can tell by colour, only the hardest to predict get one."""
    labels = class_labels(result)
    if len(labels) > len(COLOURS):
        scores = {cell_text(c.label): c.metrics["roc_auc"].value for c in result.final.per_class}
        known = {label: score for label, score in scores.items() if score is not None}
        labels = sorted(known, key=known.__getitem__)[:_SINGLED_OUT]
    return dict(zip(labels, COLOURS, strict=False))


def draw_classes(
    axes: Any, result: Result, lines: Mapping[str, Sequence[Any]], **style: Any
) -> None:
    """`lines` has the x and the y values of each class, or those of the target's only line."""
    if not result.final.per_class:
        for line in lines.values():
            axes.plot(*line, color=INK, **style)
        return
    colours, drawn = _colours(result), {}
    faint = style | {"color": _FAINT, "linewidth": 0.6, "markersize": 2}
    rest = [axes.plot(*line, **faint)[0] for name, line in lines.items() if name not in colours]
    for name in filter(lines.__contains__, colours):
        [drawn[name]] = axes.plot(*lines[name], color=colours[name], **style)
    others = [_("{count} other classes", count=len(rest))] if rest else []
    legend_below(axes, [*drawn.values(), *rest[:1]], [*drawn, *others])


def classes_note(result: Result, drawn: Collection[str]) -> str:
    """What a reader must know of the classes that have no colour, or no line at all."""
    if not result.final.per_class:
        return ""
    labels, sentences = class_labels(result), []
    if len(labels) > len(COLOURS):
        text = _("The {count} classes with the lowest ROC AUC are in colour.", count=_SINGLED_OUT)
        sentences.append(text)
    if missing := [label for label in labels if label not in drawn]:
        sentences.append(_("A class without rows has no line: {labels}.", labels=listing(missing)))
    return " ".join(sentences)
