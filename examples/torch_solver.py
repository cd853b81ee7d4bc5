"""A PyTorch reconstruction network, with its pullback by autograd.

It back-projects y, and refines the image with a residual CNN. The weights come from the state dict
named on the command line, or else from a fixed seed: untrained, it shows only the wiring.
"""

import sys
from functools import cache

import numpy as np
import torch
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from torch import nn
from torch.autograd.function import FunctionCtx

import phaseline

WIDTH = 16

torch.set_num_threads(1)  # Phaseline starts a solver on every core.


class BackProjection(torch.autograd.Function):
    """x = A^H y, or its real part for a real signal. Either way, the pullback is g -> A g."""

    @staticmethod
    def forward(
        context: FunctionCtx, y: torch.Tensor, A: LinearOperator, complex_x: bool
    ) -> torch.Tensor:
        """The adjoint product."""
        context.A = A
        x = A.rmatvec(y.numpy(force=True))
        return torch.tensor(x if complex_x else x.real)

    @staticmethod
    def backward(context: FunctionCtx, g: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        """The forward product."""
        return torch.tensor(context.A.matvec(g.numpy(force=True))), None, None


@cache
def network(dimensions: int, channels: int) -> nn.Module:
    """The CNN for signals, images or volumes."""
    torch.manual_seed(0)
    convolution = (nn.Conv1d, nn.Conv2d, nn.Conv3d)[dimensions - 1]
    cnn = nn.Sequential(
        convolution(channels, WIDTH, 3, padding=1),
        nn.ReLU(),
        convolution(WIDTH, WIDTH, 3, padding=1),
        nn.ReLU(),
        convolution(WIDTH, channels, 3, padding=1),
    )
    if len(sys.argv) > 1:
        cnn.load_state_dict(torch.load(sys.argv[1], map_location="cpu", weights_only=True))
    return cnn.double().eval().requires_grad_(False)


@phaseline.solver
def reconstruct(
    A: np.ndarray | LinearOperator,
    y: np.ndarray,
    shape: tuple[int, ...],
    complex_x: bool = False,
    differentiate: bool = False,
) -> phaseline.Answer:
    """The network's image. Its real and imaginary parts are two channels."""
    measured = torch.tensor(y, requires_grad=differentiate)
    image = BackProjection.apply(measured, aslinearoperator(A), complex_x).reshape(shape)
    channels = torch.stack([image.real, image.imag] if complex_x else [image])
    channels = channels + network(len(shape), len(channels))(channels)
    x = torch.complex(*channels) if complex_x else channels[0]

    def pullback(g: np.ndarray) -> np.ndarray:
        return torch.autograd.grad(x, measured, torch.tensor(g))[0].numpy()

    return phaseline.Answer(x.numpy(force=True), pullback=pullback)
