"""The parts of simulation.py. Each has `measure(draws)`, which gives a `Report`."""

from dataclasses import dataclass, field


@dataclass
class Report:
    """A Markdown table, and the figures in it that are out of bounds."""

    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def require(self, kept: bool, fault: str) -> None:
        self.faults += [] if kept else [fault]

    def __str__(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
