"""Which Fourier and Walsh rows are measured, and a user's mask and k-space."""

import numpy as np
import pytest
import scipy.linalg
from numpy.fft import fftn, fftshift, ifftn, ifftshift
from support.arrays import normal
from support.results import read_solution
from support.studies import IMAGING, listed

MASKED = """\
[operator]
name = fourier
mask = arrays.h5
[data]
kspace = arrays.h5
[solver]
name = ista
lambda = 1e-14
backtracking = false
max_iterations = 1
"""
# What happens before the transform, and after it.
LAYOUTS = {
    "centred": (ifftshift, fftshift),
    "shifted": (np.asarray, fftshift),
    "plain": (np.asarray, np.asarray),
}
INVERSES = {ifftshift: fftshift, fftshift: ifftshift, np.asarray: np.asarray}
SPARSITIES = [4, 6, 10, 12]
SMALL = ["--problem.sparsities=4x6x10x12", "--problem.shape=16x32", "--solver.restarts=1"]


def sign_changes(rows):
    return np.count_nonzero(np.diff(np.sign(rows)), axis=-1)


def demand(operator, k, sparsities):
    """M(s, k), with bands and levels counted from 1."""
    levels = np.arange(1, len(sparsities) + 1)
    terms = sparsities * np.prod([2.0 ** -np.abs(band - levels) for band in k], axis=0)
    if operator == "fourier":
        terms = np.where(levels > max(k), terms * 4.0 ** (max(k) - levels), terms)
    return terms.sum()


def test_a_walsh_mask_is_in_order_of_sequency(study, replay, arrays, ini, tmp_path):
    mask = np.random.default_rng(1).random((8, 16)) < 0.3
    arrays(mask=mask * 1.0)
    words = ["--operator.name=walsh", "--operator.mask=arrays.h5", "--operator.pattern=uniform"]
    text = IMAGING.replace("shape = 32x32\ndelta = 0.4\n", "")
    trial = replay(study(ini(text), *words, cwd=tmp_path), 0)
    rows = trial.A.reshape(-1, 8, 16)
    found = zip(sign_changes(rows[:, :, 0]), sign_changes(rows[:, 0]), strict=True)
    assert sorted(found) == list(zip(*np.nonzero(mask), strict=True))
    sides = [scipy.linalg.hadamard(side) for side in mask.shape]
    walsh = np.kron(*(side[np.argsort(sign_changes(side))] for side in sides))
    np.testing.assert_allclose(trial.A, walsh[trial.rows] / np.sqrt(128))


@pytest.mark.parametrize(("operator", "ranks"), [("fourier", 1), ("walsh", 1), ("fourier", 3)])
def test_each_tile_gets_its_samples(study, replay, operator, ranks):
    words = [f"--operator.name={operator}", f"--ranks_per_trial={ranks}"]
    result = study(IMAGING, *SMALL, *words, ranks=ranks)
    trial, tiles = replay(result, 0, ranks=ranks), result.theory["tiles"]
    if operator == "walsh":
        rows = trial.A.reshape(-1, 16, 32)
        reaches = [sign_changes(rows[:, :, 0]) + 1, sign_changes(rows[:, 0]) + 1]
    else:  # A band of w frequencies runs from 1 - w/2 to w/2.
        places = zip(np.unravel_index(trial.rows, (16, 32)), (16, 32), strict=True)
        reaches = [np.where(k <= side // 2, 2 * k, 2 * (side - k) + 1) for k, side in places]
    bands = [
        np.searchsorted(side // np.array([8, 4, 2, 1]), reach)
        for side, reach in zip((16, 32), reaches, strict=True)
    ]
    counts = np.zeros((4, 4), int)
    np.add.at(counts, tuple(bands), 1)
    np.testing.assert_array_equal(counts[tiles["k1"] - 1, tiles["k2"] - 1], tiles["samples"])
    assert tiles["samples"].sum() == result.points["m"][0]
    assert tiles["size"].sum() == 512

    expected = [demand(operator, k, SPARSITIES) for k in zip(tiles["k1"], tiles["k2"], strict=True)]
    np.testing.assert_allclose(tiles["M"], expected)
    # One constant gives every tile its share, to within rounding, unless the tile is full.
    is_full = tiles["samples"] == tiles["size"]
    lowest, highest = ((tiles["samples"] + half) / tiles["M"] for half in (-0.5, 0.5))
    assert lowest.max() <= highest[~is_full].min() * (1 + 1e-9)


def test_the_formulas_of_levels(theory):
    bands = [f"--k{axis}={listed([1, 2, 4])}" for axis in (1, 2, 3)]
    rows = theory("levels", "--shape=32x32x32", "--sparsities=4x6x10x12", *bands)
    assert len(rows) == 27
    s = np.array(SPARSITIES)
    masses = s * (s.sum() / s)  # s_l w_l^2
    for row in rows:
        k = [row[f"k{axis}"] for axis in (1, 2, 3)]
        for operator in ("fourier", "walsh"):
            assert row[f"M_{operator}"] == pytest.approx(demand(operator, k, s))
        assert row["alpha"] == pytest.approx(masses.sum() / masses.min())
        assert row["beta"] == pytest.approx(masses.sum())


def test_a_variable_density_favours_low_frequencies(study, replay):
    result = study(IMAGING, "--operator.pattern=variable_density", "--problem.delta=0.2")
    chosen = np.isin(np.arange(1024), replay(result, 0).rows).reshape(32, 32)
    radius = np.hypot(*np.meshgrid(*[np.fft.fftfreq(32, 1 / 32)] * 2))
    assert chosen.sum() == 205
    assert chosen[radius < 4].all()
    assert chosen[(radius > 6) & (radius < 10)].mean() > 2 * chosen[radius > 14].mean() > 0


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("shape", "ranks"), [((9, 14), 1), ((6, 5, 7), 3)])
def test_kspace_in_each_layout(cli, ini, arrays, output, layout, shape, ranks):
    random = np.random.default_rng(1)
    before, after = LAYOUTS[layout]
    mask = random.random(shape) < 0.5
    stack = [after(fftn(before(x), norm="ortho")) for x in normal(random, (2, *shape), complex)]
    arrays(mask=mask * 1.0, kspace=stack)  # What lies off the mask must be ignored.
    words = [f"--output={output}", f"--operator.layout={layout}"]
    cli("solve", ini(MASKED), *words, ranks=ranks)
    for kspace, estimate in zip(stack, read_solution(output).estimate, strict=True):
        zero_filled = INVERSES[before](ifftn(INVERSES[after](mask * kspace), norm="ortho"))
        np.testing.assert_allclose(estimate, zero_filled.ravel(), atol=1e-12)
