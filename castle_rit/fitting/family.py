"""What a mechanism is given, and what it must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from castle_rit.features.design import Design
from castle_rit.features.memory import Keeping
from castle_rit.fitting.roots import support_of
from castle_rit.kernels.arrays import GIVEN, RANKS, START, VIEWS, WIDTH
from castle_rit.kernels.charges import edge_charge
from castle_rit.kernels.gram import offers, regress
from castle_rit.models.conditional import Conditional
from castle_rit.models.discrete import Discrete
from castle_rit.values.sizes import FEW_ROWS

NO_MATRIX = np.zeros((0, 3))
# Bands of a twentieth of a deviation lose under a thousandth of what a number explains.
GRADES = 200


class Regression(NamedTuple):
    """The features that least squares chooses for one version of the child."""

    view: int
    target: int
    sizes: np.ndarray
    gain: float
    charge: float

    @property
    def cost(self) -> float:
        return self.charge - self.gain


def _grades(design: Design, concept: int) -> tuple[np.ndarray, int]:
    """Each row's level, or the narrow band of ranks that its numbers are in; and how many exist."""
    block = design.blocks[concept]
    if block.codes is not None:
        return block.codes, len(block.levels)
    bands = (design.expand(design.own(design.views[RANKS, concept])) + 5) * (GRADES / 10)
    codes = np.ravel_multi_index(tuple(bands.astype(int)), [GRADES] * block.width, "clip")
    return codes.astype(np.int32), GRADES**block.width


