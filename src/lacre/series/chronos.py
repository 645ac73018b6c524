"""Chronos-2, a pretrained forecaster, which the extra `pretrained` runs."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lacre.columns.errors import StudyError
from lacre.model.pretrained import first_line, located, require_extra, revision_of

_KEY = "models: chronos"


@dataclass(frozen=True)
class Chronos:
    model: str
    """Its name on the model hub, or the full path of its folder."""
    revision: str

    @classmethod
    def of(cls, params: dict[str, Any], folder: Path) -> "Chronos":
        require_extra(_KEY, "chronos")
        name = located(str(params.get("model", "amazon/chronos-2")), folder)
        return cls(name, params.get("revision") or revision_of(_KEY, name))

    def forecast(self, histories: np.ndarray, steps: int) -> np.ndarray:
        """The median at each step. A history has blanks for its gaps, and before it begins."""
        histories = histories[:, np.isfinite(histories).any(axis=0).argmax() :]
        quantiles, _ = _loaded(self).predict_quantiles(
            histories[:, None].astype(np.float32), steps, [0.5], batch_size=64
        )
        return np.array([each[0, :, 0].numpy() for each in quantiles], float)


@cache
def _loaded(chronos: Chronos) -> Any:
    from chronos import Chronos2Pipeline

    local = Path(chronos.model).is_absolute()
    if local and revision_of(_KEY, chronos.model) != chronos.revision:
        raise StudyError(f"{_KEY}: {chronos.model} is not the one that the model learned with.")
    try:
        pinned = {} if local else {"revision": chronos.revision}
        return Chronos2Pipeline.from_pretrained(chronos.model, **pinned)
    except (OSError, ValueError) as error:
        raise StudyError(f"{_KEY}: cannot load '{chronos.model}': {first_line(error)}") from None
