"""Files of Stata, SPSS and SAS, with the labels that they put on columns and values."""

from collections.abc import Iterator
from pathlib import Path

from lacre.reading.request import Piece, Request
from lacre.study.errors import StudyError

_PROGRAMS = {"dta": "Stata", "sav": "SPSS", "sas7bdat": "SAS", "xport": "SAS transport"}


def read_survey(kind: str, path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    """`kind` is pyreadstat's name for the format."""
    import pyreadstat

    try:
        rows, about = getattr(pyreadstat, f"read_{kind}")(path, encoding=request.options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        about_text = isinstance(error, UnicodeError) or "encoding" in str(error)
        hint = " Set data.encoding: latin1." if about_text else ""
        raise StudyError(
            f"the file is not readable as {_PROGRAMS[kind]} ({error}).{hint}"
        ) from None
    described = about.column_names_to_labels
    yield Piece(
        rows,
        value_labels={
            name: {code: str(text) for code, text in labels.items()}
            for name, labels in about.variable_value_labels.items()
        },
        variable_labels={name: text for name, text in described.items() if text and text != name},
    )
