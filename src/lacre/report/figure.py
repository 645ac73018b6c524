"""What every figure shares: its style, its labels, and its rendering as SVG or PDF."""

import io
import logging
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from lacre.columns.text import cell_text
from lacre.study.language import punctuate

INK, WAX, GREY = "#1f4e79", "#a4262c", "#8a8f98"
COLOURS = [
    *(INK, WAX, "#2e8b57", "#d98c00", "#7b52ab", "#00a0b0"),
    *("#8c564b", "#e377c2", "#9bb800", "#000000", "#6fa8ff", "#ff6a4d"),
]
_STYLE = {
    "text.parse_math": False,  # a label with dollar signs is text
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.hashsalt": "lacre",
    # Text stays text, so that the reader's browser finds a font for any script.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}
_EAST_ASIAN = re.compile(
    r"Noto Sans (CJK )?(SC|JP|TC|KR)$|Source Han Sans|WenQuanYi|Droid Sans Fallback|IPA.*Gothic|"
    r"Hiragino Sans|PingFang|Microsoft YaHei|Yu Gothic|Arial Unicode"
)
_LINE, _LINES = 26, 4
_LETTER, _BOLD_LETTER = 0.075, 0.098
"""The inches that a letter of a label or a title takes."""


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    draw: Callable[[Any], None]
    """Draws on the axes that it is given."""
    size: tuple[float, float] = (4.2, 3.3)
    caption: str = ""
    """How to read it."""

    def render(self, kind: str) -> bytes:
        from matplotlib.backends.backend_svg import FigureCanvasSVG
        from matplotlib.figure import Figure
        from matplotlib.text import Text

        content = io.BytesIO()
        with _styled():
            figure = Figure(figsize=self.size, layout="constrained")
            self.draw(figure.add_subplot())
            [title] = wrapped([self.title], int(self.size[0] / _BOLD_LETTER))
            figure.suptitle(title, x=0.01, ha="left", weight="bold", size=10)
            for axes in figure.axes:
                _plain_ticks(axes.xaxis, self.size[0])
                _plain_ticks(axes.yaxis, None)
                _fit_labels(axes, *self.size)
            figure.set_figheight(figure.get_figheight() + 0.17 * title.count("\n"))
            if kind == "pdf":
                for axis in (each for axes in figure.axes for each in (axes.xaxis, axes.yaxis)):
                    _spell_out_ticks(axis)
                for text in figure.findobj(Text):
                    text.set_text(_printable(text.get_text()))
                figure.savefig(content, format=kind, metadata={"CreationDate": None})
            else:
                # `savefig` would draw it twice.
                FigureCanvasSVG(figure).print_svg(content, metadata={"Date": None})
        return content.getvalue()


def width_of(text: str) -> int:
    """In letters, of which a Chinese one takes the room of two."""
    letters = unicodedata.normalize("NFC", text)
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in letters)


def _widest(texts: Iterable[str]) -> int:
    return max((width_of(line) for text in texts for line in text.split("\n")), default=0)


def wrapped(labels: Iterable[object], width: int = _LINE) -> list[str]:
    """The labels on a few short lines each. Labels that differ still differ."""
    texts = [" ".join(cell_text(label).split()) for label in labels]
    cut = [_shortened(text, width * _LINES) for text in texts]
    distinct = [
        f"{short} ({place + 1})" if short != text and cut.count(short) > 1 else short
        for place, (text, short) in enumerate(zip(texts, cut, strict=True))
    ]
    return [_broken(text, width) for text in distinct]


