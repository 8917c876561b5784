"""How one study fits one screen: its magnification, its timing and its highest levels."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from idealview.arrays import Floats, batches
from idealview.config.condition import Condition
from idealview.config.rig import Rig
from idealview.errors import InputError
from idealview.experiments.cell_run import Setup
from idealview.experiments.experiment import Experiment
from idealview.experiments.levels import level_range
from idealview.experiments.record.header import DisplayFacts
from idealview.experiments.screen.greys import ASSUMED_GAMMA, Greys
from idealview.experiments.screen.pages import strip_height
from idealview.experiments.screen.refresh import frames_in
from idealview.stimuli.render import margin_deg

SIZE_TOLERANCE = 0.2  # how far whole-number magnification may change the size in degrees
NOISE_SDS = 3  # of pixel noise, which must fit the display's range above the signal
_ROUNDING_TOLERANCE_S = 0.005  # how far whole frames may change the exposure without a caution
_JITTER_SDS = 3.5  # of vertex noise, which must fit the screen beyond the object
_ASSUMED_DEG_PER_PIXEL = 0.025  # a desktop display at arm's length


def greys_of(rig: Rig | None) -> Greys:
    return Greys.of(rig.luminance_cd_m2) if rig else Greys.assumed()


@dataclass(frozen=True, eq=False)
class Display:
    """Without a rig, sizes in degrees are taken on trust. Without a period, the clock times."""

    experiment: Experiment
    rig: Rig | None
    width: int
    height: int
    period_s: float | None = None

    @cached_property
    def greys(self) -> Greys:
        return greys_of(self.rig)

    @cached_property
    def magnification(self) -> int:
        """Screen pixels along one side of an image pixel."""
        camera = self.experiment.scene.camera
        pixel_deg = self.rig.deg_per_pixel if self.rig else _ASSUMED_DEG_PER_PIXEL
        exact = camera.deg_per_pixel / pixel_deg
        wanted = max(round(exact), 1)
        largest = min(self._room[0] // camera.height, self._room[1] // camera.width)
        if largest < (wanted if self.rig else 1):
            raise InputError(
                f"image: it needs {wanted * camera.width} by {wanted * camera.height} screen "
                f"pixels, but there is room for {self._room[1]} by {self._room[0]}. "
                "Use smaller objects, fewer pixels or a shorter viewing distance."
            )
        if self.rig and abs(wanted / exact - 1) > SIZE_TOLERANCE:
            raise InputError(
                f"image.pixels: at {wanted} screen pixels each, the image would span "
                f"{camera.width * wanted * pixel_deg:.3g} deg, and not the study's "
                f"{camera.width * camera.deg_per_pixel:.3g}. Use "
                f"{round(camera.width * exact / wanted)} pixels, or view from "
                f"{self.rig.distance_cm * wanted / exact:.0f} cm and put that in the rig file."
            )
        return min(wanted, largest)

    @property
    def deg_per_pixel(self) -> float:
        """The size of an image pixel as it is really shown."""
        if self.rig is None:
            return self.experiment.scene.camera.deg_per_pixel
        return self.magnification * self.rig.deg_per_pixel

    @cached_property
    def full_contrast(self) -> float:
        """The highest level at which the objects can be shown without noise."""
        scene, peak = self.experiment.scene, 0.0
        if scene.learned.shapes:
            return self.greys.max_contrast
        for views in filter(None, [scene.learned, *scene.tests.values()]):
            for object_ in range(views.objects):
                parts = batches(len(views), 64)
                peak = max(peak, *(np.abs(views.images(object_, part)).max() for part in parts))
        return self.greys.max_contrast / float(peak or 1)

    def fits(self, shape: tuple[int, ...]) -> bool:
        height, width = np.multiply(shape, self.magnification)
        copies = self.experiment.study.task.copies
        return bool(height <= self._room[0] and width <= copies * self._room[1])

    def ceiling(self, condition: Condition) -> float:
        """The highest contrast, or jitter SD, that can be shown in a condition."""
        noise, greys = condition.noise, self.greys
        if noise.on_vertices:
            if (highest := self._highest_jitter_deg()) <= (condition.noise_sd or 0):
                raise InputError(
                    "objects: they leave no room on the screen for their jitter. "
                    "Use smaller objects, less jitter or a shorter viewing distance."
                )
            return highest
        if 0 < noise.white_sd < greys.step:
            key, or_none = ("sd", ", or 0") if noise.is_white else ("floor_sd", "")
            raise InputError(
                f"noise.{key}: {noise.white_sd:g} is under one grey level of this "
                "display, so the noise shown would not be Gaussian. Use "
                f"{math.ceil(greys.step * 1e3) / 1e3:g} or more{or_none}."
            )
        if NOISE_SDS * noise.pixel_sd >= greys.max_contrast:
            raise InputError(
                f"noise.sd: {NOISE_SDS} SDs of {noise.pixel_sd:g} fill the display's range of "
                f"contrast, {greys.max_contrast:.3g}, and leave none for the signal. "
                "Lower the noise."
            )
        return self.full_contrast * (1 - NOISE_SDS * noise.pixel_sd / greys.max_contrast)

    def displayable(self, frames: Floats, rng: np.random.Generator) -> tuple[Floats, float]:
        """Frames as the display will really show them, and the proportion that was clipped."""
        if (
            self.experiment.study.noise.on_vertices
        ):  # the level is jitter, and the line is at its best
            frames = np.minimum(frames, 1) * np.float32(self.full_contrast)
        return self.greys.dithered(frames, rng=rng)

    def setup(self, cautions: list[str]) -> Setup:
        experiment = self.experiment
        ranges = [
            level_range(experiment, each, self.ceiling(each)) for each in experiment.conditions
        ]
        cautions = cautions + self.timing_cautions()
        return Setup(
            ranges, self.deg_per_pixel, self.facts(), self.full_contrast, self.displayable, cautions
        )

    def timing_cautions(self) -> list[str]:
        settings = self.experiment.study.session
        if not self.period_s or settings.until_response:
            return []
        hertz = round(1 / self.period_s)
        shown_s = frames_in(settings.exposure_s, self.period_s) / hertz
        if abs(shown_s - settings.exposure_s) <= _ROUNDING_TOLERANCE_S:
            return []
        return [
            f"session.exposure_s: {settings.exposure_s:g} s is no whole number of frames at "
            f"{hertz} Hz, so each stimulus will last {shown_s:.4g} s."
        ]

    def facts(self) -> DisplayFacts:
        settings, rig, greys = self.experiment.study.session, self.rig, self.greys
        period_s, counted = self.period_s, None
        if period_s and not settings.until_response:
            counted = frames_in(settings.exposure_s, period_s)
        return DisplayFacts(
            rig=rig,
            assumed_gamma=None if rig else ASSUMED_GAMMA,
            width_pixels=self.width,
            height_pixels=self.height,
            magnification=self.magnification,
            size_ratio=round(self.deg_per_pixel / self.experiment.scene.camera.deg_per_pixel, 6),
            background_level=greys.background,
            background_cd_m2=rig.luminance_cd_m2[greys.background] if rig else None,
            max_contrast=round(greys.max_contrast, 6),
            dither_sd=round(greys.dither_sd, 6),
            timing="frames" if period_s else "clock",
            refresh_hz=round(1 / period_s) if period_s else None,
            exposure_frames=counted,
        )

    @property
    def _room(self) -> tuple[int, int]:
        """The height and width that one copy may take, between the strips for captions."""
        copies = self.experiment.study.task.copies
        return self.height - 2 * strip_height(self.height), self.width // copies

    def _highest_jitter_deg(self) -> float:
        camera, wire = self.experiment.scene.camera, self.experiment.scene.learned.shapes[0]
        half_deg = (min(self._room) // self.magnification / 2 - 1) * camera.deg_per_pixel
        half_deg -= 2 * margin_deg(wire, camera.style, camera.line_width_deg)
        if camera.distance_deg:
            half_deg *= camera.distance_deg / (camera.distance_deg + half_deg)
        return (half_deg - self.experiment.scene.size_deg / 2) / _JITTER_SDS
