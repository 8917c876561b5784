"""`run`: take one participant through a study."""

import logging
from pathlib import Path

from idealview.config.rig import Rig, read_rig
from idealview.config.study import Study, StudyLike
from idealview.errors import InputError
from idealview.experiments.blocks import Layout, lay_out
from idealview.experiments.record.header import Mode
from idealview.experiments.session import Session
from idealview.files import StrPath
from idealview.simulation.participant import simulated_session

log = logging.getLogger(__name__)

_STOPPED = "Stopped before the end. The same command resumes."


def run(
    study: StudyLike,
    *,
    participant: str,
    out: StrPath = "data",
    session: str = "1",
    rig: StrPath | None = None,
    pilot: bool = False,
    screen: int | None = None,
    simulated: bool = False,
) -> Path:
    """Run or resume a session in a PsychoPy window, and return its folder.

    The stop key ends the call early. With a [sweep], the folder holds a record for each cell.

    Parameters
    ----------
    study
        A `Study`, a dict or a path.
    participant, session
        Their IDs.
    out
        The data folder.
    rig
        The rig file, from `calibrate`, which a real session needs.
    pilot
        Need no rig or vertical sync, and mark the data.
    screen
        Which one, from 0, for a pilot without a rig.
    simulated
        Let the study's simulated participant answer, without a window.

    Examples
    --------
    >>> import idealview as iv
    >>> study = {"objects": {}, "noise": {"kind": "vertex"}, "observers": {"ideal": {}}}
    >>> iv.run(study | {"task": {"trials": 20}}, participant="p01", simulated=True).as_posix()
    'data/p01/study_session-1'
    """
    for_a_person = pilot or rig is not None
    if simulated and (for_a_person or screen is not None):
        raise InputError(
            "a simulated participant uses no screen. Leave out --rig, --pilot and --screen."
        )
    if not (simulated or for_a_person):
        raise InputError(
            "say who answers: pass --rig FILE for a real session (`idealview calibrate` makes the "
            "file), or --pilot to try the screen, or else --simulated for a model."
        )
    mode: Mode = "simulated" if simulated else "pilot" if pilot else "lab"
    measured = None if rig is None else read_rig(rig)
    if measured and screen not in (None, measured.screen):
        raise InputError(
            f"screen: {rig} holds the calibration of screen {measured.screen}, and not of "
            f"{screen}. Leave out --screen, or calibrate that screen."
        )
    layout = lay_out(Study.of(study), participant, session, mode, Path(out))
    assert layout.folder is not None
    if not (layout.cells_to_run or layout.was_mended):
        raise InputError(
            f"{layout.folder}: this session is finished. Start another with --session."
        )
    try:
        if simulated:
            simulated_session(layout)
        elif layout.cells_to_run:
            _run_person(layout, measured, screen or 0, pilot=pilot)
    except KeyboardInterrupt:
        log.warning(_STOPPED)
        raise
    return layout.folder


def _run_person(layout: Layout, rig: Rig | None, number: int, *, pilot: bool) -> None:
    from idealview.experiments.screen.front_end import check_settings, opened_screen
    from idealview.experiments.screen.stage import Stopped
    from idealview.simulation.feasibility import display_cautions, pinned_staircases

    cells = layout.cells_to_run
    with layout.study.located():
        for cell in cells:
            check_settings(cell)
    with opened_screen(rig, pilot=pilot, screen=number) as screen:
        with layout.study.located():
            displays = {cell.number: screen.display(cell.experiment) for cell in cells}
            setups = {key: each.setup([*display_cautions(each)]) for key, each in displays.items()}
        for caution in dict.fromkeys(each for setup in setups.values() for each in setup.cautions):
            log.warning("Caution: %s", caution)
        with Session.of(layout, setups) as session:
            try:
                screen.conduct(session, displays)
            except Stopped:
                log.warning(_STOPPED)
            finally:
                for caution in (
                    each for record in session.records for each in pinned_staircases(record)
                ):
                    log.warning("Caution: %s", caution)