def _draws(design: Design, concept: int) -> np.ndarray:
    return np.random.default_rng(concept).random(design.rows)


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys numbered from 0, and a row that has each."""
    numbers, found = pd.factorize(keys)
    examples = np.empty(len(found), np.int64)
    examples[numbers] = np.arange(len(keys))
    return numbers, examples


class Family(Keeping):
    """A child with its parents, and the regressions that their mechanisms share."""

    def __init__(self, design: Design, child: int, parents: tuple[int, ...]) -> None:
        self.design, self.child, self.parents = design, child, parents
        self.block = design.blocks[child]
        self.members = np.array(parents, dtype=np.int64)
        self.is_discrete = all(design.blocks[j].levels for j in parents)
        """Whether every parent has levels."""
        self.dependence = float(design.dependence[child, self.members].max(initial=1))
        """How many rows are worth one. It multiplies what a mechanism pays beyond its edges."""
        self.parameter = design.parameter * self.dependence
        self._regressions: dict[tuple[int, int], Regression] = {}

    @cached_property
    def views(self) -> list[int]:
        """The views that change some member's scale."""
        versions = self.design.views[:, [self.child, *self.parents]].tolist()
        return [view for view in VIEWS if not view or versions[view] != versions[view - 1]]

    @property
    def draws(self) -> np.ndarray:
        """A uniform number for each row, which places it within its level. Fits share them."""
        return self.design.kept(_draws, self.child)

    def regression(self, view: int, target: int | None = None) -> Regression:
        """Of the child's version in `view`, unless another `target` is given."""
        design = self.design
        target = int(design.views[view, self.child]) if target is None else target
        if (view, target) not in self._regressions:
            sizes = np.empty(len(self.parents), np.int64)
            gain, charge = regress(design.handle, view, self.child, target, self.members, sizes)
            self._regressions[view, target] = Regression(view, target, sizes, gain, charge)
        return self._regressions[view, target]

    def offers(self, view: int, target: int, residuals: np.ndarray = NO_MATRIX) -> np.ndarray:
        """What each concept would save by joining or leaving the regression."""
        return offers(self.design.handle, view, self.child, target, self.members, residuals)

    def best_regression(self, target: int) -> Regression:
        """With the parents on whichever scales explain `target` best."""
        return min((self.regression(view, target) for view in self.views), key=lambda r: r.cost)

    def straight_cost(self, target: int) -> float:
        """That of least squares with no curves."""
        design = self.design
        lines, own = design.lines(RANKS, self.parents), design.own(target)
        terms = np.append(lines, own)
        gram = design.arrays.gram[terms[:, None], terms] + 1e-9 * np.eye(len(terms))
        left = np.log(np.linalg.cholesky(gram).diagonal()[len(lines) :]).sum()
        whole = np.linalg.slogdet(gram[len(lines) :, len(lines) :])[1] / 2
        return self.straight_charge(len(own)) - design.rows * (whole - left)

    def straight_charge(self, width: int) -> float:
        """What the edges pay if none is curved, into a target of `width` columns."""
        design, surcharges = self.design, self.design.arrays.surcharges[self.child]
        sizes = width * design.arrays.spans[design.views[GIVEN, self.members], WIDTH]
        return sum(
            edge_charge(design.base_charge, q, surcharges[j]) for j, q in zip(self.parents, sizes)
        )

    def cells(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows with the same parents and `codes` are one cell: in a census there are few.

        Returns each row's cell; and each cell's first row, and its number of rows.
        """
        if (combinations := self._combinations) is None:
            return self.design.every_row, self.design.every_row, np.ones(self.design.rows)
        cells, examples = distinct(combinations * (int(codes.max()) + 1) + codes)
        return cells, examples, np.bincount(cells).astype(float)

    @cached_property
    def _combinations(self) -> np.ndarray | None:
        """In a very long table, rows that agree in the grades of a few numbers count as equal."""
        design = self.design
        columns = sum(design.blocks[j].width for j in self.parents if not design.blocks[j].levels)
        if GRADES**columns * FEW_ROWS >= design.rows and not self.is_discrete:
            return None
        cells, size = np.zeros(design.rows, np.int64), 1
        for parent in self.parents:
            codes, count = design.kept(_grades, parent)
            if size * count > 2**50:
                cells, size = distinct(cells)[0], len(cells)
            cells, size = cells * count + codes, size * count
        return cells

    def term_sets(self, regression: Regression) -> Iterator[tuple[np.ndarray, float]]:
        """The terms and charge of a regression and, if it has curves, of its straight part.

        Least squares mistakes the link function of a logit or probit for a curve, so they try both.
        """
        design, straight = self.design, self.straightened(regression)
        starts = design.arrays.spans[design.views[regression.view, self.members], START]
        # With many levels a curve costs too much to be chosen for the link's sake alone.
        is_narrow = design.versions[regression.target].width <= 4
        for one in [regression, straight] if straight and is_narrow else [regression]:
            terms = [np.arange(start, start + size) for start, size in zip(starts, one.sizes)]
            yield np.concatenate(terms), one.charge

    def straightened(self, regression: Regression) -> Regression | None:
        """Without its curves, if it has any. Its `gain` stays theirs."""
        widths = self.design.arrays.spans[self.design.views[regression.view, self.members], WIDTH]
        if (regression.sizes == widths).all():
            return None
        charge = self.straight_charge(self.design.versions[regression.target].width)
        return regression._replace(sizes=widths, charge=charge)


class Mechanism(Keeping, ABC):
    """One model of a child given its parents, fitted.

    Losses and costs are relative to the same model with no parents, so a root costs nothing
    however odd its margin is, and neither direction is favoured by it.
    """

    has_noise: ClassVar[bool] = True
    """Whether its noise has a shape, which can tell a cause from an effect."""
    is_stepped: ClassVar[bool] = False
    """Whether its noise is seen only through steps."""
    is_quick: ClassVar[bool] = False
    """Whether the quick score has it too."""
    is_plain: ClassVar[bool] = False
    """Whether it is `regression` itself, so that least squares judges its parents rightly."""
    family: Family
    regression: Regression
    cost: float
    """The summed losses, plus the charges."""

    @classmethod
    @abstractmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        """Its fits to `family`: none where it does not apply. It may build on the `best` so far."""

    @abstractmethod
    def losses(self) -> np.ndarray:
        """Each row's negative log-likelihood."""

    @abstractmethod
    def residual(self) -> np.ndarray:
        """(width, rows): what the parents leave unexplained. NaN in a row set aside."""

    @abstractmethod
    def conditional(self) -> Conditional: ...

    def margin(self) -> Conditional:
        """The same model with no parents. Its log-likelihood less `conditional`'s is `losses`."""
        return Discrete.root(*support_of(self.family.block))

    def noise(self) -> np.ndarray:
        """A residual that is independent of the parents if the model is right."""
        return self.residual()

    def unscaled_residual(self) -> np.ndarray:
        """The residual without allowing for a spread that varies."""
        return self.residual()

    def unscaled_noise(self) -> np.ndarray:
        """`noise` without allowing for a spread that varies."""
        return self.unscaled_residual()

    @property
    def is_exact(self) -> bool:
        """Whether the parents leave no doubt of the child."""
        return False

    @property
    def spread_varies(self) -> bool:
        return False

    def influence(self) -> np.ndarray:
        """What a missing parent would correlate with most: the slope of each row's loss."""
        return self.residual()

    @property
    def scale(self) -> str:
        """The child's transformation, in words."""
        return ""


def cheaper_fits(
    family: Family, mechanisms: Iterable[type[Mechanism]], best: Mechanism | None = None
) -> Iterator[Mechanism]:
    """Each of these mechanisms' fits that costs less than all before it. One that fails is passed
    over, since a simpler one has been fitted."""
    for mechanism in mechanisms:
        try:
            for fit in mechanism.fits(family, best):
                if best is None or fit.cost < best.cost:
                    yield (best := fit)
        except np.linalg.LinAlgError:
            if best is None:
                raise
