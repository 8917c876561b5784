"""`preview`: a contact sheet of a study's stimuli."""

import math
from pathlib import Path

from idealview.config.study_file import read_studies
from idealview.errors import located
from idealview.experiments.experiment import Experiment
from idealview.experiments.gallery import gallery
from idealview.files import StrPath, refuse_existing, staged
from idealview.plot.sessions import gallery_figure
from idealview.plot.style import figure_format, save, styled

_MOST_CELLS = 6


def preview(study: StrPath, *, out: StrPath | None = None, overwrite: bool = False) -> Path:
    """Draw the objects, views and noisy trials as PNG, SVG or PDF, and return the file's path.

    Of a larger sweep, six cells are shown.
    """
    studies = read_studies(study)
    out = Path(out or f"{Path(study).stem}-preview.png")
    figure_format(out)
    refuse_existing(out, overwrite=overwrite)
    rows = []
    for cell in studies[:: math.ceil(len(studies) / _MOST_CELLS)]:
        with located(study):
            experiment = Experiment.of(cell, Path(study).parent)
            experiment.check_observers()
        prefix = f"{cell.cell_label} · " if cell.cell else ""
        rows += [(prefix + title, frames) for title, frames in gallery(experiment)]
    with styled(), staged(out, overwrite=overwrite) as draft:
        save(gallery_figure(rows), draft)
    return out
