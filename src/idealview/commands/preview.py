"""`preview`: a contact sheet of a study's stimuli."""

import math
from pathlib import Path

from idealview.config.study import Study, StudyLike
from idealview.experiments.experiment import Experiment
from idealview.experiments.gallery import gallery
from idealview.files import StrPath, refuse_existing, staged
from idealview.plot.sessions import gallery_figure
from idealview.plot.style import figure_format, save, styled

_MOST_CELLS = 6


def preview(study: StudyLike, *, out: StrPath | None = None, overwrite: bool = False) -> Path:
    """Draw a study's objects, views and noisy trials in a file.

    To draw frames on your own axes, use `idealview.plot.stimuli`.

    Parameters
    ----------
    study : Study, dict or path
        Of a larger sweep, six cells are shown.
    out : path
        A .png, .svg or .pdf file; by default named after the study's file.
    overwrite : bool
        Replace that file.

    Returns
    -------
    Path
        The file.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> import idealview as iv
    >>> with TemporaryDirectory() as folder:
    ...     iv.preview({"objects": {"kind": "symmetric"}}, out=f"{folder}/wires.png").name
    'wires.png'
    """
    study = Study.of(study)
    studies = study.cells
    out = Path(out or f"{study.path.stem if study.path else 'study'}-preview.png")
    figure_format(out)
    refuse_existing(out, overwrite=overwrite)
    rows = []
    for cell in studies[:: math.ceil(len(studies) / _MOST_CELLS)]:
        with study.located():
            experiment = Experiment.of(cell)
            experiment.check_observers()
        prefix = f"{cell.cell_label} · " if cell.cell else ""
        rows += [(prefix + title, frames) for title, frames in gallery(experiment)]
    with styled(), staged(out, overwrite=overwrite) as draft:
        save(gallery_figure(rows), draft)
    return out
