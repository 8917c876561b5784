"""From templates to a page. templates/README.md says how they are written."""

import html
import math
import re
from base64 import b64encode
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup
from matplotlib.figure import Figure

from idealview.analysis.estimates import Estimate
from idealview.analysis.group.tests import FIT_ALLOWANCE
from idealview.analysis.status import Status
from idealview.analysis.trialwise.comparison import FEWEST_STIMULI
from idealview.analysis.trialwise.noise_ratio import MOST_LAPSES
from idealview.plot.images import FULL_COLOUR
from idealview.plot.labels import condition_name, set_and_noise
from idealview.plot.layout import MOST_PANELS
from idealview.plot.style import save
from idealview.report.claims import Verdict
from idealview.report.formats import FILTERS, comma_or_and
from idealview.report.observers import Observers
from idealview.report.titles import participant_name

_PIXELS_AN_INCH = 120  # a quarter larger than in print, so that labels match the page's text
_NO_SPACE = re.compile(r"\n(?:(?=[,.;:)]+(?:[\s<]|$))|(?<=\(\n)|(?<!>\n)(?=<)|(?<=>\n)(?!<))")
_GLOBALS: dict[str, Any] = {
    "Estimate": Estimate,
    "Observers": Observers,
    "Status": Status,
    "Verdict": Verdict,
    "comma_or_and": comma_or_and,
    "condition_name": condition_name,
    "participant_name": participant_name,
    "set_and_noise": set_and_noise,
    "FEWEST_STIMULI": FEWEST_STIMULI,
    "FIT_ALLOWANCE": FIT_ALLOWANCE,
    "FULL_COLOUR": FULL_COLOUR,
    "MOST_LAPSES": MOST_LAPSES,
    "MOST_PANELS": MOST_PANELS,
    "VERSION": version("idealview"),
}


@dataclass(frozen=True, eq=False)
class Plot:
    """A figure, and what its caption must add."""

    name: str  # of its file
    figure: Figure
    panels: int = 1  # that there were to draw, which may be more than it holds
    off_scale: bool = False  # it marks places without an estimate
    mode: str = ""  # of its data, where the report has several

    @property
    def width_px(self) -> int:
        return round(self.figure.get_figwidth() * _PIXELS_AN_INCH)


def write_report(template: str, folder: Path, **values: Any) -> None:
    """Write report.html and figures/*.svg. Every value is escaped."""
    figures = folder / "figures"
    figures.mkdir(parents=True, exist_ok=True)
    stems: set[str] = set()

    def embedded(figure: Figure, name: str) -> str:
        stem = wanted = re.sub(r"[^\w.]+", "-", name).strip("-.")[:100].lower()
        while stem in stems:
            stem = f"{wanted}-{len(stems)}"
        stems.add(stem)
        save(figure, path := figures / f"{stem}.svg")
        return f"data:image/svg+xml;base64,{b64encode(path.read_bytes()).decode()}"

    templates = _environment(embedded=embedded)
    title, _, body = _joined(templates.get_template(template).render(values)).partition("</h1>")
    opening, *sections = (Markup(part) for part in body.split("<h2>"))
    page = templates.get_template("page.html").render(
        title=Markup(title.removeprefix("<h1>")), opening=opening, sections=sections
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def rendered(template: str, macro: str, *arguments: Any) -> str:
    """The HTML that one macro of a template writes."""
    return _joined(getattr(_without_figures().get_template(template).module, macro)(*arguments))


def paragraphs(template: str, macro: str, *arguments: Any) -> list[str]:
    """The plain text of each paragraph or list item that a macro writes, even an empty one."""
    text = rendered(template, macro, *arguments)
    parts = re.findall(r"<(?:p|li)>(.*?)</(?:p|li)>", text, flags=re.DOTALL)
    return [html.unescape(part).strip() for part in parts]


def _joined(text: str) -> str:
    """A line break is a space, but not before punctuation, after a bracket or beside a tag."""
    lines = "\n".join(filter(None, map(str.strip, str(text).split("\n"))))
    return re.sub(r"\n(?!<)", " ", _NO_SPACE.sub("", lines))


def _by_column(
    rows: Iterable[Any], write: Callable[[Any], str], sparse: bool
) -> dict[str, dict[int, str]]:
    """Each heading's cells by row, from a template that writes a heading before each cell."""
    columns: dict[str, dict[int, str]] = {}
    for index, row in enumerate(rows):
        for heading, cell in re.findall(r"<th>(.*?)</th>\s*<td>(.*?)</td>", write(row), re.DOTALL):
            columns.setdefault(Markup(heading), {})[index] = Markup(cell.strip())
    return {name: cells for name, cells in columns.items() if any(cells.values()) or not sparse}


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Kept beside Python's own compiled files, since compiling takes longer than a figure."""

    def get_source_checksum(self, source: str) -> str:
        """The code also depends on Jinja's version, and on the options in this file."""
        options = Path(__file__).read_text(encoding="utf-8")
        return super().get_source_checksum(source + jinja2.__version__ + options)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a read-only installation compiles each time
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def _without_figures() -> jinja2.Environment:
    return _environment()


def _environment(**names: Any) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        line_statement_prefix="%",
        line_comment_prefix="##",
        bytecode_cache=_CompiledTemplates(str(Path(__file__).parent / "__pycache__")),
        finalize=lambda value: value.strip() if isinstance(value, Markup) else value,
    )
    environment.filters |= FILTERS | {"by_column": _by_column}
    environment.tests["nan"] = math.isnan
    environment.globals |= _GLOBALS | names
    return environment
