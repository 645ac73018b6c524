"""What the gate remembers from run to run: the challenges to each champion, and the anchors."""

import hashlib
import io
import json

import numpy as np

from lacre.records.study_store import StudyStore


class GateStore:
    def __init__(self, store: StudyStore) -> None:
        self.place = store.place / "gate"

    def challenge(self, champion: int, keys: np.ndarray, predicted: np.ndarray) -> list[np.ndarray]:
        """Note a challenge on the rows `keys`, and return the rows of each one before it.

        The same predictions for the same rows are no new try, so they keep their place in line.
        """
        folder = self.place / f"challenges/{champion}"
        digest = hashlib.sha256(keys.tobytes() + predicted.tobytes()).hexdigest()[:16]
        names = folder.names()
        own = next((name for name in names if digest in name), f"{len(names):06}-{digest}.npy")
        if own not in names:
            with (folder / own).writing() as draft:
                np.save(draft, keys)
        return [np.load(io.BytesIO((folder / name).read())) for name in names if name < own]

    def shortfalls(self, anchor: int, run: str, shortfall: float) -> list[float]:
        """Note how far this run's model fell short of the anchor, and return the earlier runs'."""
        folder = self.place / f"shortfalls/{anchor}"
        names = folder.names()
        own = next((n for n in names if n.endswith(f"-{run}.json")), f"{len(names):06}-{run}.json")
        (folder / own).write(json.dumps(shortfall).encode())
        return [json.loads((folder / name).read()) for name in names if name < own]

    def anchor_of(self, run: str) -> int | None:
        """The version that this run's model was measured against, unless it won on merit."""
        place = self.place / f"anchors/{run}.json"
        return int(json.loads(place.read())["version"]) if place.exists() else None

    def keep_anchor(self, run: str, version: int) -> None:
        (self.place / f"anchors/{run}.json").write(json.dumps({"version": version}).encode())
