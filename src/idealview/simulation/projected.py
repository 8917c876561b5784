"""Simulated pixel trials as a template observer meets them: as projections, which add.

Signal and noise are projected apart, and once, and then serve every contrast.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np

from idealview.arrays import Floats, Ints, batches
from idealview.observers.engines.banks import Section
from idealview.observers.engines.likelihood_sums import LikelihoodSums
from idealview.observers.engines.projection import Frames
from idealview.observers.engines.sparse import LANES
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.progress import Advance
from idealview.stimuli.placements import Placements
from idealview.streams import stream
from idealview.threads import thread_map

_SIGNAL_TABLE_ENTRIES = 2**27
_BATCH_PIXELS = 2**22
_BATCH_MIXTURES = 512  # noise draws a batch, where no frames are needed
_REMEMBERED_BYTES = 420 * 2**20


class Memory(dict[Hashable, Floats]):
    """Results that later passes or other simulations can use, kept while there is room."""

    nbytes = 0

    def keep(self, key: Hashable, result: Floats) -> Floats:
        if self.nbytes + result.nbytes <= _REMEMBERED_BYTES:
            self[key] = result
            self.nbytes += result.nbytes
        return result


@dataclass(frozen=True, eq=False)
class ProjectedTrials:
    """Each draw of noise serves `sharing` trials in a row.

    `mixing` draws the projections of noise directly. Without it every pixel is drawn, which is
    costly, so the second half of those trials take the same draw negated.
    """

    likelihood: TemplateLikelihood
    placements: Placements
    sharing: int
    noise_sd: float
    mixing: Floats | None
    noise_seed: tuple[int, str]
    memory: Memory
    identity: Hashable  # equal for equal trials, whatever the observer
    _signal_tables: dict[Hashable, Floats] = field(default_factory=dict)

    @property
    def batch(self) -> int:
        """Trials a batch. It seeds the noise, so it never depends on the number of workers."""
        direct = self.mixing is not None and self._has_signal_table
        return self.sharing * (_BATCH_MIXTURES if direct else self._frames_a_batch)

    def scores(self, contrasts: Floats, parts: list[slice], advance: Advance) -> Iterator[Floats]:
        """For each batch, (contrasts, trials, objects). No bank scores the same ones twice."""

        def key(bank: Hashable, part: slice) -> Hashable:
            return bank, self.identity, part.start, contrasts.tobytes()

        banks = self.likelihood.banks
        new = [b for b in banks if any(key(b.label, part) not in self.memory for part in parts)]
        all_sums = [{bank.label: self._new_sums(part, contrasts) for bank in new} for part in parts]
        templates = sum(bank.templates for bank in new)
        for chunk in self.likelihood.chunks(new):
            if self._has_signal_table:
                self._tabulate_signals(chunk)
            add = partial(self._add, chunk, lambda scored: advance(scored / templates))
            thread_map(add, zip(parts, all_sums, strict=True))
        for part, by_bank in zip(parts, all_sums, strict=True):
            log_sums = [
                self.memory.keep(key(label, part), by_bank[label].logs())
                if label in by_bank
                else self.memory[key(label, part)]
                for label in (bank.label for bank in banks)
            ]
            yield self.likelihood.log_means(log_sums)

    def _new_sums(self, part: slice, contrasts: Floats) -> LikelihoodSums:
        draw, place = np.divmod(np.arange(part.stop - part.start), self.sharing)
        negated = (place >= self.sharing / 2) & (self.mixing is None)
        signal = self._signals[1][part]
        if not self._has_signal_table:
            signal = np.unique(signal, return_inverse=True)[1]
        contrast, sd = contrasts[:, None], np.array(self.noise_sd)
        weights = contrast, np.where(negated, -sd, sd)
        return LikelihoodSums(self.likelihood.objects, (signal, draw), weights, contrast, sd)

    def _add(
        self,
        chunk: list[Section],
        advance: Advance,
        job: tuple[slice, dict[Hashable, LikelihoodSums]],
    ) -> None:
        part, by_bank = job
        signals_on, noise_on = self._batch_signals(part), self._batch_noise(part)
        for section in chunk:
            by_bank[section.bank].add(section, signals_on(section), noise_on(section))
            advance((part.stop - part.start) * section.energies.size)

    def _batch_signals(self, part: slice) -> Callable[[Section], Floats]:
        if self._has_signal_table:
            return lambda section: self._signal_tables[section.label]
        frames = self._signal_frames(np.unique(self._signals[1][part]))
        return lambda section: section.block.project(frames)

    def _batch_noise(self, part: slice) -> Callable[[Section], Floats]:
        draws = (part.stop - part.start) // self.sharing
        rng = stream(*self.noise_seed, "noise", part.start)
        if self.mixing is not None:
            mixed = rng.standard_normal((draws, len(self.mixing)), dtype=np.float32) @ self.mixing
            return lambda section: np.ascontiguousarray(mixed[:, section.columns])

        @cache
        def noise() -> Frames:
            frames = rng.standard_normal((draws, *self.likelihood.image_shape), np.float32)
            return Frames(self.likelihood.spectrum.whitened(frames))  # C⁻¹ C^½ z

        def projected(section: Section) -> Floats:
            key = section.label, self.noise_seed, part.start, draws
            if key in self.memory:
                return self.memory[key]
            return self.memory.keep(key, section.block.project(noise()))

        return projected

    def _tabulate_signals(self, chunk: list[Section]) -> None:
        """Project every distinct signal on those sections that have no table yet."""
        count = len(self._signals[0])
        tables = {
            section: np.empty((count, section.energies.size), np.float32)
            for section in chunk
            if section.label not in self._signal_tables
        }

        def fill(signals: slice) -> None:
            frames = self._signal_frames(signals)
            for section, table in tables.items():
                table[signals] = section.block.project(frames)

        thread_map(fill, batches(count if tables else 0, self._frames_a_batch))
        for section, table in tables.items():
            self._signal_tables[section.label] = table

    def _signal_frames(self, signals: slice | Ints) -> Frames:
        return self.likelihood.frames(self.placements[self._signals[0][signals]].signals())

    @cached_property
    def _signals(self) -> tuple[Ints, Ints]:
        """A trial that shows each distinct signal, and each trial's signal."""
        shown, shift = self.placements, int(np.abs(self.placements.shift).max())
        signal = np.ravel_multi_index(
            (shown.object, shown.view, *(shown.shift + shift).T),
            (shown.views.objects, len(shown.views), 2 * shift + 1, 2 * shift + 1),
        )
        return np.unique((signal + 1) * shown.present, True, True)[1:]

    @property
    def _has_signal_table(self) -> bool:
        return len(self._signals[0]) * self.likelihood.templates <= _SIGNAL_TABLE_ENTRIES

    @property
    def _frames_a_batch(self) -> int:
        return min(max(_BATCH_PIXELS // math.prod(self.likelihood.image_shape), 1), LANES)
