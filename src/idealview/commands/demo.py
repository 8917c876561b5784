"""`demo`: the whole job, with a simulated participant."""

import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from idealview.commands.analyze import analyze
from idealview.config.presets import preset_text
from idealview.config.study import Study
from idealview.experiments.blocks import lay_out
from idealview.files import StrPath, staged
from idealview.simulation.participant import simulated_session

_EFFICIENCY = {"vertex": 0.85, "pixel": 0.3}


def demo(*, out: StrPath = "demo", overwrite: bool = False) -> Path:
    """Run and analyse four small studies in `out`, and return the report's path.

    They cross symmetric wires and paper clips with vertex and pixel noise. The participant is the
    `virtual_view` observer with noise of its own.

    Parameters
    ----------
    out
        The folder for the studies, sessions and results.
    overwrite
        Replace earlier output.

    Examples
    --------
    >>> import idealview as iv
    >>> iv.demo().as_posix()
    'demo/report.html'
    """
    with staged(out, overwrite=overwrite, folder=True) as folder:
        (folder / "studies").mkdir(parents=True)
        sessions = []
        for preset in ("symmetric", "paperclip"):
            for noise in _EFFICIENCY:
                path = folder / "studies" / f"{preset}-{noise}.toml"
                path.write_text(tomli_w.dumps(demo_study(preset, noise)), encoding="utf-8")
                layout = lay_out(
                    Study.load(path), "simulated", "1", "simulated", folder / "sessions"
                )
                sessions.append(simulated_session(layout))
        analyze(sessions, out=folder, overwrite=True)
    return Path(out) / "report.html"


def demo_study(preset: str, noise: str) -> dict[str, Any]:
    """A preset's tables, made small and quick."""
    study = tomllib.loads(preset_text(preset))
    del study["views"]["test"]["novel"]
    study["noise"], study["image"]["pixels"] = {"kind": noise}, 48
    study["observers"]["affine"]["max_warps"] = 2048
    participant = {"observer": "virtual_view", "efficiency": _EFFICIENCY[noise]}
    return study | {"simulation": {"trials": 8000, "participant": participant}}
