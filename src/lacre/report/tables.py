"""The report's tables, once, for HTML, CSV, LaTeX and the terminal."""

import re

from lacre.audit.sample_sizes import ROLES
from lacre.columns.text import cell_text
from lacre.judging.metrics import RANKING_METRICS
from lacre.judging.result import Estimate, Result, Scorecard, Slice
from lacre.judging.slices import ERROR_RATES
from lacre.report.details import ROW_NUMBER, Details
from lacre.report.table import Cell, Excerpts, Matrix, Table
from lacre.report.words import (
    SIGNALS,
    candidate_title,
    capital,
    commonest_answer,
    fair_accuracy,
    final_rows,
    metric_title,
    period_title,
    quoting,
    selection_rows,
    task_in,
    value_title,
)
from lacre.study.language import N_, _, percent, stated_percent
from lacre.table.cleaning import REASONS

_MOST_IN_A_MATRIX, _MOST_CONFUSIONS = 12, 10
_PURPOSES = {
    "train": N_("fit and tune the candidates"),
    "test": N_("compare the candidates and choose one"),
    "validation": N_("one final score for the chosen model"),
}


def headline(result: Result, most: int = 5) -> list[str]:
    ranking = [name for name in RANKING_METRICS if name in result.final.metrics]
    return list(dict.fromkeys([result.metric, *ranking, *task_in(result).headline]))[:most]


def _heads(names: list[str], result: Result | None) -> list[str]:
    return [capital(metric_title(name, result)) for name in names]


def _cells(card: Scorecard, names: list[str]) -> list[Cell]:
    return [card.metrics[name] for name in names]


def samples(result: Result) -> Table:
    counted = result.samples["train"].events is not None
    purposes = _PURPOSES | {
        "in_sample": {"train": N_("fit the models and score them")},
        "resample": dict.fromkeys(
            ["train", "test"], N_("fit and compare the candidates, in turns")
        ),
    }.get(result.selection, {})
    rows: list[list[Cell]] = [
        [_(ROLES[name]), _(purposes[name]), size.rows, *[size.events] * counted]
        for name, size in result.samples.items()
        if size.rows
    ]
    rows += [
        [_("dropped"), _(REASONS[why]), count, *[None] * counted]
        for why, count in result.dropped.items()
    ]
    return Table(
        "samples", _("Samples"), [_("Sample"), _("Role"), _("Rows"), *[_("Events")] * counted], rows
    )


def leaderboard(result: Result, names: list[str]) -> Table:
    marks = {entry.name: "=" * entry.tied_with_winner for entry in result.leaderboard} | {
        result.winner: "*"
    }
    return Table(
        "leaderboard",
        _("Leaderboard on {rows}", rows=selection_rows(result)),
        [_("Candidate"), _("Standing"), *_heads(names, result)],
        [
            [
                candidate_title(entry.name),
                {"*": _("winner"), "=": _("tied"), "": ""}[marks[entry.name]],
                *_cells(entry, names),
            ]
            for entry in result.leaderboard
        ],
        _(
            "A candidate is marked as tied when the winner's lead over it is small enough to be "
            "chance. On other rows, it might have won."
        )
        * ("=" in marks.values()),
    )


def blend(result: Result) -> Table | None:
    """The members of the winner or, if it is no blend, of the best one that there is."""
    entry = next((each for each in result.leaderboard if each.learner == "blend"), None)
    if entry is None or not entry.params:
        return None
    members = sorted(entry.params.items(), key=lambda each: -each[1])
    title = _("Members of “{name}”", name=candidate_title(entry.name))
    return Table("blend", title, [_("Candidate"), _("Weight")], [[*each] for each in members])


