"""The names of the columns that Lacre builds for a series. Each follows the target's own name."""

AHEAD = "ahead"
SCALED_METRIC = "mase"
"""The metric for which each row needs its series' `scale`."""
RULES = ("persistence", "seasonal_naive")
IN_UNITS = ("expected", "usual_change", *RULES)
ESSENTIAL = ("expected", "usual_change", "ets", "theta", "uncertainty")
WINDOWS = {"short": 0.5, "medium": 1, "long": 2, "longer": 4, "all": 1000}
"""In seasons, or in stretches of four periods where the season is shorter."""
DESCRIPTIVE = (
    "latest",
    *(f"recent{back}" for back in range(1, 7)),
    *(f"{kind}_{window}" for kind in ("level", "slope") for window in WINDOWS),
    *("highest", "lowest", "median", "median_slope"),
    *("season_then", "season_now", "season_ago", "place_in_season", "cycle_ago"),
    *(f"season{back}_{how}" for how in ("shifted", "grown") for back in range(1, 4)),
    *("periods_seen", "volatility", "noise", "recent_noise", "reversal", "rises", "zeros"),
)
SERIES_COLUMNS = (*ESSENTIAL, *DESCRIPTIVE, *RULES, "chronos", "scale")


def series_column(target: str, what: str) -> str:
    return f"{target}_{what}"
