"""The tables on deciding and explaining: the ranking, importance, coefficients and effects."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lacre.columns.errors import listing
from lacre.columns.text import cell_text
from lacre.explaining.records import Coefficients, Importance, LearningCurve, Regression
from lacre.explaining.regression import INTERCEPT
from lacre.judging.metrics import RANKING_METRICS
from lacre.judging.regression_term import RegressionTerm
from lacre.judging.result import Estimate, Result
from lacre.report import explaining_words
from lacre.report.details import Details
from lacre.report.table import Cell, Table
from lacre.report.words import capital, final_rows, metric_title, task_in
from lacre.study.language import _, punctuate

_MOST_TERMS, _MOST_COLUMNS = 30, 12
_IN_LOGS = {"log": "log", "log_odds": "logit", "classes": "logit"}


@dataclass(frozen=True)
class CoefficientTable(Table):
    """A table whose numbers are quoted in papers, and so are shown to more digits."""

    def readable(self) -> Table:
        blank = Estimate(value=None)
        return replace(self, rows=[[blank if c is None else c for c in row] for row in self.rows])

    def _number(self, value: float, head: str) -> str:
        if head == "p":
            return punctuate("<0.001" if value < 0.001 else f"{value:.3f}")
        size = math.floor(math.log10(abs(value))) if value else 0
        digits = max(3 - size, 3 if size < 3 else 0)
        return punctuate(f"{value:.3e}" if size < -5 else f"{value:,.{digits}f}")


def explaining_tables(result: Result, details: Details) -> list[Table]:
    explained, regression = details.explained, details.regression
    tables = [
        _ranking(result, details) if details.curves.groups else None,
        explained.importance and _importance(result, explained.importance),
        _auto_features(result),
        _words(result),
        _effect_curves(result, details),
        _coefficients(result, explained.coefficients),
        _standardised(explained.coefficients),
        regression and _effects(regression),
        regression and _marginal_effects(result, regression),
        explained.learning_curve and _learning_curve(result, explained.learning_curve),
    ]
    return [table for table in tables if table and table.rows]


def _ranking(result: Result, details: Details) -> Table:
    rows: list[list[Cell]] = [
        [
            each.group or _("All rows"),
            each.rows,
            each.wanted,
            each.selected,
            int(each.hits) if each.hits.is_integer() else each.hits,
            *each.metrics.values(),
        ]
        for each in details.curves.groups
    ]
    wanted = _(task_in(result).ranking_words.wanted)
    head = [_("Group"), _("Rows"), wanted, _("Selected"), _("Hits")]
    head += [capital(metric_title(name)) for name in RANKING_METRICS]
    return Table("ranking", _("The ranking on {rows}", rows=final_rows(result)), head, rows)


def _importance(result: Result, found: Importance) -> Table:
    head = [
        _("Feature"),
        _("Worsening of {metric} when shuffled", metric=metric_title(found.metric, result)),
    ]
    rows: list[list[Cell]] = [[*each] for each in found.estimates.items()]
    return Table("importance", _("Permutation importance"), head, rows)


def _auto_features(result: Result) -> Table:
    rows: list[list[Cell]] = [
        [each.name, each.section, json.dumps(each.definition, ensure_ascii=False)]
        for each in result.auto_features
    ]
    head = [_("Feature"), _("Key in the study"), _("Definition")]
    return Table("auto_features", _("Automatic features"), head, rows)


def _words(result: Result) -> Table:
    rows: list[list[Cell]] = [
        [
            each.column,
            each.word,
            task_in(result).effect_label()
            if each.label is None
            else f"{result.target} = {task_in(result).class_title(each.label)}",
            each.effect,
            each.rows,
        ]
        for each in result.words
    ]
    head = [_("Feature"), _("Word"), _("Effect on"), _("Effect"), _("Texts")]
    return Table("words", _("Words that move the prediction"), head, rows)


def words_by_class(result: Result) -> Table | None:
    """Among several classes, a line for each says more than a line for each word."""
    if not result.final.per_class:
        return None
    found: dict[tuple[str, str], list[str]] = {}
    for each in result.words:
        found.setdefault((cell_text(each.label), each.column), []).append(each.word)
    named = len({each.column for each in result.words}) > 1
    rows: list[list[Cell]] = [
        [label, *[column] * named, listing(words, len(words))]
        for (label, column), words in found.items()
    ]
    head = [_("Class"), *[_("Feature")] * named, _("Words that make it likelier")]
    return Table("words", _("Words that move the prediction"), head, rows)


def _effect_curves(result: Result, details: Details) -> Table:
    """The points of the plots, for whoever wants to draw them in another way."""
    curves = details.explained.effect_curves
    rows: list[list[Cell]] = [
        [curve.column, *point]
        for curve in curves
        for point in zip(curve.values, *curve.predictions.values(), strict=True)
    ]
    names = [task_in(result).class_title(name) for each in curves[:1] for name in each.predictions]
    lines = [_("Prediction: {name}", name=name) for name in names]
    return Table("effect_curves", _("Effect curves"), [_("Feature"), _("Value"), *lines], rows)


def _side_by_side(
    name: str, title: str, columns: list[tuple[str, dict[str, float]]], note: str
) -> Table:
    terms = dict.fromkeys(term for _head, values in columns for term in values)
    rows: list[list[Cell]] = [
        [term, *(values.get(term) for _head, values in columns)]
        for term in sorted(terms, key=lambda term: term != _(INTERCEPT))
    ]
    return CoefficientTable(
        name, title, [_("Term"), *(head for head, _values in columns)], rows, note
    )


def _columns(models: list[Coefficients]) -> list[tuple[Coefficients, str, dict[str, float]]]:
    return [
        (
            model,
            f"{model.candidate}: " * (len(models) > 1)
            + (f"{_IN_LOGS[model.scale]}({about})" if model.scale in _IN_LOGS else about),
            dict(zip(model.terms, values, strict=True)),
        )
        for model in models
        for about, values in model.values.items()
    ]


def _coefficients(result: Result, models: list[Coefficients]) -> Table:
    columns = [(head, values) for _model, head, values in _columns(models)]
    note = explaining_words.coefficients_note(result, models)
    return _side_by_side("coefficients", _("Coefficients"), columns, note)


def leading_coefficients(result: Result, models: list[Coefficients]) -> Table | None:
    """As many as a page can hold: of the first model, if not of all. None for very many classes."""
    if len(_columns(models)) > _MOST_COLUMNS:
        models = models[:1]
    if len(_columns(models)) > _MOST_COLUMNS:
        return None
    if len((whole := _coefficients(result, models)).rows) <= _MOST_TERMS:
        return whole
    size = {_(INTERCEPT): math.inf}
    for model, _head, values in _columns(models):
        for term, value in values.items():
            # A level is 0 or 1, so its standard deviation is a half at most.
            size[term] = max(size.get(term, 0), abs(value) * model.spread.get(term, 0.5))
    kept = sorted(size, key=size.__getitem__)[-_MOST_TERMS:]
    rows = [row for row in whole.rows if row[0] in kept]
    note = _(
        "These are the {shown} of {count} terms whose coefficients are largest for the spread of "
        "their columns; the exported table has all.",
        shown=len(rows),
        count=len(whole.rows),
    )
    return replace(whole, rows=rows, note=f"{note} {whole.note}")


def _standardised(models: list[Coefficients]) -> Table:
    columns = [
        (head, {term: values[term] * spread for term, spread in model.spread.items()})
        for model, head, values in _columns(models)
    ]
    title = _("Coefficients for one standard deviation")
    return _side_by_side("coefficients_standardised", title, columns, "")


def _terms(name: str, title: str, terms: Sequence[RegressionTerm], note: str) -> Table:
    levels = any(term.reference for term in terms)
    rows: list[list[Cell]] = [
        [
            _("(intercept)") if term.term == INTERCEPT else term.term,
            *(term.estimate, term.standard_error, term.low, term.high, term.p),
            *[term.reference or ""] * levels,
        ]
        for term in terms
    ]
    head = [_("Term"), _("Estimate"), _("Standard error"), _("95% low"), _("95% high"), "p"]
    return CoefficientTable(name, title, [*head, *[_("Reference level")] * levels], rows, note)


def _effects(regression: Regression) -> Table:
    note = explaining_words.regression_note(regression)
    return _terms("effects", _("Regression table"), regression.terms, note)


def _marginal_effects(result: Result, regression: Regression) -> Table:
    table = _terms("marginal_effects", _("Average marginal effects"), regression.marginal, "")
    rows: list[list[Cell]] = [
        [row[0], task_in(result).class_title(effect.outcome), *row[1:]]
        for row, effect in zip(table.rows, regression.marginal, strict=True)
    ]
    return replace(table, head=[table.head[0], _("Class"), *table.head[1:]], rows=rows)


def _learning_curve(result: Result, curve: LearningCurve) -> Table:
    rows: list[list[Cell]] = [[*each] for each in zip(curve.rows, curve.scores, strict=True)]
    head = [_("Train rows"), capital(metric_title(curve.metric, result))]
    return Table("learning_curve", _("Learning curve"), head, rows if len(rows) > 1 else [])
