"""A pretrained sentence encoder, which the extra `pretrained` runs."""

import hashlib
import os
import secrets
import threading
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.model.pretrained import first_line, require_extra, revision_of

LIBRARIES = ("sentence-transformers", "transformers", "torch")
_KEY = "features.embed"
_MOST_IN_MEMORY = 200_000
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class SentenceEncoder:
    name: str
    """Its name on the model hub, or the full path of its folder."""
    revision: str
    """The hub's commit, or the checksum of the folder's files."""

    @classmethod
    def find(cls, name: str) -> "SentenceEncoder":
        require_encoder()
        return cls(name, revision_of(_KEY, name))

    def transform(self, texts: pd.Series) -> np.ndarray:
        """A row of length 1 for each text."""
        keys = [_key(text) for text in texts.tolist()]
        with _ONE_AT_A_TIME:
            known = self._known()
            fresh = self._encode(texts, known)
            vectors = np.array([fresh[key] if key in fresh else known[key] for key in keys])
            if len(known) < _MOST_IN_MEMORY:
                known |= fresh
        return vectors

    def remember(self, texts: pd.Series) -> None:
        """Encode the texts that no earlier run did, and keep their vectors in Lacre's home."""
        known = _stored(self._folder, self._files())
        if fresh := self._encode(texts, known, progress=True):
            self._folder.mkdir(parents=True, exist_ok=True)
            partial = self._folder / f"{secrets.token_hex(8)}.partial"
            with partial.open("wb") as file:
                np.savez(file, keys=np.array([*fresh], np.uint64), vectors=[*fresh.values()])
            partial.rename(partial.with_suffix(".npz"))

    @property
    def _folder(self) -> Path:
        home = Path(os.environ.get("LACRE_HOME") or ".lacre").expanduser().resolve()
        return home / "embeddings" / self.revision

    def _files(self) -> tuple[str, ...]:
        return tuple(sorted(path.name for path in self._folder.glob("*.npz")))

    def _known(self) -> dict[int, np.ndarray]:
        return _in_memory(self._folder, self._files())

    def _encode(
        self, texts: pd.Series, known: dict[int, np.ndarray], progress: bool = False
    ) -> dict[int, np.ndarray]:
        new = {key: text for text in texts.unique() if (key := _key(text)) not in known}
        if not new:
            return {}
        vectors = _loaded(self).encode(
            [*new.values()], normalize_embeddings=True, show_progress_bar=progress
        )
        return dict(zip(new, vectors.astype(np.float32), strict=True))


def require_encoder() -> None:
    require_extra(_KEY, "sentence_transformers")


@cache
def _loaded(encoder: SentenceEncoder) -> Any:
    require_encoder()
    from sentence_transformers import SentenceTransformer

    local = Path(encoder.name).is_absolute()
    if local and revision_of(_KEY, encoder.name) != encoder.revision:
        raise StudyError(
            f"the encoder in {encoder.name} is not the one that the model learned with."
        )
    try:
        return SentenceTransformer(encoder.name, revision=None if local else encoder.revision)
    except (OSError, ValueError) as error:
        raise StudyError(
            f"features.embed: cannot load the encoder '{encoder.name}': {first_line(error)}"
        ) from None


def _stored(folder: Path, files: tuple[str, ...]) -> dict[int, np.ndarray]:
    found: dict[int, np.ndarray] = {}
    for name in files:
        with np.load(folder / name) as arrays:
            found.update(zip(arrays["keys"].tolist(), arrays["vectors"], strict=True))
    return found


_in_memory = lru_cache(maxsize=2)(_stored)


def _key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())
