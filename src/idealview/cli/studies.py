"""The commands that start, show, simulate and plan studies."""

from pathlib import Path
from typing import Annotated

import typer

import idealview
from idealview.cli.shared import (
    RESULTS,
    Overwrite,
    StudyFile,
    option,
    point_to_report,
    print_table,
)

app = typer.Typer()

Out = Annotated[Path | None, RESULTS]
Workers = Annotated[int | None, option("N", "By default, one for each core.")]
Scheduler = Annotated[str | None, option("ADDRESS", "Run on this Dask cluster instead.")]


@app.command()
def demo(out: Annotated[Path, RESULTS] = Path("demo"), overwrite: Overwrite = False) -> None:
    """Run and analyse four studies with a simulated participant."""
    typer.echo(f"Open {idealview.demo(**locals())}")


@app.command()
def init(
    preset: Annotated[str | None, typer.Argument(help="Leave it out to list them.")] = None,
    file: Annotated[Path | None, typer.Argument(help="By default, PRESET.toml.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a commented study file to start from."""
    if preset is not None:
        typer.echo(f"Wrote {idealview.init(**locals())}")
        return
    from idealview.config.presets import preset_names, preset_text

    for name in preset_names():
        typer.echo(f"{name:18}{preset_text(name).splitlines()[0].removeprefix('# ')}")


@app.command()
def preview(
    study: StudyFile,
    out: Annotated[Path | None, option("FILE", "PNG, SVG or PDF.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a study's objects, views and noisy trials."""
    typer.echo(f"Wrote {idealview.preview(**locals())}")


@app.command()
def simulate(
    study: StudyFile,
    out: Out = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Find the thresholds of a study's model observers."""
    table = idealview.simulate(**locals())
    print_table(table, "study", "criterion", "definition", *table.filter(like="_deg2"))
    point_to_report(out)


@app.command()
def plan(
    study: StudyFile,
    out: Out = None,
    runs: Annotated[int, option("N", "Sessions to simulate.")] = 200,
    precision: Annotated[float, option("P", "Find the trials for it: 0.25 is about ±25%.")] = 0.25,
    rig: Annotated[Path | None, option("FILE", "The display to fit.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Forecast a study's precision, power and duration."""
    found = idealview.plan(**locals())
    tables = {
        "Precision of each efficiency": found.precision,
        "Power of each contrast": found.contrasts.dropna(subset="power"),
        "Model comparison": found.comparison,
        "Levels": found.levels,
        "Duration": found.duration,
    }
    for title, table in tables.items():
        if len(table):
            typer.echo(f"{title}, simulated:")
            plain = table.astype(dict.fromkeys(table.select_dtypes("Int64"), float)).round(3)
            print_table(plain, "study", "precision_10", "precision_90", "share_estimated", "target")
            typer.echo()
    point_to_report(out)


@app.command()
def complexity(
    study: StudyFile,
    out: Out = None,
    max_views: Annotated[int, option("N", "The most views to store of an object.")] = 4096,
    tolerance: Annotated[float, option("P", "How near the plateau counts as on it.")] = 0.1,
    workers: Workers = None,
    overwrite: Overwrite = False,
) -> None:
    """Find how many random views stand for all poses."""
    print_table(idealview.complexity(**locals()).complexity)
    point_to_report(out)


@app.command()
def check_observer(
    observer: Annotated[str, typer.Argument(metavar="MODULE:NAME", help="Your observer.")],
    study: Annotated[Path | None, option("FILE", "A study to try it on.")] = None,
    noise: Annotated[str, option("KIND", "Without a study: pixel or vertex.")] = "pixel",
) -> None:
    """Try an observer of your own, and name its likely fault."""
    typer.echo(idealview.check_observer(**locals()))