def final_scores(result: Result) -> Table | None:
    if result.exploration:
        return None
    final, nothing, usual = result.validation, Estimate(value=None), commonest_answer(result)
    flags_all = usual and result.final_baseline["recall"].value == 1
    columns = [
        (candidate_title(result.winner), result.final.metrics),
        (_("Baseline (flags every row)") if flags_all else _("Baseline"), result.final_baseline),
        (usual and _("Always “{label}”", label=usual.label), usual and usual.scores),
        *((capital(candidate_title(rule)), its) for rule, its in result.final_rules.items()),
        (_("Without the weights"), final and final.unweighted),
    ]
    shown = [(title, found) for title, found in columns if title and found]
    head = [_("Metric"), *(title for title, _found in shown)]
    rows: list[list[Cell]] = [
        [
            capital(metric_title(name, result)),
            *(found.get(name, nothing) for _title, found in shown),
        ]
        for name in result.final.metrics
    ]
    if final and final.coverage:
        others = [nothing] * (len(shown) - 1)
        rows.append(
            [
                _("Coverage of the {share} intervals", share=stated_percent(result.interval)),
                final.coverage,
                *others,
            ]
        )
    rough = _("An interval marked ≈ rests on few events or periods, so take it as a rough guide.")
    marked = any(isinstance(cell, Estimate) and cell.approximate for row in rows for cell in row)
    caveat = f"{quoting(result)} {fair_accuracy(result)}".strip()
    title = _("Final scores on {rows}", rows=final_rows(result))
    return Table("final_scores", title, head, rows, rough * marked, caveat)


def confusion(result: Result) -> Table | None:
    cells = result.final.confusion
    if cells is None:
        return None
    labels = [*map(task_in(result).class_title, cells.get("labels", result.classes))]
    matrix = cells.get("matrix") or [[cells["tn"], cells["fp"]], [cells["fn"], cells["tp"]]]
    return Matrix(
        "confusion_matrix",
        _("Confusion matrix on {rows}", rows=final_rows(result)),
        [_("Actual"), *(_("Predicted {label}", label=label) for label in labels)],
        [[label, *row] for label, row in zip(labels, matrix, strict=True)],
    )


def commonest_confusions(result: Result) -> Table | None:
    """What stands in for a matrix of too many classes to read."""
    cells = result.final.confusion or {}
    if len(labels := [cell_text(label) for label in cells.get("labels", [])]) <= _MOST_IN_A_MATRIX:
        return None
    errors = [
        (actual, predicted, count, percent(count / sum(row)))
        for actual, row in zip(labels, cells["matrix"], strict=True)
        for predicted, count in zip(labels, row, strict=True)
        if count and predicted != actual
    ]
    return Table(
        "confusions",
        _("Commonest confusions on {rows}", rows=final_rows(result)),
        [_("Actual"), _("Predicted"), _("Rows"), _("Share of the actual class")],
        [[*each] for each in sorted(errors, key=lambda each: -each[2])[:_MOST_CONFUSIONS]],
        _("The whole matrix of {count} classes is among the exported tables.", count=len(labels)),
    )


def per_class(result: Result) -> Table | None:
    if not (classes := result.final.per_class):
        return None
    return Table(
        "per_class",
        _("Scores by class on {rows}", rows=final_rows(result)),
        [_("Class"), _("Rows"), *_heads(list(classes[0].metrics), None)],
        [[cell_text(each.label), each.rows, *each.metrics.values()] for each in classes],
    )


def shown_slices(result: Result) -> list[Slice]:
    """Those of the final rows. Numbers go by size, and other values keep the order of their text."""
    shown = [each for each in result.slices if each.sample == result.slices[0].sample]
    columns = list(dict.fromkeys(each.column for each in shown))

    def place(each: Slice) -> tuple[int, bool, float]:
        size = re.fullmatch(r"-?\d+(\.\d+)?(e[+-]\d+)?", each.value or "")
        return columns.index(each.column), each.value is None, float(size[0] if size else "inf")

    return sorted(shown, key=place)


def slice_title(result: Result, each: Slice) -> str:
    kind = result.column_types.get(each.column)
    return _("(blank)") if each.value is None else value_title(each.value, kind)


