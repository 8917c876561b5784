"""Signs that a session has answers which its record lacks, as a sync tool can leave it."""

import re
from contextlib import suppress
from pathlib import Path

from idealview.errors import InputError
from idealview.experiments.record.rows import read_rows
from idealview.experiments.record.stored import FRAMES, JOURNAL, TRIALS, StoredRecord, frame_path

_OURS = re.compile(r"(trials|answers)(-edited-\d+)?\.(csv|log)")


def stray_answers(session: StoredRecord) -> str:
    """What was found, with the remedy. Empty where all is well."""
    for path in sorted(session.folder.iterdir()):
        is_copy = re.search("trials|answers", path.name.lower()) and not _OURS.fullmatch(path.name)
        if is_copy and _holds_other_answers(path, session):
            return (
                f"{path} holds answers that {TRIALS} lacks, as a sync tool's conflict copy does. "
                f"Put the fuller table in place as {TRIALS} (or {JOURNAL}, if it is a copy of "
                "that), and move the other out of the folder."
            )
    frames = (session.folder / FRAMES).glob("[0-9]" * 6 + ".tif")
    last, rows = max((int(path.stem) for path in frames), default=0), len(session.rows)
    if last > rows and not session.is_finished:  # a crash leaves just one frame without a row
        return (
            f"{session.folder / TRIALS} has {rows} trials, but the frames show that {last} or more "
            "were answered. Restore the newer table. If it is gone for good, move away the frames "
            f"from {frame_path(session.folder, rows).name} on, and those trials are run again."
        )
    return ""


def _holds_other_answers(path: Path, session: StoredRecord) -> bool:
    with suppress(InputError):  # it is no table of trials
        rows = read_rows(path, session.header)
        pairs = zip(rows, session.rows, strict=False)
        return len(rows) > session.listed or any(a.response != b.response for a, b in pairs)
    return False
