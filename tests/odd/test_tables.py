"""Whatever a table or an option holds, a command gives a sound result or a clear message."""

from itertools import chain
from pathlib import Path

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st
from odd.commands import scratch, succeeds
from odd.inputs import NUMBERS, are_valid, options, places, writable

from idealview.config.rig import read_rig

CELLS = [*NUMBERS, "NA", "TRUE", "1,000", "50%", "=1+1", "$^$", '"', "#DIV/0!", "-1e308", "1e-30"]
SCALES = [1, 1, 1, 1, 0, -1, 1e-12, 1e12, 1e-300, 1e300]
CRITERIA = [0.75, 0.75, 0.26, 0.999, *NUMBERS]


COUNTS = {"x": [1, 2, 3, 4, 6, 9] * 2, "k": [9, 12, 14, 18, 20, 20] * 2, "n": [20] * 12}
COUNTS |= {"who": [1, 2] * 6}
ENERGIES = {"x": [0, 1, 2, 4, 8, 16], "e": [21, 29, 43, 58, 104, 175], "who": [1, 2] * 3}
READINGS = {"level": np.arange(0, 256, 15), "luminance": 0.5 + 90 * np.linspace(0, 1, 18) ** 2.2}
IDEAL = {"criterion": [0.75], "threshold": [0.5], "low": [0.4], "high": [0.6], "e_over_n": [9]}
VALID = {
    "by": ["who"],
    "criterion": [0.75],
    "out": writable(".csv", ".xlsx"),
    "plot": {"plot.svg", *writable(".svg")},
}


def cells_of(names, rows):
    return [list(names), *([f"{value:.6g}" for value in row] for row in rows)]


def text_of(cells, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in cells)


def whole(columns):
    return text_of(cells_of(columns, np.column_stack(list(columns.values()))))


def is_whole(text, columns):
    """Whether a table came through unspoiled, under any delimiter. None stands for no table."""
    return text is None or text.replace(";", ",").replace("\t", ",") == whole(columns)


@st.composite
def tables(draw, columns):
    """The text of these columns, with rows picked, columns scaled and cells spoiled at random."""
    rows = np.column_stack(list(columns.values())).astype(float)
    if draw(st.integers(0, 3)) == 3:
        rows = rows[draw(st.lists(st.integers(0, len(rows) - 1), max_size=12))]
    rows[:, draw(st.integers(0, len(columns) - 1))] *= draw(st.sampled_from(SCALES))
    cells = cells_of(columns, rows)
    for _ in range(draw(st.sampled_from([0, 0, 1, 2]))):
        row = draw(st.sampled_from(cells))
        row[draw(st.integers(0, len(row) - 1))] = draw(st.sampled_from(CELLS))
    return text_of(cells, draw(st.sampled_from(",,;\t")))


def few(*choices):
    """Up to two options, since with more the command is nearly always refused."""
    return st.lists(st.one_of(choices), max_size=2).map(lambda lists: [*chain(*lists)])


IDEALS = tables(IDEAL)
SHARED = [
    options(by=["who", "x", "absent"]),
    options(criterion=CRITERIA),
    options(out=places(".csv", ".xlsx", ".x"), overwrite=[True]),
    options(plot=places(".svg", ".x"), overwrite=[True]),
    options(plot=["plot.svg"]),
    options(sheet=["x"], observer=[""], study=["odd.csv"]),
]


def save(table, ideal):
    Path("odd.csv").write_text(table)
    Path("ideal.csv").write_text(ideal or "")
    return ["--out=out.csv", *["--ideal=ideal.csv"] * bool(ideal)]


@settings(max_examples=40)
@example(whole(COUNTS), whole(IDEAL), ["--by=who", "--plot=plot.svg"])
@given(
    tables(COUNTS),
    st.none() | IDEALS,
    few(
        *SHARED,
        options(chance=["free", "1/16", "1/0", "0.99", *NUMBERS]),
        options(curve=["weibull", "d_prime", "Logistic", ""], log=[True], falling=[True]),
        options(definition=["variance", "excess_variance", ""], level=["k", ""]),
        options(noise_sd=["who", "x", *NUMBERS], total=["20", *NUMBERS], same_units=[True]),
        options(answer=["who", "k"], yes=["1", ""]),
    ),
)
def test_fit(table, ideal, words):
    with scratch():
        columns = ["--level=x", "--correct=k", "--total=n", "--chance=0.5"]
        valid = is_whole(table, COUNTS) and is_whole(ideal, IDEAL)
        valid = valid and are_valid(words, **VALID, curve=["weibull", "Logistic"], total=[20])
        succeeds("fit", "odd.csv", *columns, *save(table, ideal), *words, valid=valid)


@settings(max_examples=40)
@example(whole(ENERGIES), whole(IDEAL), ["--by=who", "--plot=plot.svg"])
@given(
    tables(ENERGIES),
    st.none() | IDEALS,
    few(*SHARED, options(energy=["x", "who", ""])),
)
def test_fit_noise(table, ideal, words):
    with scratch():
        columns = ["--noise=x", "--energy=e", "--criterion=0.75"]
        valid = is_whole(table, ENERGIES) and is_whole(ideal, IDEAL) and are_valid(words, **VALID)
        succeeds("fit-noise", "odd.csv", *columns, *save(table, ideal), *words, valid=valid)


@settings(max_examples=15)
@example(whole(READINGS), ["--interpolate", "--pixels=1920 × 1080"])
@given(
    tables(READINGS),
    few(
        options(interpolate=[True]),
        options(distance_cm=NUMBERS, screen=NUMBERS),
        options(width_cm=NUMBERS, steps=NUMBERS),
        options(pixels=["0x0", "1920", "1920 × 1080", "٨٠٠x٦٠٠", ""]),
        options(out=places(".toml", ".png"), overwrite=[True]),
    ),
)
def test_calibrate(readings, words):
    with scratch():
        Path("odd.csv").write_text(readings)
        geometry = ["--distance-cm=57", "--width-cm=50", "--pixels=1920x1080"]
        valid = is_whole(readings, READINGS)
        valid = valid and are_valid(words, pixels=["1920 × 1080"], out=writable(".toml"))
        if succeeds("calibrate", "--readings=odd.csv", *geometry, *words, valid=valid):
            out = next((word[6:] for word in words[::-1] if word[:6] == "--out="), "rig.toml")
            assert np.isfinite(read_rig(out).luminance_cd_m2).all()
