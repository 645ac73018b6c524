"""Names of columns, and the study's missing codes for each. Nothing heavy is imported here."""

import unicodedata
from collections.abc import Iterable
from typing import TypeAlias

Codes: TypeAlias = list[bool | int | float | str]
Missing: TypeAlias = Codes | dict[str, Codes]
"""The values that mean "missing": in every column, or by column."""
EVERY_COLUMN = "*"


def fold(name: object) -> str:
    """The form under which two spellings of a name are one."""
    return " ".join(unicodedata.normalize("NFC", str(name)).lower().split())


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """For each wanted name that is there, the column that has it: exactly, or else folded."""
    columns = list(present)
    exact, loose = set(columns), {fold(name): name for name in reversed(columns)}
    found = {name: name if name in exact else loose.get(fold(name)) for name in wanted}
    return {name: column for name, column in found.items() if column is not None}


def missing_in(missing: Missing, column: str) -> Codes:
    if not isinstance(missing, dict):
        return missing
    keys = (fold(column), EVERY_COLUMN)
    return [code for name, codes in missing.items() if fold(name) in keys for code in codes]
