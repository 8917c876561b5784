"""Dot products of frames with blocks of templates: dense, sparse, or at every position.

Each kind of block has `project(frames)`, which gives float32 (frames, templates).
"""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from idealview.arrays import Floats, Ints, batches
from idealview.observers.engines import sparse

_SPARSE_BELOW = 0.5  # the share of lit pixels under which skipping the rest beats BLAS
_FEWEST_IN_LANES = 3  # fewer frames are faster one by one
_MOST_PIXELS_IN_LANES = 2**19


class Frames:
    """Frames (frames, height, width) in float32, with the layouts that the blocks ask for."""

    def __init__(self, values: Floats) -> None:
        self.values = np.ascontiguousarray(values, np.float32)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def in_lanes(self) -> list[tuple[slice, Floats]]:
        groups = batches(len(self), sparse.LANES)
        return [(group, sparse.in_lanes(self.values[group])) for group in groups]

    @cached_property
    def in_tiles(self) -> list[Floats]:
        return [sparse.in_tiles(frame) for frame in self.values]

    @cached_property
    def row_spectra(self) -> Floats:
        return _row_spectra(self.values)


class DenseBlock:
    def __init__(self, templates: Floats) -> None:
        self.matrix = templates.reshape(len(templates), -1)
        self.nbytes = self.matrix.nbytes

    def project(self, frames: Frames) -> Floats:
        return frames.values.reshape(len(frames), -1) @ self.matrix.T


class SparseBlock:
    def __init__(self, templates: Floats, lit: Ints) -> None:
        self._runs = sparse.runs_of(templates, lit)
        self.nbytes = sum(each.nbytes for each in self._runs)

    def project(self, frames: Frames) -> Floats:
        out = np.zeros((len(frames), len(self._runs.steps)), np.float32)
        if len(frames) >= _FEWEST_IN_LANES and frames.values[0].size <= _MOST_PIXELS_IN_LANES:
            for group, lanes in frames.in_lanes:
                sparse.lane_products(self._runs, lanes, out[group])
        else:
            for tiled, row in zip(frames.in_tiles, out, strict=True):
                sparse.add_frame_products(self._runs, tiled, row)
        return out


class MovingBlock:
    """Templates at each whole-pixel offset up to `shift`, ordered by template, row and column.

    Rows are correlated through their spectra, and transformed back at the wanted offsets only.
    """

    def __init__(self, templates: Floats, shift: int) -> None:
        width = templates.shape[2]
        self.spectra = _row_spectra(templates[:, shift:-shift]).conj().swapaxes(1, 2).copy()
        self.nbytes = self.spectra.nbytes
        frequency, offset = np.arange(width // 2 + 1), np.arange(-shift, shift + 1)
        weight = np.where(2 * frequency % width == 0, 1, 2) / width
        waves = weight * np.exp(2j * np.pi * np.outer(offset, frequency) / width)
        self.inverse = waves.astype(np.complex64)

    def project(self, frames: Frames) -> Floats:
        frequencies, rows, templates = self.spectra.shape
        side = len(self.inverse)
        out = np.empty((len(frames), templates, side, side), np.float32)
        for frame, target in enumerate(out):
            windows = sliding_window_view(frames.row_spectra[:, frame], rows, axis=1)
            products = np.ascontiguousarray(windows) @ self.spectra
            maps = (self.inverse @ products.reshape(frequencies, -1)).real
            target[:] = maps.reshape(side, side, templates).T
        return out.reshape(len(frames), -1)


Block = DenseBlock | SparseBlock | MovingBlock


def block_of(templates: Floats, shift: int, *, may_be_sparse: bool) -> Block:
    """The fastest form for templates (templates, height, width)."""
    if shift:
        return MovingBlock(templates, shift)
    if may_be_sparse and np.count_nonzero(lit := templates != 0) < _SPARSE_BELOW * lit.size:
        return SparseBlock(templates, np.flatnonzero(lit))
    return DenseBlock(templates)


def _row_spectra(images: Floats) -> Floats:
    """The Fourier transform of each row, (frequencies, images, rows)."""
    from scipy.fft import rfft

    return np.ascontiguousarray(rfft(images).transpose(2, 0, 1))
