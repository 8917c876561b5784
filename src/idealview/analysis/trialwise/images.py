"""Classification images as objects."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

from idealview.analysis.trialwise import classification
from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.streams import stream

_BLUR = 1 / 48  # of an image's side


@dataclass(frozen=True, eq=False)
class ClassificationImage:
    """The noise that went with each response, in standard errors.

    A pixel is positive where brighter noise favoured the response. Each is standard normal if
    the responses had nothing to do with the noise.

    Parameters
    ----------
    z : array, (responses, height, width)
        With two choices the images are each other's negative, so only response 1 has one.
    responses : list of str
        The name of each image's response.
    p_value : float
        The chance of images with this much energy, had the noise no bearing on the responses.
        NaN for the image that is expected of a model.
    labels : dict
        Whose it is, and its factors. The `observer` is `participant` for the person's own.

    Examples
    --------
    >>> import numpy as np
    >>> from idealview.analysis import ClassificationImage
    >>> image = ClassificationImage(np.ones((1, 32, 32)), ["yes"])
    >>> image.smoothed().shape
    (1, 32, 32)
    """

    z: Floats = field(repr=False)
    responses: list[str]
    p_value: float = np.nan
    labels: dict[str, Any] = field(default_factory=dict)

    def smoothed(self) -> Floats:
        """`z` after a slight blur, and still in standard errors."""
        # A Gaussian of SD s leaves white noise 1 / (2√π s) of its own.
        sd = max(_BLUR * max(self.z.shape[1:]), 0.7)
        return gaussian_filter(self.z, (0, sd, sd), mode="constant") * 2 * np.sqrt(np.pi) * sd


def classification_image(
    noise: ArrayLike,
    responses: ArrayLike,
    answers: ArrayLike,
    *,
    rng: np.random.Generator | None = None,
) -> ClassificationImage:
    """Average the noise by response, among trials with the same right answer.

    Parameters
    ----------
    noise : array, (trials, height, width)
        Each trial's noise alone, without the signal. It must be white, of one SD, and fresh on
        every trial.
    responses, answers : array of int, (trials,)
        What was answered and what was right, numbered from 0.
    rng : Generator
        For the permutation test. By default the result is the same on every call.

    Returns
    -------
    ClassificationImage

    Examples
    --------
    >>> import numpy as np
    >>> from idealview.analysis import classification_image
    >>> noise = np.random.default_rng(0).normal(size=(500, 8, 8))
    >>> said_yes = noise[:, 2, 5] > 0  # an observer who looks at one pixel
    >>> image = classification_image(noise, said_yes, np.arange(500) % 2)
    >>> np.argwhere(image.z[0] > 5), image.p_value
    (array([[2, 5]]), 0.001)
    """
    fields = np.asarray(noise, dtype=np.float32)
    said, right = np.asarray(responses, dtype=float), np.asarray(answers, dtype=float)
    if fields.ndim != 3 or not said.shape == right.shape == fields.shape[:1]:
        raise InputError(
            "Give noise as (trials, height, width), with one response and one answer for each "
            f"trial, not {fields.shape}, {said.shape} and {right.shape}."
        )
    if not (np.isfinite(fields).all() and fields.any()):
        raise InputError("The noise must be finite, and not all 0.")
    codes = np.append(said, right)
    if not (np.isfinite(codes).all() and (codes >= 0).all() and (codes % 1 == 0).all()):
        raise InputError("Responses and answers must be whole numbers from 0.")
    choices, truth = max(int(codes.max()) + 1, 2), right.astype(int)
    given = np.eye(choices)[said.astype(int)]
    weights = classification.response_weights(given, truth, np.arange(len(fields)))
    if not weights.any():
        raise InputError(
            "Each answer always drew the same response, so the noise explains nothing."
        )
    rng = rng or stream(0, "permutations")
    return ClassificationImage(
        classification.classification_images(fields, weights),
        numbered_responses(choices),
        classification.permutation_p(fields, weights, truth, rng=rng),
    )


def numbered_responses(choices: int) -> list[str]:
    return [str(number) for number in (range(choices) if choices > 2 else [1])]
