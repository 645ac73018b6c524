"""Each row's chance of a seat and each list's expected seats, in a ranking with `lists`."""

from dataclasses import dataclass, replace

import numpy as np

from lacre.model.ranking import Competition

SEAT_COLUMNS = ("seat_probability", "list_seats", "list_seats_low", "list_seats_high")
_DRAWS = 1000
_ENDS = (0.05, 0.95)
_SWINGS = np.linspace(0, 2.5, 26)
# A normal shock of this variance flattens log-odds as dividing them by √2 does.
_FLATTENING = 1 / 0.346


@dataclass(frozen=True)
class SeatForecast:
    """Plays each contest many times. The rows of a list rise and fall together, by its swing."""

    swing: float
    """The standard deviation of a list's shock: in log-odds, or on the scale of `_squeezed`."""
    scatter: float | None = None
    """For a target of numbers, that of a row's own error. It is None for probabilities."""
    unit: float = 1.0

    @classmethod
    def of_chances(cls, rivals: Competition, score: np.ndarray, won: np.ndarray) -> "SeatForecast":
        """With the swing under which these held-out outcomes are likeliest."""
        odds, lists = np.zeros(len(score)), rivals.list_codes
        for rows in rivals.contests(score):
            odds[rows] = _filling(score[rows], rivals.places[rows[0]])
        shocks, mass = np.polynomial.hermite_e.hermegauss(31)

        def likelihood(swing: float) -> float:
            shaken = _steeper(odds, swing) + swing * shocks[:, None]
            losses = np.logaddexp(0, np.where(won, -shaken, shaken))
            by_list = np.array([np.bincount(lists, each) for each in losses])
            return float(np.logaddexp.reduce(np.log(mass)[:, None] - by_list).sum())

        return cls(float(max(_SWINGS, key=likelihood)))

    @classmethod
    def of_values(cls, rivals: Competition, score: np.ndarray, truth: np.ndarray) -> "SeatForecast":
        """With these held-out errors divided into what a list shares and what is a row's own."""
        unit, lists = (
            float(np.median(np.abs(truth)) or np.abs(truth).mean() or 1),
            rivals.list_codes,
        )
        errors = _squeezed(truth, unit) - _squeezed(score, unit)
        # An error that a whole contest shares moves no seat.
        group = np.unique(rivals.group, return_inverse=True)[1]
        errors -= (np.bincount(group, errors) / np.bincount(group))[group]
        sizes = np.bincount(lists)
        means, spare = np.bincount(lists, errors) / sizes, len(errors) - len(sizes)
        within = ((errors - means[lists]) ** 2).sum() / spare if spare else 0.0
        between = (means**2).sum() / max(len(sizes) - group.max() - 1, 1) - (within / sizes).mean()
        return cls(float(max(between, 0) ** 0.5), float(within**0.5), unit)

    def columns(self, rivals: Competition, score: np.ndarray) -> dict[str, np.ndarray]:
        """A row without a score takes no part, and gets blanks."""
        found = np.full((len(SEAT_COLUMNS), len(score)), np.nan)
        for rows in rivals.contests(score):
            found[:, rows] = self._contest(rivals.take(rows), score[rows])
        return dict(zip(SEAT_COLUMNS, found, strict=True))

    def _contest(self, rivals: Competition, score: np.ndarray) -> np.ndarray:
        # The rows come in the order of their lots, so a file's order changes no draw.
        _, first, lists = np.unique(rivals.list_codes, return_index=True, return_inverse=True)
        lists, places = np.argsort(np.argsort(first))[lists], rivals.places[0]
        odds = _filling(score, places) if self.scatter is None else None
        alone = replace(rivals, group=np.zeros_like(rivals.group), labels=("",))
        rng, wins, seats = np.random.default_rng(0), np.zeros(len(score)), []
        for batch in np.array_split(range(_DRAWS), min(len(score) // 500 + 1, _DRAWS)):
            shape = len(batch), len(score)
            shock = self.swing * rng.normal(size=(len(batch), len(first)))[:, lists]
            if odds is None:
                shock += (self.scatter or 0) * rng.normal(size=shape)
                votes = self.unit * np.sinh(_squeezed(score, self.unit) + shock)
                drawn = alone.repeated(len(batch)).claims(votes.ravel()).reshape(shape)
            else:
                drawn = _steeper(odds, self.swing) + shock + rng.logistic(size=shape)
            won = np.argsort(-drawn, axis=1, kind="stable")[:, :places]
            wins += np.bincount(won.ravel(), minlength=len(score))
            cells = lists[won] + len(first) * np.arange(len(batch))[:, None]
            seats.append(np.bincount(cells.ravel(), minlength=len(batch) * len(first)))
        chance = wins / _DRAWS if odds is None or places in (0, len(score)) else _probability(odds)
        ends = np.quantile(
            np.concatenate(seats).reshape(_DRAWS, -1), _ENDS, axis=0, method="inverted_cdf"
        )
        return np.vstack([chance, np.bincount(lists, chance)[lists], ends[:, lists]])


def _filling(chances: np.ndarray, places: int) -> np.ndarray:
    """The log-odds, all moved by the one amount that makes the probabilities sum to the places."""
    chances = chances.clip(1e-9, 1 - 1e-9)
    odds, shift = np.log(chances / (1 - chances)), 0.0
    for step in 32 * 0.5 ** np.arange(45):
        shift += step if _probability(odds + shift).sum() < places else -step
    return odds + shift


def _probability(odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-odds))


def _steeper(odds: np.ndarray, swing: float) -> np.ndarray:
    """The log-odds which, on average over the shocks, give the same probabilities."""
    return odds * np.sqrt(1 + swing**2 / _FLATTENING)


def _squeezed(values: np.ndarray, unit: float) -> np.ndarray:
    """Like a logarithm for large values, whose errors are in proportion; zero is allowed."""
    return np.arcsinh(values / unit)
