"""BM3D denoising of the back-projection, with solver.parameter as the noise's deviation.

It needs a real image, and `pip install bm3d`, whose licence is for non-commercial use only.
"""

import bm3d
import numpy as np
from scipy.sparse.linalg import LinearOperator

import phaseline


@phaseline.solver
def denoise(
    A: np.ndarray | LinearOperator, y: np.ndarray, shape: tuple[int, ...], parameter: float
) -> np.ndarray:
    """Assumes white normal noise on A'y, as with the operator identity."""
    if len(shape) != 2 or np.iscomplexobj(y):
        raise ValueError("BM3D needs real data, and a problem.shape of two sides")
    return bm3d.bm3d((A.T @ y).reshape(shape), sigma_psd=parameter)
