"""Each function draws a result on `ax`, or on a new figure, and returns the axes.

None changes Matplotlib's settings. Names load on first use.
"""

import lazy_loader as lazy

__getattr__, __dir__, __all__ = lazy.attach_stub(__name__, __file__)