def slices(result: Result) -> Table | None:
    if not (shown := shown_slices(result)):
        return None
    rates = [name for name in ERROR_RATES if name in shown[0].metrics]
    names = [*headline(result, 3 if rates else 4), *rates]
    return Table(
        "slices",
        _("Scores by slice on {rows}", rows=final_rows(result)),
        [_("Column"), _("Value"), _("Rows"), *_heads(names, result)],
        [[s.column, slice_title(result, s), s.rows, *_cells(s, names)] for s in shown],
    )


def equivalence(result: Result) -> Table | None:
    if not (found := result.equivalence):
        return None
    head = [
        _("Outcome"),
        capital(metric_title(found.metric, result)),
        _("Bound"),
        "p",
        _("Detectable"),
    ]
    row: list[Cell] = [_(SIGNALS[found.outcome]), found.signal, found.bound]
    return Table("equivalence", _("Is there a signal?"), head, [[*row, found.p, found.detectable]])


def backtest(result: Result) -> Table | None:
    if result.backtest is None:
        return None
    names, periods = headline(result, 3), result.backtest.periods
    counted = periods[0].events is not None

    def row(label: str, card: Scorecard, events: int | None, chose: bool) -> list[Cell]:
        return [
            label,
            _("yes") if chose else _("no"),
            card.rows,
            *[events] * counted,
            *_cells(card, names),
        ]

    rows = [row(period_title(p.period), p, p.events, p.used_in_choice) for p in periods]
    chose = any(p.used_in_choice for p in periods)
    rows.append(
        row(_("All periods"), result.backtest.pooled, sum(p.events or 0 for p in periods), chose)
    )
    if chose and (later := result.backtest.pooled_after_choice):
        events = sum(p.events or 0 for p in periods if not p.used_in_choice)
        rows.append(row(_("After the choice"), later, events, False))
    head = [
        _("Period"),
        _("Took part in the choice"),
        _("Rows"),
        *[_("Events")] * counted,
        *_heads(names, result),
    ]
    return Table(
        "backtest", _("Backtest"), head, rows, _("The winner was refitted before each period.")
    )


def worst_errors(result: Result, details: Details) -> Table | None:
    if not details.worst:
        return None
    task = task_in(result)
    ours = {
        ROW_NUMBER: _("Row"),
        "prediction": _("Prediction"),
        "probability": _("Probability of the actual class"),
    }
    answers = dict.fromkeys([result.target, "prediction"], task.label_kind)
    kinds = result.column_types | answers | {"probability": "number"}

    def cell(name: str, text: str) -> Cell:
        text = task.class_title(text) if name in answers else text
        return value_title(text, kinds.get(name))

    return Excerpts(
        "worst_errors",
        _("Worst errors on {rows}", rows=selection_rows(result)),
        [ours.get(name, name) for name in details.worst[0]],
        [[cell(*each) for each in row.items()] for row in details.worst],
        _("Rows are counted from 1 in the order of the source, without its header.")
        * (ROW_NUMBER in details.worst[0]),
    )


def variable_labels(result: Result) -> Table | None:
    labels = result.variable_labels
    rows: list[list[Cell]] = [
        [name, labels[name]] for name in (result.target, *result.features) if name in labels
    ]
    return (
        Table("variable_labels", _("What the columns mean"), [_("Column"), _("Label")], rows)
        if rows
        else None
    )


def score_tables(result: Result, details: Details, metrics: list[str]) -> list[Table]:
    """The report's tables, with `metrics` as the leaderboard's columns."""
    tables = [
        *(samples(result), leaderboard(result, metrics), final_scores(result), confusion(result)),
        *(per_class(result), slices(result), backtest(result), worst_errors(result, details)),
        blend(result),
        commonest_confusions(result),
        variable_labels(result),
        equivalence(result),
    ]
    return [table for table in tables if table]
