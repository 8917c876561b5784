"""Writing sessions as a behavioural data set in the Brain Imaging Data Structure (BIDS)."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from idealview import limits
from idealview.errors import InputError
from idealview.experiments.record.base import Record
from idealview.files import read_text, staged
from idealview.io.bids.earlier import (
    OUR_KEY,
    exported_sessions,
    filled_in,
    keep_participants,
    keep_trial_columns,
    read_json,
)
from idealview.io.bids.labels import Labels, task_name
from idealview.io.tables import write_table

_MODES = {
    "lab": "A person, at a calibrated display",
    "pilot": "Pilot data: a person, with nominal contrast, size and timing",
    "simulated": "Simulated data: a model answered, not a person",
    "external": "Shown by other software: idealview knows nothing of the display, or who answered",
}
_NAME_MARK = re.compile(r" \(with ((external|pilot|simulated)( and )?)+ data\)$")
_READMES = ("README", "README.md", "README.rst", "README.txt")
_ABOUT = (
    "Trials of 3D object recognition in noise, exported by idealview. Each _beh.tsv file is one "
    "session, with invalid trials kept and marked. Its sidecar describes the columns and, under "
    "Idealview, holds the study's settings and the display's."
)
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
    "first_object": ("The index of the object whose learned view came first", ""),
    "first_view": ("The index of that learned view", ""),
    "session_trial": ("The trial's place among those of all the session's tasks, from 0", ""),
    "block": ("The place of this task's block in the session, from 0", ""),
    "mode": ("Who answered, and how", ""),
    "flag": ("The fault that made the trial invalid", ""),
    "valid": ("1 if the trial counts, and 0 if it is left out of the analysis", ""),
    "exclusion": ("Why the experimenter left the trial out", ""),
}


def write_dataset(studies: list[list[Record]], dataset: Path, *, overwrite: bool) -> None:
    """`studies` holds the records of each design."""
    found, labels = list(chain(*studies)), Labels.of(studies, dataset)
    with staged(dataset, overwrite=overwrite, folder=True) as draft:
        for index, group in enumerate(studies):
            for session in group:
                header, task = session.header, labels.tasks[index]
                where = f"sub-{labels.subject(session)}", f"ses-{labels.visits[header.session]}"
                marks = [] if header.mode == "lab" else [f"acq-{header.mode}"]
                stem = Path(*where, "beh", "_".join([*where, f"task-{task}", *marks, "beh"]))
                _write_session(session, task, draft / stem, dataset / stem)
        _write_participants(found, labels, draft, dataset)
        _write_description(found, draft, dataset)
        _refuse_leftovers(dataset, draft)


def _write_session(session: Record, task: str, stem: Path, earlier: Path) -> None:
    header, study = session.header, session.header.study
    trials = session.table().rename(columns={"rt_s": "response_time"})
    words = {
        "unit": "deg" if study.noise.on_vertices else "",
        "level": study.conditions[0].scale.label,
        "answer": study.words.coding,
    }
    columns: dict[str, dict[str, Any]] = {}
    factors = {key: (f"The swept setting {key}", "") for key in study.cell if key not in _COLUMNS}
    for name, (description, units) in (_COLUMNS | factors).items():
        if name not in trials:
            continue
        columns[name] = {
            "Description": f"{description.format(**words) if name in _COLUMNS else description}."
        }
        if units := units.format(**words):
            columns[name]["Units"] = units
    columns["mode"]["Levels"] = _MODES
    facts = header.model_dump(mode="json", exclude={"scene", "level_ranges"})
    record = {OUR_KEY: facts | {"finished": session.is_finished}}
    sidecar = {
        "TaskName": task,
        "TaskDescription": f"{task_name(session)}: {study.task.kind}, in {study.noise.name}. "
        f"{_MODES[header.mode]}.",
    }
    theirs = read_json(earlier.with_suffix(".json"))
    is_same_run = not theirs.get(OUR_KEY) or _includes(theirs[OUR_KEY], {"started": header.started})
    _write_tsv(trials.astype({"valid": int})[list(columns)], table := stem.with_suffix(".tsv"))
    keep_trial_columns(table, earlier.with_suffix(".tsv"), is_same_run=is_same_run)
    sidecar = filled_in(theirs, sidecar | record | columns)
    _write_json(sidecar | record, stem.with_suffix(".json"))


def _write_participants(sessions: list[Record], labels: Labels, draft: Path, dataset: Path) -> None:
    modes = defaultdict(set)
    for session in sessions:
        modes[labels.subject(session), session.header.participant].add(session.header.mode)
    table = pd.DataFrame(
        {"participant_id": f"sub-{label}", "source_id": name, "mode": " and ".join(sorted(kinds))}
        for (label, name), kinds in sorted(modes.items())
    )
    mixed = ["lab and pilot", *(mode for mode in table["mode"] if mode not in _MODES)]
    columns = {
        "source_id": {"Description": "The participant's name in the session folders."},
        "mode": {
            "Description": "What kind of sessions these are.",
            "Levels": _MODES | dict.fromkeys(mixed, "Some sessions of each kind"),
        },
    }
    _write_tsv(table, draft / "participants.tsv")
    keep_participants(draft / "participants.tsv", dataset / "participants.tsv")
    sidecar = filled_in(read_json(dataset / "participants.json"), columns)
    _write_json(sidecar, draft / "participants.json")


def _write_description(sessions: list[Record], draft: Path, dataset: Path) -> None:
    marked = sorted({session.header.mode for session in sessions} - {"lab"})
    studies = ", ".join(dict.fromkeys(session.header.study.name for session in sessions))
    name = f"{studies} (with {' and '.join(marked)} data)" if marked else studies
    ours = {"Name": name, "BIDSVersion": "1.10.0", "DatasetType": "raw"}
    description = filled_in(read_json(dataset / "dataset_description.json"), ours)
    earlier_name = str(description["Name"])
    if {*_NAME_MARK.sub("", earlier_name).split(", ")} <= {*studies.split(", ")}:  # still ours
        description["Name"] = name
    maker = {"Name": "idealview", "Version": version("idealview")}
    makers = description.setdefault("GeneratedBy", [])
    if isinstance(makers, list) and not any(_includes(each, maker) for each in makers):
        makers.append(maker)
    _write_json(description, draft / "dataset_description.json")
    _write_readme(str(description["Name"]), earlier_name, marked, draft, dataset)


def _write_readme(
    name: str, earlier_name: str, marked: Sequence[str], draft: Path, dataset: Path
) -> None:
    """An earlier one gains only a new title, and a paragraph on each new kind of data."""
    path = next((dataset / each for each in _READMES if (dataset / each).exists()), None)
    text = f"{name}\n\n{_ABOUT}\n" if path is None else read_text(path, limits.SETTINGS_BYTES)
    if text.startswith(f"{earlier_name}\n"):
        text = name + text.removeprefix(earlier_name)
    earlier_modes = {header["mode"] for _, header in exported_sessions(dataset)} if path else set()
    for mode in (mode for mode in marked if mode not in earlier_modes):
        text = f"{text.rstrip()}\n\n{_MODES[mode]}. These files have acq-{mode} in their names.\n"
    (draft / (path.name if path else "README")).write_text(text, encoding="utf-8")


def _includes(whole: object, part: dict[str, str]) -> bool:
    return isinstance(whole, dict) and part.items() <= whole.items()


def _refuse_leftovers(dataset: Path, draft: Path) -> None:
    """A session that was withdrawn must not stay on unnoticed."""
    for path, _ in exported_sessions(dataset):
        if not (draft / path.relative_to(dataset)).exists():
            raise InputError(
                f"{path} is no part of this export. Export its session too, or delete it and its "
                ".tsv file."
            )


def _write_tsv(table: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(table.astype(object).where(table.notna(), "n/a"), path)


def _write_json(values: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(values, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
