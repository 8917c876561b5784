"""Ideal observers and human efficiency for 3D object recognition.

Each command is a function here. They load on first use, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from idealview import kernel_cache
from idealview.errors import InputError, ObserverError

if TYPE_CHECKING:
    from idealview.commands.analyze import analyze
    from idealview.commands.calibrate import calibrate
    from idealview.commands.check_observer import check_observer
    from idealview.commands.complexity import complexity
    from idealview.commands.demo import demo
    from idealview.commands.export import export
    from idealview.commands.fit import fit
    from idealview.commands.fit_noise import fit_noise
    from idealview.commands.init import init
    from idealview.commands.plan import plan
    from idealview.commands.preview import preview
    from idealview.commands.run import run
    from idealview.commands.simulate import simulate

__all__ = [
    "InputError",
    "ObserverError",
    "analyze",
    "calibrate",
    "check_observer",
    "complexity",
    "demo",
    "export",
    "fit",
    "fit_noise",
    "init",
    "plan",
    "preview",
    "run",
    "simulate",
]

kernel_cache.provide()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'idealview' has no attribute {name!r}")
    return getattr(import_module(f"idealview.commands.{name}"), name)


def __dir__() -> list[str]:
    return __all__
