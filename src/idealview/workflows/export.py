"""`export`: sessions as a behavioural data set in the Brain Imaging Data Structure (BIDS)."""

import json
import re
import unicodedata
from collections.abc import Hashable, Mapping
from importlib.metadata import version
from itertools import chain, count
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from idealview.errors import InputError
from idealview.experiments.session import Session
from idealview.files import StrPath, refuse_existing, staged
from idealview.tables import write_table
from idealview.workflows.gathering import Paths, open_sessions, trials_table
from idealview.workflows.pooling import pools_of

Key = TypeVar("Key", bound=Hashable)

_MODES = {
    "lab": "A person, at a calibrated display",
    "pilot": "Pilot data: a person, with nominal contrast, size and timing",
    "simulated": "Simulated data: a model answered, not a person",
}
_ANSWERS = {
    "identify": "the object's index, from 0",
    "discriminate": "0 for left and 1 for right",
    "detect": "1 for present and 0 for absent",
    "old_new": "1 for old and 0 for new",
}
# The description of each column, and its units. Those in braces depend on the study.
_COLUMNS = {
    "trial": ("The trial's place in the session, from 0", ""),
    "condition": ("The index of the test set and noise level, from 0", ""),
    "views": ("The name of the test set", ""),
    "noise_sd": ("The SD of pixel noise as contrast, or of the target's jitter", "{unit}"),
    "level": ("What the procedure varied: {level}", "{unit}"),
    "object": ("The index of the object shown, from 0", ""),
    "view": ("The index of the view in its test set, from 0", ""),
    "azimuth_deg": ("The object's turn about the vertical axis", "deg"),
    "elevation_deg": ("Its next turn, about the horizontal axis", "deg"),
    "roll_deg": ("Its last turn, about the line of sight", "deg"),
    "from_learned_deg": ("The smallest turn from this pose to a learned one", "deg"),
    "from_virtual_deg": ("The smallest turn to the mirror image of a learned pose", "deg"),
    "shift_down": ("How many image pixels the stimulus was moved down", ""),
    "shift_right": ("How many image pixels the stimulus was moved right", ""),
    "repeat_of": ("The trial whose very stimulus this second pass showed again", ""),
    "answer": ("The right response: {answer}", ""),
    "response": ("The response given: {answer}", ""),
    "correct": ("1 if the response was right, and 0 if not", ""),
    "response_time": ("From the onset of the stimulus to the response", "s"),
    "exposure_s": ("How long the stimulus was on the screen, as measured", "s"),
    "dropped_frames": ("How many screen refreshes were missed", ""),
    "clipped_share": ("The share of pixels that lay outside the display's range", ""),
    "mode": ("Who answered, and how", ""),
    "flag": ("The fault that made the trial invalid", ""),
    "valid": ("1 if the trial counts, and 0 if it is left out of the analysis", ""),
}


def export(*sessions: Paths, bids: StrPath, overwrite: bool = False) -> Path:
    """Write the trials of session folders, or of folders that hold them, to the folder `bids`."""
    refuse_existing(bids, overwrite=overwrite, folder=True)
    studies = [pool.sessions for pool in pools_of(open_sessions(sessions))]
    found = list(chain(*studies))
    subjects = _labels({_subject(each): each.header.participant for each in found})
    visits = _labels({each.header.session: each.header.session for each in found})
    tasks = _labels({index: _task_name(group[0]) for index, group in enumerate(studies)})
    with staged(bids, overwrite=overwrite, folder=True) as folder:
        for index, group in enumerate(studies):
            for session in group:
                header = session.header
                where = f"sub-{subjects[_subject(session)]}", f"ses-{visits[header.session]}"
                marks = [f"acq-{header.mode}"] * (header.mode != "lab")
                name = "_".join([*where, f"task-{tasks[index]}", *marks, "beh"])
                _write_session(session, tasks[index], folder.joinpath(*where, "beh", name))
        _write_participants(found, subjects, folder)
        _write_description(found, folder)
        _refuse_leftovers(Path(bids), folder)
    return Path(bids)


def _subject(session: Session) -> tuple[str, bool]:
    """A model is never the same subject as a person, whatever they are called."""
    return session.header.participant, session.header.mode == "simulated"


