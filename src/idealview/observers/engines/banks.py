"""Banks of templates, drawn on first use, in sections that suit the processor's cache."""

import math
import threading
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from idealview.arrays import Floats, batches
from idealview.observers.engines.projection import Block, block_of
from idealview.observers.interface import Knowledge
from idealview.threads import thread_map, worker_count

SMALL_BANK = 256
_SECTION_PIXELS = 2**22
_SECTION_TEMPLATES = 1024
_SECTION_COLUMNS = 2**16  # templates × positions
_CHUNK_BYTES = 2**28


@dataclass(frozen=True, eq=False)
class Section:
    """The same run of templates for one or more objects, at every position."""

    bank: Hashable  # its bank's `label`
    block: Block
    first_object: int
    columns: slice  # its place among the bank's projections
    energies: Floats  # (objects, templates)
    log_weights: Floats  # (objects, templates)

    @property
    def label(self) -> Hashable:
        """The same each time that this section is drawn."""
        return self.bank, self.columns.start


class Bank:
    """`count` templates for each object, at every position allowed.

    `draw(object, part)` gives a slice of them, (templates, height, width). They are equally likely
    unless `log_weights(object, part)` says otherwise, with weights that average 1.
    """

    def __init__(
        self,
        knowledge: Knowledge,
        count: int,
        draw: Callable[[int, slice], Floats],
        log_weights: Callable[[int, slice], Floats] = lambda _, part: np.zeros(
            part.stop - part.start
        ),
    ) -> None:
        self.objects, self.image_shape = knowledge.objects, knowledge.image_shape
        self._count, self._draw, self._shift = count, draw, knowledge.shift_pixels
        self._log_weights, self.spectrum = log_weights, knowledge.spectrum
        self._positions = (2 * self._shift + 1) ** 2
        self.templates = self.objects * count * self._positions
        size = min(
            _SECTION_PIXELS // math.prod(self.image_shape),
            _SECTION_COLUMNS // self._positions,
            _SECTION_TEMPLATES,
        )
        # Every object is cut up alike, so that equal likelihoods also round alike.
        self._plan = [
            (objects, part)
            for objects in batches(self.objects, size // count)
            for part in batches(count, size)
        ]
        self._kept: list[Section] | None = None
        self._lock = threading.Lock()
        self.nbytes = 0
        self.label = object()  # stands for the bank without holding it in memory

    def kept(self, room_bytes: int) -> list[Section]:
        """The leading sections that stay in memory: those that fitted the room on first use."""
        with self._lock:
            if self._kept is None:
                self._kept = self._chunk(0, room_bytes)
                self.nbytes = sum(section.block.nbytes for section in self._kept)
        return self._kept

    @property
    def is_streamed(self) -> bool:
        return len(self._kept or ()) < len(self._plan)

    def redrawn(self) -> Iterator[list[Section]]:
        """The other sections, drawn anew, a chunk at a time."""
        done = len(self._kept or ())
        while done < len(self._plan):
            chunk = self._chunk(done, _CHUNK_BYTES)
            done += len(chunk)
            yield chunk
            chunk.clear()

    def _chunk(self, start: int, room_bytes: int) -> list[Section]:
        """The sections from `start` on, until they fill the room."""
        chunk: list[Section] = []
        while room_bytes > 0 and (plan := self._plan[start + len(chunk) :][: 4 * worker_count()]):
            chunk += thread_map(lambda each: self._section(*each), plan)
            room_bytes -= sum(section.block.nbytes for section in chunk[-len(plan) :])
        return chunk

    def _section(self, objects: slice, part: slice) -> Section:
        templates, positions = self._templates(objects, part), self._positions
        energies = self.spectrum.energies(templates).reshape(objects.stop - objects.start, -1)
        start = (objects.start * self._count + part.start) * positions
        log_weights = [self._log_weights(each, part) for each in range(objects.start, objects.stop)]
        return Section(
            self.label,
            block_of(templates, self._shift, may_be_sparse=self.templates > SMALL_BANK),
            objects.start,
            slice(start, start + len(templates) * positions),
            energies.repeat(positions, axis=1),
            np.array(log_weights, np.float32).repeat(positions, axis=1),
        )

    def _templates(self, objects: slice, part: slice) -> Floats:
        runs = [self._draw(object_, part) for object_ in range(objects.start, objects.stop)]
        templates = np.asarray(runs[0] if len(runs) == 1 else np.concatenate(runs), np.float32)
        if shift := self._shift:
            # What a warp pushes into the margin would leave the frame at some positions.
            inner = templates[:, shift:-shift, shift:-shift]
            return np.pad(inner, [(0,), (shift,), (shift,)])
        return np.ascontiguousarray(templates)
