"""Reading a session's files, which may have been cut short, edited or replaced."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tifffile

from idealview.arrays import Floats
from idealview.errors import InputError

LARGEST = 1e15  # far past any contrast or coordinate, and its square fits in float32


@contextmanager
def corruption_reported(path: Path) -> Iterator[None]:
    """Blame this file for whatever goes wrong inside."""
    if not path.is_file():
        raise InputError(f"{path}: this file of the session is missing. Restore it.")
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a parser fails with whatever a broken file sets off
        cause = getattr(error, "strerror", None) or " ".join(str(error).splitlines()[:3])
        raise InputError(f"{path}: this file is damaged ({cause:.200}). Restore it.") from error


def checksum(values: Floats, before: str = "0") -> str:
    """The CRC-32 of the values as little-endian float32, going on from that of those `before`."""
    return f"{zlib.crc32(np.ascontiguousarray(values, '<f4').data, int(before, 16)):08x}"


def stored_numbers(path: Path, columns: int) -> Floats:
    """The numbers under a CSV's header, (rows, columns)."""
    with corruption_reported(path), path.open(encoding="utf-8") as file:
        if not (lines := list(filter(str.strip, file))[1:]):
            raise ValueError("rows are missing")
        if lines[0].count(",") != columns - 1 or ";" in lines[0]:
            raise ValueError(f"it should have {columns} columns, separated by commas")
        return _sane(np.loadtxt(lines, delimiter=",", ndmin=2))


def stored_images(path: Path, shape: tuple[int, ...] | None) -> Floats:
    """A TIFF's contrasts. Where the `shape` is known, it is checked before they are unpacked."""
    with corruption_reported(path), tifffile.TiffFile(path) as file:
        series = file.series[0]
        if shape and series.shape != shape:
            raise ValueError(f"its shape is {series.shape}, and should be {shape}")
        if series.dtype.kind != "f":
            raise ValueError(f"it holds {series.dtype} grey levels, and not contrasts")
        return _sane(series.asarray())


def _sane(values: Floats) -> Floats:
    if not -LARGEST < values.min() <= values.max() < LARGEST:
        raise ValueError("it holds a value that is missing or far too large")
    return values
