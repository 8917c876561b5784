"""Make every picture in the manual: `make gallery`, or name the ones wanted.

All data in them are simulated. The network's picture is made only where timm is installed.
"""

import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from idealview import analyze, init, run, simulate
from idealview.config.study import Study
from idealview.experiments.experiment import Experiment
from idealview.experiments.gallery import gallery
from idealview.plot.sessions import gallery_figure
from idealview.plot.style import save, styled

PICTURES = Path(__file__).parent / "pictures"
EXAMPLES = Path(__file__).parents[1] / "examples"
KINDS = ["paperclip", "symmetric", "twice_symmetric", "flat", "balls", "solids"]
MAIN_FIGURES = {
    "symmetric": "symmetric-s-simulated-curves",
    "paperclip": "paperclip-s-simulated-curves",
    "which-observer": "which-observer-s-simulated-comparison",
    "tjan1995": "efficiency-by-image.style",
    "liu1995": "efficiency-by-objects.kind",
    "liu1998": "efficiency-by-objects.kind",
    "vetter1994": "vetter1994-objects.kind-symmetric-s-simulated-curves",
    "bulthoff1992": "bulthoff1992-s-simulated-efficiency",
    "equivalent-noise": "equivalent-noise-s",
}


def experiment_of(**tables):
    return Experiment.of(Study.model_validate({"name": "gallery", "seed": 1} | tables))


def frames(kind, **image):
    views = {"learned": [[30, 25]]}
    learned = experiment_of(objects={"kind": kind}, image=image, views=views).scene.learned
    return [learned.images(object_)[0] for object_ in range(4)]


def stimuli():
    rows = [
        (f"{kind}: line, then shaded", frames(kind) + frames(kind, style="shaded"))
        for kind in KINDS
    ]
    near = frames("solids", style="shaded", projection="perspective", distance_deg=3)
    rows.append(
        ("solids: silhouette, then in perspective", frames("solids", style="silhouette") + near)
    )
    with styled():
        save(gallery_figure(rows), PICTURES / "stimuli.png")


def trials():
    """The README's picture: one strip of learned views and of trials in each kind of noise."""
    pixel, vertex = (
        gallery(experiment_of(objects={"kind": "symmetric"}, noise={"kind": kind}))
        for kind in ("pixel", "vertex")
    )
    solids = gallery(experiment_of(objects={"kind": "solids"}, image={"style": "shaded"}))
    strip = [
        *pixel[0][1][:2],
        *pixel[-1][1][:2],
        *vertex[-1][1][:2],
        solids[0][1][1],
        solids[-1][1][1],
    ]
    title = "Symmetric wires: learned, in pixel noise and in vertex noise; and a solid"
    with styled():
        save(gallery_figure([(title, strip)]), PICTURES / "trials.png")


def preset(name, folder):
    study = init(name, folder / f"{name}.toml")
    analyze(run(study, participant="s", simulated=True, out=folder), out=folder / "out")
    shutil.copy(folder / "out" / "figures" / f"{MAIN_FIGURES[name]}.svg", PICTURES / f"{name}.svg")


def example(name, folder):
    print(simulate(EXAMPLES / f"{name}.toml", out=folder / "out"))
    figures = folder / "out" / "figures"
    [figure] = figures.glob("*curves.svg" if name == "network" else "*-by-*.svg")
    shutil.copy(figure, PICTURES / f"{name}.svg")


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    everything = [
        "stimuli",
        "trials",
        *MAIN_FIGURES,
        "foveated",
        *["network"] * bool(find_spec("timm")),
    ]
    for name in sys.argv[1:] or everything:
        with tempfile.TemporaryDirectory() as scratch:
            if name in ("stimuli", "trials"):
                {"stimuli": stimuli, "trials": trials}[name]()
            else:
                (preset if name in MAIN_FIGURES else example)(name, Path(scratch))
        print(f"made {name}", flush=True)
