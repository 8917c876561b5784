"""One picture file's pages as luminance. OpenImageIO decodes them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
from PIL.PngImagePlugin import PngImageFile

from idealview import limits
from idealview.arrays import Floats
from idealview.config.stimuli import Gamma, Objects
from idealview.errors import InputError, located
from idealview.files import existing_file
from idealview.stimuli.loading.colour import ColourSpace

_MID_GREY = 0.5
_UNREADABLE = "it cannot be read as an image. Mend or remove it."
_TIFF_MIN_IS_WHITE, _TIFF_MIN_IS_BLACK = 0, 1
_CICP_GAMMAS: dict[int, Gamma] = {4: 2.2, 5: 2.8, 8: 1.0, 13: "srgb"}  # ITU-T H.273, transfers

oiio.attribute("print_uncaught_errors", 0)  # such as that there is no page after the last


def page_sizes(path: Path) -> list[tuple[int, int]]:
    """The upright height and width of each page, found without decoding any."""
    sizes = []
    with _opened(path) as file:
        for spec in _pages(file):
            size = (spec.width, spec.height) if _is_sideways(spec) else (spec.height, spec.width)
            sizes.append(size)
            limits.check(max(size), limits.PIXELS, "pixels a side", "Shrink it.")
            limits.check(len(sizes), limits.VIEWS, "views", "Use fewer.")
    return sizes


def read_pages(path: Path, objects: Objects) -> Iterator[Floats]:
    """Each page's luminance, upright, with anything transparent laid on the background."""
    backdrop = _MID_GREY if objects.background is None else objects.background
    with _opened(path) as file:
        for spec in _pages(file):
            colour, alpha = _colour_and_alpha(file, spec)
            with np.errstate(all="ignore"):
                space = _colour_space(path, file.format_name(), spec, objects)
                luminance = space.luminance(colour).astype(np.float32)
            if not np.isfinite(luminance).all():
                raise InputError("it holds values that are not finite. Replace them.")
            yield _upright(alpha * luminance + (1 - alpha) * backdrop, spec)


@contextmanager
def _opened(path: Path) -> Iterator[oiio.ImageInput]:
    existing_file(path)
    options = oiio.ImageSpec()
    options.attribute("oiio:UnassociatedAlpha", 1)  # leave colours as they are stored
    with located(path):
        if not (file := oiio.ImageInput.open(str(path), options)):
            if re.search(r"exceed|\d MB", oiio.geterror()):
                raise InputError(
                    f"it is far past the limit of {limits.PIXELS:,} pixels a side. Shrink it."
                )
            raise InputError(_UNREADABLE)
        try:
            yield file
        finally:
            file.close()


def _pages(file: oiio.ImageInput) -> Iterator[oiio.ImageSpec]:
    return (file.spec() for _ in takewhile(lambda page: file.seek_subimage(page, 0), count()))


def _colour_and_alpha(file: oiio.ImageInput, spec: oiio.ImageSpec) -> tuple[Floats, Floats]:
    """Grey or RGB values (height, width, 1 or 3), and opacity (height, width), from 0 to 1."""
    photometric = spec.get_int_attribute("tiff:PhotometricInterpretation", -1)
    is_grey = spec.nchannels < 3 or photometric in (_TIFF_MIN_IS_WHITE, _TIFF_MIN_IS_BLACK)
    colours = 1 if is_grey else 3
    # tifffile saves an array of 3 or 4 views as the planes of one colour picture.
    is_array = spec.get_string_attribute("ImageDescription").startswith('{"shape"')
    has_planes = spec.nchannels > 1 and spec.get_string_attribute("planarconfig") == "separate"
    if spec.nchannels > colours + 1 or spec.depth > 1 or (is_array and has_planes):
        raise InputError(
            "it seems to hold several views as the layers of one picture. Save each as a page: "
            "in tifffile, pass (views, height, width) and photometric='minisblack'."
        )
    if "LAB" in spec.get_string_attribute("tiff:ColorSpace"):
        raise InputError("its colours are in Lab. Convert the picture to sRGB.")
    stored = file.read_image(spec.format)
    if stored is None or file.geterror():
        raise InputError(_UNREADABLE)
    values = stored.astype(float) / (1 if stored.dtype.kind == "f" else np.iinfo(stored.dtype).max)
    colour = values[..., :colours]
    if photometric == _TIFF_MIN_IS_WHITE and stored.dtype != np.uint8:  # those come inverted
        colour = 1 - colour
    alpha = values[..., colours:]
    is_padding = file.format_name() == "bmp" and not alpha.any()  # a 32-bit BMP's spare byte
    if not alpha.size or spec.alpha_channel < 0 or is_padding:
        return colour, np.ones(values.shape[:2], np.float32)
    if file.format_name() == "tiff" and not spec.get_int_attribute("tiff:UnassociatedAlpha"):
        colour = colour / np.where(alpha > 0, alpha, 1)
    return colour, alpha[..., 0].astype(np.float32)


def _colour_space(path: Path, kind: str, spec: oiio.ImageSpec, objects: Objects) -> ColourSpace:
    """What the file declares, or else the study's gamma."""
    chunks = _png_chunks(path) if kind == "png" else {}
    if not objects.use_declared_gamma:
        return ColourSpace.of_gamma(objects.gamma)
    if (profile := spec.getattribute("ICCProfile")) is not None:
        return ColourSpace.of_profile(bytes(profile))
    if cicp := spec.getattribute("CICP"):
        if cicp[1] not in _CICP_GAMMAS:
            raise InputError("it is encoded for video or HDR. Convert the picture to sRGB.")
        return ColourSpace.of_gamma(_CICP_GAMMAS[cicp[1]])
    if kind == "jpeg" or "srgb" in chunks or spec.get_int_attribute("Exif:ColorSpace") == 1:
        return ColourSpace.of_gamma("srgb")
    return ColourSpace.of_gamma(1 / chunks["gamma"] if chunks.get("gamma") else objects.gamma)


def _png_chunks(path: Path) -> dict:
    """OpenImageIO calls a PNG that declares nothing sRGB, and does not tell of further frames."""
    try:
        with PngImageFile(path) as image:
            chunks, is_animated = image.info, image.is_animated
    except (OSError, SyntaxError, ValueError):
        raise InputError(_UNREADABLE) from None
    if is_animated:
        raise InputError("it is an animated PNG. Save its frames as separate pictures.")
    return chunks


def _is_sideways(spec: oiio.ImageSpec) -> bool:
    return spec.get_int_attribute("Orientation") in (5, 6, 7, 8)


def _upright(picture: Floats, spec: oiio.ImageSpec) -> Floats:
    """Turned and mirrored as its Exif orientation asks."""
    orientation = spec.get_int_attribute("Orientation")
    if _is_sideways(spec):
        picture = picture.T
    if orientation in (2, 3, 6, 7):
        picture = picture[:, ::-1]
    return picture[::-1] if orientation in (3, 4, 7, 8) else picture
