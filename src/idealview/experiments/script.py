"""The one loop of a session: block by block, and in each block trial by trial."""

from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from itertools import accumulate

from idealview.config.blocking import stimulus_set
from idealview.errors import InputError
from idealview.experiments.blocks import Cell, Layout
from idealview.experiments.cell_run import CellRun, Setup
from idealview.experiments.preparation import practice, training
from idealview.experiments.record.base import Record, Writer
from idealview.experiments.record.creation import claimed, now
from idealview.experiments.record.in_memory import MemoryRecord
from idealview.experiments.record.recorder import Recorder
from idealview.experiments.steps import Page, Steps
from idealview.experiments.wording import filled

MAKE_UP_PROPORTION = 0.1


class Script:
    """With `is_guided`, the steps include all that a person needs around the trials."""

    def __init__(self, layout: Layout, setups: Mapping[int, Setup], *, is_guided: bool) -> None:
        self._layout, self._setups, self._is_guided = layout, setups, is_guided
        self.records: dict[int, Record] = {
            cell.number: cell.begun for cell in layout.cells if cell.begun
        }
        self._total = sum(cell.experiment.study.session_trials for cell in layout.cells)

    def steps(self) -> Steps[None]:
        last = None
        for place, block in enumerate(self._layout.blocks):
            if not any(cell.trials_left for cell in block):
                continue
            with ExitStack() as claims:
                cells = [self._begin(cell, claims) for cell in block]
                if self._is_guided:
                    yield from self._introduction(place, cells)
                yield from self._trials(cells)
            last = cells[0]
        if last and self._is_guided:
            valid = [row for record in self.records.values() for row in record.rows if row.valid]
            percent = round(100 * sum(bool(row.correct) for row in valid) / len(valid))
            words = filled(last.study.session.text.closing, **self._counts(), percent=percent)
            yield Page(last.number, "closing", words)

    def _begin(self, cell: Cell, claims: ExitStack) -> CellRun:
        setup = self._setups[cell.number]
        shown = {
            name: getattr(setup, name) for name in ("level_ranges", "deg_per_pixel", "display")
        }
        header = cell.header.model_copy(update=shown | {"started": now()})
        record: Record
        writer: Writer
        if cell.folder is None:
            record = writer = MemoryRecord(header, cell.experiment, [])
        else:
            record = stored = claims.enter_context(claimed(cell.folder, header, cell.experiment))
            writer = Recorder(stored)
        self.records[cell.number] = record
        return CellRun(cell, record, writer, setup)

    def _introduction(self, place: int, cells: list[CellRun]) -> Steps[None]:
        first, text = cells[0], cells[0].study.session.text
        is_begun, parts = any(cell.record.rows for cell in cells), len(self._layout.blocks)
        part = filled(text.part, part=place + 1, parts=parts) if parts > 1 else ""
        if place and not is_begun:
            is_new = any(cell.wording.has_new_objects for cell in cells)
            yield self._break(first, f"{part}\n{text.new_objects if is_new else text.same_objects}")
        if cautions := dict.fromkeys(each for cell in cells for each in cell.setup.cautions):
            yield Page(first.number, "cautions", "\n\n".join(cautions), "For the experimenter")
        caption = ". ".join(
            filter(None, ["Pilot" if first.record.header.mode == "pilot" else "", part])
        )
        for words in dict.fromkeys(cell.wording.instructions for cell in cells):
            words = f"{words}\n\n{text.sets}" if first.wording.set_name else words
            yield Page(first.number, "instructions", words, caption)
        if not is_begun:
            folders = [cell.folder for cell in self._layout.blocks[place] if cell.folder]
            sets = [stimulus_set(cell.study) for cell in cells]
            for index in map(sets.index, dict.fromkeys(sets)):
                yield from training(cells[index], folders[index])
            yield from practice(cells, folders)
        words = filled(text.resume if is_begun else text.start, **self._counts())
        yield Page(first.number, "start", words)

    def _trials(self, cells: list[CellRun]) -> Steps[None]:
        total, faults = sum(cell.study.session_trials for cell in cells), Counter[str]()
        session_trial = sum(len(record.rows) for record in self.records.values())
        while left := sum(cell.trials_left for cell in cells):
            cell = _next_cell(cells, session_trial)
            row = yield from cell.trial(session_trial)
            session_trial += 1
            faults.update([row.flag] if row.flag else [])
            if faults.total() > MAKE_UP_PROPORTION * total:
                remedy = (
                    "Mend that, and the same command resumes."
                    if self._layout.folder
                    else "Its trials are kept, but only a session with a folder can resume."
                )
                raise InputError(
                    f"{cell.record.where}: stopped, since {faults.total()} trials had to be made "
                    f"up, over {MAKE_UP_PROPORTION:.0%} of the session (mostly for "
                    f"{faults.most_common(1)[0][0]}). {remedy}"
                )
            settings = cell.study.session
            if self._is_guided and (settings.feedback or row.correct is None):
                yield from cell.feedback(row.flag, row.correct)
            is_due = settings.break_every and (total - left + 1) % settings.break_every == 0
            if self._is_guided and row.valid and is_due and left > 1:
                yield self._break(cell)

    def _break(self, cell: CellRun, news: str = "") -> Page:
        counts = self._counts()
        words = f"{filled(cell.study.session.text.rest, **counts)}\n\n{news}".strip()
        return Page(cell.number, "break", words, progress=counts["done"] / self._total)

    def _counts(self) -> dict[str, int]:
        done = (
            record.header.study.session_trials if record.is_finished else record.trials_done
            for record in self.records.values()
        )
        return {"done": sum(done), "total": self._total}


def _next_cell(cells: list[CellRun], session_trial: int) -> CellRun:
    """Each of the block's remaining trials is equally likely to come next."""
    if len(cells) == 1:
        return cells[0]
    ends = list(accumulate(cell.trials_left for cell in cells))
    place = cells[0].record.stream("interleaving", session_trial).integers(ends[-1])
    return next(cell for cell, end in zip(cells, ends, strict=True) if place < end)
