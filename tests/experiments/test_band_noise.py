"""Band-pass noise, against its definition, a closed form and a dense covariance."""

import numpy as np
import pytest
from scipy.linalg import dft
from scipy.special import logsumexp, ndtri
from studies import NEAR, tables

import idealview as iv

NOISE = {"sd": 0.1, "band_cpd": [2, 4], "floor_sd": 0.02}


def spectrum(shape, deg_per_pixel, sd, band_cpd, floor_sd):
    """The expected power of each term of a unitary DFT."""
    cycles = np.meshgrid(
        *(np.minimum(np.arange(n), n - np.arange(n)) / n for n in shape), indexing="ij"
    )
    cpd = np.hypot(*cycles) / deg_per_pixel
    kept = (cpd >= band_cpd[0] - 1e-12) & (cpd < band_cpd[1] - 1e-12)
    return sd**2 * kept * kept.size / kept.sum() + floor_sd**2


def pictures(folder, shape, count=2, views=1):
    """Random ones, 2 deg wide."""
    images = np.random.default_rng(0).uniform(-1, 1, (count, views, *shape)).astype(np.float32)
    for number, each in enumerate(images):
        np.save(folder / f"{number}.npy", each)
    paths = [folder / f"{number}.npy" for number in range(count)]
    return images, {"kind": "files", "paths": paths, "size_deg": 2.0}


def test_the_noise_has_its_sd_and_lies_in_its_band_with_the_lower_edge_in(tmp_path):
    _, objects = pictures(tmp_path, (24, 24))
    frames = iv.simulation.draw_trials(
        tables(objects=objects, noise=NOISE), 4000, level=0, rng=0
    ).stimuli
    power = (np.abs(np.fft.fft2(frames[:, 0], norm="ortho")) ** 2).mean(axis=0)
    np.testing.assert_allclose(power, spectrum((24, 24), 2 / 24, **NOISE), rtol=0.1)
    assert power[0, 4] > 50 * power[0, 8]  # at exactly 2 and 4 cycles/deg
    assert frames.std() == pytest.approx(np.hypot(0.1, 0.02), rel=0.005)


@pytest.mark.parametrize("band_cpd", [[0, 1], [2, 4], [3, 6]])
@pytest.mark.parametrize("sd", [0, 0.1])
def test_two_signals_need_the_contrast_of_the_closed_form(tmp_path, band_cpd, sd):
    """d′² = Σ |T₁ − T₂|² ÷ S, and accuracy is Φ(d′/2)."""
    images, objects = pictures(tmp_path, (20, 24))
    noise = NOISE | {"band_cpd": band_cpd, "sd": sd}
    difference = np.fft.fft2(images[0, 0] - images[1, 0], norm="ortho")
    d_prime = np.sqrt(np.sum(np.abs(difference) ** 2 / spectrum((20, 24), 2 / 24, **noise)))
    table = iv.simulate(tables("snapshot", "ideal", objects=objects, noise=noise, trials=400_000))
    np.testing.assert_allclose(table.threshold**2, (2 * ndtri(0.75) / d_prime) ** 2, rtol=0.02)


def dense_scores(frames, templates, contrast, power):
    """Log likelihood ratios against a blank, from the covariance of each pixel with each other."""
    fourier = np.kron(*(dft(n, "sqrtn") for n in power.shape))
    precision = np.linalg.inv((fourier.conj().T * power.ravel() @ fourier).real)
    signals = contrast * templates.reshape(*templates.shape[:2], -1).astype(float)
    logs = np.einsum("tp,ovp->tov", frames.reshape(len(frames), -1) @ precision, signals)
    return logsumexp(
        logs - np.vecdot(signals @ precision, signals) / 2, axis=2, b=1 / signals.shape[1]
    )


