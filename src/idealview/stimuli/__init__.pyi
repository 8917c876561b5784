from .making import make_wires as make_wires
from .making import render_view as render_view
from .shapes import Mesh as Mesh
from .shapes import Wire as Wire
from .solids import solid as solid
