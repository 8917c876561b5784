"""An exclusions file does what marking trials in the record does, and leaves the record alone."""

import shutil

import pandas as pd
import pytest
from record.folders import files_of, stop_after
from studies import VERTEX, write_study

import idealview
from idealview import InputError

LISTED = pd.DataFrame(
    {
        "Trial": [3, 10, 11],
        "Last trial": [None, 13, None],
        "Reason": ["sneezed", "<b>fire</b> alarm", "twice"],
    }
)
EXCLUDED = [3, 10, 11, 12, 13]


def run(folder):
    study = write_study(folder, trials=400, noise=VERTEX, task={"trials": 40})
    return idealview.run(study, participant="a", simulated=True, out=folder / "data")


@pytest.mark.parametrize("name", ["exclusions.csv", "Exclusions.xlsx"])
def test_it_gives_the_results_of_an_edited_record(tmp_path, name):
    edited = shutil.copytree(session := run(tmp_path), tmp_path / "edited")
    table = pd.read_csv(edited / "trials.csv")
    table.loc[EXCLUDED, "valid"] = 0
    table.to_csv(edited / "trials.csv", index=False)
    if name.endswith("csv"):
        LISTED.to_csv(session / name, sep=";", index=False, encoding="utf-8-sig")
    else:
        LISTED.to_excel(session / name, index=False)
        (session / f"~${name}").touch()  # as while Excel has it open
    before, found = files_of(session), idealview.analyze(session)
    assert found.thresholds.trials[0] == 35
    for key, expected in idealview.analyze(edited).tables.items():
        pd.testing.assert_frame_equal(getattr(found, key), expected)
    assert files_of(session) == before


def test_the_report_the_methods_and_the_export_give_the_reasons(tmp_path):
    LISTED.to_csv((session := run(tmp_path)) / "exclusions.csv", index=False)
    idealview.analyze(session, out=tmp_path / "out")
    assert (
        "Of 40 trials, 5 were invalid or excluded by the experimenter, and left out "
        "(4 for “<b>fire</b> alarm” and 1 for “sneezed”)."
    ) in (tmp_path / "out/methods.txt").read_text(encoding="utf-8")
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "35 of 40 trials were fitted. Left out: 1 for “sneezed”, 4 for “&lt;b&gt;fire" in report
    assert "unfinished" not in report
    (path,) = idealview.export(session, bids=tmp_path / "bids").rglob("*_beh.tsv")
    exported = pd.read_csv(path, sep="\t")
    assert exported.trial[exported.valid == 0].tolist() == EXCLUDED
    assert exported.exclusion.dropna().tolist() == ["sneezed", *["<b>fire</b> alarm"] * 4]


def test_it_changes_no_staircase_on_resuming(tmp_path):
    whole = (trials := run(tmp_path) / "trials.csv").read_bytes()
    stop_after(trials.parent, 20)
    LISTED.to_csv(trials.with_name("exclusions.csv"), index=False)
    run(tmp_path)
    assert trials.read_bytes() == whole


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trial,reason\n40,x", "row 2: '40' .* no trial of this session.* 0 to 39"),
        ("trial,reason\n1.5,x", "no trial of this session"),
        ("trial,reason\n-1,x", "no trial of this session"),
        ("trial,reason\n3-5,x", "not a plain number"),
        ("trial,reason\n1,x\n,y", "row 3: .* Give the trial's number"),
        ("trial,reason\n3,", "Say why"),
        ("trial\n3", "no column 'reason'"),
        ("trial,last_trial,reason\n5,3,x", "comes before"),
        ("trial,until,reason\n3,5,x", "column 'until' would be ignored"),
    ],
)
def test_a_slip_is_named(tmp_path, text, message):
    ((session := run(tmp_path)) / "exclusions.csv").write_text(text)
    with pytest.raises(InputError, match=f"exclusions.csv.*{message}"):
        idealview.export(session, bids=tmp_path / "bids")


def test_no_exclusions_file_is_passed_over_in_silence(tmp_path, caplog):
    session = run(tmp_path)
    LISTED.to_csv(tmp_path / "data/exclusions.csv")
    idealview.analyze(tmp_path / "data")
    assert "exclusions.csv is not used" in caplog.text
    for name in ("exclusions.csv", "exclusions (conflicted copy).csv"):
        LISTED.to_csv(session / name)
    with pytest.raises(InputError, match="both list exclusions"):
        idealview.analyze(session)
