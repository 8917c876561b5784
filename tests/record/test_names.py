"""A slip in a name never starts a new person, session or study."""

import shutil

import pytest
from record.folders import stop_after
from screen.studies import write_study

import idealview
from idealview import InputError
from idealview.config.study import Study
from idealview.experiments.blocks import lay_out
from idealview.experiments.record.stored import StoredRecord


def run(study, participant="p01", session="1", out="data"):
    given = {"participant": participant, "session": session, "out": study.parent / out}
    return idealview.run(study, simulated=True, **given)


def names_in(folder):
    return sorted(path.relative_to(folder) for path in folder.glob("*/[!.]*"))


@pytest.mark.parametrize("name", ["राम", "ปิยะ", "முருகன்", "مُحَمَّد", "علی\u200cرضا", "Zoe\u0308"])
def test_an_id_in_any_script_is_taken(tmp_path, name):
    folder = run(write_study(tmp_path), name, session=name)
    assert StoredRecord.open(folder).header.participant == folder.parent.name == name


@pytest.mark.parametrize("name", ["\u0301a", "a\u202eb", "a\u200bb", "a\nb", "a."])
def test_an_id_that_hides_something_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="cannot name a folder"):
        run(write_study(tmp_path), name)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("p01", "P01"),
        ("p01", "p1"),
        ("p01", "ｐ０１"),
        ("Zoë", "Zoe\u0308"),
    ],
)
@pytest.mark.parametrize("session", ["1", "2"])
def test_nearly_the_same_participant_is_refused(tmp_path, first, second, session):
    run(study := write_study(tmp_path), first)
    before = names_in(tmp_path / "data")
    with pytest.raises(InputError, match=f"is nearly '{first}'.* pass --participant {first}"):
        run(study, second, session)
    assert names_in(tmp_path / "data") == before


def test_a_persons_id_is_the_same_without_its_separators(tmp_path):
    study, out = write_study(tmp_path), tmp_path / "data"
    for name in ("p01", "1-11"):
        run(study, name)
    for name in ("p_01", "P-1", "p 01", "1.11"):
        with pytest.raises(InputError, match="is nearly"):
            lay_out(Study.load(study), name, "2", "lab", out)
    for name in ("p10", "p010", "p02", "q01", "11-1", "111"):
        assert lay_out(Study.load(study), name, "1", "lab", out).folder.parent.name == name


def test_nearly_the_same_session_is_refused(tmp_path):
    run(study := write_study(tmp_path), session="day1")
    for session in ("Day1", "day01"):
        with pytest.raises(InputError, match="pass --session day1"):
            run(study, session=session)
    assert run(study, session="day10").name == "study_session-day10"


def test_lookalikes_that_were_merged_go_on_and_are_named(tmp_path, caplog):
    run(study := write_study(tmp_path))
    shutil.move(run(study, "p1", out="other").parent, tmp_path / "data")
    run(study, "p1", "2")
    idealview.analyze(tmp_path / "data")
    assert "p01 and p1 are taken as different participants" in caplog.text


@pytest.mark.parametrize("sweep", [{}, {"sweep": {"seed": [1, 2]}}])
@pytest.mark.parametrize("who", [("p01", "1"), ("p01", "2"), ("p02", "1")])
def test_a_copied_or_renamed_study_is_refused(tmp_path, who, sweep):
    run(study := write_study(tmp_path, **sweep))
    before = names_in(tmp_path / "data")
    for name in ("study (1).toml", "final.toml"):
        with pytest.raises(InputError, match="looks like a copy of the study 'study'"):
            run(shutil.copy(study, tmp_path / name), *who)
    assert names_in(tmp_path / "data") == before


@pytest.mark.parametrize(
    "stem", ["study (1)", "study - Copy (2)", "study copy 2", "Copy of study", "study 2"]
)
def test_a_copy_is_known_by_its_name_even_once_edited(tmp_path, stem):
    run(write_study(tmp_path))
    edited = write_study(tmp_path, task={"trials": 5})
    with pytest.raises(InputError, match="looks like a copy"):
        run(shutil.copy(edited, tmp_path / f"{stem}.toml"))
    assert run(shutil.copy(edited, tmp_path / "study2.toml")).name == "study2_session-1"


def test_a_name_in_the_file_settles_it_either_way(tmp_path):
    stop_after(folder := run(study := write_study(tmp_path)), 2)
    (copy := tmp_path / "study (1).toml").write_text('name = "study"\n' + study.read_text())
    assert run(copy) == folder
    copy.write_text('name = "study (1)"\n' + study.read_text())
    assert run(copy).name == "study-1_session-1"
