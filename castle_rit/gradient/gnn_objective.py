"""DAG-GNN's augmented Lagrangian: the autoencoder's loss, h, and the optional penalties."""

import numpy as np
import torch
from torch import Tensor

from castle_rit.gradient.gnn import Autoencoder, GNNSettings
from castle_rit.gradient.problem import Problem


class DeviceAcyclicity:
    """The problem's `Acyclicity` in torch, so that the weights need not leave their device.

    In float64, since h is the small difference between a trace and d.
    """

    def __init__(self, problem: Problem, device: torch.device) -> None:
        def moved(array: object) -> Tensor:
            return torch.tensor(array, dtype=torch.float64, device=device)

        host, d = problem.acyclicity, int(problem.groups.max()) + 1
        self._base = moved(np.eye(d) + (0 if host.required is None else host.required / d))
        self._members = None if d == len(problem.groups) else moved(np.eye(d)[problem.groups])
        self._share = moved(1 / host.divisor)

    def __call__(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """h, and half of its gradient in `weights`."""
        members, d = self._members, len(self._base)
        weights = weights.double()
        squares = weights * weights
        if members is not None:
            squares = members.T @ squares @ members * self._share
        step = torch.add(self._base, squares, alpha=1 / d)
        slope = torch.linalg.matrix_power(step, d - 1).T
        h = (step * slope).sum().sub_(d)
        if members is not None:
            slope = members @ (slope * self._share) @ members.T
        return h, weights * slope


class Lagrangian:
    def __init__(self, model: Autoencoder, problem: Problem, settings: GNNSettings) -> None:
        self._model, self._settings = model, settings
        self._acyclicity = DeviceAcyclicity(problem, model.vector.device)

    def __call__(self, batch: Tensor, rho: float, alpha: float) -> Tensor:
        """The value on a (p, rows) batch. The gradient is left in the model's."""
        model, settings = self._model, self._settings
        weights = model.weights()
        loss, slope = model.loss(weights, batch)
        h, half_slope = self._acyclicity(weights)
        value, pull = _augmented(h, rho, alpha)
        value += loss
        slope.addcmul_(half_slope, pull, value=2)
        if settings.tau_a:
            value += settings.tau_a * weights.abs().sum()
            slope.add_(weights.sign(), alpha=settings.tau_a)
        if settings.use_a_connect_loss:
            p, z = len(weights), model.values["gap"]
            gap = p * (2 * settings.graph_threshold + z * z) - 2 * weights.abs().sum()
            penalty, pull = _augmented(gap, rho, alpha)
            value += penalty
            slope.addcmul_(weights.sign(), pull, value=-2)
            torch.mul(z, 2 * p * pull, out=model.slopes["gap"])
        if settings.use_a_positiver_loss:
            z = model.values["positive"]
            penalty, pull = _augmented((z * z - weights).sum(), 0.1 * rho, 0.1 * alpha)
            value += penalty
            slope -= pull
            torch.mul(z, 2 * pull, out=model.slopes["positive"])
        model.set_weights_gradient(slope)
        return value


def _augmented(gap: Tensor, rho: float, alpha: float) -> tuple[Tensor, Tensor]:
    """ρ/2·gap² + α·gap, and its derivative."""
    pull = (gap * rho).add_(alpha)
    return pull.sub(gap, alpha=rho / 2).mul_(gap), pull
