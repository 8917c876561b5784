"""Classification images: the noise that goes with each response (Ahumada 1996; Murray 2011)."""

import math

import numpy as np

from idealview.arrays import Floats, Ints, batches

PERMUTATIONS = 999
_IMAGE_SIDE = 64
_TEST_SIDE = 24


def binned(fields: Floats, side: int = _IMAGE_SIDE) -> Floats:
    """Means over square blocks, so that fields (n, height, width) span at most `side` of them."""
    block = math.ceil(max(fields.shape[1:]) / side)
    for axis in (1, 2) if block > 1 else ():
        starts = np.arange(0, fields.shape[axis], block)
        fields = np.add.reduceat(fields, starts, axis) / np.float32(block)
    return fields


def response_weights(probabilities: Floats, answers: Ints, stimuli: Ints) -> Floats:
    """Each stimulus's weight in each image, (stimuli, images), from responses (trials, choices).

    It is how much more a response was given than to other stimuli of the same true answer. With
    two choices the images are each other's negative, so only that of response 1 is kept.
    """
    probabilities = probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities
    weights = np.zeros((stimuli.max() + 1, probabilities.shape[1]))
    for answer in np.unique(answers):
        rows = answers == answer
        np.add.at(weights, stimuli[rows], probabilities[rows] - probabilities[rows].mean(axis=0))
    return weights


def classification_images(noise: Floats, weights: Floats) -> Floats:
    """(images, height, width) from noise (stimuli, height, width), in standard errors.

    Each pixel is standard normal if the responses have nothing to do with the noise.
    """
    errors = np.linalg.norm(weights, axis=0) * np.sqrt(np.mean(noise**2))
    scaled = np.divide(weights, errors, out=np.zeros_like(weights), where=errors > 1e-9)
    return np.tensordot(scaled.T.astype(np.float32), noise, 1)


def permutation_p(
    noise: Floats, weights: Floats, answers: Ints, *, rng: np.random.Generator
) -> float:
    """The chance of images with this much energy, had the noise no bearing on the responses.

    The noise fields of stimuli with one true answer are then exchangeable, under a staircase too.
    """
    coarse = binned(noise, _TEST_SIDE).reshape(len(noise), -1)
    columns, order = weights.T.astype(np.float32), np.arange(len(noise))
    energies = []
    for part in batches(PERMUTATIONS + 1, 2**22 // (len(columns) * max(coarse.shape))):
        orders = np.tile(order, (part.stop - part.start, 1))
        for answer in np.unique(answers):
            orders[:, answers == answer] = rng.permuted(orders[:, answers == answer], axis=1)
        if part.start == 0:
            orders[0] = order
        images = columns[:, orders].reshape(-1, len(noise)) @ coarse
        energies.append(np.vecdot(images, images).reshape(len(columns), -1).sum(axis=0))
    energy = np.concatenate(energies)
    return float(np.mean(energy >= energy[0] * (1 - 1e-5)))
