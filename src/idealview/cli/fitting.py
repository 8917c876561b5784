"""The commands that fit tables from anywhere."""

from pathlib import Path
from typing import Annotated, Any

import typer

import idealview
from idealview.cli.shared import Overwrite, flag, option, print_table

app = typer.Typer()

# These go to --out only, so that the printed table fits a terminal.
_DETAILS = [
    "energy_deg2",
    "noise_density_deg2",
    "midpoint_low",
    "midpoint_high",
    "width",
    "guess",
    "overdispersion",
    "deviance",
    "dropped_rows",
    "chance",
]


TableFile = Annotated[
    list[Path],
    typer.Argument(
        metavar="TABLE...", help="CSV, TSV, workbook or .mat files, or a folder of them."
    ),
]
By = Annotated[
    list[str] | None, option("COL", "Fit each value of this column apart. May be repeated.")
]
Ideal = Annotated[
    Path | None, option("FILE", "The ideal's thresholds, as a table, for efficiency.")
]
Study = Annotated[Path | None, option("FILE", "A study to simulate the ideal's thresholds from.")]
Observer = Annotated[str, option("NAME", "The model that efficiency is against.")]
SameUnits = Annotated[
    bool, flag("--same-units", "The units are the model's, however odd the efficiency.")
]
Sheet = Annotated[str | None, option("NAME", "The workbook's sheet to read.")]
Out = Annotated[Path | None, option("FILE", "Write the results, as .csv, .tsv or .xlsx.")]
Plot = Annotated[Path | None, option("FILE", "Draw the fits, as .svg, .pdf or .png.")]


@app.command()
def fit(
    table: TableFile,
    level: Annotated[str, option("COL", "The stimulus level.")],
    chance: Annotated[str, option("P", "The guessing rate: 0.5, 1/16, 0 for hit rates, or free.")],
    correct: Annotated[
        str | None, option("COL", "Each trial's outcome, or the count correct.")
    ] = None,
    total: Annotated[
        str | None, option("COL|N", "The count of trials, or one for all rows.")
    ] = None,
    wrong: Annotated[str | None, option("COL", "The count of wrong answers.")] = None,
    proportion: Annotated[str | None, option("COL", "The proportion correct, of --total.")] = None,
    response: Annotated[
        str | None, option("COL", "The response, to compare with --answer.")
    ] = None,
    answer: Annotated[str | None, option("COL", "The right answer.")] = None,
    yes: Annotated[
        str | None, option("ANSWER", "In yes/no trials, the answer that means present or old.")
    ] = None,
    by: By = None,
    criterion: Annotated[
        float | None,
        option("P", "Accuracy at threshold. Default: halfway from chance to 1."),
    ] = None,
    curve: Annotated[
        str | None,
        option("NAME", "normal (default), logistic, weibull, or d_prime (default for efficiency)."),
    ] = None,
    log: Annotated[bool, flag("--log", "Fit against log level.")] = False,
    rising: Annotated[
        bool | None,
        flag("--rising/--falling", "The direction. Default: read from the data."),
    ] = None,
    ideal: Ideal = None,
    study: Study = None,
    observer: Observer = "ideal",
    definition: Annotated[
        str | None,
        option("NAME", "Of efficiency: energy, variance or excess_variance."),
    ] = None,
    noise_sd: Annotated[
        str | None, option("COL|SD", "The column that holds the noise's SD, or its one value.")
    ] = None,
    percent: Annotated[bool, flag("--percent", "The levels are in percent.")] = False,
    same_units: SameUnits = False,
    sheet: Sheet = None,
    out: Out = None,
    plot: Plot = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit psychometric curves to a table of trials or counts."""
    options: dict[str, Any] = locals() | {"by": by or ()}
    print_table(idealview.fit(**options), *_DETAILS)


@app.command()
def fit_noise(
    table: TableFile,
    noise: Annotated[str, option("COL", "The noise density N, which may be 0.")],
    energy: Annotated[str, option("COL", "The threshold energy E.")],
    by: By = None,
    criterion: Annotated[
        float | None,
        option("P", "The accuracy that E was measured at, for efficiency."),
    ] = None,
    chance: Annotated[
        str | None, option("P", "The task's guessing rate, to check against the model's.")
    ] = None,
    ideal: Ideal = None,
    study: Study = None,
    observer: Observer = "ideal",
    same_units: SameUnits = False,
    sheet: Sheet = None,
    out: Out = None,
    plot: Plot = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit equivalent noise to a table of threshold energies."""
    options: dict[str, Any] = locals() | {"by": by or ()}
    print_table(idealview.fit_noise(**options), *_DETAILS)
