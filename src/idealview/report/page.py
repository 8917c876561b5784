"""The parts that a report is made of, and writing them out."""

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from idealview.plot.style import save

_PIXELS_AN_INCH = 120  # a quarter larger than in print, so that labels match the page's text
_MOST_ROWS = 200


@dataclass(frozen=True, eq=False)
class Plot:
    name: str  # of its file
    figure: Figure
    caption: str

    @property
    def width_px(self) -> int:
        return round(self.figure.get_figwidth() * _PIXELS_AN_INCH)


@dataclass(frozen=True, eq=False)
class Grid:
    table: pd.DataFrame
    caption: str = ""


@dataclass(frozen=True)
class Notice:
    """Something that a reader must not miss."""

    text: str


MODELS_ONLY = Notice("Simulated data: these are the results of model observers.")

Block = str | list[str] | Plot | Grid | Notice  # a string is a paragraph, and a list is bulleted


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block | Section"]
    folded: bool = False  # closed until the reader opens it


def write_report(folder: Path, title: str, blocks: Sequence[Block | Section]) -> None:
    """Write report.html and figures/*.svg. All text is escaped, and empty sections are left out."""
    figures = folder / "figures"
    names: set[str] = set()
    figures.mkdir(parents=True, exist_ok=True)

    def embedded(plot: Plot) -> str:
        name = stem = re.sub(r"[^\w.]+", "-", plot.name).strip("-.")[:100].lower()
        while name in names:
            name = f"{stem}-{len(names)}"
        names.add(name)
        save(plot.figure, path := figures / f"{name}.svg")
        return f"data:image/svg+xml;base64,{b64encode(path.read_bytes()).decode()}"

    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    environment.filters |= {"embedded": embedded, "cell": _cell, "kind": lambda x: type(x).__name__}
    page = environment.get_template("report.html").render(
        title=title, blocks=blocks, version=version("idealview"), most_rows=_MOST_ROWS
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.3g}"
    return str(value)
