"""From the pieces that a reader gives to finished chunks of a table."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from lacre.audit.reading import Adjustment
from lacre.columns.names import fold
from lacre.columns.spelling import PLAIN, Spelling
from lacre.reading.cell_types import as_given
from lacre.reading.extra_rows import Trimmed, without_empty_rows, without_extra_rows
from lacre.reading.headers import column_names
from lacre.reading.normalise import respell
from lacre.reading.notes import dash_by
from lacre.reading.provenance import Provenance
from lacre.reading.request import Piece, Request, SourceTable
from lacre.reading.unpivot import unpivoted
from lacre.reading.value_labels import with_labels


def finished(pieces: Iterator[Piece], request: Request) -> Iterator[SourceTable]:
    spelling, first = PLAIN, True
    piece = next(pieces, None)
    while piece is not None:
        # Only a file's last row can be a total, so the next piece must be known.
        following = next(pieces, None) if piece.laid_out else None
        table = _finished(_named(piece), request, spelling, first=first, last=following is None)
        spelling, first = table.provenance.spelling, False
        yield table
        piece = following if piece.laid_out else next(pieces, None)


def _named(piece: Piece) -> Piece:
    names = column_names(list(piece.rows))
    tidy = dict(zip(piece.rows, names, strict=True))
    return replace(
        piece,
        rows=piece.rows.set_axis(names, axis=1).reset_index(drop=True),
        value_labels={tidy[n]: each for n, each in piece.value_labels.items() if n in tidy},
        variable_labels={tidy[n]: text for n, text in piece.variable_labels.items() if n in tidy},
    )


def _finished(
    piece: Piece, request: Request, earlier: Spelling, *, first: bool, last: bool
) -> SourceTable:
    trimmed = _trimmed(piece, request, first=first, last=last)
    piece, adjustments = (
        replace(piece, rows=trimmed.rows.reset_index(drop=True)),
        trimmed.adjustments,
    )
    if request.options.unpivot:
        piece = replace(piece, rows=unpivoted(piece.rows, request.options.unpivot))
    has_total = any(each.rule == "total" for each in adjustments)
    earlier = replace(
        earlier, dash=earlier.dash or dash_by(piece.notes) or ("zero" if has_total else None)
    )
    if piece.notes and last:
        adjustments.append(Adjustment(rule="notes", count=len(piece.notes), example=piece.notes[0]))

    coded = {
        name: with_labels(name, piece.rows[name], labels, request)
        for name, labels in piece.value_labels.items()
    }
    rows = piece.rows.copy(deep=False)
    for name, each in coded.items():
        rows[name] = each.column
    labelled = [name for name, kind in rows.dtypes.items() if kind == "category"]
    naming = request.labels | frozenset(map(fold, [] if request.for_new_rows else labelled))
    respelt = respell(replace(piece, rows=rows), replace(request, labels=naming), earlier)
    spelling = respelt.spelling
    own = {fold(n): replace(spelling.of(n), labels=each.labels) for n, each in coded.items()}
    provenance = Provenance(
        spelling=replace(spelling, columns=(spelling.columns or {}) | own),
        labelled=labelled,
        variable_labels={**trimmed.descriptions, **piece.variable_labels},
        adjustments=[
            *adjustments,
            *respelt.adjustments,
            *(adjustment for each in coded.values() for adjustment in each.adjustments),
        ],
    )
    verbatim = {name: as_given(rows[name]) for name in rows if fold(name) in request.verbatim}
    return SourceTable(
        respelt.rows,
        provenance,
        pd.DataFrame(verbatim, index=rows.index) if request.verbatim else None,
    )


def _trimmed(piece: Piece, request: Request, *, first: bool, last: bool) -> Trimmed:
    rows = piece.rows
    if not request.for_new_rows and (piece.separator or (rows.dtypes == "object").any()):
        rows = without_empty_rows(rows)
    if not piece.laid_out:
        return Trimmed(rows, [], {})
    return without_extra_rows(rows, request, first=first, last=last, has_notes=bool(piece.notes))
