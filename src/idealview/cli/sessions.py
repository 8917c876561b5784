"""The commands of the lab: measuring the display, and running, analysing and sharing sessions."""

from pathlib import Path
from typing import Annotated

import typer

import idealview
from idealview.cli.shared import (
    RESULTS,
    Overwrite,
    StudyFile,
    flag,
    option,
    point_to_report,
    print_table,
)

app = typer.Typer()

Sessions = Annotated[
    list[Path], typer.Argument(metavar="SESSION...", help="Sessions, or folders that hold them.")
]


@app.command()
def calibrate(
    out: Annotated[Path, option("FILE", "The rig file.")] = Path("rig.toml"),
    distance_cm: Annotated[float | None, option("CM", "From the eyes to the screen.")] = None,
    width_cm: Annotated[float | None, option("CM", "The width of the picture.")] = None,
    pixels: Annotated[str | None, option("WxH", "The resolution.")] = None,
    readings: Annotated[Path | None, option("FILE", "A table of level and luminance.")] = None,
    monitor: Annotated[str | None, option("NAME", "A PsychoPy monitor to import.")] = None,
    screen: Annotated[int, option("N", "Which screen, from 0.")] = 0,
    steps: Annotated[int, option("N", "How many grey levels to measure.")] = 18,
    interpolate: Annotated[
        bool, flag("--interpolate", "Join the readings, and fit no gamma curve.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Measure a display, and write its rig file. What is not given is asked for on screen."""
    path = idealview.calibrate(**locals())
    typer.echo(f"Saved {path}. Look at the fit in {path.stem}-luminance.png, beside it.")


@app.command()
def run(
    study: StudyFile,
    participant: Annotated[str, option("ID", "Who takes part.")],
    out: Annotated[Path, option("DIR", "The data folder.")] = Path("data"),
    session: Annotated[str, option("ID", "Which of this participant's sessions.")] = "1",
    rig: Annotated[Path | None, option("FILE", "The rig file, from calibrate.")] = None,
    pilot: Annotated[
        bool, flag("--pilot", "Need no rig or vertical sync, and mark the data.")
    ] = False,
    screen: Annotated[int | None, option("N", "A pilot's screen, from 0.")] = None,
    simulated: Annotated[bool, flag("--simulated", "Let a model take part.")] = False,
) -> None:
    """Run a session. The same command resumes one that was stopped."""
    typer.echo(f"Saved in {idealview.run(**locals())}")


@app.command()
def analyze(
    sessions: Sessions,
    out: Annotated[Path, RESULTS],
    observer: Annotated[
        list[str] | None, option("NAME", "One more observer, or your own as module:Name.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit sessions, and report their efficiency against each observer."""
    found = idealview.analyze(sessions, out=out, observer=observer or (), overwrite=overwrite)
    print_table(found.efficiency.loc[:, :"status"], "definition")
    point_to_report(out)


@app.command()
def export(
    sessions: Sessions,
    bids: Annotated[Path, option("DIR", "Where the data set goes.")],
    overwrite: Overwrite = False,
) -> None:
    """Write sessions' trials as a BIDS data set."""
    typer.echo(f"Wrote {idealview.export(sessions, bids=bids, overwrite=overwrite)}")
