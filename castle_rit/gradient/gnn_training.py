"""Trains DAG-GNN by minibatch descent inside the dual ascent."""

from math import inf, isfinite, log10

import numpy as np
import torch

from castle_rit._runtime.progress import Tick
from castle_rit.gradient.dual_ascent import Schedule, dual_ascent
from castle_rit.gradient.gnn import Autoencoder, GNNSettings
from castle_rit.gradient.gnn_objective import Lagrangian
from castle_rit.gradient.problem import Problem, Solution

# A round ends once a window of about this many steps lowers the loss by less than this share. The
# loss never levels off, since the encoder can always shrink its code and the decoder stretch it.
WINDOW = 300
PLATEAU = 0.05
# gCastle divides the learning rate by log10(ρ), and keeps it within these bounds.
RATES = (1e-4, 1e-2)
# The networks take no part in h, so their rate stays at that of this ρ: by default the upper bound.
NETWORK_RHO = 2.0
# Adam's decay rates. With the usual 0.999, the jolt of a new ρ would damp all of a short round.
BETA1, BETA2 = 0.9, 0.99


@torch.inference_mode()
def train(
    problem: Problem,
    settings: GNNSettings,
    schedule: Schedule,
    seed: int,
    device: torch.device,
    tick: Tick,
) -> Solution:
    """The host waits for the device once a window, and once at the end of a round."""
    model = Autoencoder(problem.free, settings, seed, device)
    lagrangian, optimiser = Lagrangian(model, problem, settings), Optimiser(model, settings)
    # One shuffle, since a table that is sorted by a column would give every batch a bias.
    shuffled = np.random.default_rng(seed).permutation(problem.columns)
    data = torch.tensor(shuffled.T, dtype=torch.float32, device=device)
    batches = [batch.contiguous() for batch in data.split(settings.batch_size, dim=1)]
    epoch = len(batches)
    window, most = min(epoch * max(1, WINDOW // epoch), 2 * WINDOW), settings.epochs * epoch

    def current() -> np.ndarray:
        return model.weights().cpu().numpy().astype(float)

    def mean_loss(steps: int, rho: float, alpha: float) -> float:
        total = data.new_zeros((), dtype=torch.float64)
        for _ in range(steps):
            epochs, at = divmod(optimiser.steps, epoch)
            total += lagrangian(batches[at], rho, alpha)
            optimiser.step(settings.gamma ** (epochs // settings.lr_decay))
        return total.item() / steps

    def descend(rho: float, alpha: float) -> float:
        optimiser.set_rates(rho)
        best = inf
        for done in range(0, most, window):
            loss = mean_loss(min(window, most - done), rho, alpha)
            if not isfinite(loss):
                raise ValueError(
                    "DAG-GNN's loss diverged. Use optimizer='adam', standardize=True or a lower lr."
                )
            tick("phase 1")
            if loss > best - PLATEAU * abs(loss):
                break
            best = loss
        return problem.acyclicity(current() ** 2)[0]

    h = dual_ascent(descend, schedule, tick)
    return Solution(current().T, h, h <= schedule.h_tol)


class Optimiser:
    """Adam or SGD on the model's vector, with one rate for the graph and one for the networks."""

    def __init__(self, model: Autoencoder, settings: GNNSettings) -> None:
        self._model, self._settings, self.steps = model, settings, 0
        self._rates, self._mean, self._square = model.vector.new_zeros(3, len(model.vector))

    def set_rates(self, rho: float) -> None:
        for first, level in (0, rho), (self._model.constrained, min(rho, NETWORK_RHO)):
            rate = np.clip(self._settings.lr / (log10(level) + 1e-10), *RATES)
            self._rates[first:].fill_(float(rate))

    def step(self, decay: float) -> None:
        vector, gradient = self._model.vector, self._model.gradient
        self.steps += 1
        if self._settings.optimizer == "sgd":
            vector.addcmul_(gradient, self._rates, value=-decay)
            return
        gradient.clamp_(-1e18, 1e18)  # its square must fit a float32
        self._mean.lerp_(gradient, 1 - BETA1)
        self._square.lerp_(gradient * gradient, 1 - BETA2)
        unbias = (1 - BETA2**self.steps) ** 0.5
        size = decay * unbias / (1 - BETA1**self.steps)
        spread = self._square.sqrt().add_(1e-8 * unbias)
        vector.addcdiv_(self._mean * self._rates, spread, value=-size)
