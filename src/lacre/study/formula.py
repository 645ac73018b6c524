"""The part of R's formula notation that picks columns: `y ~ a + b` and `y ~ . - c`."""

import re
from dataclasses import dataclass

_TOKEN = re.compile(r"`[^`]+`|[~+-]|[^~+`-]+|`")


@dataclass(frozen=True)
class Formula:
    target: str
    include: list[str] | None
    exclude: list[str]

    @property
    def columns(self) -> list[str]:
        """Every column named to the right of the `~`."""
        return [*(self.include or []), *self.exclude]


def parse_formula(text: str) -> Formula:
    tokens = [token.strip() for token in _TOKEN.findall(text) if token.strip()]
    names, signs = tokens[::2], tokens[1::2]
    well_formed = len(names) == len(signs) + 1 and signs[:1] == ["~"]
    if not well_formed or set(signs[1:]) - set("+-") or set(names) & set("~+-`"):
        raise ValueError(f"'{text}' is not of the form 'y ~ a + b' or 'y ~ . - c'")
    for name in names:
        if not name.startswith("`") and re.search(r"[:*^|()]", name):
            raise ValueError(
                f"'{name}' is an interaction or a transform, and a formula only picks columns. "
                "If it is a column's name, put it in `backticks`"
            )
    terms = list(zip(signs, names[1:], strict=True))
    exclude = [name.strip("`") for sign, name in terms if sign == "-"]
    added = [name for sign, name in terms if sign != "-"]
    if "." in added and len(added) > 1:
        raise ValueError("'.' already means every column; list the columns, or use '.' alone")
    include = None if "." in added else [name.strip("`") for name in added]
    return Formula(names[0].strip("`"), include, exclude)
