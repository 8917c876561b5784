"""Every public name is documented, with an example that runs."""

import doctest
import inspect
import re
import subprocess
import sys
from types import ModuleType

import pytest

import idealview

NAMESPACES = [
    idealview,
    *(
        each
        for name in idealview.__all__
        if isinstance(each := getattr(idealview, name), ModuleType)
    ),
]
PUBLIC = {
    f"{namespace.__name__}.{name}": each
    for namespace in NAMESPACES
    for name in namespace.__all__
    if not isinstance(each := getattr(namespace, name), ModuleType)
}
SLOW = {"idealview.demo"}
WRITERS = {f"idealview.{name}" for name in ("demo", "export", "init", "run")}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_parameter_is_described(name):
    text = inspect.getdoc(PUBLIC[name])
    sections = re.findall(r"^(?:Parameters|Attributes)\n-+\n(.*?)(?:\n\n|\Z)", text, re.M | re.S)
    assert sections
    headings = [
        line.partition(":")[0] for each in sections for line in each.splitlines() if line[0] != " "
    ]
    if inspect.isfunction(PUBLIC[name]):
        assert set(inspect.signature(PUBLIC[name]).parameters) == set(
            re.findall(r"\w+", " ".join(headings))
        )


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] if name in SLOW else []) for name in PUBLIC],
)
def test_each_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert (failed, tried > 0) == (0, True)
    assert name in WRITERS or not any(tmp_path.iterdir())


def test_the_namespaces_load_nothing_heavy_until_it_is_used():
    names = "stimuli, observers, simulation, analysis, plot"
    code = f"import sys; from idealview import {names}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "numba", "pandas", "matplotlib", "pydantic"} & {*loaded.stdout.split()}
