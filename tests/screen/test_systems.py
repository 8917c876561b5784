"""Windows, macOS and second screens: the real window, with one fact of the system put in place."""

import ctypes
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from screen.elsewhere import ScaledWindows, system
from screen.lab import HEIGHT, WIDTH, Lab
from screen.studies import LUMINANCES, write_rig, write_study

import idealview
from idealview.config.rig import read_rig
from idealview.experiments.record.stored import StoredRecord

NATIVE = 0x02000007
UNTIMED = {"until_response": True}


@pytest.fixture
def pilot(tmp_path):
    study = write_study(tmp_path, task={"trials": 1}, session=UNTIMED)
    return {"study": study, "participant": "a", "out": tmp_path / "data", "pilot": True}


@pytest.fixture
def real(pilot, tmp_path):
    return pilot | {"pilot": False, "rig": write_rig(tmp_path)}


def refusal(lab, where, arguments, call="idealview:run", **facts):
    kind, message = lab.call(f"screen.elsewhere:{where}", call=call, arguments=arguments, **facts)
    assert kind == "refused"
    return message


def test_windows_is_asked_for_real_pixels_before_psychopy_is_imported(pilot, monkeypatch):
    monkeypatch.setattr(ctypes, "windll", scaled := ScaledWindows(), raising=False)
    monkeypatch.setitem(sys.modules, "psychopy.logging", None)
    with system("Windows"), pytest.raises(idealview.InputError, match="not installed"):
        idealview.run(**pilot)
    assert scaled.scale == 1


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({}, "vertical sync"),  # the next check, which a virtual screen fails
        ({"process_is_set": True}, "vertical sync"),
        ({"process_is_set": True, "thread_is_set": True}, "1000 by 750, which weakens the noise"),
    ],
)
def test_windows_scaling_is_turned_off_or_else_refused(lab, real, state, message):
    assert message in refusal(lab, "on_windows", real, **state)


@pytest.mark.parametrize(
    ("modes", "message"),
    [
        ([(WIDTH, HEIGHT, 3), (700, 524, NATIVE)], "choose 350 x 262 on a Retina display"),
        ([(WIDTH, HEIGHT, 3), (1600, 1200, NATIVE)], "to the display's 1600 by 1200"),
        ([(WIDTH, HEIGHT, 3), (WIDTH, 720, NATIVE)], "to the display's 800 by 720"),
        ([(1200, 900, 3), (WIDTH, HEIGHT, NATIVE), (400, 300, NATIVE)], "vertical sync"),
        ([(WIDTH, HEIGHT, 3), (WIDTH, 624, NATIVE)], "vertical sync"),  # below a notch
        ([(WIDTH, HEIGHT, 3), (1600, 1200, 3)], "vertical sync"),  # no panel is known
    ],
)
def test_a_mac_is_refused_only_in_a_scaled_mode(lab, real, modes, message):
    assert message in refusal(lab, "on_a_mac", real, modes=modes)


def test_a_scaled_mac_cannot_be_calibrated_but_can_run_a_pilot(lab, pilot, tmp_path):
    modes, rig = [(700, 524, NATIVE)], {"out": tmp_path / "rig.toml"}
    assert "resamples" in refusal(lab, "on_a_mac", rig, "idealview:calibrate", modes=modes)
    lab.start("screen.elsewhere:on_a_mac", call="idealview:run", arguments=pilot, modes=modes)
    assert lab.play()[1][0] == "returned"
    assert lab.notes[0].startswith("Caution: the system resamples")


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"release": "22.6.0"}, "needs macOS 14 or later"),
        ({"may_listen": False}, "Input Monitoring, allow"),
        ({"has_keys": False}, "Input Monitoring, allow"),
    ],
)
def test_a_mac_that_would_hang_or_hear_nothing_is_told_what_to_do(lab, pilot, facts, message):
    assert message in refusal(lab, "on_a_mac", pilot, **facts)
    assert not pilot["out"].exists()


def test_keys_count_while_another_program_has_the_focus(lab, pilot):
    lab.start("screen.elsewhere:without_the_focus", call="idealview:run", arguments=pilot)
    _, (_, folder) = lab.play(lambda screen: "2")
    assert [row.response for row in StoredRecord.open(Path(folder)).rows] == [1]


def test_the_decimal_point_of_a_windows_keypad_is_typed(lab, tmp_path):
    readings = np.column_stack([np.arange(256), LUMINANCES])[::15]
    np.savetxt(tmp_path / "in.csv", readings, "%.6g", ",", header="level,luminance", comments="")
    given = {"out": tmp_path / "rig.toml", "readings": tmp_path / "in.csv", "width_cm": 40}
    lab.start(
        "screen.elsewhere:with_the_windows_keypad", call="idealview:calibrate", arguments=given
    )
    for key in ["5", "7", "91", "5", "Return"]:  # X numbers the keypad's point 91
        assert lab.next() == ("waiting", "distance")
        lab.press(key)
    assert read_rig(lab.next()[1]).distance_cm == 57.5


def test_a_screen_that_is_off_is_refused(lab, pilot, tmp_path):
    for call, arguments in [
        ("run", pilot | {"screen": 1}),
        ("run", pilot | {"rig": write_rig(tmp_path, screen=1)}),
        ("calibrate", {"screen": 1, "out": tmp_path / "other.toml"}),
    ]:
        message = lab.call(f"idealview:{call}", **arguments)[1]
        assert "there is no screen 1; this computer has only screen 0" in message
    assert "no screen -1" in lab.call("idealview:run", **pilot, screen=-1)[1]


@pytest.mark.usefixtures("lab")
def test_a_pilot_runs_on_the_screen_that_it_is_given(pilot, tmp_path):
    with closing(Lab(tmp_path, more_screens=[(640, 480)])) as lab:
        assert "has screens 0 to 1" in lab.call("idealview:run", **pilot, screen=2)[1]
        lab.start("idealview:run", **pilot, screen=1)
        display = StoredRecord.open(Path(lab.play()[1][1])).header.display
    assert (display.width_pixels, display.height_pixels) == (640, 480)


def test_a_rig_is_never_used_for_another_screen(real):
    with pytest.raises(idealview.InputError, match="calibration of screen 0, and not of 1"):
        idealview.run(**real, screen=1)


def test_a_home_that_psychopy_cannot_write_gives_a_message(lab, pilot):
    command = ["-m", "idealview", "run", pilot["study"], "--participant", "a", "--pilot"]
    environment = lab.environment | {"HOME": str(pilot["study"])}  # a file, which binds root too
    done = subprocess.run(
        [sys.executable, *command, "--out", pilot["out"]],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert "Error: PsychoPy cannot keep its settings" in done.stderr
    assert "Traceback" not in done.stderr
