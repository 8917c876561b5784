"""What every model observer must be able to do. docs/extending.md shows how to add one."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import Field, model_validator

from idealview import limits
from idealview.arrays import Floats
from idealview.config.settings import Settings, validated
from idealview.config.stimuli import Image
from idealview.config.views import Views
from idealview.errors import located
from idealview.observers.interface import Knowledge, Likelihood
from idealview.stimuli.noise import Noise
from idealview.stimuli.scene import Scene, ViewSet
from idealview.stimuli.shapes import Wire

Options = dict[str, Any]


class Setting(NamedTuple):
    """The tables of a study on which an observer's description depends."""

    views: Views
    image: Image
    noise: Noise


@dataclass(frozen=True)
class Disclosure:
    """What an observer is handed beyond its `Knowledge`. Most get nothing."""

    scene: Scene | None = None  # the 3D shapes, and how the test poses are drawn
    views: ViewSet | None = None  # one test set


@dataclass(frozen=True)
class Sampling:
    """How an observer sums over a sample, where the whole sum is out of reach."""

    option: str  # that holds the sample's size
    first_size: int
    is_nested: bool  # a sample then starts with the banks of the one half its size
    largest_for_scoring: int | None = None  # each stored trial is scored hundreds of times


@dataclass(frozen=True)
class Sample:
    """The sample that one test set needs. It doubles until the threshold settles."""

    largest_size: int
    aimed_at: ViewSet | None = None  # the test set, or as much of it as can be afforded
    poses: Callable[[int], Floats] | None = None  # of a sample that stands for fresh uniform poses


class Observer(Settings):
    """One table of [observers]: a model with its options, which are the fields.

    `tune` lists values to try for other options. The best on separate trials is used.
    """

    tune: dict[str, Annotated[list[Any], Field(min_length=1, max_length=100)]] = {}

    colour: ClassVar[str | None] = None  # in every figure
    options_in_words: ClassVar[tuple[str, ...]] = ()  # those that `knows` tells of
    needs_vertices: ClassVar[bool] = False
    knows_every_object: ClassVar[bool] = False  # the new ones of `old_new` too
    stores_virtual_views: ClassVar[bool] = False  # angles are then measured from those too
    is_users_own: ClassVar[bool] = False
    sampling: ClassVar[Sampling | None] = None

    @property
    @abstractmethod
    def name(self) -> str:
        """As a study names it."""

    @abstractmethod
    def knows(self, setting: Setting) -> str:
        """The end of the sentence "It knows ...", or nothing where we cannot tell."""

    @abstractmethod
    def learn(self, knowledge: Knowledge, disclosure: Disclosure) -> Likelihood: ...

    def learn_for_learned_views(self, knowledge: Knowledge, scene: Scene) -> Likelihood | None:
        """For a stimulus that is known to be a learned view. None scores it like any other."""
        return None

    def disclosure(self, scene: Scene, tested: ViewSet | None, noise: Noise) -> Disclosure:
        """What it must be handed for a test set. None is fresh uniform poses."""
        return Disclosure()

    def sample(self, knowledge: Knowledge, scene: Scene, tested: ViewSet | None) -> Sample | None:
        """None where its likelihood is exact."""
        return None

    def false_assumptions(self, scene: Scene, noise: Noise) -> list[str]:
        """What it takes for granted that does not hold in this scene."""
        return ["orthography"] if scene.camera.distance_deg and noise.on_vertices else []

    def is_ceiling(self, setting: Setting) -> bool:
        """Whether nobody can beat it over a whole block."""
        return False

    def is_ceiling_of_each_set(self, setting: Setting) -> bool:
        return False

    @property
    def source_file(self) -> Path | None:
        """The file of a user's own code."""
        return None

    def with_options(self, options: Options) -> Self:
        return self.model_copy(update=options) if options else self

    @property
    def values(self) -> Options:
        """Its options, but for `tune`."""
        return self.model_dump(exclude={"tune"})

    @property
    def tuned(self) -> list[str]:
        """The options that are chosen in each condition."""
        return list(self.tune)

    @property
    def untuned(self) -> Options:
        """Where the search starts."""
        return {}

    def searches(self, *, knows_every_stimulus: bool = False) -> list[list[Options]]:
        """Lists of options to try. The best of each list is kept for the next."""
        candidates = (
            dict(zip(self.tune, each, strict=True)) for each in product(*self.tune.values())
        )
        checked = (validated(type(self), self.values | each).values for each in candidates)
        return [[{key: each[key] for key in self.tune} for each in checked]]

    @model_validator(mode="after")
    def _tunes_own_options(self) -> Self:
        if self.tune:
            with located("tune"):
                count = math.prod(map(len, self.tune.values()))
                limits.check(count, limits.TUNED_COMBINATIONS, "combinations", "List fewer values.")
                self.searches()
        return self


def doubling_sizes(first: int, limit: int) -> list[int]:
    """Sizes that double from about `first` up to the limit."""
    count = max((limit // first).bit_length(), 1)
    return [limit >> halvings for halvings in reversed(range(count))]


def lacks_symmetry(scene: Scene) -> bool:
    return any(isinstance(shape, Wire) and not shape.is_symmetric for shape in scene.shapes)
