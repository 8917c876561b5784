from .interface import Knowledge as Knowledge
from .interface import Stimuli as Stimuli
