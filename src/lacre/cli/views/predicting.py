"""What `score` prints."""

from collections.abc import Iterator

from lacre.actions.score import Scoring
from lacre.cli.views.layout import grid
from lacre.report.tables import Cell


def scoring(found: Scoring) -> Iterator[str]:
    if found.output is None:
        yield "Every row has a target, so there is nothing to score. score.source names other rows."
        return
    yield f"Scored {found.rows:,} rows with version {found.model_version}: {found.output}"
    rows: list[list[Cell]] = [
        [
            each.column,
            round(each.psi, 3),
            found.unusable.get(each.column, 0),
            "drifted" * each.drifted,
        ]
        for each in found.drift
    ]
    yield from grid(
        "Drift from the training rows", ["Column", "PSI", "Unseen or unreadable", ""], rows
    )
    if found.live:
        title = f"Live scores on {found.live.rows:,} rows with a target, none of them learned from"
        yield from grid(
            title, ["Metric", "Value"], [[*each] for each in found.live.metrics.items()]
        )
