"""A whole study, and the rules that tie its tables together."""

import tomllib
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

from pydantic import (
    BeforeValidator,
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)
from pydantic.functional_validators import ModelWrapValidatorHandler

from idealview import limits
from idealview.config.blocking import blocks_of, check_interleaving, other_test_sets
from idealview.config.condition import Condition
from idealview.config.design import Design
from idealview.config.kinds import class_for, of_its_kind
from idealview.config.picture_folders import pictures_in
from idealview.config.presets import preset_text
from idealview.config.procedure import ProcedureSettings
from idealview.config.session import SessionSettings, Training
from idealview.config.settings import Settings, flattened, is_under, plain, read_toml, validated
from idealview.config.simulation import SimulationSettings
from idealview.config.stimuli import Image, Objects
from idealview.config.sweep import Tables, axes_of, cells_of, with_settings
from idealview.config.views import Views
from idealview.errors import InputError, located
from idealview.files import StrPath
from idealview.observers.base import Observer, Setting
from idealview.observers.own import STORED
from idealview.observers.registry import CODE, MAIN, OBSERVERS, name_of, observer_named
from idealview.scales import Definition
from idealview.stimuli.noise import NOISES, Noise
from idealview.tasks import TASKS, Task
from idealview.tasks.base import Phase, Words

_AnyNoise = Annotated[SerializeAsAny[Noise], BeforeValidator(lambda t: of_its_kind(t, NOISES))]
_AnyTask = Annotated[SerializeAsAny[Task], BeforeValidator(lambda t: of_its_kind(t, TASKS))]


