"""Wavelets against PyWavelets, and the measures of images against scikit-image."""

import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from support.imaging import Wavelet, shape_of, soft
from support.studies import IMAGING, listed

NAMES = ["haar", *(f"db{moments}" for moments in range(2, 9))]
# With A = I, the LASSO is soft thresholding of the coefficients.
DENOISING = """\
experiment = recovery
trials = 1
[problem]
delta = 1
levels = 2
[signal]
name = ellipses
[noise]
name = gaussian
sigma = 1
[operator]
name = identity
[solver]
name = lasso
lambda = 0.7
[recovery]
images = 1
"""


def shared_by(ranks):
    return f"--ranks_per_trial={ranks}"


def kept_trials(result):
    """Each point's wavelet, and its images."""
    keys = (result.setting(f"problem.{key}") for key in ("wavelet", "shape", "levels"))
    for row, (name, shape, levels) in enumerate(zip(*keys, strict=True)):
        wavelet = Wavelet(name, tuple(map(int, shape.split("x"))), int(levels))
        names = ("x", "back_projection", "estimate")
        yield wavelet, *(result.images[row, name].astype(float) for name in names)


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_lasso_thresholds_pywavelets_coefficients(study, ranks):
    words = [f"--problem.wavelet={listed(NAMES)}", "--problem.shape=64, 16x24, 8x12x16"]
    result = study(DENOISING, *words, shared_by(ranks), ranks=ranks)
    assert len(result) == 24
    for wavelet, _, y, estimate in kept_trials(result):
        expected = wavelet.synthesise(soft(wavelet.analyse(y), 0.7))
        np.testing.assert_allclose(estimate, expected, atol=2e-6, err_msg=wavelet.name)


@pytest.mark.parametrize("ranks", [1, 3])
def test_awkward_sides_are_padded_and_cropped(study, ranks):
    words = [f"--problem.wavelet={listed(NAMES)}", "--problem.shape=61, 13x22, 7x9x10"]
    steps = ["--solver.name=ista", "--solver.backtracking=false", "--solver.max_iterations=2"]
    result = study(DENOISING, *words, *steps, shared_by(ranks), ranks=ranks)
    for wavelet, _, y, estimate in kept_trials(result):
        c = soft(wavelet.analyse(y), 0.7)
        c = soft(c + wavelet.analyse(y - wavelet.synthesise(c)), 0.7)
        np.testing.assert_allclose(estimate, wavelet.synthesise(c), atol=2e-6, err_msg=wavelet.name)


def test_a_complex_image_matches_to_double_precision(study, replay):
    words = ["--problem.wavelet=db8", "--problem.shape=16x24", "--signal.complex=true"]
    trial = replay(study(DENOISING, *words), 0)
    wavelet = Wavelet("db8", (16, 24), 2)
    expected = wavelet.synthesise(soft(wavelet.analyse(trial.y), 0.7))
    np.testing.assert_allclose(trial.estimate, expected, atol=1e-11)


@pytest.mark.parametrize("ranks", [1, 3])
def test_sigma_s_is_the_weighted_tail_of_each_level(study, ranks):
    sparsities = [3, 5, 9]
    words = ["--problem.wavelet=haar, db4", "--problem.shape=61, 16x24, 13x22, 8x12x9"]
    words += ["--problem.sparsities=3x5x9", "--problem.levels=2", "--recovery.images=1"]
    result = study(IMAGING, *words, shared_by(ranks), ranks=ranks)
    for row, (wavelet, x, _, _) in enumerate(kept_trials(result)):
        c = wavelet.decompose(x, "symmetric")
        c += wavelet.analyse(x.ravel() - wavelet.synthesise(c))
        weighted = np.abs(c) * wavelet.weights(sparsities)
        tails = [np.sort(weighted[wavelet.level == i])[:-s] for i, s in enumerate(sparsities)]
        assert result.trials["sigma_s"][row] == pytest.approx(sum(map(sum, tails)), rel=1e-5)
        assert result.trials["signal_norm"][row] == pytest.approx(np.linalg.norm(x), rel=1e-6)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_signal_that_is_sparse_in_levels_has_its_counts(study, ranks):
    words = ["--problem.wavelet=haar, db3", "--problem.shape=64, 16x24, 8x12x16"]
    words += ["--problem.sparsities=3x5x9", "--problem.levels=2", "--recovery.images=1"]
    result = study(IMAGING, *words, "--signal.name=sparse_in_levels", shared_by(ranks), ranks=ranks)
    for wavelet, x, _, _ in kept_trials(result):
        assert list(np.bincount(wavelet.level[np.abs(wavelet.analyse(x)) > 1e-5])) == [3, 5, 9]
    assert result.trials["sigma_s"].max() < 1e-10


@pytest.mark.parametrize(("ranks", "peak"), [(1, ""), (3, ""), (1, "2.5")])
def test_psnr_and_ssim_match_scikit_image(study, ranks, peak):
    words = ["--problem.shape=8x40, 31x22, 9x12x10", "--signal.complex=false, true"]
    words += [f"--problem.peak={peak}", "--problem.levels=2", "--recovery.images=1"]
    result = study(IMAGING, *words, shared_by(ranks), ranks=ranks)
    for row, (wavelet, x, _, estimate) in enumerate(kept_trials(result)):
        pair = x.reshape(wavelet.shape), estimate.reshape(wavelet.shape)
        span = float(peak or np.ptp(x))
        for name, measure in (("psnr", peak_signal_noise_ratio), ("ssim", structural_similarity)):
            expected = measure(*pair, data_range=span)
            assert result.trials[name][row] == pytest.approx(expected, rel=1e-5)


def test_kept_images_are_the_trials_arrays(study, replay):
    result = study(IMAGING, "--trials=3", "--recovery.images=2", "--problem.shape=12x20")
    assert {row for row, _ in result.images} == {0, 1}
    trial = replay(result, 1)
    assert shape_of(trial) == (12, 20)
    back_projection = (trial.A.conj().T @ trial.y).real
    arrays = {"x": trial.x, "estimate": trial.estimate, "back_projection": back_projection}
    for name, expected in arrays.items():
        np.testing.assert_allclose(result.images[1, name], expected, atol=1e-6)
