"""The kinds of noise. docs/extending.md shows how to add one."""

from idealview.stimuli.noise.band import BandNoise
from idealview.stimuli.noise.base import Noise
from idealview.stimuli.noise.pixel import PixelNoise
from idealview.stimuli.noise.vertex import VertexNoise

NOISES: list[type[Noise]] = []


def register(*noises: type[Noise]) -> None:
    """Let studies name these. mypy refuses a class that lacks a part."""
    NOISES.extend(noises)


register(PixelNoise, BandNoise, VertexNoise)
