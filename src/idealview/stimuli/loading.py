"""Users' own objects: wires, meshes and ready-made views."""

import logging
import math
import re
import warnings
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from idealview import limits
from idealview.arrays import Floats, batches
from idealview.config.stimuli import DEFAULT_SIZE_DEG
from idealview.errors import InputError, located
from idealview.files import existing_file
from idealview.stimuli.shapes import Mesh, Pictures, Shape, ViewFile, Wire, radius_deg

log = logging.getLogger(__name__)

_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm"}
_LEAST_GREY_PEAK = 32


def load_shape(path: Path, size_deg: float | None) -> Shape:
    """Read one object. Wires keep their own size and origin unless `size_deg` is set."""
    if path.is_dir():
        with located(path):
            return _checked_pictures(_image_folder(path))
    match existing_file(path).suffix.lower():
        case ".npy":
            existing_file(path, limits.VIEW_FILE_BYTES)
            with located(path):
                pictures = _checked_pictures(_view_file(path))
            first = pictures.views[:1]
            if abs(background := _border_median(first)) > 0.1 * np.abs(first).max():
                log.warning(
                    f"{path}: its background is {background:.3g}, and counts as signal energy. "
                    "If these are grey values, subtract the background."
                )
            return pictures
        case ".csv" | ".tsv" | ".txt" | ".xlsx":
            wire = _wire(path)
            if size_deg is None:
                return wire
            return _resized(Wire(wire.vertices - wire.vertices.mean(axis=0)), size_deg)
        case ".obj" | ".stl" | ".ply":
            from idealview.stimuli.meshes import load_mesh

            return _resized(load_mesh(path), size_deg or DEFAULT_SIZE_DEG)
    raise InputError(
        f"{path}: unknown kind of file. Give a wire (.csv), a mesh (.obj, .stl, .ply), "
        "views (.npy) or a folder of images."
    )


def _resized(shape: Wire | Mesh, size_deg: float) -> Wire | Mesh:
    return replace(shape, vertices=shape.vertices * (size_deg / 2 / radius_deg(shape)))


def _wire(path: Path) -> Wire:
    from idealview.tables import read_numbers

    vertices = read_numbers(path, ("x", "y", "z"))
    with located(path):
        limits.check(len(vertices), limits.VERTICES, "vertices", "Simplify the wire.")
        if len(vertices) < 2 or not 1e-6 < np.ptp(vertices, axis=0).max() < 1e6:
            raise InputError("a wire needs two or more distinct x,y,z rows, in degrees.")
    return Wire(vertices)


def _view_file(path: Path) -> ViewFile:
    try:
        header = np.load(path, mmap_mode="r")
    except (ValueError, EOFError, SyntaxError, TokenError, TypeError):
        raise InputError("this is not an array of numbers. Save it with numpy.save.") from None
    if not isinstance(header, np.ndarray) or header.dtype.kind not in "fiub":
        raise InputError("this is not an array of real numbers. Save one with numpy.save.")
    if header.ndim != 3 or not header.size:
        raise InputError(f"its shape is {header.shape}. Save it as (views, height, width).")
    return ViewFile(path, header.shape)


def _image_folder(folder: Path) -> Floats:
    """Images in natural order of name, as contrast against the grey of their borders."""
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in _IMAGE_SUFFIXES and not path.name.startswith(".")
    ]
    if not paths:
        raise InputError(f"it holds no images. Add {', '.join(sorted(_IMAGE_SUFFIXES))} files.")
    limits.check(len(paths), limits.VIEWS, "views", "Use fewer.")
    paths.sort(key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.name.lower()))
    shape = _grey(paths[0]).shape
    size = 4 * len(paths) * math.prod(shape)
    remedy = "Use fewer or smaller images, or save them as one .npy file."
    limits.check(size, limits.VIEW_FOLDER_BYTES, "bytes of views", remedy)
    views = np.empty((len(paths), *shape), np.float32)
    for view, path in zip(views, paths, strict=True):
        if (grey := _grey(path)).shape != shape:
            raise InputError(
                f"{path.name} is {grey.shape} pixels, but {paths[0].name} is {shape}. "
                "Make all views one size."
            )
        view[:] = grey
    background = _border_median(views)
    views -= background
    views /= max(background, 1 - background)
    return views


def _border_median(views: Floats) -> float:
    return float(np.median(np.r_[views[:, [0, -1]].ravel(), views[:, :, [0, -1]].ravel()]))


def _grey(path: Path) -> Floats:
    """Grey values from 0 to 1, with anything transparent laid on mid-grey."""
    from PIL import Image

    try:
        # Pillow warns of sizes, which we check, and of metadata, which we don't read.
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            limits.check(max(image.size), limits.PIXELS, "pixels a side", f"Shrink {path.name}.")
            if image.mode[0] in "IF":
                return np.asarray(image, np.float32) / (1 if image.mode == "F" else 65535)
            grey, alpha = np.moveaxis(np.asarray(image.convert("LA"), np.float32) / 255, -1, 0)
    except Image.DecompressionBombError:
        raise InputError(
            f"{path.name} is far past the limit of {limits.PIXELS:,} pixels a side. Shrink it."
        ) from None
    except (InputError, MemoryError):
        raise
    except Exception:  # each of Pillow's decoders has errors of its own
        raise InputError(f"{path.name} cannot be read as an image. Mend or remove it.") from None
    return alpha * grey + (1 - alpha) / 2


def _checked_pictures(views: Floats | ViewFile) -> Pictures:
    count, height, width = views.shape
    limits.check(count, limits.VIEWS, "views", "Use fewer.")
    limits.check(max(height, width), limits.PIXELS, "pixels a side", "Shrink the views.")
    parts = (views[part] for part in batches(count, 2**22 // (height * width)))
    with np.errstate(all="ignore"):  # what float32 cannot hold becomes infinite
        below, above = np.max([(-part.min(), part.max()) for part in parts], axis=0)
    if not np.isfinite(peak := np.maximum(below, above)):
        raise InputError("it holds values that are not finite. Replace them.")
    if below <= 0 and above >= _LEAST_GREY_PEAK:
        raise InputError(
            f"it holds values up to {above:g}, which look like grey levels. Save contrast instead: "
            "(grey − background) / background, with the background at 0."
        )
    if not 1e-9 < peak < 1e6:
        raise InputError(f"its largest value is {abs(peak):g}. Scale views to a peak near 1.")
    return Pictures(views)
