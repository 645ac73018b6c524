"""What `check` prints."""

from collections.abc import Iterator

from lacre.actions.check import Check
from lacre.audit.sample_sizes import ROLES
from lacre.cli.views.layout import finding_lines, grid
from lacre.report.tables import Cell
from lacre.table.cleaning import REASONS

_PERIODS = {
    "irregular": " (the times keep to no step, so each is one period)",
    "none": " (the times run on, so only durations such as 3 hours measure them)",
    "working_day": " (weekends and short holidays are skipped)",
}


def check(found: Check) -> Iterator[str]:
    positive = "" if found.positive is None else f"; positive class: {found.positive}"
    yield f"{found.study}: {found.rows:,} rows. Target: {found.target} ({found.task}{positive})."
    if found.period:
        yield f"Period: {found.period}{_PERIODS.get(found.period, '')}. To choose another, set split.period."
    roles = {**dict.fromkeys(found.features, "feature"), found.target: "target"}
    columns: list[list[Cell]] = [
        [name, kind, found.blanks[name], roles.get(name, "")]
        for name, kind in found.columns.items()
    ]
    yield from grid("Columns", ["Name", "Type", "Blanks", "Use"], columns)
    sizes: list[list[Cell]] = [
        [ROLES[name], size.rows, size.events] for name, size in found.samples.items()
    ]
    sizes += [[f"dropped: {REASONS[why]}", count, None] for why, count in found.dropped.items()]
    yield from grid("Samples", ["Sample", "Rows", "Events" * (found.positive is not None)], sizes)
    yield from finding_lines(found.findings)
