"""The additive mechanism: on some scale, a line or a curve in each parent, plus noise."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from castle_rit.features.design import NO_ROWS
from castle_rit.features.encoders import Inputs, Linear
from castle_rit.fitting.family import Family, Mechanism, Regression
from castle_rit.fitting.hurdle import Hurdle
from castle_rit.fitting.roots import noise_of, root_of, with_states
from castle_rit.kernels.arrays import APART, COPIES, DISCRETE, RANKS, STEP
from castle_rit.kernels.entropy import entropy
from castle_rit.kernels.noise import noise_cost, noise_costs
from castle_rit.kernels.rows import least_squares
from castle_rit.models.conditional import Conditional
from castle_rit.models.continuous import Continuous
from castle_rit.values.series import group_means, left_by
from castle_rit.values.sizes import LONG_ROWS

# Above this kurtosis, a few far rows sway least squares: they tilt a line, or pay for a curve.
HEAVY_TAILS = 7.0


class Fitted(NamedTuple):
    """A regression on the rows that its family does not set aside."""

    regression: Regression
    terms: np.ndarray
    weights: np.ndarray
    rows: np.ndarray
    own: np.ndarray
    errors: np.ndarray
    charge: float
    hurdle: Hurdle


def _is_heavy(errors: np.ndarray) -> bool:
    squares = (errors * errors).ravel()
    return bool(len(squares) * (squares @ squares) > HEAVY_TAILS * squares.sum() ** 2)


class Additive(Mechanism):
    """The child's atoms and extremes are left to a `Hurdle`.

    A row in which a parent's value is void gains nothing, so a gross error misleads no slope.
    """

    is_quick = is_plain = True
    interactions = 0.0
    """The share of the additive residual that has been explained by interactions."""

    def __init__(self, family: Family, fitted: Fitted) -> None:
        self.family, self.fitted = family, fitted
        self.regression, _, _, self.rows, self.own, self.errors, _, self.hurdle = fitted
        self.version = family.design.versions[self.regression.target]

    @staticmethod
    def of(family: Family, regression: Regression) -> Additive:
        design, (view, target, sizes, _, charge) = family.design, regression
        terms, weights, kept, own, errors = least_squares(
            design.handle, view, target, family.members, sizes
        )
        rows = kept if len(kept) or not own.size else design.every_row
        hurdle = family.kept(Hurdle, design.states.get(target))
        return Additive(
            family, Fitted(regression, terms, weights, rows, own, errors, charge, hurdle)
        )

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        design, fits = family.design, list[Additive]()
        for view in family.views:
            if design.version(view, family.child).form != DISCRETE:
                regression = family.regression(view)
                # Ranks are normal by construction, so least squares tells whether they can win.
                if view != RANKS or all(regression.cost < fit.bulk_cost for fit in fits):
                    fits.append(fit := cls.of(family, regression))
                    if _is_heavy(fit.errors) and (straight := family.straightened(regression)):
                        fits.append(cls.of(family, straight))
        least = np.inf
        for fit in sorted(fits, key=lambda fit: fit.bulk_cost + fit.hurdle.lower_bound):
            if fit.bulk_cost + fit.hurdle.lower_bound < least:
                least = min(least, fit.cost)
                yield fit

    @cached_property
    def cost(self) -> float:  # type: ignore[override]
        return self.bulk_cost + self.hurdle.cost

    @cached_property
    def costs(self) -> tuple[float, float]:
        """Of the residual, and of the child with no parents."""
        handle, (view, target, *_) = self.family.design.handle, self.regression
        # A vector's columns are regressed on each other in place.
        own, errors = (a if len(a) == 1 else a.copy() for a in (self.own, self.errors))
        return noise_costs(handle, view, target, own, errors)

    @property
    def bulk_cost(self) -> float:
        return self.costs[0] - self.costs[1] + self.fitted.charge

    def losses(self) -> np.ndarray:
        losses = self.hurdle.losses()
        losses[self.rows] += self._noise[0] - self._fit_noise(self.own, np.inf)[0]
        return losses

    def residual(self) -> np.ndarray:
        return self._on_all_rows(self._noise[1] / self._noise[2])

    def noise(self) -> np.ndarray:
        return self.residual() - self._slope_correction

    def unscaled_residual(self) -> np.ndarray:
        return self._on_all_rows(self._noise[1])

    def unscaled_noise(self) -> np.ndarray:
        return self.unscaled_residual() - self._slope_correction

    @cached_property
    def _slope_correction(self) -> np.ndarray | float:
        """What one step towards the likeliest slopes takes out of the residual.

        Under heavy tails least squares misses them by enough to look like dependence.
        """
        is_plain = self.is_plain and len(self.errors) == 1 and not self.spread_varies
        if not (is_plain and _is_heavy(self.errors)):
            return 0.0
        features = self.family.design.expand(self.fitted.terms, self.rows)
        scores = self.influence()[0, self.rows]
        explained = scores - left_by(features.T, scores)
        return self._on_all_rows(explained[None] / np.mean(scores**2))

    @property
    def spreads(self) -> np.ndarray:
        """Each fitted row's relative spread."""
        return self._noise[2]

    @property
    def spread_varies(self) -> bool:
        return bool((self.spreads != self.spreads[:1]).any())

    def influence(self) -> np.ndarray:
        _, errors, spreads = self._noise
        if len(errors) > 1:
            return self.residual()
        slopes = np.empty(len(spreads))
        entropy(errors[0] / spreads, self.step, self.copies, NO_ROWS, slopes)
        return self._on_all_rows(slopes[None] / spreads)

    def conditional(self) -> Conditional:
        return with_states(
            self.family.design, self.regression.target, self.bulk(), self.hurdle.conditional()
        )

    def margin(self) -> Conditional:
        return root_of(self.family.design, self.family.child, self.regression.view)

    def bulk(self) -> Continuous:
        """The conditional of the rows that do not stand apart."""
        noise, mixing = noise_of(
            self.family.design, self.regression.target, self.errors / self.spreads
        )
        spreads = None
        if self.spread_varies:  # it takes a few values, each over a band of the fitted ones
            both = np.column_stack([(self.own - self.errors)[0], self.spreads])
            both = both[np.argsort(both[:, 0])]
            spreads = group_means(both, np.cumsum(np.diff(both[:, 1], prepend=both[0, 1]) != 0)).T
        return Continuous(self.version.unfenced, self.location(), (noise,), mixing, spreads=spreads)

    def location(self) -> Callable[[Inputs, int], np.ndarray]:
        return Linear(self.family.design.encoder(self.fitted.terms), self.fitted.weights)

    def parts(self) -> Iterator[tuple[slice, np.ndarray]]:
        """The fitted rows, some at a time: their places in `errors`, and in the table."""
        for start in range(0, self.own.shape[1], LONG_ROWS):
            part = slice(start, start + LONG_ROWS)
            yield part, self.rows[part]

    @property
    def scale(self) -> str:
        parts, held = [self.version.scale], self.family.block.held
        apart = self.family.design.arrays.spans[self.regression.target, APART]
        if apart := apart - (0 if held is None else held.sum()):
            parts.append(f"{apart:,} cells apart")
        return ", ".join(filter(None, parts))

    @property
    def step(self) -> float:
        return self.family.design.arrays.noises[self.regression.target, STEP]

    @property
    def copies(self) -> float:
        return self.family.design.arrays.noises[self.regression.target, COPIES]

    @cached_property
    def _noise(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._fit_noise(self.errors, self.family.design.parameter)

    def _fit_noise(
        self, errors: np.ndarray, parameter: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's loss, uncorrelated errors, and each row's relative spread."""
        losses, errors, spreads = np.zeros(errors.shape[1]), errors.copy(), np.ones(errors.shape[1])
        noise_cost(self.own, errors, self.step, self.copies, parameter, losses, spreads)
        return losses, errors, spreads

    def _on_all_rows(self, values: np.ndarray) -> np.ndarray:
        if len(self.rows) == self.family.design.rows:
            return values
        spread = np.full((len(values), self.family.design.rows), np.nan)
        spread[:, self.rows] = values
        return spread
