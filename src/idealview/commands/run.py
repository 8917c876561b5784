"""`run`: take one participant through a study."""

import logging
from pathlib import Path

from idealview.config.rig import Rig, read_rig
from idealview.errors import InputError, located
from idealview.experiments.blocks import Part, parts_left, run_model
from idealview.experiments.record.creation import claimed
from idealview.experiments.record.header import Mode
from idealview.files import StrPath

log = logging.getLogger(__name__)

_STOPPED = "Stopped before the end. The same command resumes."


def run(
    study: StrPath,
    *,
    participant: str,
    out: StrPath = "data",
    session: str = "1",
    rig: StrPath | None = None,
    pilot: bool = False,
    screen: int | None = None,
    simulated: bool = False,
) -> Path:
    """Run or resume a session in the data folder `out`, and return its folder.

    A person needs a `rig` file, or `pilot`, which marks the data. The stop key ends the call early.
    A pilot without a rig takes the first `screen`, 0, unless another is given.
    A [sweep] gives one session for each cell, and the folder that holds them is returned.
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
    home, parts = parts_left(study, Path(out), participant, session, mode)
    try:
        if simulated:
            run_model(study, parts)
        elif parts:
            _run_person(study, parts, measured, screen or 0, pilot=pilot)
    except KeyboardInterrupt:
        log.warning(_STOPPED)
        raise
    return home


def _run_person(
    study: StrPath, parts: list[Part], rig: Rig | None, screen: int, *, pilot: bool
) -> None:
    from idealview.experiments.screen.front_end import check_settings, seated
    from idealview.experiments.screen.stage import Stopped

    with located(study):
        for part in parts:
            check_settings(part.experiment)
    with seated(rig, pilot=pilot, screen=screen) as sitting:
        with located(study):
            setups = [sitting.set_up(part.experiment) for part in parts]
        try:
            for part, setup in zip(parts, setups, strict=True):
                display = setup.display
                header = part.header(setup.level_ranges, display.deg_per_pixel, display.facts())
                with claimed(part.folder, header, part.experiment) as session:
                    sitting.conduct(session, setup, is_last=part is parts[-1])
        except Stopped:
            log.warning(_STOPPED)
