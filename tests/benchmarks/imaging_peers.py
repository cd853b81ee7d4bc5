"""Other ways to reconstruct an image from k-space, each on one thread."""

import subprocess

import numpy as np
import pywt
import scipy.fft
from harness import timed


def bart_fista(folder, kspace, weight, iterations):
    """The seconds and the image. A run of one iteration measures its start, which is left out."""
    for name, values in (("kspace", kspace), ("coil", np.ones_like(kspace))):
        (folder / f"{name}.hdr").write_text("# Dimensions\n{} {} 1 1\n".format(*kspace.shape))
        values.T.astype(np.complex64).tofile(folder / f"{name}.cfl")

    def run(count):
        # No cycle spinning, no rescaling of the data, and the step 1/|A|^2.
        words = f"bart pics -l1 -n -w 1 -s 1 -r {weight} -i {count} kspace coil image"
        subprocess.run(words.split(), cwd=folder, check=True, capture_output=True)

    seconds = -timed(run, 1)[0] + timed(run, iterations)[0]
    image = np.fromfile(folder / "image.cfl", np.complex64).reshape(kspace.shape, order="F")
    return seconds * iterations / (iterations - 1), image


def sigpy_fista(kspace, mask, weight, iterations):
    """The median seconds and the image: in single precision, compiled, and with a known step."""
    import sigpy  # noqa: PLC0415 (slow to import, and only this benchmark needs it)

    A = sigpy.linop.Multiply(mask.shape, mask.astype(np.float32)) * sigpy.linop.FFT(mask.shape)
    W = sigpy.linop.Wavelet(mask.shape, wave_name="db2", level=levels_of(mask))
    penalty = sigpy.prox.UnitaryTransform(sigpy.prox.L1Reg(W.oshape, weight), W)

    def run(count):
        options = {"proxg": penalty, "alpha": 1, "max_iter": count, "show_pbar": False}
        return sigpy.app.LinearLeastSquares(A, kspace.astype(np.complex64), **options).run()

    run(1)
    return sorted((timed(run, iterations) for _ in range(3)), key=lambda pair: pair[0])[1]


def levels_of(mask):
    return len(mask).bit_length() - 4


def level_weights(mask):
    """For the default sparsities, laid out as the coefficients are."""
    sparsities = np.array([64, *(192 << level for level in range(levels_of(mask)))])
    weights = np.empty(mask.shape)
    for level, own in reversed(list(enumerate(sparsities))):
        weights[: 8 << level, : 8 << level] = np.sqrt(sparsities.sum() / own)
    return weights


def numpy_firenet(y, mask, weight, restarts, inner):
    """With Haar wavelets, and in place wherever NumPy allows."""
    rows, thresholds = np.flatnonzero(mask), weight * level_weights(mask)
    options = {"wavelet": "haar", "mode": "periodization"}
    c, slices = pywt.coeffs_to_array(
        pywt.wavedec2(np.zeros(mask.shape, complex), level=levels_of(mask), **options)
    )

    def image(c):
        return pywt.waverec2(pywt.array_to_coeffs(c, slices, "wavedec2"), **options)

    def adjoint(u):
        full = np.zeros(mask.shape, complex)
        full.ravel()[rows] = u
        x = scipy.fft.ifft2(full, norm="ortho", overwrite_x=True)
        return pywt.coeffs_to_array(pywt.wavedec2(x, level=levels_of(mask), **options))[0]

    accuracy = size = np.linalg.norm(y)
    for _ in range(restarts):
        accuracy = (1e-9 * size + accuracy) / np.e
        scale = inner * accuracy / 2
        x, b, u, total = c / scale, y / scale, 0, 0
        for step in range(inner):
            before, x = x, x - adjoint(u) if step else x.copy()
            x *= 1 - thresholds / np.maximum(np.abs(x), thresholds)
            total += x
            if step + 1 < inner:
                ahead = image(2 * x - before)
                u = u + scipy.fft.fft2(ahead, norm="ortho", overwrite_x=True).ravel()[rows] - b
                u /= max(1, np.linalg.norm(u))
        c = total * (scale / inner)
    return image(c)
