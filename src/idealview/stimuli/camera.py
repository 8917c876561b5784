"""How a point in space lands on the image."""

from dataclasses import dataclass

import numpy as np

from idealview.arrays import Floats
from idealview.config.stimuli import Style


@dataclass(frozen=True)
class Camera:
    """An image centred on the origin, with row 0 at the top.

    The eye is at z = `distance_deg`, in the objects' own units, or at infinity (orthographic
    projection) where that is None. The plane z = 0 is drawn at its true size either way.
    """

    height: int
    width: int
    deg_per_pixel: float
    style: Style = "line"
    line_width_deg: float = 0.06
    distance_deg: float | None = None

    def project(self, points: Floats) -> Floats:
        """Image coordinates in degrees, (..., 2), of points (..., 3)."""
        if self.distance_deg is None:
            return points[..., :2]
        return points[..., :2] * (self.distance_deg / (self.distance_deg - points[..., 2:]))

    def to_pixels(self, image_deg: Floats) -> Floats:
        """(column, row) of image coordinates (..., 2). Whole numbers are pixel centres."""
        centre = np.array([self.width - 1, self.height - 1]) / 2
        return centre + image_deg * np.array([1, -1]) / self.deg_per_pixel
