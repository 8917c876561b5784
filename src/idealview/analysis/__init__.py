"""Thresholds, efficiency, signal detection, equivalent noise and classification images.

Analysis sees only tables and arrays, never a stimulus or an observer. Names load on first use.
"""

import lazy_loader as lazy

__getattr__, __dir__, __all__ = lazy.attach_stub(__name__, __file__)
