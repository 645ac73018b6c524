"""The format of a stored model, and the check that every stored format goes through.

The result, the ledger and the model each have a number of their own. A number rises only when an
earlier release could no longer read what is written.
"""

from lacre.columns.errors import StudyError

MODEL_FORMAT = 3


def check_format(found: int, newest: int, what: str) -> None:
    if found > newest:
        raise StudyError(
            f"{what} is in format {found}, from a newer Lacre; this one reads up to format "
            f"{newest}. Upgrade Lacre."
        )
