"""Ready-made views, from pictures and from .npy files."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np

from idealview import limits
from idealview.arrays import Floats, batches
from idealview.config.picture_folders import pictures_in
from idealview.config.stimuli import Objects
from idealview.errors import InputError, located
from idealview.files import existing_file
from idealview.stimuli.shapes import Pictures, ViewFile

log = logging.getLogger(__name__)

_LEAST_GREY_PEAK = 32
_BORDER_TOLERANCE = 0.02  # of the greatest difference of any pixel from the background
_LEAST_USUAL_SIDE = 8
_SAMPLED_VIEWS = 16


def load_pictures(paths: Sequence[Path], objects: Objects) -> list[Pictures]:
    """Each path is one object's picture, or its folder of them. All share one background."""
    from idealview.stimuli.loading.picture_files import read_pages

    files = [pictures_in(path) if path.is_dir() else [path] for path in paths]
    stacks = [np.empty(shape, np.float32) for shape in _stack_shapes(files)]
    for views, own_files in zip(stacks, files, strict=True):
        pages = (page for file in own_files for page in read_pages(file, objects))
        for view, page in zip(views, pages, strict=True):
            view[:] = page
    background = _background(paths, stacks, objects.background)
    for views in stacks:
        views -= background
        views /= max(background, 1 - background)
    return [_checked(path, views) for path, views in zip(paths, stacks, strict=True)]


def load_arrays(paths: Sequence[Path]) -> list[Pictures]:
    """Each path is one object's .npy file, which holds contrast and is used as given."""
    loaded = [_checked(path, _view_file(path)) for path in paths]
    firsts = [pictures.views[:1] for pictures in loaded]
    borders = np.concatenate([_border_medians(first) for first in firsts])
    is_raised = np.abs(borders) > [0.1 * np.abs(first).max() for first in firsts]
    for path, first, border, raised in zip(paths, firsts, borders, is_raised, strict=True):
        # A border off 0 is ink that touches the edge, if 0 lies inside it and on other borders.
        if raised and (all(is_raised) or first.all()):
            log.warning(
                f"{path}: its background is {border:.3g}, to judge by its border, "
                "and counts as signal energy. If these are grey values, subtract the background."
            )
    return loaded


def _stack_shapes(files: list[list[Path]]) -> list[tuple[int, int, int]]:
    """Each object's (views, height, width), checked before any picture is decoded."""
    from idealview.stimuli.loading.picture_files import page_sizes

    shapes, total_bytes = [], 0
    for own_files in files:
        sizes: list[tuple[int, int]] = []
        for file in own_files:
            sizes += (pages := page_sizes(file))
            total_bytes += 4 * sum(map(math.prod, pages))
            with located(file):
                if odd := set(pages) - {sizes[0]}:
                    raise InputError(
                        f"{file.name} is {min(odd)} pixels, but {own_files[0].name} is {sizes[0]}. "
                        "Make all views one size."
                    )
                limits.check(len(sizes), limits.VIEWS, "views", "Use fewer.")
        shapes.append((len(sizes), *sizes[0]))
        remedy = "Use fewer or smaller images, or save each object's as one .npy file."
        limits.check(total_bytes, limits.VIEW_FOLDER_BYTES, "bytes of pictures in all", remedy)
    return shapes


def _background(paths: Sequence[Path], stacks: list[Floats], given: float | None) -> float:
    """The luminance that is contrast 0: as given, or that on which all views' borders agree."""
    borders = np.concatenate([_border_medians(views) for views in stacks])
    background = float(np.median(borders)) if given is None else given
    peak = max(max(views.max() - background, background - views.min()) for views in stacks)
    agrees = np.abs(borders - background) <= _BORDER_TOLERANCE * peak
    if given is None and not agrees.all():
        names = [
            f"view {view} of {path}"
            for path, views in zip(paths, stacks, strict=True)
            for view in range(len(views))
        ]
        raise InputError(
            f"the borders disagree on the background: its luminance is {borders.min():.4g} in "
            f"{names[borders.argmin()]}, but {borders.max():.4g} in {names[borders.argmax()]}. "
            "Set objects.background, from 0 for black to 1 for white. If these greys should be "
            "equal, as in a JPEG and a PNG, set objects.gamma instead."
        )
    if not agrees.any():
        log.warning(
            f"objects.background is {background:g}, but the border of {paths[0]} has a luminance "
            f"of {borders[0]:.4g}. Unless that is ink, the difference counts as signal energy."
        )
    return background


def _border_medians(views: Floats) -> Floats:
    return np.median(np.hstack([views[:, 0], views[:, -1], views[..., 0], views[..., -1]]), axis=1)


def _view_file(path: Path) -> ViewFile:
    existing_file(path, limits.VIEW_FILE_BYTES)
    with located(path):
        try:
            array = np.load(path, mmap_mode="r")
        except (ValueError, EOFError, SyntaxError, TokenError, TypeError):
            raise InputError("this is not an array of numbers. Save it with numpy.save.") from None
        if not isinstance(array, np.ndarray) or array.dtype.kind not in "fiub":
            raise InputError("this is not an array of real numbers. Save one with numpy.save.")
        if array.ndim != 3 or not array.size:
            raise InputError(f"its shape is {array.shape}. Save it as (views, height, width).")
        limits.check(len(array), limits.VIEWS, "views", "Use fewer.")
        remedy = "Shrink the views, or check that they are (views, height, width)."
        limits.check(max(array.shape[1:]), limits.PIXELS, "pixels a side", remedy)
        if _has_views_last(array):
            raise InputError(
                f"its shape, {array.shape}, looks like (height, width, views), as MATLAB has it. "
                "Save it as (views, height, width): permute(a, [3 1 2]), or np.moveaxis(a, 2, 0). "
                "If it is in that order already, add a column of zeros to one side of the views."
            )
    return ViewFile(path, array.shape)


def _has_views_last(array: np.ndarray) -> bool:
    """A blank edge along the last axis is a side of the views, since no whole view is blank."""

    def is_blank(edge: np.ndarray) -> bool:
        return bool((edge == edge.flat[0]).all())

    first, second, last = array.shape
    sample = array[:: math.ceil(first / _SAMPLED_VIEWS)]
    if first < _LEAST_USUAL_SIDE or is_blank(sample[..., 0]) or is_blank(sample[..., -1]):
        return False
    is_last_shortest = last < min(first, second)
    return (
        (is_blank(array[0]) and is_blank(array[:, 0]))
        or first == second != last
        or (is_last_shortest and (last < _LEAST_USUAL_SIDE or np.isfortran(array)))
    )


def _checked(path: Path, views: Floats | ViewFile) -> Pictures:
    count, height, width = views.shape
    parts = (views[part] for part in batches(count, 2**22 // (height * width)))
    with np.errstate(all="ignore"):  # what float32 cannot hold becomes infinite
        below, above = np.max([(-part.min(), part.max()) for part in parts], axis=0)
    with located(path):
        if not np.isfinite(peak := np.maximum(below, above)):
            raise InputError("it holds values that are not finite. Replace them.")
        if below <= 0 and above >= _LEAST_GREY_PEAK:
            raise InputError(
                f"it holds values up to {above:g}, which look like grey levels. Save contrast "
                "instead: (grey − background) / background, with the background at 0."
            )
        if not 1e-9 < peak < 1e6:
            raise InputError(f"its largest value is {abs(peak):g}. Scale views to a peak near 1.")
    return Pictures(views)
