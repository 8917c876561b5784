"""The files that labs have, each holding counts whose 75% threshold is 3."""

import struct
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat
from typer.testing import CliRunner

from idealview import InputError, fit, fit_noise
from idealview.cli import app

FILES = Path(__file__).parents[1] / "tables" / "files"
RIGHT = np.array([21, 24, 30, 36, 39])  # 30 of 40 at level 3, and symmetric about it
COUNTS = pd.DataFrame({"level": [1, 2, 3, 4, 5], "right": RIGHT, "n": 40})
DOUBLED = COUNTS.assign(level=2 * COUNTS.level)
LEVELS = np.repeat(COUNTS.level.to_numpy(float), 40)
OUTCOMES = (np.arange(40) < RIGHT[:, None]).ravel()
AS_TRIALS = {"level": "level", "correct": "right", "chance": 0.5}
AS_COUNTS = AS_TRIALS | {"total": "n"}


def assert_thresholds(result, *expected):
    assert result.threshold.tolist() == pytest.approx(expected, rel=0.005)
    assert set(result.status) == {"ok"}


def saved(folder, first, second):
    """Two people's counts, under these labels."""
    table = pd.concat([COUNTS.assign(who=first), DOUBLED.assign(who=second)])
    table.to_csv(folder / "two.csv", index=False)
    return folder / "two.csv"


@pytest.mark.parametrize("labels", [("1.1", "1.10"), ("2.10", "2.9"), ("1.2", "1.200")])
def test_a_last_zero_can_be_part_of_a_name(tmp_path, labels):
    result = fit(saved(tmp_path, *labels), by="who", **AS_COUNTS)
    assert tuple(result.who) == labels
    assert_thresholds(result, 3, 6)


@pytest.mark.parametrize(("first", "second", "groups"), [("0.1", "0.10", 1), ("1.1", "1.10", 2)])
def test_two_spellings_of_a_number_get_a_warning(tmp_path, caplog, first, second, groups):
    assert len(fit(saved(tmp_path, first, second), by="who", **AS_COUNTS)) == groups
    assert f"'{first}' and '{second}' in column 'who' are taken as" in caplog.text


def test_padded_numbers_stay_numbers(tmp_path):
    assert fit(saved(tmp_path, "1.50", "12.25"), by="who", **AS_COUNTS).who.tolist() == [1.5, 12.25]


@pytest.mark.parametrize(("label", "blank"), [("p", ""), ("", ""), ("", "NA")])
def test_labels_typed_only_where_they_change_are_refused(tmp_path, label, blank):
    path = saved(tmp_path, *([f"{label}{number}", *[blank] * 4] for number in (1, 2)))
    with pytest.raises(InputError, match="row 3: column 'who' is empty, as in 8 rows"):
        fit(path, by="who", **AS_COUNTS)


def test_a_spreadsheets_error_is_no_label_and_a_code_fence_is_no_group(tmp_path, caplog):
    with pytest.raises(InputError, match="row 4: '#REF!' in column 'who'"):
        fit(saved(tmp_path, [1, 1, "#REF!", 1, 1], 2), by="who", **AS_COUNTS)
    path = tmp_path / "fenced.csv"
    path.write_text(f"```csv\n{COUNTS.assign(who='').to_csv(index=False)}```\n")
    assert_thresholds(fit(path, by="who", **AS_COUNTS), 3)
    assert caplog.messages == ["Column 'who' is empty, so it keeps no rows apart."]


def test_one_answer_in_another_code_is_refused():
    due = np.resize(["cup", "car", "dog", "key"], 200)
    table = pd.DataFrame({"x": LEVELS, "due": due, "said": np.where(OUTCOMES, due, "pass")})
    options = {"level": "x", "response": "said", "answer": "due", "chance": 0.5}
    assert_thresholds(fit(table, **options), 3)
    with pytest.raises(InputError, match="the same codes"):
        fit(table.replace({"said": {"car": "auto"}}), **options)


