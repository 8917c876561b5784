"""Whatever a study or an option holds, a command gives a sound result or a clear message."""

import tomllib
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st
from odd.commands import scratch, succeeds
from odd.inputs import (
    NUMBERS,
    Valid,
    are_valid,
    options,
    places,
    spoiled_studies,
    studies,
    valid_studies,
    writable,
)
from PIL import Image

from idealview.config.presets import preset_names

ANY_STUDY = st.one_of(studies(), spoiled_studies(), valid_studies())
SMALL = Valid(
    {
        "objects": {"count": 2, "vertices": 4},
        "noise": {"kind": "vertex"},
        "image": {"pixels": 8},
        "task": {"trials": 8},
        "simulation": {"trials": 200},
        "observers": {"snapshot": {}},
    }
)
WORKERS = ["1", "0", "-1", "x"]
OBSERVERS = """
import numpy as np

class Good:
    def __init__(self, knowledge):
        self.objects = knowledge.objects
    def score(self, stimuli):
        return self.of(np.tile(np.arange(self.objects, dtype=float), (len(stimuli), 1)))
    def of(self, scores):
        return scores

def returning(change):
    return type("Odd", (Good,), {"of": staticmethod(change)})

Nothing, Words = returning(lambda s: None), returning(lambda s: "a")
Flat, Nan = returning(np.ravel), returning(lambda s: s * np.nan)
Huge = returning(lambda s: np.where(s > 0, 1e308, -1e308))
RuledOut = returning(lambda s: np.where(s > 0, -np.inf, 0))
Number = 3

def Lines(knowledge):
    raise RuntimeError("two\\nlines")
"""
OWN = ["Good", "Nothing", "Words", "Flat", "Nan", "Huge", "RuledOut", "Number", "Lines"]


@settings(max_examples=20)
@example(SMALL)
@given(ANY_STUDY)
def test_simulate(study):
    with scratch(study):
        succeeds("simulate", "odd.toml", "--out=out", valid=isinstance(study, Valid))


@settings(max_examples=10)
@example(SMALL)
@given(ANY_STUDY)
def test_run_analyze_and_export(study):
    with scratch(study):
        if succeeds(
            "run", "odd.toml", "--participant=p", "--simulated", valid=isinstance(study, Valid)
        ):
            assert succeeds("export", "data", "--bids=bids")
            assert succeeds("analyze", "data", "--out=out")


@settings(max_examples=10)
@example(SMALL)
@given(ANY_STUDY)
def test_preview(study):
    with scratch(study):
        if succeeds("preview", "odd.toml", valid=isinstance(study, Valid)):
            with Image.open("odd-preview.png") as sheet:
                sheet.verify()


@settings(max_examples=10)
@example(SMALL)
@given(ANY_STUDY)
def test_plan(study):
    with scratch(study):
        succeeds(
            "plan",
            "odd.toml",
            "--out=out",
            "--runs=2",
            "--workers=1",
            valid=isinstance(study, Valid),
        )


@settings(max_examples=6)
@example(SMALL)
@given(ANY_STUDY)
def test_complexity(study):
    with scratch(study):
        succeeds(
            "complexity", "odd.toml", "--out=out", "--max-views=4", valid=isinstance(study, Valid)
        )


@settings(max_examples=30)
@example(SMALL, "own:Good", [])
@example(SMALL, "own:RuledOut", ["--study=odd.toml"])
@given(
    st.one_of(st.just(SMALL), ANY_STUDY),
    st.sampled_from([f"own:{name}" for name in [*OWN, "Absent", ""]] + ["", ":", "ideal", "a:b:c"]),
    options(study=["odd.toml", "odd.toml", "taken", "own.py"], noise=["vertex", "x"]),
)
def test_check_observer(study, observer, words):
    with scratch(study):
        Path("own.py").write_text(OBSERVERS)
        valid = isinstance(study, Valid) and observer in ("own:Good", "own:RuledOut")
        valid = valid and (are_valid(words, study=["odd.toml"]) or words == ["--noise=vertex"])
        succeeds("check-observer", observer, *words, valid=valid)


@settings(max_examples=20)
@example((["simulate"], ["--out=a/b/out", "--workers=1"]), [])
@example((["preview"], ["--out=out.SVG"]), ["--overwrite"])
@example((["plan", "--runs=1"], ["--precision=0.5"]), [])
@example((["complexity", "--max-views=2"], ["--tolerance=0.5"]), [])
@given(
    st.one_of(
        st.tuples(st.just(["simulate"]), options(out=places(), workers=WORKERS)),
        st.tuples(st.just(["preview"]), options(out=places(".png", ".SVG", ".x"))),
        st.tuples(
            st.just(["plan", "--runs=1"]),
            options(out=places(), runs=NUMBERS, precision=NUMBERS, rig=["odd.toml", "taken"]),
        ),
        st.tuples(
            st.just(["complexity", "--max-views=2"]),
            options(out=places(), max_views=NUMBERS, tolerance=NUMBERS, workers=WORKERS),
        ),
    ),
    options(overwrite=[True]),
)
def test_options(command, overwrite):
    with scratch(SMALL):
        out = writable(".png", ".SVG") if command[0] == ["preview"] else writable()
        numbers = {"workers": [1], "runs": [1], "precision": [0.5], "tolerance": [0.5]}
        valid = are_valid(command[1], out=out, **numbers)
        succeeds(*command[0], "odd.toml", *command[1], *overwrite, valid=valid)


@settings(max_examples=15)
@example(["--out=é $x$ [b]", "--session=out", "--participant=out"])
@given(options(out=places(), session=places(), participant=places(), rig=["odd.toml"]))
def test_the_options_of_run(words):
    with scratch(SMALL):
        valid = are_valid(words, out=writable(), session=["out"], participant=["out"])
        succeeds("run", "odd.toml", "--participant=p", "--simulated", *words, valid=valid)


@settings(max_examples=40)
@example("symmetric", "a/b/out.toml", [])
@given(
    st.sampled_from([*preset_names(), "", "Symmetric", "../presets/symmetric", "__init__"]),
    places(".toml", ""),
    options(overwrite=[True]),
)
def test_init(preset, file, overwrite):
    with scratch():
        valid = preset in preset_names() and file in writable(".toml")
        if succeeds("init", preset, file, *overwrite, valid=valid):
            assert "objects" in tomllib.loads(Path(file).read_text(encoding="utf-8"))


@settings(max_examples=10)
@given(st.sampled_from(["taken", "odd.toml", "odd.toml/x", ".", "", "x" * 300, "a/" + "x" * 300]))
def test_demo_refuses_a_place_that_it_cannot_have(out):
    with scratch(SMALL):
        assert not succeeds("demo", f"--out={out}")
