"""What every kind of noise must be able to do."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from idealview.arrays import Floats, Ints
from idealview.config.settings import Settings
from idealview.config.stimuli import Image, refuse_decimal_comma
from idealview.errors import InputError
from idealview.scales import Scale
from idealview.stimuli.camera import Camera
from idealview.stimuli.noise.spectrum import WHITE, Spectrum
from idealview.stimuli.shapes import Shape

if TYPE_CHECKING:
    from idealview.stimuli.placements import Placements
    from idealview.stimuli.scene import Scene

LevelRange = tuple[float, float]


def _as_list(value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [value]
    refuse_decimal_comma(values)
    return values


def _distinct(values: list[float]) -> list[float]:
    if len(set(values)) < len(values):
        raise InputError("a value is listed twice. Each is a condition: list it once.")
    if any(0 < value < 1e-6 for value in values):
        raise InputError("a value is under 1e-6. Use 0 for no noise.")
    return values


ONE_OR_MANY, DISTINCT = BeforeValidator(_as_list), AfterValidator(_distinct)


class Signal(NamedTuple):
    """How large a test set's stimuli are. Each noise asks for the measure that it needs."""

    scene: "Scene"
    views: str
    learned_objects: int

    @property
    def energy(self) -> float:
        """Σ image² at unit contrast, averaged over the trials that show an object."""
        old, new = np.split(self.scene.energies(self.views), [self.learned_objects])
        return float((old.mean() + new.mean()) / 2 if len(new) else old.mean())


class Received(NamedTuple):
    """Stimuli as a model takes them in."""

    values: Floats  # frames (trials, stimuli, height, width), or vertices (trials, stimuli, n, 2)
    contrast: Floats  # (trials,)
    sds: Floats  # (trials, 1); or (trials, 2), a target's and its distractor's
    depths: Floats | None = None  # of the vertices, (trials, stimuli, n, 1)


class Noise(Settings):
    """The [noise] table. Each SD that it lists is a condition, whose own noise lists that alone."""

    kind: str
    on_vertices: ClassVar[bool] = False  # observers then read coordinates, and not frames
    is_white: ClassVar[bool] = True

    @property
    @abstractmethod
    def name(self) -> str:
        """As in "identified in pixel noise"."""

    @abstractmethod
    def description(self, size_ratio: float = 1) -> str:
        """A sentence for the methods. The display made the stimuli `size_ratio` times as large."""

    @property
    @abstractmethod
    def fixed_sds(self) -> Sequence[float | None]:
        """The SD of each condition, or None where the procedure varies it."""

    @abstractmethod
    def at(self, sd: float | None) -> Self:
        """This noise, at one fixed SD."""

    @property
    @abstractmethod
    def scale(self) -> Scale:
        """What a level is, and its strength."""

    @abstractmethod
    def unit_strength(self, signal: Signal) -> float:
        """The strength at which signal and noise are about equal: a start for every search."""

    @abstractmethod
    def usual_levels(self, signal: Signal) -> LevelRange:
        """From past the ideal's threshold to easy for anyone."""

    @abstractmethod
    def clean(self, placements: "Placements") -> Floats:
        """The stimuli without noise: frames at unit contrast, or 3D vertices."""

    @abstractmethod
    def draw(self, shape: tuple[int, ...], camera: Camera, *, rng: np.random.Generator) -> Floats:
        """Noise at unit SD, in the `shape` of the clean stimuli."""

    @abstractmethod
    def added(self, clean: Floats, noise: Floats, level: float, target: Ints) -> Floats:
        """The stimuli at a level, (trials, stimuli, ...). `target` says which is undistorted."""

    @abstractmethod
    def frames(self, scene: "Scene", objects: Sequence[int], shown: Floats) -> Floats:
        """Pictures of one trial's stimuli, (stimuli, height, width)."""

    @abstractmethod
    def received(self, shown: Floats, levels: Floats, camera: Camera) -> Received:
        """What a model is given of stimuli that were shown at these levels."""

    @abstractmethod
    def internal_fields(
        self,
        count: int,
        sets_of: int,
        shape: tuple[int, ...],
        camera: Camera,
        *,
        rng: np.random.Generator,
    ) -> Floats:
        """Internal noise at unit SD, (fields, *shape): `count` fields, or `count` whole sets."""

    @abstractmethod
    def with_internal_noise(self, efficiency: float, equivalent_sd: float) -> tuple[Self, float]:
        """A noise and a gain in strength, with which a plain observer does as a noisy one would."""

    @property
    def fixed_sd(self) -> float | None:
        """Of a condition's own noise."""
        return self.fixed_sds[0]

    @property
    def pixel_sd(self) -> float:
        """Of all the noise in one pixel."""
        return 0.0

    @property
    def white_sd(self) -> float:
        """Of the part that is independent in each pixel, and can hide a display's dither."""
        return 0.0

    @property
    def is_absent(self) -> bool:
        return self.fixed_sd == 0

    @property
    def is_white_in_pixels(self) -> bool:
        """Then it has one density N, as equivalent noise and classification images assume."""
        return self.is_white and not self.on_vertices

    @property
    def easy_strength(self) -> float:
        """In unit strengths, for pictures of example trials."""
        return 20

    def spectrum(self, camera: Camera) -> Spectrum:
        return WHITE

    def standardised(self) -> tuple[Self, float]:
        """A noise that likelihood observers find equivalent, and their thresholds' gain from it."""
        return self, 1.0

    def less_dither(self, dither_sd: float) -> Self:
        """The noise that becomes this one, once a display has added its dither."""
        return self

    def check_settings(self, image: Image, equivalent_sd: float) -> None:
        """Refuse settings of other tables that this noise cannot go with."""

    def check_objects(self, shapes: Sequence[Shape], names: Sequence[str]) -> None:
        """Refuse objects that cannot be shown in this noise."""

    def check_camera(self, camera: Camera) -> None:
        """Refuse a frame that cannot hold this noise."""

    def check_level(self, level: float, camera: Camera) -> None:
        """Refuse a level that cannot be drawn."""
