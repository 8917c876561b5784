import json
import os
import shutil
import subprocess
from importlib.resources import files

import pandas as pd
import pytest
from deno import find_deno_bin
from studies import VERTEX, write_study
from typer.testing import CliRunner

import idealview
from idealview.cli import app

NAMES = ["007", "a-1", "a_1", "a1", "A1x2", "Zoë", "李"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    views = {"test": {'=far "set"': [[60, 0]]}}
    wires = write_study(folder, noise=VERTEX, task={"trials": 4}, views=views)
    for name in NAMES:
        idealview.run(wires, participant=name, out=folder / "data", simulated=True)
    sweep = {"image.pixels": [16, 24]}
    faint = write_study(folder, file="x y.toml", task={"kind": "detect", "trials": 6}, sweep=sweep)
    idealview.run(faint, participant="007", session="day 2", out=folder / "data", simulated=True)
    return folder / "data"


@pytest.fixture(scope="module")
def exported(data):
    result = CliRunner().invoke(app, ["export", str(data), "--bids", str(data.parent / "bids")])
    assert result.exit_code == 0, result.output
    return data.parent / "bids"


def read(path):
    return pd.read_csv(path, sep="\t", dtype={"source_id": str})


def assert_valid(exported, tmp_path, subjects):
    # Its own launcher allows the network. Deno, called directly, denies all that is not listed.
    bundle = files("bids_validator_deno") / "bids-validator.js"
    rights = ["--no-remote", "--no-prompt", "--allow-read", "--allow-env", "--allow-sys"]
    command = [find_deno_bin(), "run", *rights, str(bundle), "--format", "json", str(exported)]
    environment = os.environ | {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": str(tmp_path)}
    done = subprocess.run(command, capture_output=True, env=environment, check=False)
    assert done.returncode == 0, done.stdout.decode()[:2000] + done.stderr.decode()
    report = json.loads(done.stdout)
    assert len(report["summary"]["subjects"]) == subjects
    issues = report["issues"]["issues"]
    assert not [each for each in issues if each["severity"] == "error" or "TSV" in each["code"]]


def test_the_official_validator_finds_no_error_and_no_undefined_column(exported, tmp_path):
    assert_valid(exported, tmp_path, len(NAMES))


def test_labels_never_collide_and_allowed_ones_are_kept(exported):
    labels = read(exported / "participants.tsv").set_index("source_id").participant_id
    assert sorted(labels.index) == sorted(NAMES)
    assert labels.str.lower().is_unique
    assert labels[["007", "a1", "A1x2", "Zoë"]].tolist() == [
        "sub-007",
        "sub-a1",
        "sub-A1x2",
        "sub-Zoe",
    ]


def test_every_trial_is_there_and_marked_as_simulated(data, exported):
    paths = list(exported.rglob("*_beh.tsv"))
    assert len(paths) == len(NAMES) + 2
    assert all("acq-simulated" in path.name for path in paths)
    assert all(set(read(path)["mode"]) == {"simulated"} for path in paths)
    assert "simulated" in json.loads((exported / "dataset_description.json").read_bytes())["Name"]
    ours = read(next(exported.glob("sub-007/ses-1/beh/*.tsv")))
    source = pd.read_csv(data / "007" / "study_session-1" / "trials.csv")
    pd.testing.assert_frame_equal(ours.rename(columns={"response_time": "rt_s"})[[*source]], source)


def test_nothing_is_overwritten_unasked_and_no_old_session_stays(data, exported):
    with pytest.raises(idealview.InputError, match="already exists"):
        idealview.export(data, bids=exported)
    with pytest.raises(idealview.InputError, match="no part of this export"):
        idealview.export(data / "007", bids=exported, overwrite=True)
    assert idealview.export(data, bids=exported, overwrite=True) == exported


def run(folder, participant, session="1", **given):
    study = write_study(folder, **{"noise": VERTEX, "task": {"trials": 4}} | given)
    options = {"participant": participant, "session": session, "out": folder / "data"}
    return idealview.run(study, simulated=True, **options)


def export(folder, name="bids"):
    return idealview.export(folder / "data", bids=folder / name, overwrite=True)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def add_keys(path, **keys):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | keys), encoding="utf-8")


def as_typed(path):
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)


def test_all_that_the_authors_add_is_kept(tmp_path):
    session = run(tmp_path, "b")
    bids = export(tmp_path)
    credits = {"Name": "Wires", "Authors": ["A lab"], "License": "CC0"}
    add_keys(bids / "dataset_description.json", **credits)
    readme = (bids / "README").read_text(encoding="utf-8") + "\nEthics: approved, №7.\n"
    (bids / "README").write_text(readme, encoding="utf-8")
    people = as_typed(bids / "participants.tsv").assign(lens="+1.50 D", code="007", source_id="x")
    people.to_csv(bids / "participants.tsv", sep="\t", index=False)
    described = {name: {"Description": "Ours."} for name in ("lens", "code", "source_id")}
    add_keys(bids / "participants.json", **described)
    (table,) = bids.rglob("*_beh.tsv")
    as_typed(table).assign(blink=[*"0100"]).to_csv(table, sep="\t", index=False)
    words = {"Instructions": "Name it.", "TaskDescription": "Ours.", "blink": {"Description": "?"}}
    add_keys(table.with_suffix(".json"), **words)

    run(tmp_path, "a")
    (session / "exclusions.csv").write_text("trial,reason\n1,blinked\n")
    export(tmp_path)
    assert credits.items() <= json.loads((bids / "dataset_description.json").read_bytes()).items()
    assert (bids / "README").read_text(encoding="utf-8") == readme
    assert as_typed(bids / "participants.tsv").to_numpy().tolist() == [
        ["sub-b", "x", "simulated", "+1.50 D", "007"],
        ["sub-a", "a", "simulated", "n/a", "n/a"],
    ]
    assert described.items() <= json.loads((bids / "participants.json").read_bytes()).items()
    assert words.items() <= json.loads(table.with_suffix(".json").read_bytes()).items()
    assert (as_typed(table).blink.tolist(), read(table).valid.tolist()) == ([*"0100"], [1, 0, 1, 1])
    assert_valid(bids, tmp_path, 2)
    before = contents(bids)
    assert contents(export(tmp_path)) == before


