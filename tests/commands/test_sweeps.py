import json
import shutil

import numpy as np
import pandas as pd
import pytest
from studies import VERTEX, WIRE_PATHS, write_study

import idealview

SWEEP = {"objects.kind": ["paperclip", "symmetric"], "objects": {"vertices": [6, 8, 10]}}
GENERATED = {"objects": {}, "noise": VERTEX}


def cells(out):
    return {path.name: path.stat().st_mtime_ns for path in out.glob(".cells/*.json")}


def test_a_sweep_is_its_cells_run_one_by_one(tmp_path):
    table = idealview.simulate(write_study(tmp_path, sweep=SWEEP, **GENERATED))
    assert list(table["objects.vertices"]) == [6, 8, 10] * 2
    alone = write_study(tmp_path, noise=VERTEX, objects={"kind": "symmetric", "vertices": 8})
    assert table.threshold[4] == idealview.simulate(alone).threshold[0]


def test_local_processes_give_the_serial_table(tmp_path, monkeypatch):
    monkeypatch.setattr("idealview.simulation.sweeps._MANY_CELLS", 2)
    study = write_study(tmp_path, sweep=SWEEP, **GENERATED)
    pd.testing.assert_frame_equal(
        *(idealview.simulate(study, workers=n) for n in (1, 2)), check_exact=True
    )


def test_a_failed_cell_is_named_and_finished_cells_are_reused(tmp_path):
    out = tmp_path / "out"
    study = write_study(
        tmp_path, "linear_combination", sweep={"objects.vertices": [8, 6, 4]}, **GENERATED
    )
    with pytest.raises(idealview.InputError, match=r"in the cell objects.vertices = 4: .* too few"):
        idealview.simulate(study, out=out)
    assert len(finished := cells(out)) == 2

    write_study(tmp_path, "linear_combination", sweep={"objects.vertices": [8, 6, 7]}, **GENERATED)
    resumed = idealview.simulate(study, out=out)
    assert finished.items() < cells(out).items()
    pd.testing.assert_frame_equal(resumed, idealview.simulate(study), check_exact=True)


def test_a_changed_setting_or_object_file_reuses_no_cell(tmp_path):
    paths, out = [str(shutil.copy(path, tmp_path)) for path in WIRE_PATHS[:2]], tmp_path / "out"
    given = {"objects": {"kind": "files", "paths": paths}, "sweep": {"seed": [1, 2]}}
    idealview.simulate(write_study(tmp_path, **given), out=out)
    study = write_study(tmp_path, task={"criterion": 0.8}, **given)
    for _ in range(2):
        pd.testing.assert_frame_equal(
            idealview.simulate(study, out=out, overwrite=True), idealview.simulate(study)
        )
        shutil.copy(WIRE_PATHS[3], paths[1])
    assert len(cells(out)) == 6


def test_an_unreachable_scheduler_gets_a_message(tmp_path, monkeypatch):
    import socket

    monkeypatch.setattr("idealview.simulation.sweeps._MANY_CELLS", 2)
    with socket.socket() as closed:  # bound, so that it is ours, but not listening
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(idealview.InputError, match="no Dask scheduler answers"):
            idealview.simulate(
                write_study(tmp_path), scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}"
            )


def test_a_changed_gltf_buffer_reuses_no_cell(tmp_path):
    import trimesh

    def write_box(height):
        for name, data in trimesh.creation.box([1, height, 1]).export(file_type="gltf").items():
            (tmp_path / name).write_bytes(data)

    write_box(2)
    given = {"objects": {"kind": "files", "paths": ["model.gltf"]}, "task": {"kind": "detect"}}
    study = write_study(tmp_path, trials=200, sweep={"seed": [1, 2]}, **given)
    first, scene = idealview.simulate(study, out=tmp_path / "out"), tmp_path / "model.gltf"
    for buffer in json.loads(scene.read_bytes())["buffers"]:
        path = tmp_path / buffer["uri"]
        path.write_bytes(
            path.read_bytes().replace(np.float32(1).tobytes(), np.float32(0.2).tobytes())
        )
    second = idealview.simulate(study, out=tmp_path / "out", overwrite=True)
    pd.testing.assert_frame_equal(second, idealview.simulate(study))
    assert (first.threshold != second.threshold).all()
