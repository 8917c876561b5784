"""A whole study, and the rules that tie its tables together."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from idealview import limits
from idealview.config.observers import COORDINATE_ONLY, MAIN, Options, options_for
from idealview.config.procedure import ProcedureSettings
from idealview.config.session import SessionSettings, Training
from idealview.config.settings import Proportion, Settings
from idealview.config.stimuli import Image, Noise, Objects
from idealview.config.views import Views
from idealview.errors import InputError, located
from idealview.scales import Condition, Definition, Scale

TaskKind = Literal["identify", "discriminate", "detect", "old_new"]


class Task(Settings):
    kind: TaskKind = "identify"
    criterion: Proportion = 0.75
    trials: int = Field(200, ge=1)
    new_objects: int | None = Field(None, ge=1)
    double_pass: bool = False

    @property
    def is_yes_no(self) -> bool:
        return self.kind in ("detect", "old_new")

    @property
    def copies(self) -> int:
        """How many stimuli a trial shows, side by side."""
        return 2 if self.kind == "discriminate" else 1


class ParticipantSettings(Settings):
    observer: str = "ideal"
    efficiency: float = Field(0.1, ge=1e-6, le=1)
    lapse: float = Field(0.01, ge=0, le=1)
    equivalent_noise_sd: float = Field(0, ge=0, le=1e6)


class SimulationSettings(Settings):
    trials: int = Field(20_000, ge=200, le=limits.SIMULATION_TRIALS)
    participant: ParticipantSettings = ParticipantSettings()


class Study(Settings):
    """One experiment. Where a file has a [sweep], `cell` holds this one's swept settings."""

    name: str = Field(min_length=1, max_length=200)
    seed: int = Field(0, ge=0)
    objects: Objects
    views: Views = Views()
    image: Image = Image()
    noise: Noise = Noise()
    task: Task = Task()
    procedure: ProcedureSettings = ProcedureSettings()
    session: SessionSettings = SessionSettings()
    training: Training | None = None
    simulation: SimulationSettings = SimulationSettings()
    observers: dict[str, dict[str, Any]] = {name: {} for name in MAIN}
    cell: dict[str, Any] = {}

    def options(self, observer: str) -> Options:
        """An observer's options: the defaults, unless the study lists it."""
        return options_for(observer, self.observers.get(observer, {}))

    def check_observer(self, name: str, key: str) -> None:
        with located(key):
            self.options(name)
            if name in COORDINATE_ONLY and self.noise.kind == "pixel":
                raise InputError(
                    f"{name} reads vertex coordinates, which pixel noise leaves clean. "
                    'Remove it, or set noise.kind = "vertex".'
                )

    def in_full(self) -> dict[str, Any]:
        """Every setting, defaults included, so that a stored study outlives a change of them."""
        observers = {name: self.options(name).model_dump() for name in self.observers}
        return self.model_dump() | {"observers": observers}

    @property
    def cell_label(self) -> str:
        return ", ".join(f"{key} = {value}" for key, value in self.cell.items())

    @property
    def old_objects(self) -> int:
        """How many objects are learned. In `old_new`, the rest are the pool of new ones."""
        total = self.objects.total
        return total - (self.task.new_objects or total // 2) * (self.task.kind == "old_new")

    @property
    def withholds_new_object(self) -> bool:
        """Whether limited models get the pool of new objects less one, as it has no generator."""
        return self.task.kind == "old_new" and self.objects.kind in ("files", "solids")

    @property
    def choices(self) -> int:
        return self.objects.total if self.task.kind == "identify" else 2

    @property
    def chance(self) -> float:
        return 1 / self.choices

    @property
    def definition(self) -> Definition:
        """Which definition of efficiency applies."""
        if self.noise.kind == "pixel":
            return "energy"
        return "excess_variance" if self.task.kind == "discriminate" else "variance"

    @property
    def noise_sds(self) -> list[float] | list[None]:
        """The fixed noise of each condition: pixel SD, the target's jitter, or none."""
        return self.noise.sd if self.noise.kind == "pixel" else self.noise.sd_deg or [None]

    @property
    def conditions(self) -> list[Condition]:
        scales = [Scale(self.definition, noise_sd) for noise_sd in self.noise_sds]
        return [Condition(views, scale) for views in self.views.tested for scale in scales]

    @property
    def session_trials(self) -> int:
        conditions = len(self.views.tested) * len(self.noise_sds)
        return conditions * self.task.trials * (1 + self.task.double_pass)

    @model_validator(mode="after")
    def _task_can_be_done(self) -> Self:
        task, total = self.task, self.objects.total
        if total < (2 if task.kind in ("identify", "old_new") else 1):
            raise InputError(f"objects: {total} is too few for {task.kind}. Add objects.")
        if task.new_objects and task.kind != "old_new":
            raise InputError('task.new_objects: this belongs to kind = "old_new". Remove it.')
        if self.old_objects < 1:
            raise InputError(
                f"task.new_objects: {task.new_objects} of {total} objects leaves none to learn. "
                "Add objects, or lower it."
            )
        if task.criterion <= self.chance:
            raise InputError(
                f"task.criterion: {task.criterion} is not above chance ({self.chance:.3g}), so no "
                "level can cross it. Choose a value between chance and 1."
            )
        with located("task.trials"):
            limits.check(
                self.session_trials, limits.SESSION_TRIALS, "trials", "Split them over sessions."
            )
        return self

    @model_validator(mode="after")
    def _views_are_few_enough(self) -> Self:
        with located("views"):
            templates = self.objects.total * self.views.largest
            limits.check(templates, limits.TEMPLATES, "templates", "Use fewer objects or views.")
        return self

    @model_validator(mode="after")
    def _noise_suits_the_task(self) -> Self:
        task, noise = self.task.kind, self.noise
        needed = {"discriminate": "vertex", "detect": "pixel"}.get(task, noise.kind)
        if noise.kind != needed:
            raise InputError(f'noise.kind: {task} needs {needed} noise. Set kind = "{needed}".')
        if task == "discriminate" and not noise.sd_deg:
            raise InputError("noise.sd_deg: discriminate needs the target's jitter. Add it.")
        if task != "discriminate" and noise.sd_deg:
            raise InputError(f"noise.sd_deg: in {task} the staircase sets the jitter. Remove it.")
        if noise.kind == "vertex" and self.image.position_range_deg:
            raise InputError("image.position_range_deg: this needs pixel noise. Remove it.")
        if noise.kind == "vertex" and self.simulation.participant.equivalent_noise_sd:
            raise InputError(
                "simulation.participant.equivalent_noise_sd: this needs pixel noise. Remove it."
            )
        return self

    @model_validator(mode="after")
    def _observers_suit_the_noise(self) -> Self:
        if not self.observers:
            raise InputError("observers: the table is empty. Name an observer, or remove it.")
        for name in self.observers:
            self.check_observer(name, f"observers.{name}")
        self.check_observer(self.simulation.participant.observer, "simulation.participant.observer")
        return self
