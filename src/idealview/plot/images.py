"""Stimuli and classification images, side by side on one pair of axes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from idealview.analysis.trialwise.images import ClassificationImage
from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.plot import layout

FULL_COLOUR = 5  # standard errors


def stimuli(
    frames: ArrayLike | Iterable[Floats], *, ax: Axes | None = None, limit: float = 1
) -> Axes:
    """Draw frames side by side on one scale, with zero contrast as mid-grey.

    Parameters
    ----------
    frames : array, (height, width) or (frames, height, width), or a list of frames
        In contrast. Frames in a list may differ in size.
    ax : Axes
        Where to draw; by default on a new figure.
    limit : float
        The contrast that is drawn as white. Lower it to see faint stimuli.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> from matplotlib.figure import Figure
    >>> from idealview import plot
    >>> ax = plot.stimuli(np.zeros((3, 32, 32)), ax=Figure().subplots())
    >>> ax.images[0].get_array().shape
    (32, 98)
    """
    if not limit > 0:
        raise InputError(f"limit must be a contrast above 0, not {limit}.")
    shown = strip(frames, gap_value=limit)
    axes = layout.given_or_new(ax)
    axes.imshow(shown, cmap="gray", vmin=-limit, vmax=limit, interpolation="none")
    axes.set_axis_off()
    return axes


def classification_image(
    image: ClassificationImage, *, ax: Axes | None = None, smooth: bool = True
) -> Axes:
    """Draw each response's image: red where brighter noise favoured it, and blue where darker did.

    Colour is full at 5 standard errors. For a key, call `ax.figure.colorbar(ax.images[0])`.

    Parameters
    ----------
    image : ClassificationImage
    ax : Axes
        Where to draw; by default on a new figure.
    smooth : bool
        Blur it slightly, which shows a faint pattern better.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> from matplotlib.figure import Figure
    >>> from idealview import analysis, plot
    >>> image = analysis.ClassificationImage(np.zeros((1, 32, 32)), ["yes"])
    >>> ax = plot.classification_image(image, ax=Figure().subplots())
    >>> ax.get_xticklabels()[0].get_text()
    '“yes”'
    """
    layout.checked([image], ClassificationImage, "classification_image takes one image")
    axes = layout.given_or_new(ax)
    shown = strip(image.smoothed() if smooth else image.z, gap_value=np.nan)
    draw_standard_errors(axes, shown)
    width, count = image.z.shape[2], len(image.z)
    centres = np.linspace(0, shown.shape[1] - width, count) + (width - 1) / 2
    axes.set_xticks(centres, [f"“{name}”" for name in image.responses])
    axes.set_yticks([])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return axes


def draw_standard_errors(axes: Axes, z: Floats, **options: Any) -> None:
    axes.imshow(z, cmap="RdBu_r", clim=(-FULL_COLOUR, FULL_COLOUR), interpolation="none", **options)


def strip(frames: Any, *, gap_value: float = 1) -> Floats:
    """Frames side by side, each centred in a cell as large as the largest."""
    listed = [np.asarray(frame, dtype=float) for frame in frames]
    if listed and all(frame.ndim == 1 for frame in listed):  # the rows of one frame
        listed = [np.array(listed)]
    if not listed or any(frame.ndim != 2 for frame in listed):
        raise InputError(
            "Give one frame as (height, width), or several as (frames, height, width)."
        )
    height, width = np.max([frame.shape for frame in listed], axis=0)
    gap, cells = np.full((height, max(width // 32, 1)), gap_value), []
    for frame in listed:
        spare = np.subtract((height, width), frame.shape)
        cells += [np.pad(frame, np.column_stack([spare // 2, spare - spare // 2])), gap]
    return np.hstack(cells[:-1])
