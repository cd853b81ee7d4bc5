"""Links, the operators for images, and wavelet shrinkage, against NumPy, SciPy and PyWavelets."""

import numpy as np
import pytest
import pywt
from scipy import ndimage
from support.priors import GENERATIVE

SHAPE = (12, 18)
IMAGE = """\
experiment = recovery
trials = 1
[problem]
shape = 12x18
[signal]
name = ellipses
[solver]
name = fista
max_iterations = 1
"""
LINKS = {"magnitude": np.abs, "sign": np.sign, "clip": lambda u: np.clip(u, -0.02, 0.05)}


@pytest.fixture
def measure(study, replay):
    def run(name, m, *words):
        instance = replay(study(IMAGE, f"--operator.name={name}", f"--problem.m={m}", *words), 0)
        np.testing.assert_allclose(instance.A @ instance.x, instance.y, atol=1e-12)
        return instance

    return run


def matrix_of(function):
    return np.array([function(unit.reshape(SHAPE)).ravel() for unit in np.eye(216)]).T


def test_blur(measure):
    expected = matrix_of(lambda x: ndimage.gaussian_filter(x, 1.5, mode="wrap", truncate=10))
    np.testing.assert_allclose(measure("blur", 216, "--operator.width=1.5").A, expected, atol=1e-12)


def test_downsampling(measure):
    expected = matrix_of(lambda x: x.reshape(4, 3, 6, 3).mean(axis=(1, 3)))
    actual = measure("downsampling", 24, "--operator.factor=3").A
    np.testing.assert_allclose(actual, expected, atol=1e-12)


def test_inpainting(measure, arrays):
    scattered = measure("inpainting", 50)
    assert len(set(scattered.rows)) == 50
    np.testing.assert_array_equal(scattered.A, np.eye(216)[scattered.rows])
    mask = np.ones(SHAPE)
    mask[4:8, 6:12] = 0
    expected = np.eye(216)[mask.ravel() == 1]
    np.testing.assert_array_equal(measure("inpainting", 192, "--operator.hole=middle").A, expected)
    own = measure("inpainting", 192, f"--operator.mask={arrays(mask=mask)}")
    np.testing.assert_array_equal(own.A, expected)


def test_coded_diffraction(measure):
    A = measure("coded_diffraction", 3 * 216).A * np.sqrt(3 * 216)
    masks = A[:3]  # the rows of frequency zero
    np.testing.assert_allclose(masks**4, 1, atol=1e-12)
    assert len(np.unique(masks.round(), axis=0)) == 3
    assert len(np.unique(masks.round())) == 4
    waves, dft = A.reshape(216, 3, 216) / masks, matrix_of(np.fft.fft2)
    frequencies = abs(waves[:, 0] @ dft.conj().T).argmax(axis=1)
    assert len(set(frequencies)) == 216
    np.testing.assert_allclose(waves - dft[frequencies, None], 0, atol=1e-11)


@pytest.mark.parametrize("link", LINKS)
def test_a_link_comes_before_or_after_the_noise(study, replay, link):
    words = ["--noise.name=gaussian", "--noise.sigma=0.03", "--trials=1"]
    words += ["--solver.name=latent_adam", "--solver.steps=1"]
    linear = replay(study(GENERATIVE, *words), 0)
    u = linear.A @ linear.x
    words += [f"--link.name={link}", *["--link.low=-0.02", "--link.high=0.05"] * (link == "clip")]
    result = study(GENERATIVE, *words, "--link.after_noise=false, true")
    np.testing.assert_allclose(replay(result, 0).y, LINKS[link](u) + linear.y - u, atol=1e-12)
    np.testing.assert_allclose(replay(result, 1).y, LINKS[link](linear.y), atol=1e-12)


@pytest.mark.parametrize("wavelet", ["haar", "db3"])
def test_wavelet_shrinkage(study, replay, wavelet):
    text = IMAGE.replace("fista\nmax_iterations = 1", "wavelet_shrinkage")
    words = "--operator.name=identity --problem.shape=32x32 --problem.m=1024 --problem.levels=2"
    words += f" --problem.wavelet={wavelet} --noise.name=gaussian --noise.sigma=0.05"
    instance = replay(study(text, *words.split()), 0)
    coarse, *details = pywt.wavedec2(instance.y.reshape(32, 32), wavelet, "periodization", 2)
    threshold = 0.05 * np.sqrt(2 * np.log(1024))
    shrunk = [tuple(pywt.threshold(band, threshold) for band in level) for level in details]
    expected = pywt.waverec2([coarse, *shrunk], wavelet, "periodization")
    np.testing.assert_allclose(instance.estimate, expected.ravel(), atol=1e-10)
