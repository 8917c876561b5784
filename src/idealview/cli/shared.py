"""The options that commands share, and how results are printed."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    import pandas as pd


def option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


def flag(name: str, meaning: str) -> Any:
    return typer.Option(name, help=meaning)


StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="A study file.")]
RESULTS = option("DIR", "Where the results go.")
Overwrite = Annotated[bool, flag("--overwrite", "Replace earlier output.")]


def print_table(table: "pd.DataFrame", *hidden: str) -> None:
    """Print the other columns that hold anything, to four significant digits."""
    shown = table.drop(columns=list(hidden), errors="ignore").dropna(axis="columns", how="all")
    typer.echo(shown.to_string(index=False, na_rep="", float_format="{:.4g}".format))


def point_to_report(out: Path | None) -> None:
    if out:
        typer.echo(f"Open {out / 'report.html'}")
