"""Trains DAG-GNN by minibatch descent inside the dual ascent."""

from math import inf, log10

import numpy as np
import torch
from torch.optim.adam import adam

from castle_rit._runtime.progress import Tick
from castle_rit.gradient.dual_ascent import Schedule, dual_ascent
from castle_rit.gradient.gnn import Autoencoder, GNNSettings
from castle_rit.gradient.problem import Problem, Solution

# A round ends once a window of steps has lowered its best loss by less than this share. The early
# rounds, up to this ρ, choose the edges and get a long window; the later ones only break cycles.
PLATEAU = 2e-3
EARLY_RHO = 10
EARLY_STEPS = 300
LATE_STEPS = 40
# gCastle divides the learning rate by log10(ρ), and keeps it within these bounds.
RATES = (1e-4, 1e-2)


def train(
    problem: Problem,
    settings: GNNSettings,
    schedule: Schedule,
    seed: int,
    device: torch.device,
    tick: Tick,
) -> Solution:
    model = Autoencoder(problem.free, settings, seed, device)
    # One shuffle, since a table that is sorted by a column would give every batch a bias.
    shuffled = np.random.default_rng(seed).permutation(problem.columns)
    data = torch.tensor(shuffled.T, dtype=torch.float32, device=device)
    batches = [batch.contiguous() for batch in data.split(settings.batch_size, dim=1)]
    moments = torch.zeros_like(model.vector), torch.zeros_like(model.vector)
    steps = torch.zeros((), dtype=torch.float32, device=device)

    def current() -> np.ndarray:
        return model.weights(model.parameters()).detach().cpu().numpy().astype(float)

    def step(batch: torch.Tensor, rho: float, alpha: float, rate: float) -> float:
        parameters = model.parameters()
        weights = model.weights(parameters)
        loss = model.loss(parameters, weights, batch)
        loss = loss + _optional_losses(parameters, weights, settings, rho, alpha)
        values = weights.detach().cpu().numpy().astype(float)
        h, slope = problem.acyclicity(values**2)
        pull = weights.new_tensor(2 * (rho * h + alpha) * slope * values)
        (gradient,) = torch.autograd.grad(loss + (pull * weights).sum(), model.vector)
        _update(model.vector, gradient, moments, steps, rate, settings.optimizer)
        return loss.item() + (0.5 * rho * h + alpha) * h

    def descend(rho: float, alpha: float) -> float:
        rate = float(np.clip(settings.lr / (log10(rho) + 1e-10), *RATES))
        best, total = inf, 0.0
        patience = EARLY_STEPS if rho <= EARLY_RHO else LATE_STEPS
        window = min(len(batches) * max(1, patience // len(batches)), 2 * patience)
        for done in range(settings.epochs * len(batches)):
            taken = int(steps)
            decay = settings.gamma ** (taken // len(batches) // settings.lr_decay)
            total += step(batches[taken % len(batches)], rho, alpha, rate * decay) / window
            if not np.isfinite(total):
                raise ValueError(
                    "DAG-GNN's loss diverged. Use optimizer='adam', standardize=True or a lower lr."
                )
            if (done + 1) % window == 0:
                tick("phase 1")
                if total > best - PLATEAU * abs(total):
                    break
                best, total = total, 0.0
        return problem.acyclicity(current() ** 2)[0]

    with torch.enable_grad():
        h = dual_ascent(descend, schedule, tick)
    return Solution(current().T, h, h <= schedule.h_tol)


def _optional_losses(
    parameters: dict[str, torch.Tensor],
    weights: torch.Tensor,
    settings: GNNSettings,
    rho: float,
    alpha: float,
) -> torch.Tensor | float:
    """The sparsity penalty, and the constraints that ask for a connected or a positive graph."""
    loss: torch.Tensor | float = settings.tau_a * weights.abs().sum() if settings.tau_a else 0.0
    if settings.use_a_connect_loss:
        slack = len(weights) * (2 * settings.graph_threshold + parameters["gap"].square().sum())
        gap = slack - 2 * weights.abs().sum()
        loss = loss + (alpha + 0.5 * rho * gap) * gap
    if settings.use_a_positiver_loss:
        gap = (parameters["positive"].square() - weights).sum()
        loss = loss + 0.1 * (alpha + 0.5 * rho * gap) * gap
    return loss


@torch.no_grad()
def _update(
    vector: torch.Tensor,
    gradient: torch.Tensor,
    moments: tuple[torch.Tensor, torch.Tensor],
    steps: torch.Tensor,
    rate: float,
    optimizer: str,
) -> None:
    if optimizer == "sgd":
        vector.sub_(gradient, alpha=rate)
        steps += 1
        return
    gradient.clamp_(-1e18, 1e18)  # its square must fit a float32
    tensors = [vector], [gradient], [moments[0]], [moments[1]]
    defaults = {"beta1": 0.9, "beta2": 0.999, "weight_decay": 0.0, "eps": 1e-8}
    adam(*tensors, [], [steps], fused=True, lr=rate, amsgrad=False, maximize=False, **defaults)  # type: ignore[arg-type]
