"""The manual's commands run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from inspect import isfunction
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

import idealview
from idealview.config.blocking import blocks_of

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def follow(page, monkeypatch, folder):
    """Save each block that starts with a file's name, and run the others. A model takes part."""
    monkeypatch.chdir(folder)
    matplotlib.use("agg")
    names = {}
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if file := re.match(r"# (\S+\.\w+)\n", block):
            Path(file[1]).write_text(block[file.end() :], encoding="utf-8")
        elif language == "python":
            exec(block, names)
        else:
            for line in block.splitlines():
                if line.startswith("idealview run"):
                    line = line.replace("--rig rig.toml", "--simulated")
                subprocess.run([sys.executable, "-m", *shlex.split(line)], check=True)
    return names


@pytest.mark.slow
def test_the_two_day_experiment(monkeypatch, tmp_path):
    by_day = follow("tutorial-experiment.md", monkeypatch, tmp_path)["by_day"]
    assert list(by_day.x) == [1, 2, 1, 2]
    assert list(by_day.ratio.notna()) == [False, True, False, True]
    assert by_day.efficiency.between(0.05, 1).all()
    methods = (tmp_path / "results" / "methods.txt").read_text(encoding="utf-8")
    assert "held-out responses" in methods
    assert "two passes" not in methods
    assert (tmp_path / "forecast" / "report.html").is_file()


def test_the_notebook_writes_no_file_and_shows_what_it_says(monkeypatch, tmp_path):
    names = follow("tutorial-sweep.md", monkeypatch, tmp_path)
    names["plt"].close("all")
    assert list(tmp_path.iterdir()) == []
    thresholds = (
        names["table"].set_index(["observer", "objects.kind", "azimuth"]).threshold.sort_index()
    )
    symmetric, paperclip = (thresholds["virtual_view", kind] for kind in ("symmetric", "paperclip"))
    assert symmetric[-40] == pytest.approx(symmetric[40], rel=0.03)
    assert not paperclip[-40] > 0.9 * paperclip[40]
    assert 0.35 < names["efficiency"].value < 0.65
    upper, lower = np.split(names["image"].z ** 2, 2, axis=1)
    assert lower.mean() < 1.1 < 1.2 < upper.mean()


def test_the_library_page_writes_no_file(monkeypatch, tmp_path):
    assert len(follow("library.md", monkeypatch, tmp_path)["session"].trials) == 120
    assert list(tmp_path.iterdir()) == []


def test_the_designs_have_the_blocks_that_are_described(monkeypatch, tmp_path):
    follow("designs.md", monkeypatch, tmp_path)
    classes, bands = (idealview.Study.load(f"{name}.toml") for name in ("classes", "bands"))
    assert (len(classes.conditions), len(blocks_of(classes.cells))) == (12, 2)
    assert len(blocks_of(bands.cells)) == 1
    assert all(
        idealview.simulation.knowledge(cell).spectrum.power.max() > 1 for cell in bands.cells
    )


def test_another_labs_table(monkeypatch, tmp_path):
    follow("tutorial-other-labs.md", monkeypatch, tmp_path)
    row = pd.read_csv(tmp_path / "noise.csv").iloc[0]
    assert row.efficiency_low < 0.1 < row.efficiency_high


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_exist(page):
    text = page.read_text(encoding="utf-8")
    for target, _, heading in (link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", text)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
            ]


def test_the_readme_lists_every_page_and_command():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    commands = [
        name.replace("_", "-") for name in idealview.__all__ if isfunction(getattr(idealview, name))
    ]
    assert [name for name in commands if f"`{name}" not in readme] == []
