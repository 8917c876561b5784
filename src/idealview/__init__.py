"""Ideal observers and human efficiency for 3D object recognition.

Each command is a function here. They load on first use, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from idealview import kernel_cache
from idealview.errors import InputError, ObserverError

if TYPE_CHECKING:
    from idealview.workflows.analyze import analyze
    from idealview.workflows.calibrate import calibrate
    from idealview.workflows.check_observer import check_observer
    from idealview.workflows.complexity import complexity
    from idealview.workflows.demo import demo
    from idealview.workflows.export import export
    from idealview.workflows.fit import fit
    from idealview.workflows.fit_noise import fit_noise
    from idealview.workflows.init import init
    from idealview.workflows.plan import plan
    from idealview.workflows.preview import preview
    from idealview.workflows.run import run
    from idealview.workflows.simulate import simulate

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
    return getattr(import_module(f"idealview.workflows.{name}"), name)


def __dir__() -> list[str]:
    return __all__
