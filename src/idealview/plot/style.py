"""The look of every figure: safe for colour-blind readers, and ready for a journal."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import crc32

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

from idealview import fonts
from idealview.errors import InputError
from idealview.files import StrPath

FORMATS = (".svg", ".pdf", ".png")

log = logging.getLogger(__name__)

# Paul Tol's muted palette. The observers' own colours are those of Okabe and Ito.
CYCLE = ("#332288", "#CC6677", "#117733", "#88CCEE", "#882255", "#44AA99", "#AA4499", "#DDCC77")

_SETTINGS: Any = {
    "axes.prop_cycle": cycler(color=CYCLE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "figure.constrained_layout.use": True,
    "figure.figsize": (4.5, 3.2),
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # TrueType, which drawing programs can edit
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "idealview",  # the same figure gives the same file
    "text.parse_math": False,  # a label with $ in it stays as typed
    "text.usetex": False,
}


@contextmanager
def styled() -> Iterator[None]:
    """Make and fill figures inside this block. Matplotlib's settings are restored after it."""
    with mpl.rc_context(_SETTINGS):
        yield


def colour(name: str) -> str:
    """The colour of an observer, which is the same in every figure."""
    if name == "participant":
        return "#000000"
    from idealview.observers.registry import OBSERVERS  # slow to load, and `fit` draws none

    chosen = OBSERVERS[name].colour if name in OBSERVERS else None
    return chosen or CYCLE[crc32(name.encode()) % len(CYCLE)]


def figure_format(path: StrPath) -> str:
    """The format that a file's name asks for."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"{path}: a figure's name must end in one of {', '.join(FORMATS)}.")
    return suffix[1:]


def save(figure: Figure, path: StrPath) -> None:
    """Write a figure as SVG, PDF or PNG, by the file's name."""
    kind = figure_format(path)
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        _label_log_axes_plainly(figure)
        if kind != "svg":  # the viewer's own fonts draw an SVG's text
            _borrow_fonts(figure)
        figure.savefig(path, format=kind, metadata=undated)


def _borrow_fonts(figure: Figure) -> None:
    """Draw letters that the usual font lacks in installed fonts, and name any that none has."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            axis.get_ticklabels()  # which fills them in
    labels = figure.findobj(Text)
    missing = fonts.lacking(fonts.usual_font(), "".join(label.get_text() for label in labels))
    if not missing:
        return
    families = []
    for path, family in fonts.installed_fonts():
        if (still_missing := fonts.lacking(path, missing)) != missing:
            fontManager.addfont(path)  # Matplotlib's own list may be older than the font
            families.append(family)
            missing = still_missing
    for label in labels:
        label.set_fontfamily([*label.get_fontfamily(), *families])
    if missing:
        log.warning(
            "Caution: no installed font has %s, which the figure shows as boxes. Install a font "
            "for that script, such as Noto's, or save the figure as .svg.",
            fonts.listed(missing),
        )


class _PlainLogFormatter(LogFormatter):
    """Labels the ticks that Matplotlib would, as 0.02 and not in its maths markup."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""


def _label_log_axes_plainly(figure: Figure) -> None:
    """Replace the default labels of log axes, whose markup `styled` would show as typed."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter(_PlainLogFormatter())
            if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
                axis.set_minor_formatter(_PlainLogFormatter())
