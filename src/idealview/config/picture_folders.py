"""Which files of a folder are pictures, and in what order."""

import logging
import re
from pathlib import Path

from idealview.errors import InputError

log = logging.getLogger(__name__)

PICTURE_SUFFIXES: tuple[str, ...] = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".webp")
PICTURE_SUFFIXES += (".gif", ".bmp", ".tga", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm")
# Surely views too, so that to leave one out would change the result.
_OTHER_PICTURES = (".avif", ".heic", ".heif", ".jxl", ".exr", ".hdr", ".svg", ".eps", ".pict")


def pictures_in(folder: Path) -> list[Path]:
    """The pictures in natural order of name, so 2 before 10. A warning names all else there."""
    pictures, others = [], []
    for path in sorted(folder.iterdir(), key=_natural_order):
        suffix = "" if path.name.startswith(".") or path.is_dir() else path.suffix.lower()
        if suffix in _OTHER_PICTURES:
            raise InputError(f"{path}: this kind of picture cannot be read. Save it as PNG.")
        if suffix in PICTURE_SUFFIXES:
            pictures.append(path)
        else:
            others.append(path.name)
    if not pictures:
        raise InputError(f"{folder}: it holds no images. Add {', '.join(PICTURE_SUFFIXES)} files.")
    if others:
        log.warning(f"{folder}: left out, as hidden or not pictures: {', '.join(others)}.")
    return pictures


def _natural_order(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name.lower()), path.name