def test_the_name_and_the_readme_follow_new_kinds_of_data(tmp_path):
    header = run(tmp_path, "a") / "session.json"
    add_keys(header, mode="lab")
    bids = export(tmp_path)
    readme = (bids / "README").rename(bids / "README.md")
    readme.write_text(readme.read_text() + "\nOur words.\n")
    run(tmp_path, "b", name="more", seed=2)
    export(tmp_path)
    name = json.loads((bids / "dataset_description.json").read_bytes())["Name"]
    assert name == "study, more (with simulated data)"
    title, _, words, notice = readme.read_text().split("\n\n")
    assert (title, words, notice[:15]) == (name, "Our words.", "Simulated data:")
    assert not (bids / "README").exists()


def owners(bids):
    """Whose each file is."""
    sidecars = {path.name: json.loads(path.read_bytes()) for path in bids.rglob("*_beh.json")}
    facts = {name: each["Idealview"] for name, each in sidecars.items()}
    return {name: (f["participant"], f["session"], f["study"]["seed"]) for name, f in facts.items()}


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ([("佐藤", "1", 1), ("山田", "1", 1)], ("伊藤", "1", 1)),
        ([("a_1", "1", 1)], ("a1", "1", 1)),
        ([("a", "day_2", 1)], ("a", "day2", 1)),
        ([("b", "1", 1)], ("a", "1", 2)),  # another design under the same name
    ],
)
def test_a_label_never_moves(tmp_path, first, later):
    for participant, session, seed in first:
        run(tmp_path, participant, session, seed=seed)
    before = owners(export(tmp_path))
    run(tmp_path, *later[:2], seed=later[2])
    after = owners(export(tmp_path))
    assert before.items() < after.items()
    assert sorted(after.values()) == sorted([*first, later])


def test_an_id_in_another_script_has_one_label_in_every_export(tmp_path):
    run(tmp_path, "山田")
    before = owners(export(tmp_path, "first"))
    for name in ("伊藤", "佐藤"):
        run(tmp_path, name)
    assert before.items() < owners(export(tmp_path, "second")).items()


@pytest.mark.parametrize("anonymous", [False, True])
def test_the_labels_of_the_first_version_stay(tmp_path, anonymous):
    """It called such IDs x, xx2 and so on. The authors may have cut the header from a sidecar."""
    run(tmp_path, "佐藤")
    (subject,) = (bids := export(tmp_path)).glob("sub-*")
    for path in [*subject.rglob("sub-*"), subject]:
        path.rename(path.with_name(path.name.replace(subject.name, "sub-x")))
    table = bids / "participants.tsv"
    table.write_bytes(table.read_bytes().replace(subject.name.encode(), b"sub-x"))
    if anonymous:
        add_keys(next(bids.rglob("*_beh.json")), Idealview=None)
    run(tmp_path, "伊藤")
    after = owners(export(tmp_path))
    assert len(after) == 2
    assert after["sub-x_ses-1_task-study_acq-simulated_beh.json"][0] == "佐藤"


def test_other_files_block_nothing_and_stay(tmp_path):
    run(tmp_path, "a")
    beh = export(tmp_path) / "sub-a/ses-1/beh"
    names = [".DS_Store", "Thumbs.db", "._sub-a_beh.json", "sub-a_ses-1_task-survey_beh.tsv"]
    for name in names:
        (beh / name).write_bytes(b"\0\xff")
    (beh / "sub-a_ses-1_task-survey_beh.json").write_text("{}")
    before = contents(tmp_path / "bids")
    assert contents(export(tmp_path)) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dataset_description.json", '{"Authors": ["A lab",]}'),
        ("participants.json", "[]"),
        ("participants.tsv", "participant_id,age\nsub-a,30\n"),
        ("participants.tsv", "participant_id\tmode\nsub-a\tlab\t30\n"),
    ],
)
def test_an_addition_that_cannot_be_read_is_named_and_left(tmp_path, name, text):
    run(tmp_path, "a")
    (export(tmp_path) / name).write_text(text)
    before = contents(tmp_path / "bids")
    with pytest.raises(idealview.InputError, match=f"{name}: .* Mend it"):
        export(tmp_path)
    assert contents(tmp_path / "bids") == before


def test_a_session_that_was_run_again_takes_over_no_row_or_note(tmp_path):
    first = run(tmp_path, "a", task={"trials": 6})
    add_keys(first / "session.json", started="2020-01-01T10:00:00+00:00")
    (table,) = export(tmp_path).rglob("*_beh.tsv")
    plain = table.read_bytes()
    as_typed(table).assign(blink="0").to_csv(table, sep="\t", index=False)
    shutil.rmtree(first)
    run(tmp_path, "a")
    with pytest.raises(idealview.InputError, match="column 'blink' belongs to other trials"):
        export(tmp_path)
    table.write_bytes(plain)
    export(tmp_path)
    assert read(table).trial.tolist() == [0, 1, 2, 3]