def test_merged_cells_are_filled(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    table = pd.concat([COUNTS.assign(who=7), DOUBLED.assign(who="p2")])
    for row in [[], ["Pilot"], list(table), *table.to_numpy().tolist()]:
        sheet.append([None, *row])
    for cells in ["B2:E2", "E4:E8", "E9:E15", "D4:D13"]:
        sheet.merge_cells(cells)
    book.save(tmp_path / "merged.xlsx")
    result = fit(tmp_path / "merged.xlsx", by="who", **AS_COUNTS)
    assert (result.who.tolist(), result.dropped_rows.sum()) == (["7", "p2"], 0)
    assert_thresholds(result, 3, 6)


@pytest.mark.parametrize("name", ["counts.xls", "counts.ods"])
def test_other_workbooks_are_read(name):
    assert_thresholds(fit(FILES / name, by="who", **AS_COUNTS), 3, 6)


def test_a_spreadsheets_error_is_no_empty_cell(tmp_path):
    COUNTS.assign(level=[1, 2, "#DIV/0!", 4, 5]).to_excel(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="row 4: '#DIV/0!'"):
        fit(tmp_path / "t.xlsx", **AS_COUNTS)


@pytest.fixture
def people(tmp_path):
    folder = tmp_path / "people"
    folder.mkdir()
    COUNTS.to_csv(folder / "01.csv", index=False)
    reordered = DOUBLED.astype(float)[["n", "right", "level"]].rename(columns=str.upper)
    reordered.assign(note="x").to_csv(folder / "02.csv", sep=";", decimal=",")
    for name in ["01.log", "._01.csv", "~$01.xlsx", "Thumbs.db"]:
        (folder / name).write_bytes(b"\0")
    return folder


def test_a_folder_or_several_files_are_grouped_by_name(people, caplog):
    files = [people / "01.csv", people / "02.csv"]
    for source in [people, files]:
        result = fit(source, by="file", **AS_COUNTS)
        assert result.file.tolist() == ["01", "02"]
        assert_thresholds(result, 3, 6)
    assert caplog.messages == [f"{people}: not read, since they are not tables: 01.log."]
    assert fit(files, **AS_COUNTS).trials[0] == 400
    assert "pooled" in caplog.messages[-1]
    assert fit_noise(files, noise="level", energy="right", by="file").points.tolist() == [5, 5]
    options = "--level level --correct right --total 40 --chance 1/2 --by file"
    printed = CliRunner().invoke(app, ["fit", *map(str, files), *options.split()]).output
    assert [line.split()[0] for line in printed.splitlines()] == ["file", "01", "02"]


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for name, table in [("a", COUNTS), ("b", DOUBLED)]:
        (tmp_path / name).mkdir()
        table.to_csv(tmp_path / name / "t.csv")
    result = fit(tmp_path.glob("*/t.csv"), by="file", **AS_COUNTS)
    assert result.file.tolist() == ["a/t", "b/t"]
    assert_thresholds(result, 3, 6)


def test_trouble_in_a_folder_names_its_file(people, caplog):
    COUNTS.assign(level=[1, None, 3, 4, 5]).to_csv(people / "03.csv")
    fit(people, by="file", **AS_COUNTS)
    assert f"1 of 5 rows of {people / '03.csv'}" in caplog.text
    with pytest.raises(InputError, match="is an input"):
        fit(people, out=people / "03.csv", overwrite=True, **AS_COUNTS)
    COUNTS.assign(n=[40, 40, 4, 40, 40]).to_csv(people / "03.csv")
    with pytest.raises(InputError, match=r"03\.csv, row 4: '30'"):
        fit(people, **AS_COUNTS)
    COUNTS.to_excel(people / "01.xlsx")
    with pytest.raises(InputError, match="may hold the same trials"):
        fit(people, **AS_COUNTS)
    with pytest.raises(InputError, match=r"holds no \.csv"):
        fit(people.parent, **AS_COUNTS)


def test_one_total_serves_every_row():
    table = COUNTS.drop(columns="n").assign(share=RIGHT / 40)
    assert_thresholds(fit(table, total=40, **AS_TRIALS), 3)
    assert_thresholds(fit(table, level="level", proportion="share", total="40", chance=0.5), 3)
    for total, message in [(35, "'36' .* more than"), ("40.5", "whole number"), (0, "whole")]:
        with pytest.raises(InputError, match=message):
            fit(table, total=total, **AS_TRIALS)


@pytest.mark.parametrize("form", ["c{:02}", "level_{}", "{} ms", "{}°", "size = {}.0deg"])
def test_levels_may_have_the_same_letters_around_them(caplog, form):
    table = COUNTS.assign(level=COUNTS.level.map(form.format))
    assert_thresholds(fit(table, **AS_COUNTS), 3)
    assert f"'{form.format(1)}' is 1" in caplog.text
    ideal = pd.DataFrame({"criterion": [0.75], "threshold": 0.015})
    with pytest.raises(InputError, match="may be only a name"):
        fit(table, ideal=ideal, **AS_COUNTS)
    assert fit(table, ideal=ideal, percent=True, **AS_COUNTS).efficiency[0] == pytest.approx(
        0.25, rel=0.05
    )


@pytest.mark.parametrize(
    "levels", ["1ms 2ms 3ms 4ms 5s", "c-1 c-2 c-3 c-4 c-5", "c005 c01 c02 c05 c1", "a1 a2 a3 b1 b2"]
)
def test_letters_that_leave_the_level_in_doubt_are_refused(levels):
    with pytest.raises(InputError, match="is not a plain number"):
        fit(COUNTS.assign(level=levels.split()), **AS_COUNTS)


VECTORS = {"level": LEVELS, "right": OUTCOMES}
RECORDS = np.rec.fromarrays([LEVELS, OUTCOMES], names=["level", "right"])
CELLS = np.array([["level", "right"], *zip(LEVELS, OUTCOMES, strict=True)], dtype=object)
WORDS = np.where(OUTCOMES, "yes", "no").astype(object)


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        (VECTORS | {"levels": np.arange(5.0), "picture": np.zeros((300, 300))}, {}),
        ({"level": LEVELS[:, None].astype(np.float32), "right": WORDS}, {}),
        ({"results": {"data": VECTORS, "seed": 3}}, {}),
        ({"trial": RECORDS}, {}),
        ({"cells": CELLS}, {}),
        ({"data": np.c_[LEVELS, OUTCOMES]}, {"level": "data_1", "correct": "data_2"}),
        ({"run": VECTORS, "practice": {"level": [1, 2]}}, {"level": "run.level"}),
        ({"level": COUNTS.level.to_numpy(), "right": RIGHT, "n": 40}, {"total": "n"}),
    ],
    ids=["vectors", "words", "struct", "struct array", "cells", "matrix", "two structs", "counts"],
)
def test_matlab_files_are_read(tmp_path, variables, options):
    savemat(tmp_path / "t.mat", variables | {"who": "007"}, do_compression=True)
    result = fit(tmp_path / "t.mat", by="who", **AS_TRIALS | options)
    assert (result.who[0], result.trials[0]) == ("007", 200)
    assert_thresholds(result, 3)


def test_matlab_objects_beside_the_trials_do_no_harm(tmp_path):
    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    def matrix(kind, *parts):
        return element(14, element(6, struct.pack("<II", kind, 0)) + b"".join(parts))

    handle = matrix(13, element(5, struct.pack("<ii", 1, 1)), element(1, b""), element(6, bytes(4)))
    text = matrix(17, *(element(1, name) for name in (b"who", b"MCOS", b"string")), handle)
    savemat(path := tmp_path / "t.mat", VECTORS)
    path.write_bytes(path.read_bytes() + 2 * text)
    assert_thresholds(fit(path, **AS_TRIALS), 3)


def test_a_matlab_file_that_is_no_table_is_refused(tmp_path):
    path = tmp_path / "t.mat"
    for variables, message in [
        (VECTORS | {"right": OUTCOMES[1:]}, "level has 200, right has 199"),
        ({"who": "p1"}, "no vectors"),
        ({"x": LEVELS}, "no column 'level'. The columns are: x"),
    ]:
        savemat(path, variables)
        with pytest.raises(InputError, match=message):
            fit(path, **AS_TRIALS)
    path.write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400))
    with pytest.raises(InputError, match="'-v7'"):
        fit(path, **AS_TRIALS)
