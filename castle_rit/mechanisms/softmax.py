"""The maximum-likelihood weights of a multinomial logit."""

import numpy as np
from scipy.special import xlogy

from castle_rit.gradient.lbfgs import minimise

# Keeps the weights finite where a level is ruled out, at a cost of about a nat.
RIDGE = 0.01
# Descent stops when a step gains less than this many nats.
PRECISION = 0.02


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=0))
    return odds / odds.sum(axis=0)


def fit_softmax(features: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """From (terms, cells) and (levels, cells): the weights, intercept first; chances; the gain."""
    totals, margin = counts.sum(axis=0), counts.sum(axis=1)
    n = margin.sum()
    means = features @ totals / n
    centred = features - means[:, None]
    spectrum, vectors = np.linalg.eigh((centred * totals) @ centred.T / n)
    kept = spectrum > 1e-10
    whitener = (vectors[:, kept] / spectrum[kept] ** 0.5).T
    design = np.vstack([np.ones(len(totals)), whitener @ centred])
    observed, shares = counts @ design.T, (margin + 0.01) / n
    prior = np.zeros(observed.shape)
    prior[:, 0] = np.log(shares)
    curvature = np.repeat(n * shares * (1 - shares), len(design)).clip(0) + RIDGE
    design, weights = design.astype(np.float32), totals.astype(np.float32)

    def odds_of(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The odds of each level against the likeliest, their sum, and the likeliest's logit."""
        odds = (prior + x.reshape(prior.shape)).astype(np.float32) @ design
        top = odds.max(axis=0)
        odds -= top
        np.exp(np.maximum(odds, -30, out=odds), out=odds)
        return odds, odds.sum(axis=0), top

    def loss(x: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        odds, norm, top = odds_of(x)
        # The offset n makes the relative tolerance about an absolute one.
        value = n + totals @ (top + np.log(norm)) - observed.ravel() @ (prior.ravel() + x)
        gradient = (odds @ (design * (weights / norm)).T - observed).ravel()
        return float(value + RIDGE / 2 * x @ x), gradient + RIDGE * x, curvature

    zeros = np.zeros(prior.size)
    x = minimise(loss, zeros, zeros, PRECISION / n, max_steps=60)
    odds, norm, _ = odds_of(x)
    fitted = prior + x.reshape(prior.shape)
    slopes = fitted[:, 1:] @ whitener
    gain = n - loss(x)[0] + RIDGE / 2 * x @ x - xlogy(margin, margin / n).sum()
    return np.column_stack([fitted[:, 0] - slopes @ means, slopes]), odds / norm, float(gain)
