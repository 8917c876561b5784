"""What decides the picture. None of this needs a window."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from screen.lab import HEIGHT, WIDTH
from screen.studies import LUMINANCES, experiment_of, make_rig, write_study

import idealview
from idealview import InputError
from idealview.config.session import Keys
from idealview.experiments.drawing import draw_trial
from idealview.experiments.record.stored import StoredRecord
from idealview.experiments.screen.display import Display
from idealview.experiments.screen.greys import Greys
from idealview.experiments.screen.lettering import font_file
from idealview.experiments.screen.pages import Page
from idealview.experiments.wording import filled
from idealview.simulation.feasibility import display_cautions, pinned_staircases

GREYS = Greys.of(LUMINANCES)


def display_of(folder, **tables):
    return Display(experiment_of(folder, **tables), make_rig(), WIDTH, HEIGHT)


def level_ranges(display):
    setup = display.setup(list(display_cautions(display)))
    return setup.level_ranges, setup.cautions


def frames_at(display, level, rng):
    experiment = display.experiment
    facts = SimpleNamespace(dither_sd=GREYS.dither_sd)
    drawn = draw_trial(experiment, experiment.conditions[0], None, facts, rng=rng)
    return display.displayable(drawn.frames(drawn.shown(level)), rng)[0]


@pytest.mark.parametrize("contrast", [0.0004, -0.002, 0.3, -0.9])
def test_dithering_gives_the_asked_luminance_even_far_under_one_level(contrast):
    frame, clipped = GREYS.dithered(np.full((1000, 1000), contrast), rng=np.random.default_rng(0))
    shown = LUMINANCES[GREYS.levels(frame)] / LUMINANCES[GREYS.background] - 1
    assert shown.mean() == pytest.approx(contrast, abs=4 * shown.std() / 1000)
    assert (len(np.unique(frame)), clipped) == (2, 0)


def test_the_background_is_not_dithered_and_clipping_is_counted():
    frame, clipped = GREYS.dithered(np.array([[0, 0, 5, -5]] * 99), rng=np.random.default_rng(0))
    assert (GREYS.levels(frame) == [GREYS.background, GREYS.background, 255, 0]).all()
    assert clipped == 0.5


@pytest.mark.parametrize("sd", [0.013, 0.03, 0.2])
def test_noise_and_dither_together_have_the_studys_variance(tmp_path, sd):
    display = display_of(tmp_path, image={"pixels": 1024}, noise={"sd": sd})
    frame = frames_at(display, 0, np.random.default_rng(1))
    assert frame.var(dtype=float) == pytest.approx(sd**2, rel=0.006)


def test_dither_is_taken_from_the_floor_of_band_noise(tmp_path):
    noise = {"sd": 0.1, "band_cpd": [20, 40], "floor_sd": 0.013}
    display = display_of(tmp_path, image={"pixels": 1024}, noise=noise)
    (frame,) = frames_at(display, 0, np.random.default_rng(1))
    power = np.abs(np.fft.fft2(frame.astype(float), norm="ortho")) ** 2
    cpd = np.fft.fftfreq(1024, display.experiment.scene.camera.deg_per_pixel)
    outside = np.hypot(cpd[:, None], cpd) > 41
    assert power[outside].mean() == pytest.approx(0.013**2, rel=0.01)


def test_no_level_leaves_the_displays_range(tmp_path):
    ranges, cautions = level_ranges(display_of(tmp_path, noise={"sd": [0, 0.1]}))
    assert [highest for _, highest in ranges] == pytest.approx(
        [GREYS.max_contrast, GREYS.max_contrast - 0.3]
    )
    assert cautions == []


def test_ready_made_views_brighter_than_one_lower_the_ceiling(tmp_path):
    for number in range(2):
        np.save(tmp_path / f"{number}.npy", -2 * np.eye(48, k=number)[None])
    display = display_of(tmp_path, objects={"kind": "files", "paths": ["0.npy", "1.npy"]})
    assert level_ranges(display)[0][0][1] == pytest.approx((GREYS.max_contrast - 0.3) / 2)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"noise": {"sd": 0.4}}, "leave none for the signal"),
        ({"noise": {"sd": 0.005}}, "under one grey level"),
        ({"noise": {"band_cpd": [1, 2], "floor_sd": 0.005}}, "floor_sd: 0.005 is under one grey"),
        ({"noise": {"sd": 0.325}}, "even the ideal observer"),
        ({"procedure": {"kind": "constant", "levels": [0.1, 0.8]}}, "level 0.8 is needed"),
        ({"image": {"pixels": 256}}, r"would span 6\.4 deg.*Use 99 pixels, or view from 148 cm"),
        ({"objects": {"size_deg": 20.0}}, "there is room for 800 by 516"),
    ],
)
def test_what_the_display_cannot_show_is_refused(tmp_path, tables, message):
    display = display_of(tmp_path, **tables)
    with pytest.raises(InputError, match=message):
        level_ranges(display), display.facts()


@pytest.mark.parametrize("views", [{}, {"test": {"any": "uniform"}}])
def test_a_range_that_only_a_very_efficient_person_could_use_gets_a_caution(tmp_path, views):
    _, cautions = level_ranges(display_of(tmp_path, noise={"sd": 0.3}, views=views))
    assert "too low for anyone" in cautions[0]


@pytest.mark.parametrize("projection", ["orthographic", "perspective"])
def test_at_the_highest_jitter_nearly_every_pair_fits_the_screen(tmp_path, projection):
    noise, rng = {"kind": "vertex", "sd_deg": 0.1}, np.random.default_rng(2)
    image = {"projection": projection}
    display = display_of(tmp_path, task={"kind": "discriminate"}, noise=noise, image=image)
    (condition,) = display.experiment.conditions

    def share_that_fits(level):
        made = (frames_at(display, level, rng) for _ in range(100))
        return np.mean([display.fits(each.shape[1:]) for each in made])

    assert share_that_fits(display.ceiling(condition)) >= 0.98
    assert share_that_fits(2 * display.ceiling(condition)) < 0.8


def test_a_staircase_at_the_end_of_its_range_is_reported(tmp_path):
    def cautions(participant, **procedure):
        study = write_study(tmp_path, task={"trials": 80}, procedure=procedure)
        folder = idealview.run(study, participant=participant, out=tmp_path, simulated=True)
        return list(pinned_staircases(StoredRecord.open(folder)))

    assert cautions("free") == []
    assert "easiest level, 0.012" in cautions("hard", min_level=0.001, max_level=0.012)[0]
    assert "hardest level, 0.2" in cautions("easy", min_level=0.2, max_level=5.0)[0]
    assert "easiest level, 0.012" in cautions("stairs", kind="updown", max_level=0.012)[0]


def test_letters_follow_the_digits_and_too_many_objects_are_refused(tmp_path):
    assert "".join(Keys().for_choices(12)) == "123456789abc"
    study = write_study(tmp_path, objects={"count": 40})
    with pytest.raises(InputError, match="40 choices need 40 keys"):
        idealview.run(study, participant="a", out=tmp_path, pilot=True)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"session": {"keys": {"go_on": "spacebar"}}}, "Did you mean 'space'"),
        ({"session": {"keys": {"answers": ["f", "space"]}}}, "'space' has two meanings"),
        ({"session": {"keys": {"answers": ["f"]}}}, "2 choices need 2 keys"),
        ({"session": {"text": {"choices": ["one"]}}}, "1 are listed"),
        ({"session": {"response_limit_s": 0.3}}, "Set it above 0.5"),
        ({"session": {"font": "study.toml"}}, "is no font"),
        ({"task": {"kind": "old_new"}, "training": {"accuracy": 0.9}}, "naming one object"),
    ],
)
def test_bad_settings_are_refused_before_a_window_opens(tmp_path, tables, message):
    with pytest.raises(InputError, match=message):
        idealview.run(write_study(tmp_path, **tables), participant="a", out=tmp_path, pilot=True)


def test_users_words_are_kept_as_typed_and_always_fit(tmp_path):
    assert filled("{done} {0} {x.y} {", done=3) == "3 {0} {x.y} {"
    page = Page(WIDTH, HEIGHT, 190, font_file(None, tmp_path)).words("long word " * 150 + "x" * 200)
    levels, (top, left) = page.cropped()
    assert 0 < left < left + levels.shape[1] < WIDTH
    assert 0 < top < top + levels.shape[0] < 0.9 * HEIGHT


def test_without_a_rig_the_studys_size_is_recorded_and_the_image_is_made_to_fit(tmp_path):
    display = replace(display_of(tmp_path, objects={"size_deg": 20.0}), rig=None)
    assert display.magnification == 10
    assert display.deg_per_pixel == display.experiment.scene.camera.deg_per_pixel
