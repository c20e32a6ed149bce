"""scikit-learn's models, each row predicted by a fit that has not seen it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression

from castle_rit._runtime.progress import Tick

# The usual number for cross-fitting: each fit sees four fifths of the rows.
FOLDS = 5
# A model is fitted on at most this many rows.
FITTED_ROWS = 20_000
# Small trees, for as long as they help on rows that are held out.
BOOSTING: dict[str, Any] = {
    "max_leaf_nodes": 6,
    "learning_rate": 0.15,
    "max_iter": 400,
    "max_bins": 63,
    "early_stopping": True,
    "validation_fraction": 0.15,
    "random_state": 0,
}
# Boosting is tried if each level, or the table, has this many rows to learn from.
BOOSTED_ROWS = 40


class CrossFitting:
    """Clusters stay whole, if there are enough. Otherwise `strata` are dealt out evenly."""

    def __init__(self, clusters: np.ndarray, strata: np.ndarray, tick: Tick) -> None:
        rng, count, self._tick = np.random.default_rng(0), clusters.max() + 1, tick
        self._shuffled = rng.permutation(len(clusters))
        self._folds = rng.permutation(count)[clusters] % FOLDS
        if not FOLDS <= count < len(clusters):
            dealt = self._shuffled[np.argsort(strata[self._shuffled], kind="stable")]
            self._folds[dealt] = np.arange(len(dealt)) % FOLDS

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows to fit on, and those to predict."""
        for fold in range(FOLDS):
            self._tick("effect")
            fitted = self._shuffled[self._folds[self._shuffled] != fold][:FITTED_ROWS]
            yield fitted, np.flatnonzero(self._folds == fold)


def boosted(inputs: np.ndarray, target: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    if len(target) < BOOSTED_ROWS or not inputs.size:
        return lambda others: np.zeros(len(others))
    scale = target.std() + 1e-300  # its tolerance is absolute
    model = HistGradientBoostingRegressor(**BOOSTING).fit(inputs, target / scale)
    return lambda others: scale * model.predict(others)


def propensities(
    inputs: np.ndarray, codes: np.ndarray, levels: int, folds: CrossFitting
) -> np.ndarray:
    """(rows, levels): a logit and boosting, each given the power that fits best."""
    shares = np.log(np.bincount(codes, minlength=levels).clip(1e-9) / len(codes))
    models = LogisticRegression(), HistGradientBoostingClassifier(**BOOSTING)
    shifts = np.zeros((len(models), len(codes), levels))
    for fitted, predicted in folds if inputs.size else ():
        counts = np.bincount(codes[fitted])
        counts = counts[counts > 0]
        usable = len(counts) > 1, len(counts) > 1 and counts.min() >= BOOSTED_ROWS
        for model, shift in [pair for pair, wanted in zip(zip(models, shifts), usable) if wanted]:
            chances = model.fit(inputs[fitted], codes[fitted]).predict_proba(inputs[predicted])
            logs = np.log(chances.clip(1e-12)) - shares[model.classes_]
            shift[np.ix_(predicted, model.classes_)] = logs
    return np.exp(_stacked(shares, shifts, codes))


def _stacked(shares: np.ndarray, shifts: Sequence | np.ndarray, codes: np.ndarray) -> np.ndarray:
    observed = codes[:, None] == np.arange(len(shares))

    def logs(powers: np.ndarray) -> np.ndarray:
        return log_softmax(shares + np.tensordot(powers, shifts, 1), axis=1)

    def loss(powers: np.ndarray) -> tuple[float, np.ndarray]:
        own = logs(powers)
        return -own[observed].sum(), np.tensordot(shifts, np.exp(own) - observed, 2)

    return logs(minimize(loss, [0.5, 0.5], jac=True, bounds=[(0, 1.5)] * 2).x)
