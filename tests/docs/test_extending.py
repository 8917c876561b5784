"""A task, a noise and an observer are each one class, and nothing else knows their names."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.special import ndtri
from studies import orthogonal_signals, tables

import idealview as iv
from idealview.observers.registry import OBSERVERS
from idealview.stimuli.noise import NOISES
from idealview.tasks import TASKS

ROOT, SOURCE = Path(__file__).parents[2], Path(iv.__file__).parent
PAGE = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
CODE = "\n".join(re.findall(r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


@pytest.fixture
def added():
    exec(CODE, {"__name__": __name__})
    yield {"task": {"kind": "verify", "trials": 100}, "noise": {"kind": "pink"}}
    del TASKS[-1], NOISES[-1], OBSERVERS["first_view"]


def test_the_pages_classes_go_through_every_command(tmp_path, added):
    study = tables("first_view", "ideal", image={"pixels": 12}, trials=1000, **added)
    assert len(iv.plan(study, runs=2).precision) == 2
    folder = iv.run(study, participant="a", out=tmp_path / "data", simulated=True)
    assert iv.analyze(folder, out=tmp_path / "out").efficiency.efficiency.between(0.02, 0.5).all()
    methods = (tmp_path / "out/methods.txt").read_text(encoding="utf-8")
    for words in ("the first of the 4", "frequency to the power 2", "knows the first learned view"):
        assert words in methods
    (sidecar,) = iv.export(folder, bids=tmp_path / "bids").rglob("*_beh.json")
    assert "1 for the first object" in sidecar.read_text(encoding="utf-8")


def test_they_give_the_threshold_of_the_closed_form(tmp_path, added):
    study = tables("first_view", objects=orthogonal_signals(tmp_path, 2), trials=400_000, **added)
    known = iv.simulation.knowledge(study)
    cpd = np.hypot(*np.ix_(*(np.fft.fftfreq(n, known.deg_per_pixel) for n in known.image_shape)))
    pink = np.divide(1, cpd**2, out=np.zeros_like(cpd), where=cpd > 0)
    difference = np.fft.fft2(known.images[0, 0] - known.images[1, 0], norm="ortho")
    d_prime = np.sqrt(np.sum(np.abs(difference) ** 2 / (0.1**2 * pink / pink.mean() + 0.02**2)))
    assert iv.simulate(study).threshold[0] == pytest.approx(2 * ndtri(0.75) / d_prime, rel=0.01)


@pytest.mark.slow
def test_mypy_accepts_them_and_rejects_each_without_a_part(tmp_path):
    lacking = CODE
    for part in ("evidence", "power", "knows"):
        lacking = lacking.replace(f"def {part}(", f"def not_{part}(")
    (tmp_path / "whole.py").write_text(CODE, encoding="utf-8")
    (tmp_path / "lacking.py").write_text(lacking, encoding="utf-8")
    command = [sys.executable, "-m", "mypy", *map(str, tmp_path.iterdir())]
    errors = re.findall(
        r"(\w+)\.py:\d+: error: (.*)",
        subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout,
    )
    assert [file for file, _ in errors] == ["lacking"] * 3
    assert all("Only concrete class can be given" in message for _, message in errors)


def test_no_code_branches_on_the_name_or_the_class_of_one():
    classes = [*TASKS, *NOISES, *OBSERVERS.values()]
    names = {*OBSERVERS, *(each.model_fields["kind"].default for each in [*TASKS, *NOISES])}
    class_names = {each.__name__ for each in classes}
    # These read or write study files, whose words are the names.
    spelling = ("config/*", "record/migration.py", "commands/demo.py")
    branches = []
    for path in SOURCE.rglob("*.py"):
        if any(map(path.match, spelling)):
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.Compare() | ast.MatchValue() | ast.MatchClass():
                    parts = ast.walk(node)
                case ast.Call(func=ast.Name(id="isinstance"), args=[_, kinds]):
                    parts = ast.walk(kinds)
                case ast.Dict(keys=keys) if len(keys) > 1:
                    parts = filter(None, keys)
                case _:
                    continue
            if any(
                getattr(part, "id", "") in class_names
                or (isinstance(part, ast.Constant) and part.value in names)
                for part in parts
            ):
                branches.append(f"{path.relative_to(SOURCE)}:{node.lineno}")
    assert not branches, " ".join(branches)
