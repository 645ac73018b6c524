"""Every table and every plot of a report, for the page and for the exports."""

from lacre.judging.result import Result
from lacre.report.details import Details
from lacre.report.explaining_plots import explaining_plots
from lacre.report.explaining_tables import explaining_tables
from lacre.report.figure import Plot
from lacre.report.plots import score_plots
from lacre.report.tables import Table, score_tables


def every_table(result: Result, details: Details, metrics: list[str]) -> dict[str, Table]:
    """`metrics` are the leaderboard's columns."""
    tables = [*score_tables(result, details, metrics), *explaining_tables(result, details)]
    return {table.name: table for table in tables}


def every_plot(result: Result, details: Details) -> list[Plot]:
    return [*score_plots(result, details), *explaining_plots(result, details)]
