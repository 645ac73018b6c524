"""One plain sentence from pydantic's list of errors."""

import re

from pydantic import ValidationError

from lacre.columns.errors import did_you_mean
from lacre.study.secrets import redact

# Pydantic puts the branch of a union that it tried into an error's location.
_BRANCH = re.compile(
    r".*\[.*|constrained-\w+|bool|int|float|str|Query|OutputTable|ThresholdAim|Range"
)


def explain(error: ValidationError) -> str:
    # Of a union's branches, the one that got furthest is the one that the author meant.
    fault = max(
        error.errors(),
        key=lambda e: (e["type"] in ("value_error", "literal_error", "missing"), len(e["loc"])),
    )
    parts = [part for part in fault["loc"] if not _BRANCH.fullmatch(str(part))]
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in parts).lstrip(".")
    context, found = fault.get("ctx", {}), fault["input"]
    if fault["type"] == "missing":
        return f"{key} is required."
    if fault["type"] == "value_error":
        text = str(context["error"])
    elif fault["type"] == "literal_error":
        options = re.findall(r"'([^']*)'", context["expected"])
        options += ["true", "false"] if key == "refit" else []
        text = f"'{found}' is not allowed. {did_you_mean(found, options)}"
    elif fault["type"] in ("model_type", "dict_type"):
        text = f"expected keys with values, found {redact(repr(found))[:80]}"
    else:
        text = f"{fault['msg'].replace('Input should', 'should')}, found {redact(repr(found))[:80]}"
    text = text if text.endswith((".", "?")) else f"{text}."
    return f"{key}: {text}" if key else text
