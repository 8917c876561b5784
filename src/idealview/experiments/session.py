"""A participant's session, driven by `ask` and `tell`."""

import logging
import math
from collections.abc import Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

import numpy as np

from idealview.config.study import Study, StudyLike
from idealview.errors import InputError
from idealview.experiments.blocks import Layout, lay_out, session_folder
from idealview.experiments.cell_run import Setup
from idealview.experiments.record.base import Record
from idealview.experiments.record.stored import StoredRecord, find_sessions
from idealview.experiments.script import Script
from idealview.experiments.steps import Response, Step, Steps, Trial
from idealview.files import StrPath

if TYPE_CHECKING:  # slow to import, and a running session does without it
    import pandas as pd

log = logging.getLogger(__name__)

# Running a notebook's cell again takes a session over from the one that the last run left open.
_started: WeakValueDictionary[Path, "Session"] = WeakValueDictionary()


class Session:
    """One participant's run through a study, with all the blocks of its sweep.

    Make one with `start`, or read a stored one with `open`. On disk, each answer is safe once
    `tell` returns.

    Attributes
    ----------
    folder
        Where it is stored, or None in memory.

    Examples
    --------
    >>> import idealview as iv
    >>> study = iv.Study.preset("symmetric").replace({"task.trials": 10})
    >>> session = iv.Session.start(study, participant="p01", out=None)
    >>> while (trial := session.ask()) is not None:
    ...     session.tell(0, rt_s=0.6)
    >>> len(session.trials), session.is_finished
    (30, True)
    """

    def __init__(
        self, folder: Path | None, records: Mapping[int, Record], steps: Steps[None] | None
    ) -> None:
        self.folder, self._records, self._steps = folder, records, steps
        self._step: Step | None = None
        self._is_asked, self._has_ended = False, False
        if steps is not None:
            self._advance(None)

    @classmethod
    def start(
        cls, study: StudyLike, *, participant: str, out: StrPath | None = "data", session: str = "1"
    ) -> "Session":
        """Start or resume a session whose trials other software shows. Its data are marked so.

        Parameters
        ----------
        study
            A `Study`, a dict or a path.
        participant, session
            Their IDs.
        out
            The data folder. None keeps the session in memory.
        """
        study, data = Study.of(study), None if out is None else Path(out)
        home = data and session_folder(study, participant, session, data).resolve()
        if home and (earlier := _started.pop(home, None)):
            earlier.close()
        layout = lay_out(study, participant, session, "external", data)
        if not layout.cells_to_run:
            log.warning(f"{layout.folder}: this session is finished, and has no trial to ask.")
        started = cls.of(layout)
        if home:
            _started[home] = started
        return started

    @classmethod
    def open(cls, folder: StrPath) -> "Session":
        """Read a stored session, whole or unfinished. This runs no code that it names."""
        records = [StoredRecord.open(each) for each in find_sessions([folder])]
        headers = [record.header for record in records]
        if len({(each.participant, each.session, each.study.name) for each in headers}) > 1:
            raise InputError(
                f"{folder} holds several sessions. Open one, such as {records[0].folder}."
            )
        session = cls(Path(folder), dict(enumerate(records)), None)
        cells = max(sum(map(len, headers[0].blocks)), 1)
        session._has_ended = len(records) >= cells and all(each.is_finished for each in records)
        return session

    @classmethod
    def of(cls, layout: Layout, setups: Mapping[int, Setup] | None = None) -> "Session":
        """For a front end, with its `setups` by cell. Without them there are only the trials."""
        with layout.study.located():
            script = Script(
                layout,
                setups
                or {
                    cell.number: Setup.without_display(cell.experiment)
                    for cell in layout.cells_to_run
                },
                is_guided=bool(setups),
            )
        return cls(layout.folder, script.records, script.steps())

    def ask(self) -> Trial | None:
        """The next trial, or None at the end. It stays the same until it is told."""
        step = self.next_step()
        assert step is None or isinstance(step, Trial)
        return step

    def next_step(self) -> Step | None:
        """As `ask`, with the pages, training and feedback that a front end draws."""
        if self._step is None and not self._has_ended:
            raise InputError("this session is not running. To go on with it, call Session.start.")
        self._is_asked = True
        return self._step

    def tell(
        self,
        response: int | None,
        *,
        rt_s: float | None = None,
        exposure_s: float | None = None,
        dropped_frames: int | None = None,
        flag: str = "",
    ) -> None:
        """Record the response to the trial that was asked.

        Parameters
        ----------
        response
            An index into the trial's `choices`. None voids the trial, and another makes it up.
        rt_s, exposure_s, dropped_frames
            What was measured, if anything.
        flag
            A word for a fault that voids the trial, such as "blink".
        """
        step = self._step
        if step is None or not self._is_asked:
            raise InputError("no trial is waiting for a response. Call ask() before each tell().")
        if not (isinstance(flag, str) and flag.isprintable()):
            raise InputError(f"flag: give a word or a line of text, and not {flag!r:.60}.")
        if isinstance(step, Trial):
            response = _choice(response, len(step.choices))
            flag = flag.strip() or ("no_response" if response is None else "")
        frames = _measured("dropped_frames", dropped_frames)
        times_s = _measured("rt_s", rt_s), _measured("exposure_s", exposure_s)
        self._advance(Response(response, *times_s, None if frames is None else int(frames), flag))

    @property
    def trials(self) -> "pd.DataFrame":
        """One row for each trial so far, in the order of showing, with its factors."""
        import pandas as pd

        tables = [record.table() for record in self.records]
        table = pd.concat([each for each in tables if len(each)] or tables[:1], ignore_index=True)
        return (
            table.sort_values("session_trial", ignore_index=True)
            if "session_trial" in table
            else table
        )

    @property
    def is_finished(self) -> bool:
        return self._has_ended

    @property
    def records(self) -> list[Record]:
        """One for each cell that has begun."""
        return list(self._records.values())

    def stored(self) -> Path | list[Record]:
        return self.folder or self.records

    def close(self) -> None:
        """Let other programs take the session up. A finished one has closed itself."""
        self._step = None
        if self._steps is not None:
            self._steps.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _advance(self, response: Response | None) -> None:
        assert self._steps is not None
        self._step, self._is_asked = None, False  # a failure leaves it stopped, and not finished
        try:
            self._step = next(self._steps) if response is None else self._steps.send(response)
        except StopIteration:
            self._has_ended = True


def _choice(response: Any, choices: int) -> int | None:
    if response is None:
        return None
    if not (isinstance(response, Integral | np.bool_) and 0 <= int(response) < choices):
        raise InputError(
            f"response: give a whole number from 0 to {choices - 1}, or None, "
            f"and not {response!r:.60}."
        )
    return int(response)


def _measured(name: str, value: Any) -> float | None:
    """NaN stands for no measurement."""
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return None
    if not (isinstance(value, Real) and 0 <= float(value) < 2**31):
        raise InputError(f"{name}: give a number that is 0 or more, and not {value!r:.60}.")
    return float(value)
