"""Momentum ascent on FIRENET with Haar wavelets, by PyTorch's autograd, in double precision."""

import math

import numpy as np
import torch
from imaging_peers import level_weights

torch.set_num_threads(1)


class Linear(torch.autograd.Function):
    """A map whose pullback is its adjoint, which is far faster than tracing its slices."""

    @staticmethod
    def forward(context, x, apply, adjoint):
        context.adjoint = adjoint
        return apply(x)

    @staticmethod
    def backward(context, g):
        return context.adjoint(g), None, None


def mixed(a, b, c, d):
    top, bottom, left, right = a + b, c + d, a - b, c - d
    return top + bottom, left + right, top - bottom, left - right


def quarters(x):
    half = len(x) // 2
    return x[:half, :half], x[:half, half:], x[half:, :half], x[half:, half:]


def interleaved(x):
    return x[::2, ::2], x[::2, 1::2], x[1::2, ::2], x[1::2, 1::2]


def haar(x, sides, source, target):
    x = x.clone()
    for side in sides:
        corner = x[:side, :side]
        for place, part in zip(target(corner), mixed(*source(corner)), strict=True):
            torch.mul(part, 0.5, out=place)
    return x


class Firenet:
    def __init__(self, mask, weight, restarts, inner):
        self.shape, self.rows = mask.shape, torch.tensor(np.flatnonzero(mask))
        self.thresholds = torch.tensor(weight * level_weights(mask))
        self.restarts, self.inner = restarts, inner
        self.sides = [2**power for power in range(4, len(mask).bit_length())]

    def analyse(self, x):
        return haar(x, self.sides[::-1], interleaved, quarters)

    def synthesise(self, c):
        return haar(c, self.sides, quarters, interleaved)

    def measure(self, x):
        return torch.fft.fft2(x, norm="ortho").ravel()[self.rows]

    def forward(self, c):
        return self.measure(self.synthesise(c))

    def adjoint(self, u):
        full = u.new_zeros(math.prod(self.shape)).index_copy_(0, self.rows, u)
        return self.analyse(torch.fft.ifft2(full.view(self.shape), norm="ortho"))

    def soft(self, x):
        squares = (x * x.conj()).real.clamp(min=self.thresholds**2)
        return x * (1 - self.thresholds * squares.rsqrt())

    def __call__(self, y):
        c = y.new_zeros(self.shape)
        accuracy = size = torch.linalg.vector_norm(y)
        for _ in range(self.restarts):
            accuracy = (1e-9 * size + accuracy) / math.e
            scale = self.inner * accuracy / 2
            x, b, u, total = c * (1 / scale), y / scale, 0, 0
            for step in range(self.inner):
                before = x
                x = self.soft(x - Linear.apply(u, self.adjoint, self.forward) if step else x)
                total = total + x
                if step + 1 < self.inner:
                    u = u + Linear.apply(2 * x - before, self.forward, self.adjoint) - b
                    u = u / torch.linalg.vector_norm(u).clamp(min=1)
            c = total * (scale / self.inner)
        return Linear.apply(c, self.synthesise, self.analyse)


def ascent(network, x, start):
    """Yields the perturbation after each step, with the paper's constants."""
    y = network.measure(torch.tensor(x))
    clean, r, velocity = network(y), torch.tensor(start, requires_grad=True), 0
    while True:
        change = torch.view_as_real(network(y + network.measure(r)) - clean)
        (slope,) = torch.autograd.grad(change.square().sum() / 2, r)
        with torch.no_grad():
            velocity = 0.9 * velocity + 0.01 * (slope - 0.01 * r)
            r += velocity
        yield r.detach().numpy().copy()
