"""A stored RealNVP for images, in PyTorch: single precision, on one thread."""

import math

import h5py
import numpy as np
import torch
from torch import nn
from torch.nn import functional

torch.set_num_threads(1)
torch.set_flush_denormal(True)


def parameter(array):
    tensor = torch.as_tensor(np.ascontiguousarray(array), dtype=torch.float32)
    return nn.Parameter(tensor.to(memory_format=torch.channels_last) if array.ndim == 4 else tensor)


class Coupling(nn.Module):
    """It takes the pixels in the `order` of the coupling before it, and leaves them in its own."""

    def __init__(self, file, number, order):
        super().__init__()
        layers = [file[f"layers/{4 * number + i}"] for i in range(4)]
        weights, biases = ([layer[name][:] for layer in layers] for name in ("weight", "bias"))
        self.rows, self.columns = map(int, layers[1]["wiring"][2:])
        side = math.isqrt(len(order) // (self.rows * self.columns))
        blocks = np.arange(len(order)).reshape(self.rows, side, self.columns, side).swapaxes(1, 2)
        row, column = np.indices((side, side)) // (side // 2)
        reads = [row + column, row, column][number // 2 % 3] % 2 == number % 2
        self.order = np.concatenate([blocks[:, :, reads].ravel(), blocks[:, :, ~reads].ravel()])
        self.places = torch.as_tensor(np.argsort(order)[self.order])
        hidden = len(biases[1])
        self.log_scale = parameter(weights[0][self.order, 0])
        self.shift = parameter(biases[0][self.order])
        self.first = parameter(weights[1].reshape(hidden, 3, 3, -1).transpose(0, 3, 1, 2))
        self.second = parameter(weights[2][:, :, None, None])
        self.first_bias, self.second_bias = parameter(biases[1]), parameter(biases[2])
        # The last layer is a transposed convolution, with a bias for each place in its window.
        self.last = parameter(
            weights[3].reshape(3, 3, -1, hidden)[::-1, ::-1].transpose(2, 3, 0, 1)
        )
        self.last_bias = parameter(biases[3].reshape(3, 3, -1)[::-1, ::-1].reshape(9, -1))
        ones = torch.ones(1, 1, self.rows, self.columns)
        self.inside = functional.unfold(ones, 3, padding=1)[0].T.contiguous()

    def forward(self, x):
        x = torch.addcmul(self.shift, x.index_select(1, self.places), self.log_scale.exp())
        read, changed = x.chunk(2, dim=1)
        h = read.reshape(len(x), self.rows, self.columns, -1).permute(0, 3, 1, 2)
        h = functional.conv2d(h, self.first, self.first_bias, padding=1).relu_()
        h = functional.conv2d(h, self.second, self.second_bias).relu_()
        h = functional.conv2d(h, self.last, padding=1).permute(0, 2, 3, 1).reshape(len(x), -1)
        raw, shift = (h + (self.inside @ self.last_bias).ravel()).view(len(x), -1, 2).unbind(2)
        s = 2 * torch.tanh(raw / 2)
        y = torch.cat([read, torch.addcmul(shift, changed, s.exp())], dim=1)
        return y, s.sum(1) + self.log_scale.sum()


class Flow(nn.Module):
    """Calling it gives -log p(x) for each row."""

    def __init__(self, path, margin=0.05):
        super().__init__()
        self.margin = margin
        self.couplings = nn.ModuleList()
        with h5py.File(path) as file:
            order = np.arange(len(file["mean"]))
            for number in range(file.attrs["used_layers"] // 4):
                self.couplings.append(Coupling(file, number, order))
                order = self.couplings[-1].order

    def forward(self, x):
        # Beyond half of the margin, the logit goes on as a straight line.
        span = 1 - 2 * self.margin
        inner = self.margin + span * x
        held = inner.clamp(self.margin / 2, 1 - self.margin / 2)
        steepness = (held * (1 - held)).reciprocal()
        z = torch.addcmul(held.logit(), inner - held, steepness)
        volume = (span * steepness).log().sum(1)
        for coupling in self.couplings:
            z, change = coupling(z)
            volume = volume + change
        return (z.square().sum(1) + z.shape[1] * math.log(2 * math.pi)) / 2 - volume


def trainer(path, images, batch):
    """A function that takes so many steps of Adam, on batches that are made beforehand."""
    flow = Flow(path)
    optimizer = torch.optim.Adam(flow.parameters(), lr=1e-4, fused=True)
    x = torch.as_tensor(images, dtype=torch.float32).flatten(1)
    batches = (x + (torch.rand_like(x) - 0.5) / 255).split(batch)

    def run(steps):
        for step in range(steps):
            optimizer.zero_grad()
            flow(batches[step % len(batches)]).mean().backward()
            nn.utils.clip_grad_norm_(flow.parameters(), 1, foreach=True)
            optimizer.step()

    return run


class Denoiser:
    """MAP over pixels for white noise, with each row of y a problem of its own."""

    def __init__(self, path, sigma, beta):
        self.flow, self.sigma, self.beta = Flow(path).requires_grad_(False), sigma, beta

    def objective(self, x, y):
        x, y = (torch.as_tensor(rows, dtype=torch.float32) for rows in (x, y))
        return (y - x).square().sum(1) / (2 * self.sigma**2) + self.beta * self.flow(x)

    def solve(self, y, steps, rate):
        """The least objective of each row, by Adam with a cosine schedule."""
        y = torch.as_tensor(y, dtype=torch.float32)
        x = y.clamp(0, 1).requires_grad_()
        optimizer = torch.optim.Adam([x], lr=rate, fused=True)
        least = torch.full((len(y),), torch.inf)
        for step in range(steps):
            optimizer.param_groups[0]["lr"] = rate * (1 + math.cos(math.pi * step / steps)) / 2
            values = self.objective(x, y)
            least = torch.minimum(least, values.detach())
            optimizer.zero_grad()
            values.sum().backward()
            optimizer.step()
        return least.numpy()
