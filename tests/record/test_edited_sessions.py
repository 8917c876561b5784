"""A session that someone has edited gives the right result or a message."""

import csv
from functools import partial

import pandas as pd
import pytest
from record.folders import as_format_1, deal_as_in, stop_after
from studies import VERTEX, write_study

import idealview
from idealview.experiments.record.stored import StoredRecord


def run(folder, participant="a", **given):
    study = write_study(folder, trials=400, noise=VERTEX, **{"task": {"trials": 40}} | given)
    return idealview.run(study, participant=participant, simulated=True, out=folder / "data")


def edit(path, change, **options):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    change(table).to_csv(path, index=False, **options)


def setting(column, value):
    return lambda table: table.assign(**{column: table[column].mask(table.trial == "3", value)})


@pytest.mark.parametrize(
    ("column", "value"),
    [("level", "0"), ("level", "nan"), ("response", ""), ("response", "7"), ("condition", "5")],
)
def test_an_impossible_cell_is_named(tmp_path, column, value):
    edit((session := run(tmp_path)) / "trials.csv", setting(column, value))
    with pytest.raises(idealview.InputError, match=f"trials.csv: trial 3 has a bad {column}"):
        idealview.analyze(session)


def test_sorted_vertices_change_nothing(tmp_path):
    whole = ((session := run(tmp_path)) / "vertices.csv").read_bytes()
    scores = idealview.analyze(session).scores
    edit(session / "vertices.csv", lambda table: table.sort_values("vertex"))
    pd.testing.assert_frame_equal(idealview.analyze(session).scores, scores)
    stop_after(session, 30)
    run(tmp_path)
    assert (session / "vertices.csv").read_bytes() == whole


def saved_again(table, digits=".9g", comma=False, words=("FALSE", "TRUE")):
    """As a spreadsheet writes it."""
    for name in ("level", "azimuth_deg", "elevation_deg", "roll_deg", "clipped_share"):
        table[name] = [format(float(cell), digits) for cell in table[name]]
        table[name] = table[name].str.replace(".", "," if comma else ".")
    return table.assign(**{name: [words[int(c)] for c in table[name]] for name in OUTCOMES})


OUTCOMES = ("correct", "valid")
SPREADSHEETS = {
    "english": (saved_again, {"encoding": "utf-8-sig", "lineterminator": "\r\n"}),
    "german": (partial(saved_again, comma=True, words=("FALSCH", "WAHR")), {"sep": ";"}),
    "three decimals": (partial(saved_again, digits=".3f", comma=True), {"sep": ";"}),
    "scientific": (partial(saved_again, digits=".2E", comma=True), {"quoting": csv.QUOTE_ALL}),
    "sorted, with notes": (
        lambda table: table.assign(notes="éternué").sort_values("level").iloc[:, ::-1],
        {"sep": "\t", "encoding": "cp1252"},
    ),
}
PROCEDURES = [{}, {"kind": "updown"}, {"kind": "constant", "levels": [0.2, 0.2004, 0.5]}]


@pytest.mark.parametrize("procedure", PROCEDURES)
@pytest.mark.parametrize("spreadsheet", SPREADSHEETS)
@pytest.mark.parametrize("version", [1, 2])
def test_a_spreadsheet_changes_no_trial_and_resuming_loses_nothing(
    tmp_path, version, spreadsheet, procedure
):
    given = {"task": {"trials": 12, "double_pass": True}, "procedure": procedure}
    trials = run(tmp_path, **given) / "trials.csv"
    whole, rows = trials.read_bytes(), StoredRecord.open(trials.parent).rows
    change, options = SPREADSHEETS[spreadsheet]
    stop_after(trials.parent, 18)
    if version == 1:
        (trials.parent / "answers.log").unlink()
    edit(trials, change, **options)
    trials.write_bytes(edited := trials.read_bytes().rstrip())
    assert StoredRecord.open(trials.parent).rows == rows[:18]
    run(tmp_path, **given)
    assert trials.read_bytes() == whole
    assert trials.with_name("trials-edited-1.csv").read_bytes() == edited


def test_a_spreadsheet_changes_no_result(tmp_path):
    trials = run(tmp_path) / "trials.csv"

    def results():
        fit = idealview.fit(trials, level="level", correct="correct", chance=0.25)
        return idealview.analyze(trials).efficiency, fit

    edit(trials, setting("valid", "0"))
    efficiency, fit = results()
    edit(trials, SPREADSHEETS["german"][0], sep=";")
    pd.testing.assert_frame_equal(results()[0], efficiency, check_exact=True)
    pd.testing.assert_frame_equal(results()[1], fit)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: saved_again(setting("level", "0.9")(t), ".2f"), "trial 3 has a bad level"),
        (lambda t: t.assign(level=t.level.str.replace("0.", "")), "trial 0 has a bad level"),
        (lambda t: t.assign(level="114.056.225"), "column 'level' is not a plain number"),
        (lambda t: t.drop(columns="response"), "no column 'response'"),
        (lambda t: t.drop(index=3), "trials are missing"),
    ],
)
def test_what_a_spreadsheet_has_lost_is_named(tmp_path, change, message):
    edit((session := run(tmp_path)) / "trials.csv", change)
    with pytest.raises(idealview.InputError, match=message):
        idealview.analyze(session)


def test_levels_that_format_1_cannot_work_out_again_are_refused(tmp_path, monkeypatch):
    deal_as_in(1, monkeypatch)
    as_format_1(session := run(tmp_path))
    edit(session / "trials.csv", lambda table: saved_again(setting("level", "0.9")(table), ".2f"))
    with pytest.raises(idealview.InputError, match="levels have been rounded"):
        idealview.analyze(session)


def test_a_changed_response_is_used_and_reported(tmp_path, caplog):
    row = StoredRecord.open(session := run(tmp_path)).rows[3]
    wrong = next(each for each in range(4) if each not in (row.answer, row.response))
    edit(session / "trials.csv", setting("response", str(wrong)))
    edit(session / "trials.csv", setting("correct", "0"))
    idealview.analyze(session)
    assert StoredRecord.open(session).rows[3].response == wrong
    assert "1 of its responses, the first in trial 3" in caplog.text


def test_vertices_in_another_dialect_are_never_added_to(tmp_path):
    stop_after(session := run(tmp_path), 9)
    edit(session / "vertices.csv", lambda table: table, sep=";")
    before = (session / "vertices.csv").read_bytes()
    with pytest.raises(idealview.InputError, match=r"vertices\.csv: .* separated by commas"):
        run(tmp_path)
    assert (session / "vertices.csv").read_bytes() == before


def test_a_voided_trial_is_left_out_everywhere_and_reopens_nothing(tmp_path):
    trials = run(tmp_path) / "trials.csv"
    edit(trials, lambda table: setting("valid", "0")(table).assign(notes="sneezed"))
    assert idealview.analyze(trials).thresholds.trials[0] == 39
    row = idealview.fit(trials, level="level", correct="correct", chance=0.25).iloc[0]
    assert (row.trials, row.dropped_rows) == (39, 1)
    with pytest.raises(idealview.InputError, match="finished"):
        run(tmp_path)


def test_no_session_is_passed_over_in_silence(tmp_path, caplog):
    stop_after(run(tmp_path), 0)
    run(tmp_path, "b")
    idealview.analyze(tmp_path / "data")
    assert "unfinished, with 0 of 40" in caplog.text
    (run(tmp_path, "c") / "session.json").unlink()
    with pytest.raises(idealview.InputError, match=r"lost its session\.json"):
        idealview.analyze(tmp_path / "data")
