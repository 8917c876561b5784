"""Model observers: what each believes an object can look like, times the noise's likelihood."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
