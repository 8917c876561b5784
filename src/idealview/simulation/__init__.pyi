from .arrays import Trials as Trials
from .arrays import draw_trials as draw_trials
from .arrays import knowledge as knowledge
from .arrays import objects as objects
from .arrays import score as score
from .sweeps import thresholds as thresholds