def _task_name(session: Session) -> str:
    study = session.header.study
    return " ".join([study.name, *map(str, study.cell.values())])


def _labels(names: Mapping[Key, str]) -> dict[Key, str]:
    """Letters and digits for each name, distinct even where the file system ignores case.

    Names that BIDS allows are served first, so that another's label never displaces them.
    """
    stems = {
        key: re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", name))[:64] or "x"
        for key, name in names.items()
    }
    labels: dict[Key, str] = {}
    taken: set[str] = set()
    for key in sorted(names, key=lambda key: (stems[key] != names[key], names[key], str(key))):
        options = chain([stems[key]], (f"{stems[key]}x{number}" for number in count(2)))
        reserved = {name.lower() for name in names.values()} - {stems[key].lower()}
        labels[key] = next(each for each in options if each.lower() not in taken | reserved)
        taken.add(labels[key].lower())
    return labels


def _write_session(session: Session, task: str, stem: Path) -> None:
    header, study = session.header, session.header.study
    trials = trials_table(session).rename(columns={"rt_s": "response_time"})
    words = {
        "unit": "deg" if study.noise.kind == "vertex" else "",
        "level": study.conditions[0].scale.label,
        "answer": _ANSWERS[study.task.kind],
    }
    columns: dict[str, dict[str, Any]] = {}
    for name, (description, units) in _COLUMNS.items():
        columns[name] = {"Description": description.format(**words) + "."}
        if units := units.format(**words):
            columns[name]["Units"] = units
    columns["mode"]["Levels"] = _MODES
    sidecar = {
        "TaskName": task,
        "TaskDescription": f"{_task_name(session)}: {study.task.kind}, in {study.noise.kind} "
        f"noise. {_MODES[header.mode]}.",
        "Idealview": header.model_dump(mode="json", exclude={"scene", "level_ranges"})
        | {"finished": session.is_finished},
    }
    _write_pair(trials.astype({"valid": int})[list(_COLUMNS)], sidecar | columns, stem)


def _write_participants(
    sessions: list[Session], subjects: dict[tuple[str, bool], str], folder: Path
) -> None:
    modes: dict[tuple[str, bool], set[str]] = {subject: set() for subject in subjects}
    for session in sessions:
        modes[_subject(session)].add(session.header.mode)
    table = pd.DataFrame(
        {
            "participant_id": f"sub-{label}",
            "source_id": subject[0],
            "mode": " and ".join(sorted(modes[subject])),
        }
        for subject, label in subjects.items()
    )
    columns = {
        "source_id": {"Description": "The participant's name in the session folders."},
        "mode": {
            "Description": "What kind of sessions these are.",
            "Levels": _MODES | {"lab and pilot": "Some sessions of each kind"},
        },
    }
    _write_pair(table.sort_values("participant_id"), columns, folder / "participants")


def _write_description(sessions: list[Session], folder: Path) -> None:
    marked = sorted({session.header.mode for session in sessions} - {"lab"})
    name = ", ".join(dict.fromkeys(session.header.study.name for session in sessions))
    name += f" (with {' and '.join(marked)} data)" * bool(marked)
    description = {
        "Name": name,
        "BIDSVersion": "1.10.0",
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "idealview", "Version": version("idealview")}],
    }
    _write_json(description, folder / "dataset_description.json")
    paragraphs = [
        name,
        "Trials of 3D object recognition in noise, exported by idealview. Each _beh.tsv file is "
        "one session, with invalid trials kept and marked. Its sidecar describes the columns and, "
        "under Idealview, holds the study's settings and the display's.",
        *(f"{_MODES[mode]}. These files have acq-{mode} in their names." for mode in marked),
    ]
    (folder / "README").write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")


def _refuse_leftovers(target: Path, draft: Path) -> None:
    """An earlier export's sessions could otherwise stay, under labels that now mean others."""
    for path in target.glob("sub-*/*/beh/*"):
        if not (draft / path.relative_to(target)).exists():
            raise InputError(f"{path} is no part of this export. Export to an empty folder.")


def _write_pair(table: pd.DataFrame, sidecar: dict[str, Any], stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    write_table(table.astype(object).where(table.notna(), "n/a"), stem.with_suffix(".tsv"))
    _write_json(sidecar, stem.with_suffix(".json"))


def _write_json(values: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(values, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
