from .curves import psychometric_curve as psychometric_curve
from .efficiencies import efficiency as efficiency
from .images import classification_image as classification_image
from .images import stimuli as stimuli
from .noise import equivalent_noise as equivalent_noise
