"""Ideal observers and human efficiency for 3D object recognition.

Start from `Study`. Each command is a function here, and `stimuli`, `observers`, `simulation`,
`analysis`, `plot` and `theory` hold the rest. All load on first use, so importing is instant.
"""

import lazy_loader

from idealview import kernel_cache

kernel_cache.provide()
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
