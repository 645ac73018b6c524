"""Numbers from text, under either decimal mark."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lacre.columns.text import arrow

_UNITS = r"^([+-]?)(?:R\$|US\$|[$€£])[\s\x{a0}]*|[\s\x{a0}]*[%€]$"
_SPACE = r" \x{a0}\x{202f}"
# Leading zeros mark a code, and so do more digits than a float holds.
CODE = r"0\d+|\d{16,}"


def _read(text: pa.Array, decimal: str) -> np.ndarray:
    groups = ("." if decimal == "," else ",") + _SPACE
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+|\d+)"
    pattern = rf"^[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?$"
    valid = pc.if_else(pc.match_substring_regex(text, pattern), text, None)
    plain = pc.replace_substring(
        pc.replace_substring_regex(valid, f"[{groups}+]", ""), decimal, "."
    )
    return pc.cast(plain, pa.float64()).to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Readings:
    """Each text as a number with a decimal point and with a decimal comma; NaN where it is not."""

    point: np.ndarray
    comma: np.ndarray

    @classmethod
    def of(cls, text: pd.Series) -> "Readings":
        bare = pc.replace_substring(arrow(text), "\N{MINUS SIGN}", "-")
        bare = pc.replace_substring_regex(bare, _UNITS, r"\1")
        return cls(_read(bare, "."), _read(bare, ","))

    @property
    def readable(self) -> np.ndarray:
        return ~np.isnan(self.point) | ~np.isnan(self.comma)

    @property
    def ambiguous(self) -> np.ndarray:
        return ~np.isnan(self.point) & ~np.isnan(self.comma) & (self.point != self.comma)

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some text leaves no doubt about."""
        proofs = {".": np.isnan(self.comma), ",": np.isnan(self.point)}
        return {mark for mark, proof in proofs.items() if (proof & self.readable).any()}

    def under(self, decimal: str) -> np.ndarray:
        first, second = (self.point, self.comma) if decimal == "." else (self.comma, self.point)
        return np.where(np.isnan(first), second, first)