@pytest.mark.parametrize(
    ("shape", "views", "shift"),
    [((9, 11), 2, 0), ((12, 10), 300, 0), ((8, 12), 2, 2), ((7, 9), 1, 1)],
)
@pytest.mark.parametrize("observer", ["snapshot", "virtual_view", "ideal"])
def test_prewhitening_is_the_likelihood_under_a_dense_covariance(
    tmp_path, shape, views, shift, observer
):
    images, objects = pictures(tmp_path, shape, 3, views)
    noise, pixel_deg = NOISE | {"band_cpd": [0.7, 1.9]}, 2 / shape[1]
    study = tables(objects=objects, noise=noise, image={"position_range_deg": shift * pixel_deg})
    if observer == "virtual_view":
        images = np.concatenate([images, images[..., ::-1]], axis=1)
    padded, places = np.pad(images, [(0,), (0,), (shift,), (shift,)]), range(-shift, shift + 1)
    templates = np.hstack([np.roll(padded, (y, x), (2, 3)) for y in places for x in places])
    trials = iv.simulation.draw_trials(study, 20, level=0.01, rng=0)
    expected = dense_scores(
        trials.stimuli[:, 0], templates, 0.01, spectrum(padded.shape[2:], pixel_deg, **noise)
    )
    np.testing.assert_allclose(
        iv.simulation.score(study, trials, observer=observer), expected, atol=2e-3
    )


def test_sparse_wires_are_prewhitened_too():
    study = tables(
        noise=NOISE | {"band_cpd": [1, 2]}, views={"learned": {"random": 100}}, image={"pixels": 20}
    )
    known, trials = (
        iv.simulation.knowledge(study),
        iv.simulation.draw_trials(study, 20, level=0.03, rng=0),
    )
    power = spectrum((20, 20), known.deg_per_pixel, **study["noise"])
    expected = dense_scores(trials.stimuli[:, 0], known.images, 0.03, power)
    np.testing.assert_allclose(iv.simulation.score(study, trials), expected, atol=2e-3)


class Prewhitener:
    def __init__(self, knowledge):
        self.whiten, self.templates = knowledge.whiten, knowledge.whiten(knowledge.images[:, 0])

    def score(self, stimuli):
        means = stimuli.contrast[:, None, None, None] * self.templates
        errors = self.whiten(stimuli.values)[:, None] - means
        return -(errors**2).sum(axis=(2, 3)) / (2 * stimuli.sd[:, None] ** 2)


def test_a_users_observer_that_prewhitens_is_the_snapshot_observer():
    study = tables(
        "snapshot", noise=NOISE | {"band_cpd": [0.5, 1.5]}, image={"pixels": 12}, trials=20_000
    )
    ours, theirs = iv.simulate(study, observer=Prewhitener).threshold
    assert theirs == pytest.approx(ours, rel=0.03)


def test_a_participant_with_one_channel_shows_it_as_a_critical_band():
    """It matches the learned views through a filter of 1 to 2 cycles/deg, and never prewhitens."""
    bands = [[0.25, 1], [1, 2], [2, 4]]
    design = {"sweep": {"noise.band_cpd": bands}, "design": {"interleave": ["noise.band_cpd"]}}
    study = tables(task={"trials": 150}, views={"learned": NEAR[:1]}, **design)
    session = iv.Session.start(study, participant="channel", out=None)
    first = session.ask()
    channel = spectrum((32, 32), first.deg_per_pixel, 1, [1, 2], 0) > 0
    views = np.fft.fft2(first.learned_views[:, 0])
    while trial := session.ask():
        errors = np.abs(np.fft.fft2(trial.frames[0]) - trial.level * views)[:, channel]
        session.tell((errors**2).sum(axis=1).argmin())
    assert np.count_nonzero(np.diff(session.trials["noise.band_cpd"] == "[1, 2]")) > 100
    found = iv.analyze(session)
    below, inside, above = found.thresholds.query("observer == 'participant'").threshold
    assert inside > 5 * max(below, above)
    assert found.equivalent_noise.empty


@pytest.mark.parametrize(
    ("noise", "message"),
    [
        ({"band_cpd": [4, 2]}, "a lower and a higher frequency"),
        ({"band_cpd": [2]}, "a lower and a higher frequency"),
        ({"band_cpd": [0.1, 0.2]}, "no frequency in .* steps of"),
        ({"band_cpd": [2, 20]}, "goes past .* raise image.pixels"),
        ({"band_cpd": [2, 4], "floor_sd": 0}, "noise.floor_sd"),
        ({"floor_sd": 0.03}, "noise.band_cpd: this is required"),
        ({"kind": "vertex", "band_cpd": [2, 4]}, 'band_cpd belongs to kind = "pixel"'),
        ({"band_cdp": [2, 4]}, "Did you mean 'band_cpd'"),
    ],
)
def test_a_band_that_cannot_be_is_refused(noise, message):
    with pytest.raises(iv.InputError, match=message):
        iv.simulate(tables(noise=noise))
