"""The session folders that a participant has yet to fill, for `run` and `demo` alike."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from idealview.config.study import Study
from idealview.config.study_file import read_studies
from idealview.errors import InputError, located
from idealview.experiments.archive import check_storable
from idealview.experiments.experiment import Experiment
from idealview.experiments.header import Header, Mode
from idealview.experiments.levels import level_range
from idealview.experiments.loop import run_trials
from idealview.experiments.participants import SimulatedParticipant
from idealview.experiments.record import claimed, has_trials_left, new_header
from idealview.files import StrPath, refuse_existing
from idealview.progress import track
from idealview.streams import stream

_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Part:
    """One session folder's worth: the whole study, or one cell of its sweep."""

    experiment: Experiment
    folder: Path
    header: Callable[..., Header]  # `new_header`, from its level ranges on


def parts_left(
    study: StrPath, out: Path, participant: str, session: str, mode: Mode
) -> tuple[Path, list[Part]]:
    """The folder that is or holds them all, and the unfinished ones in the order of running."""
    studies = read_studies(study)
    whole = out / _folder_name("participant", participant)
    whole /= f"{_slug(studies[0].name)}_session-{_folder_name('session', session)}"
    refuse_existing(whole, overwrite=True, folder=True)
    parts = []
    for number, cell in enumerate(studies):
        with located(study):
            experiment = Experiment.of(cell, Path(study).parent)
            check_storable(experiment.scene)
            experiment.check_observers()
        header = partial(new_header, experiment, participant, session, mode)
        parts.append(Part(experiment, whole / _cell_folder(number, cell), header))
    if mode != "simulated":  # so that the order of the cells is no confound
        order = stream(studies[0].seed, "cells", participant, session).permutation(len(parts))
        parts = [parts[number] for number in order]
    if not (parts := [part for part in parts if has_trials_left(part.folder, part.header([]))]):
        raise InputError(f"{whole}: this session is finished. Start another with --session.")
    return whole, parts


def run_model(study: StrPath, parts: list[Part]) -> None:
    """Let the study's simulated participant answer."""
    for part in parts:
        experiment, cell = part.experiment, part.experiment.study
        with located(study):
            ranges = [level_range(experiment, condition) for condition in cell.conditions]
            model = SimulatedParticipant(experiment)
        with claimed(part.folder, part.header(ranges), experiment) as session:
            left = cell.session_trials - session.trials_done
            for _ in track(run_trials(session, model), cell.name, left):
                pass


def _folder_name(key: str, text: str) -> str:
    """The text itself, once it is known to be a plain folder name on every system."""
    if not isinstance(text, str):
        raise InputError(f"{key}: give this as text, such as '007', so that nothing is lost.")
    if not re.fullmatch(r"\w([\w .-]{0,62}\w)?", text) or _WINDOWS_DEVICES.match(text):
        raise InputError(
            f"{key}: {text!r} cannot name a folder. Use up to 64 letters, digits, - and _."
        )
    return text


def _cell_folder(number: int, study: Study) -> str:
    """Empty without a sweep."""
    return f"cell-{number}_{_slug('_'.join(map(str, study.cell.values())))}" * bool(study.cell)


def _slug(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:48]
