"""Makes the arrays of solve/kspace.ini: a scan of some discs that skips most lines of k-space."""

from pathlib import Path

import numpy as np

import phaseline


def main() -> None:
    """Leaves a file that is already there as it is."""
    output = Path(__file__).resolve().parents[2] / "results" / "kspace_arrays.h5"
    if output.exists():
        return
    random = np.random.default_rng(1)
    y, x = np.ogrid[-1:1:200j, -1:1:180j]
    discs = [
        (0, 0, 0.85, 0.5),
        (-0.3, -0.3, 0.25, 0.5),
        (0.35, 0.1, 0.3, -0.3),
        (0, 0.6, 0.08, 0.4),
    ]
    image = sum(value * (np.hypot(x - u, y - v) < radius) for u, v, radius, value in discs)
    full = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(image * np.exp(1j * x * y)), norm="ortho"))
    mask = np.broadcast_to(random.random(y.shape) < 0.13 / (np.abs(y) + 0.01), full.shape)
    output.parent.mkdir(exist_ok=True)
    phaseline.save_arrays(output, mask=mask, kspace=full * mask)


if __name__ == "__main__":
    main()
