"""Dot products with the lit pixels of templates alone: about one in ten for a wire.

Frames go through `LANES` at a time, side by side in vector registers. The image is worked through
in tiles, so small that those frames' pixels stay in the first cache while every template that
crosses the tile is visited.
"""

from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from idealview.arrays import Floats, Ints

LANES = 64
_TILE_PIXELS = 128
_STRIP_ROWS = 8
_CACHE_LINE = 16  # in float32
_FULL_SCALE = 2**15 - 1


class Runs(NamedTuple):
    """Templates as runs, tile by tile. A run is the lit pixels of one template in one tile.

    Values are rounded to 1 part in 65,000 of their template's peak, which halves a bank's size.
    """

    tiles: Ints  # (runs,)
    templates: Ints  # (runs,)
    bounds: Ints  # (runs + 1,), into the next two
    offsets: Ints  # (lit,): places within the tile
    values: Ints  # (lit,), in steps
    steps: Floats  # (templates,)


def runs_of(templates: Floats, lit: Ints) -> Runs:
    """From templates (templates, height, width), and the flat indices of their lit pixels."""
    count, height, width = templates.shape
    places, values = _places(height, width), templates.ravel()[lit]
    starts = np.searchsorted(lit, np.arange(count + 1) * len(places))
    sizes = np.zeros((-(-len(places) // _TILE_PIXELS), count), np.uint32)
    peaks = np.zeros(count, np.float32)
    _measure_runs(starts, lit, values, places, sizes, peaks)
    ends = sizes.cumsum(dtype=np.uint32).reshape(sizes.shape)
    tiles, owners = (each.astype(np.uint16) for each in sizes.nonzero())
    bounds, steps = np.insert(ends[sizes > 0], 0, 0), np.maximum(peaks, 1e-30) / _FULL_SCALE
    offsets, rounded = np.empty(len(lit), np.uint8), np.empty(len(lit), np.int16)
    runs = Runs(tiles, owners, bounds, offsets, rounded, steps)
    _fill_runs(starts, lit, values, places, ends - sizes, runs)
    return runs


def in_lanes(frames: Floats) -> Floats:
    """Up to `LANES` frames as (pixels, LANES), with the pixels tile by tile."""
    lanes = _aligned_zeros(frames[0].size)
    _fill_lanes(frames.reshape(len(frames), -1), _places(*frames.shape[1:]), lanes)
    return lanes


def in_tiles(frame: Floats) -> Floats:
    """One frame as (pixels,), tile by tile."""
    tiled = np.empty(frame.size, np.float32)
    tiled[_places(*frame.shape)] = frame.ravel()
    return tiled


def lane_products(runs: Runs, lanes: Floats, out: Floats) -> None:
    """Fill `out` (frames, templates) from the result of `in_lanes`."""
    _lane_products(runs, lanes, _aligned_zeros(len(runs.steps)), out)


@numba.njit(nogil=True, cache=True, fastmath=True)
def add_frame_products(runs: Runs, tiled: Floats, out: Floats) -> None:
    """Add to `out` (templates,) from the result of `in_tiles`. A lone frame would waste lanes."""
    tiles, templates, bounds, offsets, values, steps = runs
    for run in range(len(tiles)):
        corner, total = np.uint32(tiles[run] * _TILE_PIXELS), np.float32(0)
        for i in range(bounds[run], bounds[run + 1]):
            total += np.float32(values[i]) * tiled[corner + offsets[i]]
        out[templates[run]] += total * steps[templates[run]]


@cache
def _places(height: int, width: int) -> Ints:
    """Each pixel's place in an order that runs along strips of rows, column by column."""
    row, column = np.indices((height, width)).reshape(2, -1)
    return np.lexsort((row, column, row // _STRIP_ROWS)).argsort().astype(np.uint32)


def _aligned_zeros(rows: int) -> Floats:
    """(rows, LANES), starting on a cache line: a load that straddles two costs double."""
    spare = np.zeros(rows * LANES + _CACHE_LINE, np.float32)
    start = -spare.ctypes.data // spare.itemsize % _CACHE_LINE
    return spare[start : start + rows * LANES].reshape(rows, LANES)


@numba.njit(nogil=True, cache=True)
def _measure_runs(
    starts: Ints, lit: Ints, values: Floats, places: Ints, sizes: Ints, peaks: Floats
) -> None:
    for template in range(len(peaks)):
        peak = np.float32(0)
        for i in range(starts[template], starts[template + 1]):
            sizes[places[lit[i] - template * len(places)] // _TILE_PIXELS, template] += 1
            peak = abs(values[i]) if abs(values[i]) > peak else peak
        peaks[template] = peak


@numba.njit(nogil=True, cache=True)
def _fill_runs(
    starts: Ints, lit: Ints, values: Floats, places: Ints, cursors: Ints, runs: Runs
) -> None:
    for template in range(len(runs.steps)):
        gain = 1 / runs.steps[template]
        for i in range(starts[template], starts[template + 1]):
            place = places[lit[i] - template * len(places)]
            slot = cursors[place // _TILE_PIXELS, template]
            cursors[place // _TILE_PIXELS, template] = slot + 1
            runs.offsets[slot], runs.values[slot] = place % _TILE_PIXELS, np.rint(values[i] * gain)


@numba.njit(nogil=True, cache=True)
def _fill_lanes(frames: Floats, places: Ints, lanes: Floats) -> None:
    for start in range(0, len(places), _CACHE_LINE):
        stop = start + _CACHE_LINE if start + _CACHE_LINE < len(places) else len(places)
        for frame in range(len(frames)):
            for pixel in range(np.uint64(start), np.uint64(stop)):
                lanes[places[pixel], frame] = frames[frame, pixel]


@numba.njit(nogil=True, cache=True)
def _lane_products(runs: Runs, lanes: Floats, sums: Floats, out: Floats) -> None:
    tiles, templates, bounds, offsets, values, steps = runs
    for run in range(len(tiles)):
        tile = lanes[tiles[run] * _TILE_PIXELS :]
        total, first, last = sums[templates[run]], bounds[run], bounds[run + 1]
        _add_rows(total, tile, offsets, values, first, last)  # type: ignore[call-arg]
    for start in range(0, len(sums), _CACHE_LINE):
        stop = start + _CACHE_LINE if start + _CACHE_LINE < len(sums) else len(sums)
        for frame in range(len(out)):
            for template in range(np.uint64(start), np.uint64(stop)):
                out[frame, template] = sums[template, frame] * steps[template]


@intrinsic
def _add_rows(
    typing: Any, total: Any, rows: Any, offsets: Any, values: Any, first: Any, last: Any
) -> Any:
    """`for i in range(first, last): total += values[i] * rows[offsets[i]]`, on rows of `LANES`.

    This is spelled out for LLVM because Numba would keep `total` in memory and not in registers.
    """
    row, index = ir.VectorType(ir.FloatType(), LANES), ir.IntType(64)
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> None:
        total, rows, offsets, values = (
            context.make_array(kind)(context, build, array).data
            for kind, array in zip(signature.args[:4], arguments[:4], strict=True)
        )
        total, rows = (build.bitcast(each, row.as_pointer()) for each in (total, rows))
        running = cgutils.alloca_once_value(build, build.load(total, align=4))
        with cgutils.for_range(build, arguments[5], start=arguments[4]) as loop:
            offset, value = (build.load(build.gep(at, [loop.index])) for at in (offsets, values))
            pixels = build.load(build.gep(rows, [build.zext(offset, index)]), align=4)
            value = build.insert_element(row(None), build.sitofp(value, row.element), index(0))
            term = build.fmul(
                build.shuffle_vector(value, value, first_lane), pixels, flags=["fast"]
            )
            build.store(build.fadd(build.load(running), term, flags=["fast"]), running)
        build.store(build.load(running), total, align=4)

    return numba.void(total, rows, offsets, values, numba.int64, numba.int64), generate
