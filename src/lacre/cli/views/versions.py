"""What `history` prints."""

from collections.abc import Iterator

from lacre.actions.versions import History
from lacre.cli.views.layout import bullet, grid
from lacre.report.tables import Cell


def history(found: History) -> Iterator[str]:
    if not found.versions:
        yield f"'{found.study}' has no version yet."
        return
    versions: list[list[Cell]] = [
        [
            str(v.version),
            _when(v.time),
            v.verdict,
            v.winner,
            v.metric,
            v.score,
            "champion" * (v.version == found.champion),
        ]
        for v in found.versions
    ]
    head = ["Version", "Time (UTC)", "Verdict", "Winner", "Metric", "Final score", ""]
    yield from grid(f"Versions of '{found.study}'", head, versions)
    if found.moves:
        yield "\nMoves of the champion"
    for place, move in enumerate(found.moves):
        gone = ", in a registered model since deleted" if place < found.deleted_moves else ""
        step = f"{move.previous or 'none'} to {move.version} ({move.action}{gone})"
        yield bullet(f"{_when(move.time)}, {step}: {move.reason}")


def _when(time: str) -> str:
    return time[:16].replace("T", " ")
