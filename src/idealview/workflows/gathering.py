"""Opening the sessions that a command names, and laying out their trials."""

import logging
from collections.abc import Iterable, Sequence
from itertools import chain
from os import PathLike

import numpy as np
import pandas as pd

from idealview.errors import InputError
from idealview.experiments.session import Session, find_sessions
from idealview.files import StrPath
from idealview.stimuli import poses

log = logging.getLogger(__name__)

Paths = StrPath | Sequence[StrPath]

_WHOLE_NUMBERS = ["object", "view", "repeat_of", "response", "correct", "dropped_frames"]
_ANGLES = ["azimuth_deg", "elevation_deg", "roll_deg"]
_MEASURES = ["noise_sd", *_ANGLES, "rt_s", "exposure_s"]


def open_sessions(given: Iterable[Paths]) -> list[Session]:
    """The sessions at or under the paths that hold any trials."""
    paths = chain(*([each] if isinstance(each, str | PathLike) else each for each in given))
    sessions = [Session.open(folder) for folder in find_sessions(paths)]
    if not any(session.rows for session in sessions):
        raise InputError(f"{sessions[0].folder}: it holds no trials yet. Run the session first.")
    for session in (each for each in sessions if not each.is_finished):
        log.warning(
            f"{session.folder} is unfinished, with {session.trials_done} of "
            f"{session.header.study.session_trials} trials done."
        )
    return [session for session in sessions if session.rows]


def trials_table(session: Session) -> pd.DataFrame:
    """A session's trials, with who gave them and how far each pose is from a learned one."""
    header, scene = session.header, session.experiment.scene
    table = pd.DataFrame([vars(row) for row in session.rows])
    table = table.astype(dict.fromkeys(_WHOLE_NUMBERS, "Int64") | dict.fromkeys(_MEASURES, float))
    table.insert(0, "participant", header.participant)
    table.insert(1, "session", header.session)
    table["from_learned_deg"] = table["from_virtual_deg"] = np.nan
    posed = table.azimuth_deg.notna()
    if scene.learned.rotations is not None and posed.any():
        shown = poses.listed(table.loc[posed, _ANGLES].to_numpy().tolist())
        learned = scene.learned.rotations
        for name, known in (("learned", learned), ("virtual", poses.mirrored(learned))):
            table.loc[posed, f"from_{name}_deg"] = poses.nearest_angle_deg(shown, known).round(3)
    return table
