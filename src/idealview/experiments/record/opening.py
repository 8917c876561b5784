"""Opening the sessions that a command names, and laying out their trials."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from os import PathLike

import numpy as np
import pandas as pd

from idealview.errors import InputError
from idealview.experiments.record.conflict_copies import stray_answers
from idealview.experiments.record.exclusions import read_exclusions
from idealview.experiments.record.names import likeness
from idealview.experiments.record.stored import JOURNAL, TRIALS, Record, find_sessions
from idealview.files import StrPath
from idealview.stimuli import poses

log = logging.getLogger(__name__)

Paths = StrPath | Sequence[StrPath]

_WHOLE_NUMBERS = ["object", "view", "repeat_of", "response", "correct", "dropped_frames"]
_ANGLES = ["azimuth_deg", "elevation_deg", "roll_deg"]
_MEASURES = ["noise_sd", *_ANGLES, "rt_s", "exposure_s"]


def open_sessions(given: Iterable[Paths]) -> list[Record]:
    """The sessions at or under the paths that hold any trials."""
    paths = chain(*([each] if isinstance(each, str | PathLike) else each for each in given))
    sessions = [Record.open(folder) for folder in find_sessions(paths)]
    if not any(session.rows for session in sessions):
        raise InputError(f"{sessions[0].folder}: it holds no trials yet. Run the session first.")
    for session in (each for each in sessions if not each.is_finished):
        log.warning(
            f"{session.folder} is unfinished, with {session.trials_done} of "
            f"{session.header.study.session_trials} trials done."
        )
    _warn_of_lookalikes(sessions)
    return [session for session in sessions if session.rows]


def _warn_of_lookalikes(sessions: list[Record]) -> None:
    """`run` refuses them, but data folders may have been merged."""
    spellings = defaultdict(set)
    for header in (session.header for session in sessions):
        spellings[likeness(header.participant, header.mode)].add(header.participant)
    for names in (sorted(each) for each in spellings.values() if len(each) > 1):
        log.warning(
            f"{' and '.join(names)} are taken as different participants. If they are one, give "
            "them one ID in their session.json files."
        )


def doubts_about(session: Record) -> Iterator[str]:
    """What a reader of the results should know of the state of a session's record."""
    table, rows = session.folder / TRIALS, session.rows
    if problem := stray_answers(session):
        yield problem
    if session.listed < len(rows):
        yield (
            f"{table} has only {session.listed} of the {len(rows)} trials, so the rest are taken "
            f"from {JOURNAL}. The session's `run` command writes them back."
        )
    pairs = zip(rows, session.journal, strict=False)
    if changed := [row.trial for row, entry in pairs if row.response != entry.row.response]:
        yield (
            f"{table}: {len(changed)} of its responses, the first in trial {changed[0]}, are not "
            f"those that {JOURNAL} recorded. They are used as edited."
        )
    if len(session.journal) < len(rows) and not session.can_be_redrawn:
        yield (
            f"{table}: its trials do not follow from the session's seed and IDs, so nothing shows "
            "that the stored stimuli are theirs. Check that no file came from another session."
        )


def trials_table(session: Record) -> pd.DataFrame:
    """A session's trials, with who gave them and how far each pose is from a learned one.

    An excluded trial is not valid, and has its reason in `exclusion`.
    """
    header, scene = session.header, session.experiment.scene
    table = pd.DataFrame([vars(row) for row in session.rows])
    table = table.astype(dict.fromkeys(_WHOLE_NUMBERS, "Int64") | dict.fromkeys(_MEASURES, float))
    table.insert(0, "participant", header.participant)
    table.insert(1, "session", header.session)
    excluded = read_exclusions(session.folder, len(table))
    table["exclusion"] = pd.Series([excluded.get(trial) for trial in table.trial], dtype=object)
    table["valid"] &= table.exclusion.isna()
    table["from_learned_deg"] = table["from_virtual_deg"] = np.nan
    posed = table.azimuth_deg.notna()
    if scene.learned.rotations is not None and posed.any():
        shown = poses.listed(table.loc[posed, _ANGLES].to_numpy().tolist())
        learned = scene.learned.rotations
        for name, known in (("learned", learned), ("virtual", poses.mirrored(learned))):
            table.loc[posed, f"from_{name}_deg"] = poses.nearest_angle_deg(shown, known).round(3)
    return table
