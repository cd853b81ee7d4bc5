"""Recovery with a generator in PyTorch: single precision, on one thread."""

import h5py
import torch
from torch.nn import functional

torch.set_num_threads(1)
torch.set_flush_denormal(True)


def single(array):
    return torch.as_tensor(array, dtype=torch.float32).contiguous()


class Instance:
    """A replayed trial of phase retrieval with a random generator of two layers."""

    def __init__(self, replay, seed):
        names = ("weights_0", "weights_1", "A", "x", "y")
        self.first, self.second, self.A, self.x, self.y = (single(replay[name]) for name in names)
        random = torch.Generator().manual_seed(seed)
        self.start = torch.randn(self.first.shape[1], generator=random)

    def generate(self, z):
        return (self.second @ (self.first @ z).relu_()).relu_()

    def loss(self, z):
        return functional.mse_loss((self.A @ self.generate(z)).abs(), self.y, reduction="sum") / 2

    def gradients(self, count):
        z = self.start.clone().requires_grad_()
        for _ in range(count):
            torch.autograd.grad(self.loss(z), z)

    def descend(self, rate, steps, error=None):
        """Descent with negation. Returns the steps that reach `error`, or None."""
        z = self.start
        for step in range(steps):
            if error is not None and (self.generate(z) - self.x).norm() <= error * self.x.norm():
                return step
            both = z.detach().requires_grad_(), z.neg().requires_grad_()
            loss, z = min(((self.loss(w), w) for w in both), key=lambda pair: pair[0].item())
            z = z.detach().sub(torch.autograd.grad(loss, z)[0], alpha=rate)
        return None


def recover_images(model, A, y, restarts, steps, rate, beta):
    """Bora's method on all images and starts at once. Returns each image's least objective."""
    with h5py.File(model) as file:
        groups = [file[f"layers/{i}"] for i in range(file.attrs["used_layers"])]
        layers = [(single(group["weight"][:]), single(group["bias"][:])) for group in groups]
    A, y = single(A), single(y)[:, None]
    torch.manual_seed(0)
    z = torch.randn(len(y), restarts, layers[0][0].shape[1], requires_grad=True)
    optimizer = torch.optim.Adam([z], lr=rate, fused=True)
    least = torch.full(z.shape[:2], torch.inf)
    for _ in range(steps):
        hidden = z
        for layer in layers[:-1]:
            hidden = functional.softplus(functional.linear(hidden, *layer))
        x = functional.linear(hidden, *layers[-1]).sigmoid_()
        values = ((functional.linear(x, A) - y).square().sum(2) + beta * z.square().sum(2)) / 2
        least = torch.minimum(least, values.detach())
        optimizer.zero_grad()
        values.sum().backward()
        optimizer.step()
    return least.amin(1).numpy()
