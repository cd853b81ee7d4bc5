"""Makes the arrays of solve/denoise_signal.ini and solve/denoise_image.ini."""

from pathlib import Path

import numpy as np
from scipy.signal import convolve

import phaseline


def main() -> None:
    """Leaves files that are already there as they are."""
    folder = Path(__file__).resolve().parents[2] / "results" / "denoise"
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(1)
    t = np.linspace(-1, 1, 40)
    pulses = [np.sin(9 * t) * np.exp(-4 * t**2), np.sin(12 * (t + 1) ** 2) * np.exp(-3 * t**2)]
    u, v = np.ogrid[-4:5, -4:5]
    marks = [abs(np.hypot(u, v) - 3.5) < 0.6, abs(u) == abs(v), u * v == 0]
    for name, atoms, shape, rate in [
        ("signal", pulses, (3000,), 0.006),
        ("image", marks, (120, 150), 0.002),
    ]:
        clean = sum(
            convolve(random.uniform(1, 2, shape) * (random.random(shape) < rate), atom)
            / np.linalg.norm(atom)
            for atom in np.array(atoms, float)
        )
        noisy = clean + 0.1 * random.standard_normal(np.shape(clean))
        if not (output := folder / f"{name}.h5").exists():
            phaseline.save_arrays(output, y=noisy[None])


if __name__ == "__main__":
    main()
