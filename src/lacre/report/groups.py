"""The report on groups of rows: how slices differ from the rest, and the seats of each list."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from lacre.judging.result import Estimate, ListSeats, Result
from lacre.judging.slices import ERROR_RATES
from lacre.report.figure import GREY, INK, WAX, Plot, legend_below, listing_plot, wrapped
from lacre.report.table import Cell, Table
from lacre.report.tables import shown_slices, slice_title
from lacre.report.words import candidate_title, capital, final_rows, metric_title
from lacre.study.language import _

_MOST_LINES, _MOST_CONTESTS = 30, 4


def group_tables(result: Result) -> list[Table]:
    return [table for table in (_differences(result), seats(result)) if table]


def _compared(result: Result) -> list[str]:
    """Runs of earlier releases stored no differences."""
    stored = result.slices[0].difference if result.slices else {}
    return [name for name in (result.metric, *ERROR_RATES) if name in stored]


def _differences(result: Result) -> Table | None:
    if not (names := _compared(result)):
        return None
    return Table(
        "slice_differences",
        _("Each slice minus the other rows"),
        [_("Column"), _("Value"), *(capital(metric_title(name, result)) for name in names)],
        [
            [each.column, slice_title(result, each), *(each.difference[name] for name in names)]
            for each in shown_slices(result)
        ],
        _(
            "A false positive is a row that was flagged without having the event, and a false "
            "negative is an event that was missed."
        )
        * (len(names) > 1),
    )


def _list_title(each: ListSeats) -> str:
    return _("(blank)") if each.name is None else each.name


def seats(result: Result) -> Table | None:
    if not result.lists:
        return None
    ruled = result.lists[0].persistence is not None
    rows: list[list[Cell]] = [
        [
            *(_list_title(each), each.group or _("All rows"), each.expected.value),
            *(int(each.expected.low or 0), int(each.expected.high or 0)),
            *(each.selected, *[each.persistence] * ruled, each.won),
        ]
        for each in result.lists
    ]
    head = [_("List"), _("Group"), _("Expected seats"), _("Low end"), _("High end"), _("Selected")]
    head += [*[capital(candidate_title("persistence"))] * ruled, _("Seats won")]
    title = _("Seats by list on {rows}", rows=final_rows(result))
    return Table("seats", title, head, rows, seats_in_words(result))


def seats_in_words(result: Result) -> str:
    """How far the lists' totals were off, each seat counted once."""
    lists = result.lists
    ends = [(each.expected.low or 0, each.won, each.expected.high or 0) for each in lists]
    text = _(
        "The lists' expected seats gave {wrong} of {seats} seats to the wrong list, and {inside} "
        "of {lists} lists ended inside their 90% interval.",
        wrong=round(sum(max(each.won - (each.expected.value or 0), 0) for each in lists)),
        seats=sum(each.won for each in lists),
        inside=sum(low <= won <= high for low, won, high in ends),
        lists=len(lists),
    )
    if lists[0].persistence is None:
        return text
    wrong = sum(max(each.won - (each.persistence or 0), 0) for each in lists)
    return f"{text} {_('Persistence gave {wrong} to the wrong list.', wrong=wrong)}"


def group_plots(result: Result) -> Iterator[Plot]:
    shown = shown_slices(result)
    least = sorted(each.rows for each in shown)[-_MOST_LINES:]
    shown = [each for each in shown if each.rows >= least[0]][:_MOST_LINES]
    labels = [f"{each.column}: {slice_title(result, each)}" for each in shown]
    caption = _(
        "Each dot is a slice's score minus that of the other rows. It is red where its interval "
        "leaves out zero."
    )
    if len(shown) < len(shown_slices(result)):
        caption += " " + _("The plots show the {count} largest slices.", count=len(shown))
    for number, name in enumerate(_compared(result), 1):
        draw = partial(_difference_plot, [each.difference[name] for each in shown], labels)
        title = _("Difference in {metric}", metric=metric_title(name, result))
        yield listing_plot(
            f"slice_differences_{number}", title, draw, labels, caption * (number == 1)
        )
    groups = list(dict.fromkeys(each.group for each in result.lists))
    for number, group in enumerate(groups[-_MOST_CONTESTS:], 1):
        lists = [e for e in result.lists if e.group == group and (e.won or e.expected.high)]
        if lists := lists[:_MOST_LINES]:
            draw, names = partial(_seats_plot, lists), map(_list_title, lists)
            caption = _(
                "The lines are 90% intervals. The plot shows {shown} of the {count} lines of the table.",
                shown=len(lists),
                count=len(result.lists),
            )
            yield listing_plot(
                f"seats_{number}", group or _("Expected seats"), draw, names, caption
            )


def _line(axes: Any, place: int, found: Estimate, colour: str) -> None:
    if found.low is not None:
        axes.plot([found.low, found.high], [place] * 2, color=colour, linewidth=1.5)
    if found.value is not None:
        axes.plot(found.value, place, "o", color=colour, markersize=5)


def _name_rows(axes: Any, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), wrapped(labels))
    axes.set(ylim=(len(labels) - 0.5, -0.5))


def _difference_plot(differences: list[Estimate], labels: list[str], axes: Any) -> None:
    axes.axvline(0, linestyle=":", color=GREY)
    for place, found in enumerate(differences):
        clear = (found.low or 0) > 0 or (found.high or 0) < 0
        _line(axes, place, found, WAX if clear else INK)
    _name_rows(axes, labels)
    axes.set(xlabel=_("Each slice minus the other rows"))


def _seats_plot(lists: list[ListSeats], axes: Any) -> None:
    for place, each in enumerate(lists):
        _line(axes, place, each.expected, INK)
    places = range(len(lists))
    axes.plot([], [], "-o", color=INK, markersize=5, label=_("Expected seats"))
    if lists[0].persistence is not None:
        label = capital(candidate_title("persistence"))
        ruled = [each.persistence for each in lists]
        axes.plot(ruled, places, "s", color=GREY, fillstyle="none", markersize=7, label=label)
    axes.plot([each.won for each in lists], places, "x", color=WAX, label=_("Seats won"))
    _name_rows(axes, [_list_title(each) for each in lists])
    legend_below(axes)