def _shortened(text: str, room: int) -> str:
    if width_of(text) <= room:
        return text
    kept = (room // 2 - 5) * len(text) // width_of(text)
    return f"{text[:kept]}…{text[-kept:]}"


def listing_plot(
    name: str, title: str, draw: Callable[[Any], None], labels: Iterable[object], caption: str = ""
) -> Plot:
    """A plot with one row for each label, tall enough for the labels as `wrapped` breaks them."""
    lines = [text.count("\n") + 1 for text in wrapped(labels)]
    return Plot(name, title, draw, (5.6, 1.0 + (0.1 + 0.17 * max(lines)) * len(lines)), caption)


def legend_below(
    axes: Any, handles: list[Any] | None = None, labels: Iterable[object] = ()
) -> None:
    """Put a legend under the plot, for the `handles` or else for all that has a label."""
    if handles is None:
        handles, labels = axes.get_legend_handles_labels()
    texts = wrapped(labels, 22)
    figure = axes.get_figure()
    columns = max(1, min(len(texts), int(figure.get_figwidth() / (0.5 + 0.07 * _widest(texts)))))
    legend = figure.legend(handles, ["-"] * len(texts), loc="outside lower center", ncols=columns)
    # Matplotlib hides a label that starts with an underscore, so the texts are set afterwards.
    for shown, text in zip(legend.get_texts(), texts, strict=True):
        shown.set_text(text)
    lines = -(-len(texts) // columns) * max(text.count("\n") + 1 for text in texts)
    figure.set_figheight(figure.get_figheight() + 0.17 * lines)


def _broken(text: str, width: int) -> str:
    """Break a label into lines: at spaces, after underscores, and anywhere in Chinese."""
    lines = [""]
    word = rf"(?:\d[\d.,-]*\d|[^ _.\u2e80-\U0003ffff-]){{1,{width}}}"
    for piece in re.findall(rf"{word}[ _.-]?|.", text):
        if lines[-1] and width_of(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def _fit_labels(axes: Any, width: float, height: float) -> None:
    """Break the titles of the axes, which Matplotlib would let run out of the figure."""
    ticks = axes.get_yticklabels() if width_of(axes.get_xlabel()) > 16 else []
    margin = 0.4 + _LETTER * _widest(label.get_text() for label in ticks)
    for axis, inches in ((axes.xaxis, width - margin), (axes.yaxis, height - 0.8)):
        axis.set_label_text(wrapped([axis.get_label_text()], max(int(inches / _LETTER), 16))[0])


def log_ticks(axis: Any) -> None:
    """Put an axis, whose data is drawn, on a logarithmic scale that has three to seven ticks."""
    from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

    low, high = axis.get_data_interval()
    axis.axes.set(**{f"{axis.axis_name}scale": "symlog"})
    most = 7 if axis.axis_name == "y" else max(3, 30 // (len(f"{high:,.0f}") + 2))
    ticks = [t for t in MaxNLocator(most - 1).tick_values(low, high) if low <= t <= high]
    for steps in ((1,), (1, 3), (1, 2, 5)):
        rounds = [0, *(step * 10**power for power in range(len(f"{high:.0f}")) for step in steps)]
        if len(inside := [tick for tick in rounds if low <= tick <= high]) >= 3:
            ticks = inside[:: -(-len(inside) // most)]
            break
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_major_formatter(_tick_text)
    axis.set_minor_locator(NullLocator())


def _tick_text(value: float, _place: int) -> str:
    return punctuate(f"{value:,.10g}" if abs(value) < 1e10 else f"{value:.3g}")


def _plain_ticks(axis: Any, inches: float | None) -> None:
    """Numbers as the language writes them; along the bottom, only as many as fit."""
    from matplotlib.ticker import MaxNLocator, ScalarFormatter

    if not isinstance(axis.get_major_formatter(), ScalarFormatter):
        return
    longest = max(len(f"{end:,.0f}") for end in axis.get_view_interval())
    count = 5 if inches is None else max(2, min(5, int(inches * 6 / (longest + 2))))
    axis.set_major_locator(MaxNLocator(count, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(_tick_text)


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    # It would say of each font for Chinese that it has no bold face.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    with matplotlib.rc_context({**_STYLE, "font.family": _families()}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@cache
def _families() -> list[str]:
    from matplotlib.font_manager import fontManager

    installed = sorted({font.name for font in fontManager.ttflist if _EAST_ASIAN.match(font.name)})
    return ["DejaVu Sans", *installed, "sans-serif"]


@cache
def _letters() -> set[int]:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    fonts = (get_font(findfont(FontProperties(family=[family]))) for family in _families())
    return {ord("\n"), *(code for font in fonts for code in font.get_charmap())}


def _printable(text: str) -> str:
    """The text with each letter that no font of the PDF has written as its code."""
    return "".join(sign if ord(sign) in _letters() else f"U+{ord(sign):04X} " for sign in text)


def _spell_out_ticks(axis: Any) -> None:
    texts = [label.get_text() for label in axis.get_majorticklabels()]
    if (printable := list(map(_printable, texts))) != texts:
        axis.set_ticks(axis.get_majorticklocs(), printable)
