"""NOTEARS-MLP: one sigmoid network for each column, with gradients derived by hand."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch

# Rows are taken in chunks of about this many activations, which on a CPU stay in cache.
CHUNK = {"cpu": 120_000, "cuda": 50_000_000}


class MLP:
    """‖X - f(X)‖²/2n + λ2/2·‖weights‖², for gCastle's `MLPModel` with layers `widths`.

    With biases, the inputs are centred and each sigmoid(z) is computed as tanh(z/2)/2, which is
    sigmoid(z) - 1/2. The biases absorb both shifts, and the problem is far better conditioned.
    The vector holds each layer's weights as (column, output, input), then each layer's biases.
    """

    tolerance = 2e-5

    def __init__(
        self,
        columns: np.ndarray,
        widths: Sequence[int],
        bias: bool,
        lambda2: float,
        seed: int,
        device: torch.device,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self._n, p = columns.shape
        self._bias, self._device, self._dtype = bias, device, dtype
        columns = columns - bias * columns.mean(axis=0)
        rows = max(256, CHUNK[device.type] // (p * max(widths)))
        self._chunks = [
            torch.tensor(np.ascontiguousarray(chunk.T), dtype=dtype, device=device)
            for chunk in np.array_split(columns, -(-self._n // rows))
        ]
        self._input_squares = np.mean(columns**2, axis=0)
        self._shapes = [(p, out, into) for into, out in pairwise([p, *widths])]
        self._shapes += [(p, out, 1) for out in widths]
        self._sizes = [int(np.prod(shape)) for shape in self._shapes]
        self._layers, self.terms = len(widths), widths[0]
        fan_in = np.repeat([p, *widths[:-1]] * 2, self._sizes)
        is_weight = np.arange(len(fan_in)) < sum(self._sizes[: self._layers])
        self._ridge, self._movable = lambda2 * is_weight, is_weight | bias
        draws = np.random.default_rng(seed).uniform(-1, 1, len(fan_in))
        self.start = draws / np.sqrt(fan_in) * self._movable
        # gCastle's first layer is a difference of two clipped draws, and about half as large.
        self.start[: self._sizes[0]] /= 2 * np.resize(
            np.maximum(self._input_squares, 1) ** 0.5, self._sizes[0]
        )

    def split(self, vector: np.ndarray) -> list[np.ndarray]:
        """Views of each layer's weights, then of each layer's biases."""
        parts = np.split(vector, np.cumsum(self._sizes)[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes)]

    def loss(self, x: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        flat = torch.tensor(x, dtype=self._dtype, device=self._device)
        parts = [part.view(shape) for part, shape in zip(flat.split(self._sizes), self._shapes)]
        totals = sum(self._backpropagate(chunk, parts) for chunk in self._chunks)
        assert isinstance(totals, torch.Tensor)
        sums = totals.cpu().numpy().astype(float) / self._n
        p = len(self._input_squares)
        value = 0.5 * sums[:p].sum() + 0.5 * float(self._ridge @ x**2)
        return value, sums[p:] * self._movable + self._ridge * x, self._curvature(x)

    def _backpropagate(self, chunk: torch.Tensor, parts: list[torch.Tensor]) -> torch.Tensor:
        """Over these rows: each column's squared error, then the gradient of half their sum."""
        weights, biases = parts[: self._layers], parts[self._layers :]
        p, rows = chunk.shape
        z = torch.addmm(biases[0].view(-1, 1), weights[0].view(-1, p), chunk, beta=0.5, alpha=0.5)
        z, hidden = z.view(p, -1, rows), []
        for weight, bias in zip(weights[1:], biases[1:]):  # z is half of each pre-activation
            hidden.append(z.tanh_())
            offset = bias if self._bias else 0.5 * weight.sum(dim=2, keepdim=True)
            z = torch.baddbmm(offset, weight, hidden[-1], beta=0.5, alpha=0.25)
        delta = z.mul_(2).sub_(chunk[:, None])
        errors = delta.square().sum(dim=(1, 2))
        weight_slopes, bias_slopes = [], []
        for weight, activation in zip(weights[:0:-1], hidden[::-1]):
            bias_slopes.append(delta.sum(dim=2, keepdim=True))
            slope = 0.5 * torch.bmm(delta, activation.transpose(1, 2))
            weight_slopes.append(slope if self._bias else slope + 0.5 * bias_slopes[-1])
            back = 0.25 * weight.transpose(1, 2)
            delta = back * delta if back.shape[2] == 1 else torch.bmm(back, delta)
            torch.ops.aten.tanh_backward.grad_input(delta, activation, grad_input=delta)
        bias_slopes.append(delta.sum(dim=2))
        weight_slopes.append(delta.view(-1, rows) @ chunk.T)
        slopes = [*weight_slopes[::-1], *bias_slopes[::-1]]
        return torch.cat([errors, *(slope.reshape(-1) for slope in slopes)])

    def _curvature(self, x: np.ndarray) -> np.ndarray:
        """Gauss-Newton's diagonal, as if every sigmoid had a typical slope and spread."""
        curvature = np.empty(len(x))
        weights, parts = self.split(x)[: self._layers], self.split(curvature)
        reach = np.ones((len(self._input_squares), 1, 1))
        for layer in reversed(range(self._layers)):
            parts[layer][:] = reach * (0.05 if layer else self._input_squares)
            parts[self._layers + layer][:] = reach + 0.003
            if layer:
                reach = 0.03 * (weights[layer] ** 2 * reach).sum(axis=1)[:, :, None] + 0.001
        return curvature + self._ridge + 1e-12
