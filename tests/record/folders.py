"""Putting a session folder into the states that tests need."""

import json

from idealview.experiments.record.creation import new_header
from idealview.experiments.record.stored import StoredRecord
from idealview.simulation.scoring import StoredTrials


def faults(folder):
    """The trials that no model would be given."""
    return sorted(StoredTrials().faults(StoredRecord.open(folder)))


def files_of(folder):
    """Every file's bytes, but for the header, which holds the time."""
    paths = (path for path in folder.rglob("*.*") if path.name != "session.json")
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def keep_rows(path, rows):
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[: 1 + rows]))


def stop_after(folder, trials, frames=None):
    """Leave a session as if it had been stopped while the next trial was shown."""
    frames = frames or trials + 1
    for path in filter(lambda path: path.exists(), [folder / "trials.csv", folder / "answers.log"]):
        keep_rows(path, trials)
    for path in folder.glob("frames/*.tif"):
        if int(path.stem) >= frames:
            path.unlink()
    if (path := folder / "vertices.csv").exists():
        heading, *lines = path.read_bytes().splitlines(keepends=True)
        kept = (line for line in lines if int(line.split(b",")[0]) < frames)
        path.write_bytes(heading + b"".join(kept))


def deal_as_in(version, monkeypatch):
    """Format 1 drew each trial by itself, and went straight from practice to its staircases."""

    def header(*arguments):
        return new_header(*arguments).model_copy(update={"is_balanced": version > 1})

    monkeypatch.setattr("idealview.experiments.blocks.new_header", header)


def as_format_1(folder):
    """Take away all that guards a record of format 2."""
    (folder / "answers.log").unlink()
    header = json.loads((folder / "session.json").read_bytes()) | {"format_version": 1}
    del header["scene"]["view_crcs"]
    for key in ("sweep", "blocks", "cell_number", "is_balanced", "is_cued"):
        del header[key]
    (folder / "session.json").write_text(json.dumps(header))
