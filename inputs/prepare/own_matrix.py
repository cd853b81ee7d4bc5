"""Makes the arrays of own_matrix.ini: a cosine series that is sampled at random times."""

from pathlib import Path

import numpy as np

import phaseline


def main() -> None:
    """Leaves a file that is already there as it is."""
    output = Path(__file__).resolve().parents[2] / "results" / "own_matrix_arrays.h5"
    if output.exists():
        return
    random = np.random.default_rng(1)
    matrix = np.cos(np.pi * np.outer(random.random(120), np.arange(300)))
    matrix /= np.linalg.norm(matrix, axis=0)
    x = np.zeros(300)
    x[random.choice(300, 10, replace=False)] = random.standard_normal(10)
    output.parent.mkdir(exist_ok=True)
    phaseline.save_arrays(output, A=matrix, x=x, y=matrix @ x + 0.01 * random.standard_normal(120))


if __name__ == "__main__":
    main()