class Study(Settings):
    """An experiment as a value: the tables of a study file, checked.

    Make one with `preset`, `load` or `of`, and a changed copy with `replace`. With a [sweep], the
    tables here are those of its first cell, and `cells` holds them all.

    Parameters
    ----------
    **tables
        The tables and keys of a study file, such as ``objects={"kind": "symmetric"}``.

    Examples
    --------
    >>> import idealview as iv
    >>> study = iv.Study.preset("symmetric").replace({"noise.sd": [0.2]})
    >>> [condition.factors for condition in study.conditions][0]
    {'views': 'learned', 'noise_sd': 0.2}
    """

    name: str = Field("study", min_length=1, max_length=200)
    seed: int = Field(0, ge=0)
    objects: Objects
    views: Views = Views()
    image: Image = Image()
    noise: _AnyNoise = Field(default_factory=lambda: of_its_kind({}, NOISES))
    task: _AnyTask = Field(default_factory=lambda: of_its_kind({}, TASKS))
    procedure: ProcedureSettings = ProcedureSettings()
    session: SessionSettings = SessionSettings()
    training: Training | None = None
    simulation: SimulationSettings = SimulationSettings()
    observers: dict[str, dict[str, Any]] = {name: {} for name in MAIN}
    design: Design = Design()
    sweep: dict[str, list[Any]] = {}
    cell: dict[str, Any] = {}  # in a cell of a sweep, its swept settings

    _tables: Tables = {}  # as they were given
    _path: Path | None = None
    _cells: list["Study"] = []

    @classmethod
    def load(cls, path: StrPath) -> "Study":
        """Read a study file. Paths in it are relative to its folder."""
        tables = {"name": Path(path).stem} | read_toml(path)
        with located(path):
            return cls._of_tables(tables, Path(path))

    @classmethod
    def preset(cls, name: str) -> "Study":
        """One of the studies that `idealview init` lists."""
        return cls._of_tables({"name": name.lower()} | tomllib.loads(preset_text(name)), None)

    @classmethod
    def of(cls, study: "StudyLike") -> "Study":
        """From a study, the tables of one as a dict, or the path of its file."""
        if isinstance(study, Study):
            return study
        if isinstance(study, Mapping):
            return cls._of_tables(dict(study), None)
        if not isinstance(study, str | PathLike):
            raise InputError(f"study: give a Study, a dict or a path, and not {study!r:.80}.")
        return cls.load(study)

    def replace(self, changes: Mapping[str, Any]) -> "Study":
        """A copy with other settings, by dotted key. None takes one back to its default."""
        study = self._with(changes)
        given = [key for key, value in flattened(dict(changes)).items() if value is not None]
        for key in study.cells[0].cell:
            # A lone cell has no sweep to put its value back, and so would be mislabelled.
            is_lost = self.cell and any(
                is_under(key, each) or is_under(each, key) for each in changes
            )
            if is_lost or any(is_under(each, key) for each in given):
                raise InputError(
                    f"{key}: this is swept. Replace sweep.{key} in the whole study instead."
                )
        return study

    def with_observers(self, observers: Any) -> "Study":
        """A copy with further observers: names, or classes or instances of your own.

        Give one, a list, or a dict by the names that they are to have.
        """
        tables = dict(given := self._tables.get("observers", {name: {} for name in MAIN}))
        for name, code in named_observers(observers).items():
            tables[name] = tables.get(name, {}) if code is None else code
        return self if tables == given else self._with({"observers": tables})

    @property
    def cells(self) -> list["Study"]:
        """One study for each cell of the sweep, or else this one alone."""
        return self._cells or [self]

    @property
    def conditions(self) -> list[Condition]:
        """Each test set in each fixed noise, cell by cell."""
        if self._cells:
            return [condition for cell in self._cells for condition in cell.conditions]
        noises = [self.noise.at(sd) for sd in self.noise.fixed_sds]
        return [
            Condition(views, noise, self.task, self.session, self.cell)
            for views in self.views.tested
            for noise in noises
        ]

    def observer(self, name: str) -> Observer:
        """With the options that the study gives it, or else its defaults."""
        return observer_named(name, self.observers.get(name, {}), self.folder)

    def check_observer(self, name: str, key: str) -> None:
        with located(key):
            if self.observer(name).needs_vertices and not self.noise.on_vertices:
                raise InputError(
                    f"{name} reads vertex coordinates, which pixel noise leaves clean. "
                    'Remove it, or set noise.kind = "vertex".'
                )

    def in_full(self) -> Tables:
        """Every setting, defaults included, so that a stored study outlives a change of them."""
        tables = self.model_dump()
        for name, table in tables["observers"].items():
            tables["observers"][name] = self.observer(name).model_dump() | table
        return tables

    @property
    def path(self) -> Path | None:
        """The file that it was read from."""
        return self._path

    @property
    def folder(self) -> Path:
        """Where its paths start from."""
        return self._path.parent if self._path else Path()

    def located(self) -> AbstractContextManager[None]:
        """Name its file in any error that is raised inside."""
        return located(self._path) if self._path else nullcontext()

    @property
    def setting(self) -> Setting:
        return Setting(self.views, self.image, self.noise)

    @property
    def cell_label(self) -> str:
        return ", ".join(f"{key} = {value}" for key, value in self.cell.items())

    @property
    def learned_objects(self) -> int:
        return self.task.learned_objects(self.objects.total)

    @property
    def new_objects(self) -> int:
        """How many of the last objects are a pool of new ones, which are never learned."""
        return self.objects.total - self.learned_objects

    @property
    def withholds_new_object(self) -> bool:
        """Whether limited models get the pool of new objects less one, as it has no generator."""
        return bool(self.new_objects) and not self.objects.are_generated

    @property
    def choices(self) -> int:
        return self.task.choices(self.objects.total)

    @property
    def chance(self) -> float:
        return 1 / self.choices

    @property
    def words(self) -> Words:
        return self.task.words(self.objects.total)

    @property
    def timeline(self) -> list[Phase]:
        return self.task.timeline(self.session)

    @property
    def definition(self) -> Definition:
        """Which definition of efficiency applies."""
        return self.noise.scale.definition

    @property
    def session_trials(self) -> int:
        """Of this cell alone."""
        conditions = len(self.views.tested) * len(self.noise.fixed_sds)
        return conditions * self.task.trials * (1 + self.task.double_pass)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Study) and vars(self) == vars(other)

    def _with(self, changes: Mapping[str, Any]) -> "Study":
        return validated(Study, _with_settings(self._tables, dict(changes)), context=self._path)

    @classmethod
    def _of_tables(cls, tables: Tables, path: Path | None) -> "Study":
        if "cell" in tables:
            raise InputError("cell: unknown key. Did you mean 'sweep'?")
        try:
            if "views.interleaved" in flattened(tables):
                raise InputError("views.interleaved: unknown key. See design.interleave.")
            return validated(cls, tables, context=path)
        except RecursionError:
            raise InputError("its tables are nested too deeply. Check the dots in keys.") from None

    @model_validator(mode="wrap")
    @classmethod
    def _with_cells(
        cls, given: Any, handler: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        """The context is the study's path."""
        if not isinstance(given, dict):
            return handler(given)
        tables, path, cells = plain(given), info.context, []
        if axes := axes_of(tables.pop("sweep", {})):
            cells = _cells(tables, cells_of(axes), path)
            study = handler({**vars(cells[0]), "sweep": axes, "cell": {}})
        else:
            study = handler(_with_folder_listed(tables, path.parent if path else Path()))
        study._tables, study._path, study._cells = tables | {"sweep": axes}, path, cells
        if not study.cell:
            check_interleaving(study.cells)
        return study

    @field_validator("observers", mode="before")
    @classmethod
    def _code_in_tables(cls, observers: Any) -> Any:
        """A user's class or instance may stand in place of an observer's table."""
        if not isinstance(observers, dict):
            return observers
        own = [name for name, each in observers.items() if callable(each) or hasattr(each, "score")]
        if taken := [name for name in own if name in OBSERVERS or ":" in name]:
            raise InputError(
                f"{taken[0]} cannot name an observer of your own. Choose another name."
            )
        return observers | {name: {CODE: observers[name]} for name in own}

    @field_serializer("observers")
    def _without_code(self, observers: dict[str, Tables]) -> dict[str, Tables]:
        return {
            name: table | {CODE: STORED} if CODE in table and ":" not in name else table
            for name, table in observers.items()
        }

    @model_validator(mode="after")
    def _task_can_be_done(self) -> Self:
        task, total = self.task, self.objects.total
        if total < task.fewest_objects:
            raise InputError(f"objects: {total} is too few for {task.kind}. Add objects.")
        task.check(self.noise, total)
        self.noise.check_settings(self.image, self.simulation.participant.equivalent_noise_sd)
        if task.criterion <= self.chance:
            raise InputError(
                f"task.criterion: {task.criterion} is not above chance ({self.chance:.3g}), so no "
                "level can cross it. Choose a value between chance and 1."
            )
        if self.design.objects_by_participant and not self.objects.are_generated:
            raise InputError(
                f'design.objects_by_participant: kind = "{self.objects.kind}" gives everyone the '
                "same objects. Use random wires, or remove it."
            )
        return self

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        with located("task.trials"):
            limits.check(
                self.session_trials, limits.SESSION_TRIALS, "trials", "Split them over sessions."
            )
        with located("views"):
            templates = self.objects.total * self.views.largest
            limits.check(templates, limits.TEMPLATES, "templates", "Use fewer objects or views.")
        return self

    @model_validator(mode="after")
    def _observers_suit_the_noise(self) -> Self:
        if not self.observers:
            raise InputError("observers: the table is empty. Name an observer, or remove it.")
        for name in self.observers:
            self.check_observer(name, f"observers.{name}")
        self.check_observer(self.simulation.participant.observer, "simulation.participant.observer")
        return self


StudyLike: TypeAlias = Study | Mapping[str, Any] | StrPath


def _with_settings(tables: Tables, settings: Tables) -> Tables:
    """To set one observer's option leaves the usual observers in place."""
    if any(key.startswith("observers.") for key in settings):
        tables = {"observers": Study.model_fields["observers"].default} | tables
    return with_settings(tables, settings)


def _cells(tables: Tables, cells: list[Tables], path: Path | None) -> list[Study]:
    def study_of(cell: Tables, **extra: Any) -> Study:
        changes = cell | extra | {"cell": cell}
        return Study.model_validate(_with_settings(tables, changes), context=path)

    studies = [study_of(cell) for cell in cells]
    keys = dict.fromkeys(key for cell in cells for key in cell)
    if any([*cell] != [*keys] for cell in cells):  # listed cells, which may leave a key as it is
        in_full = (flattened(study.in_full()) for study in studies)
        cells = [{key: settings.get(key) for key in keys} for settings in in_full]
        studies = [study_of(cell) for cell in cells]
        if len(set(map(repr, cells))) < len(cells):
            raise InputError("sweep.cells: two cells come to the same settings. List each once.")
    for block in (block for block in blocks_of(studies) if len(block) > 1):
        others = other_test_sets([studies[number] for number in block])
        for number, sets in zip(block, others, strict=True):
            if sets:
                studies[number] = study_of(cells[number], **{"views.interleaved": sets})
    return studies


def _with_folder_listed(tables: Tables, home: Path) -> Tables:
    """Where objects must be told apart, a lone folder holds one picture for each of them."""
    match tables:
        case {"objects": {"paths": [str(folder)]}} if (home / folder).is_dir():
            task = tables.get("task", {})
            with located("task"):
                is_one_object = isinstance(task, dict) and class_for(task, TASKS).fewest_objects < 2
            if not is_one_object:
                paths = [
                    (Path(folder) / each.name).as_posix() for each in pictures_in(home / folder)
                ]
                return with_settings(tables, {"objects.paths": paths})
    return tables


def named_observers(observers: Any) -> dict[str, Any]:
    """A user's code by its name, and None for an observer that was given by name."""
    if isinstance(observers, Mapping):
        return dict(observers)
    is_many = isinstance(observers, Iterable) and not isinstance(observers, str)
    named: dict[str, Any] = {}
    for each in observers if is_many and not hasattr(observers, "score") else [observers]:
        if isinstance(each, str):
            named[each] = None
        elif named.setdefault(name_of(each), each) is not each:
            raise InputError(
                f"observer: two are called {name_of(each)}. Give a dict, with a name for each."
            )
    return named
