"""The report of `plan`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from idealview.analysis.estimates import Estimate
from idealview.analysis.forecast import Forecast, lengths
from idealview.analysis.rows import Row
from idealview.plot import layout
from idealview.plot.labels import condition_name, set_and_noise
from idealview.plot.style import colour, styled
from idealview.report import wording
from idealview.report.page import Block, Grid, Notice, Plot, Section, write_report

_MOST_DRAWN_CELLS = 12
_NEEDED = {
    "ok": "{}",
    "at_most": "{} or fewer",
    "extrapolated": "about {} (extrapolated)",
    "model_error_too_large": "raise simulation.trials",
}
_LEVELS = {
    "ok": "fits",
    "near_display_limit": "too near the display's limit: lower the noise",
    "beyond_display": "does not fit: lower the noise",
    "display_refused": "the display cannot show this study",
    "display_unknown": "pass --rig to check the screen's size",
    "criterion_not_reached": "the participant never reaches the criterion",
    "above_criterion": "the participant is above the criterion at every level",
}


def write_plan_report(forecasts: Sequence[Forecast], folder: Path) -> None:
    blocks: list[Block | Section] = [
        Notice("Simulated data: a forecast is only as good as the participant that it assumes.")
    ]
    with styled():
        for number, each in enumerate(forecasts):
            study = each.study
            title = f"{study.name} ({study.cell_label})" if study.cell else study.name
            parts: list[Block | Section] = [
                *map(Notice, each.notes),
                _opening(each),
                _precision_section(each, title, drawn=number < _MOST_DRAWN_CELLS),
                _power_section(each),
                _comparison_section(each),
                _levels_section(each),
            ]
            blocks.append(Section(title, parts))
        write_report(folder, "What this design can find", blocks)


def precision_figure(forecast: Forecast) -> Figure:
    study, curves = forecast.study, forecast.tables["precision_by_trials"]
    count = len(study.conditions)
    figure, all_axes = layout.panels(min(count, layout.MOST_PANELS))
    places = np.arange(len(curves)) // len(lengths(study)) % count
    for place, (axes, condition) in enumerate(zip(all_axes, study.conditions, strict=False)):
        observers = curves[places == place].groupby("observer", sort=False)
        for index, (name, rows) in enumerate(observers):
            if rows.precision.notna().any():
                ink, dashes = colour(name), layout.DASHES[index % len(layout.DASHES)]
                band = rows.precision_10, rows.precision_90
                axes.fill_between(rows.trials, *band, color=ink, alpha=0.08, lw=0)
                axes.plot(rows.trials, rows.precision, ".", ls=dashes, color=ink, label=name)
        if not axes.lines:
            axes.text(0.5, 0.7, "no efficiency", transform=axes.transAxes, ha="center", color="0.4")
        axes.axhline(forecast.target, color="0.5", lw=0.7, zorder=0)
        axes.axvline(study.task.trials, color="0.5", lw=0.7, ls=":", zorder=0)
        shown = [*curves.precision.dropna(), forecast.target]
        axes.set(xscale="log", yscale="log", ylim=(min(shown) / 1.4, max(shown) * 1.4))
        axes.set_xlim(curves.trials.min() / 1.15, curves.trials.max() * 1.15)
        axes.set_xticks(lengths(study), map(str, lengths(study)))
        axes.minorticks_off()
        layout.round_log_ticks(axes, "y")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: wording.percent(value)))
        name = condition_name(study, condition)
        layout.label(axes, name, "Trials for each condition", "Precision")
    layout.add_legend(figure)
    return figure


def _opening(forecast: Forecast) -> str:
    study, minutes = forecast.study, forecast.tables["duration"].minutes.iloc[0]
    return (
        f"{wording.design_sentence(study)} The participant is "
        f"{wording.simulated_participant(study)}, and was run "
        f"{wording.counted(forecast.runs, 'time')}. A session of {study.session_trials:,} trials "
        f"takes about {wording.counted(round(minutes), 'minute')}, with training and breaks."
    )


def _precision_section(forecast: Forecast, title: str, *, drawn: bool) -> Section:
    target, study = forecast.target, forecast.study
    rows = [
        _where(forecast, row)
        | {
            "Efficiency": _percent(row.efficiency),
            "Precision": _percent(row.precision),
            f"Trials for {wording.percent(target)}": _NEEDED.get(
                row.status, row.status.replace("_", " ")
            ).format(f"{row.trials_needed:,.0f}"),
        }
        for row in forecast.tables["precision"].itertuples()
    ]
    caption = f"Medians over runs, at {study.task.trials:,} trials for each condition."
    blocks: list[Block] = [
        f"A precision of {wording.percent(target)} is an interval from the efficiency ÷ "
        f"{1 + target:g} to the efficiency × {1 + target:g}."
    ]
    if drawn:
        key = (
            "Median precision, and the band that holds 80% of runs. The grey line is the precision "
            "wanted, and the dotted one the study's own length."
        )
        blocks.append(Plot(f"{title} precision", precision_figure(forecast), key))
    return Section("Precision", [*blocks, Grid(pd.DataFrame(rows), caption)])


def _power_section(forecast: Forecast) -> Section:
    rows = [
        _where(forecast, row)
        | {
            "Differs from": "100%" if pd.isna(row.against) else f"test set {row.against}",
            "Ratio": row.ratio,
            "Power": _share(row.power, row.low, row.high),
        }
        for row in forecast.tables["contrasts"].dropna(subset="power").itertuples()
    ]
    caption = (
        "How often one participant's interval shows that an efficiency differs from 100%, or from "
        "that in another test set. Observers without a threshold are left out."
    )
    return Section("Power of each contrast", [Grid(pd.DataFrame(rows), caption)] if rows else [])


def _comparison_section(forecast: Forecast) -> Section:
    table, blocks = forecast.tables["comparison"], []
    if len(table):
        rows = [
            {
                "Observer": row.observer + " (the participant)" * row.is_participant,
                "Wins": _share(row.wins, row.low, row.high),
                "Ties for best": _percent(row.tied),
                "Loses": _percent(row.worse),
            }
            for row in table.itertuples()
        ]
        caption = f"The verdicts of the model comparison in {table.runs.iloc[0]} sessions."
        blocks.append(Grid(pd.DataFrame(rows), caption))
    return Section("Power of the model comparison", blocks)


def _levels_section(forecast: Forecast) -> Section:
    rows = [
        _where(forecast, row)
        | {"Threshold": row.threshold, "Display's highest": row.highest_level}
        | {"Verdict": _LEVELS[row.status]}
        for row in forecast.tables["levels"].itertuples()
    ]
    caption = f"{forecast.study.conditions[0].scale.label} that the simulated participant needs."
    return Section("Levels", [Grid(pd.DataFrame(rows).dropna(axis=1, how="all"), caption)])


def _where(forecast: Forecast, row: Any) -> Row:
    name = set_and_noise(row.views, row.noise_sd, len(forecast.study.noise_sds) > 1)
    return {"Test set": name} | ({"Observer": row.observer} if "observer" in row._fields else {})


def _percent(share: float) -> str:
    return "" if np.isnan(share) else wording.percent(share)


def _share(value: float, low: float, high: float) -> str:
    return wording.with_interval(Estimate(value, low, high))
