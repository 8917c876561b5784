"""Whatever has befallen an object's file, a study gives a sound result or a clear message."""

from pathlib import Path

import numpy as np
import pandas as pd
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from odd.commands import scratch, succeeds
from PIL import Image

VIEWS = np.pad(np.random.default_rng(0).random((2, 4, 4)), [(0,), (2,), (2,)])
WIRE = pd.DataFrame(VIEWS[0, 2:6, 2:5], columns=[*"xyz"])
WRITERS = {
    "wire.csv": lambda path: WIRE.to_csv(path, index=False),
    "wire.xlsx": lambda path: WIRE.to_excel(path, index=False),
    "views.npy": lambda path: np.save(path, VIEWS),
    **{f"mesh.{kind}": trimesh.creation.box().export for kind in ("obj", "stl", "ply")},
    **{
        f"cup/a.{kind}": Image.fromarray((255 * VIEWS[0]).astype(np.uint8)).save
        for kind in ("png", "jpg", "tif", "bmp", "pgm")
    },
}
SPOILS = [b"", b"\0", b"\xff\xff\xff\x7f", b"\x7f\x7f\x7f\x7f", b"-", b"9", b"e99", b"\n", b"nan"]


@settings(max_examples=40)
@given(
    name=st.sampled_from(list(WRITERS)),
    place=st.integers(0, 999),
    spoil=st.sampled_from(SPOILS),
    is_cut=st.sampled_from([False, False, False, True]),
)
def test_a_damaged_file(name, place, spoil, is_cut):
    study = {
        "objects": {"kind": "files", "paths": [name.partition("/")[0]]},
        "image": {"pixels": 8},
        "task": {"kind": "detect"},
        "simulation": {"trials": 200},
        "observers": {"ideal": {}},
    }
    with scratch(study):
        Path("cup").mkdir()
        WRITERS[name](name)
        succeeds("simulate", "odd.toml", valid=True)
        data = Path(name).read_bytes()
        at = place * len(data) // 1000
        Path(name).write_bytes(data[:at] + spoil + data[at + len(spoil) :] * (not is_cut))
        succeeds("simulate", "odd.toml")
