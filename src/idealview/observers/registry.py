"""The observers that a study can name."""

from pathlib import Path
from typing import Any

from idealview.config.settings import validated
from idealview.errors import InputError, suggest
from idealview.observers.affine import Affine
from idealview.observers.affine_nearest import AffineNearest
from idealview.observers.base import Observer, Options
from idealview.observers.ideal import Ideal
from idealview.observers.linear_combination import LinearCombination
from idealview.observers.own import OwnObserver
from idealview.observers.rbf import RadialBasis
from idealview.observers.snapshot import Snapshot
from idealview.observers.virtual_view import VirtualView

OBSERVERS: dict[str, type[Observer]] = {}


def register(*observers: type[Observer]) -> None:
    """Let studies name these. mypy refuses a class that lacks a part."""
    OBSERVERS.update({str(each.name): each for each in observers})


register(Snapshot, Affine, VirtualView, Ideal, AffineNearest, LinearCombination, RadialBasis)

MAIN = (Snapshot.name, Affine.name, VirtualView.name, Ideal.name)
CODE = "code"  # the key under which a table holds a user's class or instance


def observer_named(name: str, table: Options, folder: Path) -> Observer:
    """Check a table of [observers]. A user's `module:Name` is looked for in `folder` first."""
    if ":" in name:
        return OwnObserver.of(name, table, None, folder)
    if name in OBSERVERS:
        return validated(OBSERVERS[name], table)
    if CODE in table:
        options = {key: value for key, value in table.items() if key != CODE}
        return OwnObserver.of(name, options, table[CODE], folder)
    raise InputError(
        f'unknown observer. {suggest(name, OBSERVERS)} Name one of your own as "module:Name".'
    )


def name_of(code: Any) -> str:
    """For a user's class or instance: its `name` if it has one, or else its class's."""
    if not (callable(code) or hasattr(code, "score")):
        raise InputError(
            f"observer: {code!r:.80} is none. Give a name, or a class or instance with a score()."
        )
    name = getattr(code, "name", None)
    return name if isinstance(name, str) else getattr(code, "__name__", type(code).__name__)
