"""The observer that sums the likelihood of a noisy frame over banks of templates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import accumulate

import numpy as np

from idealview import limits
from idealview.arrays import Floats, Ints, batches
from idealview.observers.engines.banks import SMALL_BANK, Bank, Section
from idealview.observers.engines.likelihood_sums import LikelihoodSums
from idealview.observers.engines.projection import DenseBlock, Frames
from idealview.observers.engines.sparse import LANES
from idealview.observers.interface import Likelihood, Stimuli
from idealview.threads import thread_map

_MEMORY_BYTES = 7 * 2**28  # templates past this are drawn again each time that they are needed
_SECTIONS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Projections:
    """Each trial's dot products with the templates: `weight` times one row of `table`."""

    table: Floats  # (rows, templates)
    row: Ints  # (trials,)
    weight: Floats  # (trials,)


class TemplateLikelihood(Likelihood):
    """Knows the templates of all its banks. A sample that grows shares its earlier banks."""

    def __init__(self, *banks: Bank) -> None:
        self.banks, self.spectrum = banks, banks[0].spectrum
        self.objects, self.image_shape = banks[0].objects, banks[0].image_shape
        *starts, self.templates = accumulate((bank.templates for bank in banks), initial=0)
        self._bank_columns = {bank.label: start for bank, start in zip(banks, starts, strict=True)}
        remedy = "Use fewer views or positions, or list the other observers without this one."
        limits.check(self.templates, limits.TEMPLATES, "templates", remedy)

    @property
    def nbytes(self) -> int:
        """Of the templates that are in memory so far."""
        return sum(bank.nbytes for bank in self.banks)

    def frames(self, values: Floats) -> Frames:
        """Ready to project. Whitening frames twice spares the templates, which stay sparse."""
        return Frames(self.spectrum.weighted(values))

    def score(self, stimuli: Stimuli) -> Floats:
        def add(chunk: list[Section], job: tuple[Stimuli, LikelihoodSums]) -> None:
            batch, sums = job
            for section, table in _projected(chunk, self.frames(batch.values)):
                sums.add(section, table, table)

        jobs = []
        for batch in (stimuli[trials] for trials in batches(len(stimuli), LANES)):
            rows, whole = np.arange(len(batch)), (np.ones(len(batch)), np.zeros(len(batch)))
            jobs.append(
                (batch, LikelihoodSums(self.objects, (rows, rows), whole, batch.contrast, batch.sd))
            )
        for chunk in self.chunks():
            thread_map(partial(add, chunk), jobs)
        return np.concatenate([self.log_means([sums.logs()[0]]) for _, sums in jobs])

    def score_sum(
        self, first: Projections, second: Projections, contrast: Floats, sd: Floats
    ) -> Floats:
        """Score frames that are known only as the sum of two parts, such as signal and noise."""
        rows, weights = (first.row, second.row), (first.weight, second.weight)
        sums = LikelihoodSums(self.objects, rows, weights, contrast, sd)
        for chunk in self.chunks():
            for section in chunk:
                sums.add(section, first.table, second.table, self._first_column(section))
        return self.log_means([sums.logs()[0]])

    def project(self, values: Floats) -> Floats:
        """The dot products of frames (frames, height, width) with every template, whitened."""
        frames, out = self.frames(values), np.empty((len(values), self.templates), np.float32)
        for chunk in self.chunks():
            for section, table in _projected(chunk, frames):
                out[:, self._first_column(section) :][:, : table.shape[1]] = table
        return out

    def log_means(self, log_sums: Sequence[Floats]) -> Floats:
        """Scores, from the logs of all_sums that together took in every bank."""
        return reduce(np.logaddexp, log_sums) - math.log(self.templates / self.objects)

    def chunks(self, banks: Sequence[Bank] | None = None) -> Iterator[list[Section]]:
        """The sections of these banks or of all, in order, as many at a time as memory allows."""
        chunk: list[Section] = []
        for bank in self.banks if banks is None else banks:
            chunk += bank.kept(_MEMORY_BYTES - self.nbytes)
            if bank.is_streamed:
                yield chunk
                yield from bank.redrawn()
                chunk = []
        if chunk:
            yield chunk

    @cached_property
    def noise_mixing(self) -> Floats | None:
        """For one small bank, M such that z M has the distribution of projected noise.

        Mᵀ M is the whitened templates' Gram matrix, and z is white, with an entry for each.
        """
        if self.templates > SMALL_BANK or len(self.banks) > 1:
            return None
        blocks = [section.block for chunk in self.chunks() for section in chunk]
        matrices = [block.matrix for block in blocks if isinstance(block, DenseBlock)]
        if len(matrices) < len(blocks):
            return None
        whitened = (
            self.spectrum.whitened(each.reshape(-1, *self.image_shape)) for each in matrices
        )
        dense = [each.reshape(len(each), -1) for each in whitened]
        strips = (
            np.concatenate([matrix[:, pixels] for matrix in dense], dtype=float)
            for pixels in batches(math.prod(self.image_shape), 2048)
        )
        variances, axes = np.linalg.eigh(sum(strip @ strip.T for strip in strips))
        variances[variances < 1e-12 * variances[-1]] = 0
        return (axes * np.sqrt(variances) @ axes.T).astype(np.float32)

    def _first_column(self, section: Section) -> int:
        return self._bank_columns[section.bank] + section.columns.start


def _projected(chunk: list[Section], frames: Frames) -> Iterator[tuple[Section, Floats]]:
    """Each section with the frames' projections. Even a lone frame gets every core."""
    for group in batches(len(chunk), _SECTIONS_AT_ONCE):
        tables = thread_map(lambda section: section.block.project(frames), chunk[group])
        yield from zip(chunk[group], tables, strict=True)
