"""From a study file, through a simulated participant's session, to efficiency."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tifffile
from studies import FAR, LEARNED, VERTEX, VIRTUAL, WIRE_PATHS, discriminate, write_study

import idealview
from idealview.config.presets import preset_names


def run(study, participant="p1", **options):
    return idealview.run(
        study, participant=participant, simulated=True, out=study.parent / "data", **options
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("definition", "given"),
    [("energy", {}), ("variance", {"noise": VERTEX}), ("excess_variance", discriminate(0.03))],
)
def test_ten_percent_is_recovered_from_4000_trials(tmp_path, definition, given):
    given = given | {"task": given.get("task", {}) | {"trials": 4000}}
    row = idealview.analyze(run(write_study(tmp_path, trials=100_000, **given))).efficiency.iloc[0]
    assert (row.definition, row.status) == (definition, "ok")
    assert row.efficiency == pytest.approx(0.1, rel=0.15)


@pytest.mark.parametrize(
    "given",
    [
        {"procedure": {"kind": "updown"}},
        {"procedure": {"kind": "constant", "levels": [0.1, 0.17, 0.26, 0.4]}, "noise": VERTEX},
        {"task": {"kind": "detect"}, "image": {"pixels": 24, "position_range_deg": 0.2}},
        {"task": {"kind": "old_new"}, "noise": VERTEX, "views": {"test": {"any": {"random": 20}}}},
        discriminate(0.03),
    ],
)
def test_every_task_and_procedure_recovers_ten_percent_within_its_error(tmp_path, given):
    given = given | {"task": given.get("task", {}) | {"trials": 400}}
    study = write_study(tmp_path, trials=2000, **given)
    # About one up-down staircase in twelve leaves a long tail, so one alone cannot show the width.
    for name in "abcde" if given.get("procedure") == {"kind": "updown"} else "a":
        idealview.run(study, participant=name, out=tmp_path / "data", simulated=True)
    rows = idealview.analyze(tmp_path / "data").efficiency
    assert set(rows.status) == {"ok"}
    errors = np.log(rows.high / rows.low) / (2 * 1.96)
    assert (abs(np.log(rows.efficiency / 0.1)) < 3 * errors).all()
    assert 3 * errors.median() < 1.2


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    """The ideal, nearly noiseless, on the virtual view and on a view that defeats `snapshot`."""
    folder = tmp_path_factory.mktemp("analysed")
    for path in WIRE_PATHS:
        shutil.copy(path, folder)
    study = write_study(
        folder,
        observers={"snapshot": {}, "ideal": {"poses": "tested"}},
        objects={"kind": "files", "paths": [f"wire{n}.csv" for n in range(1, 5)]},
        noise=VERTEX,
        views={"test": {"=1+1<b>": VIRTUAL, "upside down": [[30, 15, 180]]}},
        task={"trials": 300},
        simulation={"participant": {"efficiency": 1.0}},
    )
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    session = shutil.move(run(study, "007"), elsewhere / "data" / "session")
    shutil.rmtree(folder)  # a session stands alone
    out = elsewhere / "report"
    return idealview.analyze(session, out=out), out


def test_efficiency_over_100_percent_is_shown_as_it_is(analysed):
    analysis, out = analysed
    row = analysis.efficiency.iloc[0]
    assert (row.observer, row.status) == ("snapshot", "ok")
    assert 1 < row.low < (0.844 / 0.628) ** 2 < row.high
    assert f"{row.efficiency:.0%}" in (out / "report.html").read_text(encoding="utf-8")


def test_a_model_that_never_reaches_the_criterion_gets_no_number(analysed):
    analysis, out = analysed
    row = analysis.efficiency.iloc[2]
    assert (row.observer, row.status) == ("snapshot", "criterion_not_reached")
    assert row[["efficiency", "low", "high"]].isna().all()
    assert row.model_best_accuracy < 0.75 < row.participant_best_accuracy
    assert "never passes 75%" in (out / "report.html").read_text(encoding="utf-8")


def test_the_ideal_gives_the_noiseless_participants_own_answers(analysed):
    analysis, out = analysed
    [trials] = map(pd.read_csv, out.glob("../data/*/trials.csv"))
    scores = analysis.scores.pivot(index="trial", columns="observer", values="response")
    assert scores.shape == (600, 2)
    assert (scores.ideal == trials.response).mean() > 0.97  # all but the lapses
    assert (scores.snapshot == trials.response).mean() < 0.8


def test_the_output_is_offline_marked_and_keeps_text_as_text(analysed):
    _, out = analysed
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "Simulated data" in page
    assert "=1+1&lt;b&gt;" in page
    assert not any(text in page for text in ("<b>", "http:", "https:", "<script"))
    assert len(list(out.glob("figures/*.svg"))) >= 3
    table = pd.read_csv(out / "efficiency.csv", dtype=str)
    assert (table.participant[0], table.views[0]) == ("007", "'=1+1<b>")


def test_pixel_scores_follow_from_the_stored_frames_alone(tmp_path):
    session = run(
        write_study(tmp_path, "snapshot", views={"test": {"far": FAR}}, task={"trials": 40})
    )
    trials = pd.read_csv(session / "trials.csv")
    templates = tifffile.imread(session / "scene" / "views-0.tif")[:, 0]
    frames = [tifffile.imread(path) for path in sorted(session.glob("frames/*.tif"))]
    nearest = [
        ((frame - level * templates) ** 2).sum(axis=(1, 2)).argmin()
        for frame, level in zip(frames, trials.level, strict=True)
    ]
    assert list(idealview.analyze(session).scores.response) == nearest


def test_the_interval_grows_with_the_models_monte_carlo_error(tmp_path):
    widths = []
    for trials in (200, 100_000):
        (folder := tmp_path / str(trials)).mkdir()
        row = idealview.analyze(
            run(write_study(folder, trials=trials, noise=VERTEX))
        ).efficiency.iloc[0]
        widths.append(np.log(row.high / row.low))
    assert widths[0] > 1.1 * widths[1]


def test_sessions_are_pooled_within_a_participant_and_a_study(tmp_path):
    study = write_study(
        tmp_path,
        views={"test": {"a": LEARNED}},
        task={"trials": 60},
        sweep={"objects.size_deg": [1, 2]},
    )
    for session in ("1", "2"):
        run(study, session=session)
    table = idealview.analyze(tmp_path / "data").thresholds
    people = table[table.observer == "participant"]
    assert list(people.trials) == [60, 60, 120] * 2
    assert list(people.session.fillna("")) == ["1", "2", ""] * 2
    assert list(people["objects.size_deg"]) == [1] * 3 + [2] * 3
    small, large = table[table.observer == "ideal"].energy_deg2
    assert large == pytest.approx(4 * small, rel=0.01)


def test_a_copy_of_a_session_is_not_counted_twice(tmp_path):
    session = run(write_study(tmp_path, task={"trials": 5}))
    assert len(idealview.analyze(session, session.parent).scores) == 5
    shutil.copytree(session, tmp_path / "backup")
    with pytest.raises(idealview.InputError, match="only one of them"):
        idealview.analyze(tmp_path)


@pytest.mark.slow
def test_the_demo_shows_a_participant_who_beats_snapshot_on_the_virtual_view(tmp_path):
    report = idealview.demo(out=tmp_path)
    table = pd.read_csv(tmp_path / "efficiency.csv")
    assert (table.study.nunique(), table.observer.nunique()) == (4, 4)
    rows = table.query(
        "study.str.startswith('symmetric') and views == 'virtual' and observer == 'snapshot'"
    )
    assert len(rows) == 2
    assert (
        (rows.low > 1) | (rows.participant_best_accuracy > rows.model_best_accuracy + 0.2)
    ).all()
    assert "does better than snapshot" in report.read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("preset", preset_names())
def test_a_preset_can_be_previewed_run_and_analysed(tmp_path, preset):
    study = idealview.init(preset, tmp_path / "study.toml")
    assert idealview.preview(study, out=tmp_path / "sheet.png").stat().st_size > 10_000
    efficiency = idealview.analyze(run(study), out=tmp_path / "out").efficiency
    assert (efficiency.query("observer == 'ideal'").status == "ok").any()


def test_a_session_loads_no_library_for_tables_or_figures(tmp_path):
    arguments = (
        f"{str(write_study(tmp_path, task={'trials': 2}))!r}, out={str(tmp_path / 'data')!r}"
    )
    code = f"import sys, idealview; idealview.run({arguments}, participant='a', simulated=True)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; print(*sys.modules)"], text=True
    )
    assert not {"matplotlib", "pandas"} & set(loaded.split())


def test_help_loads_no_heavy_library():
    code = "import sys, idealview.cli; print({'numpy', 'pandas', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
