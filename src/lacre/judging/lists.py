"""The seats that each list was expected to win, beside those that it won."""

import numpy as np

from lacre.judging.result import Estimate, ListSeats
from lacre.judging.scored import Scored
from lacre.model.seats import SEAT_COLUMNS, SeatForecast


def seat_forecast(held: Scored) -> SeatForecast | None:
    """Learned from held-out predictions. None unless the ranking has `lists`."""
    rivals = held.competition
    if rivals is None or rivals.party is None:
        return None
    fit = SeatForecast.of_chances if held.classes else SeatForecast.of_values
    return fit(rivals, held.score, held.truth)


def seats_by_list(
    scored: Scored, forecast: SeatForecast | None, persistence: Scored | None
) -> list[ListSeats]:
    """By group, the largest first. With resample, those of the first repeat."""
    rivals, made = scored.competition, scored.selection
    if forecast is None or rivals is None or rivals.party is None or made is None:
        return []
    columns, lists = forecast.columns(rivals, scored.score), rivals.list_codes
    expected, low, high = (columns[name] for name in SEAT_COLUMNS[1:])
    sizes, selected, won = (np.bincount(lists, each) for each in (None, made.selected, made.hit))
    rule = persistence and persistence.selection
    by_rule = np.bincount(lists, rule.selected) if rule else None
    found = [
        ListSeats(
            group=rivals.labels[rivals.group[row]],
            name=rivals.parties[rivals.party[row]],
            rows=sizes[code],
            expected=Estimate(value=expected[row], low=low[row], high=high[row]),
            selected=round(selected[code]),
            persistence=None if by_rule is None else round(by_rule[code]),
            won=round(won[code]),
        )
        for code, row in enumerate(np.unique(lists, return_index=True)[1])
        if rivals.labels.index(rivals.labels[rivals.group[row]]) == rivals.group[row]
    ]
    return sorted(found, key=lambda each: (each.group, -(each.expected.value or 0)))
