"""The [simulation] table: the models' trials, and the simulated participant."""

from pydantic import Field

from idealview import limits
from idealview.config.settings import Settings


class ParticipantSettings(Settings):
    observer: str = "ideal"
    efficiency: float = Field(0.1, ge=1e-6, le=1)
    lapse: float = Field(0.01, ge=0, le=1)
    equivalent_noise_sd: float = Field(0, ge=0, le=1e6)


class SimulationSettings(Settings):
    trials: int = Field(20_000, ge=200, le=limits.SIMULATION_TRIALS)
    participant: ParticipantSettings = ParticipantSettings()
