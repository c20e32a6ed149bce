"""`Design`: the rows of a table as features, with their Gram matrix."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from castle_rit.features.axes import BINS
from castle_rit.features.charges import base_charge_for, parameter_charge, sparse_charge, surcharges
from castle_rit.features.encoders import Encoder, Source
from castle_rit.features.memory import Keeping
from castle_rit.features.scales import HIGH
from castle_rit.features.versions import Version, versions_of
from castle_rit.kernels import arrays as layout
from castle_rit.kernels.addresses import Directory
from castle_rit.kernels.arrays import (
    ATOM,
    BULK,
    COUNTED_LEVELS,
    CURVED,
    DTYPES,
    GIVEN,
    LINE,
    RANKS,
    VOID,
    Arrays,
)
from castle_rit.kernels.noise import noise_cost
from castle_rit.kernels.rows import expand
from castle_rit.values.blocks import Block
from castle_rit.values.sizes import RARE_ROWS, WORKING_CELLS

NO_ROWS = np.zeros(0)


class Regimes(NamedTuple):
    concept: int
    """The one that holds each row's environment."""
    targets: np.ndarray
    """(concepts, environments): 1 where the user says that it acts, -1 where not, else 0."""


class Design(Keeping):
    """`reluctance[j]` multiplies the charge of every edge out of concept j.

    `inflation` says of each pair how many rows are worth one independent row. It is kept as
    `dependence`, and the attribute `inflation` also counts the rows lost to gaps.
    `choices` counts the possible parents, if some were screened out before these blocks.
    """

    def __init__(
        self,
        blocks: Sequence[Block],
        edge_penalty: float,
        reluctance: np.ndarray | float = 1.0,
        inflation: np.ndarray | float = 1.0,
        regimes: Regimes | None = None,
        choices: int = 0,
    ) -> None:
        self.blocks, self.rows = blocks, len(blocks[0].values)
        self.regimes, self.every_row = regimes, np.arange(self.rows)
        self.gaps = {j: b.gaps.any(axis=1) for j, b in enumerate(blocks) if b.gaps is not None}
        """By concept that has any: the rows in which it was filled in."""
        self._reluctance = reluctance
        self.base_charge = base_charge_for(self.rows, choices or len(blocks), edge_penalty)
        self.parameter = parameter_charge(self.rows)
        by_view = list(zip(*versions_of(blocks)))
        self.versions = list(dict.fromkeys(version for view in by_view for version in view))
        number = {version: v for v, version in enumerate(self.versions)}
        self.views = np.array([[number[version] for version in view] for view in by_view])
        self.states: dict[int, int] = {}
        """For a version with atoms or extremes, the version that holds each row's state."""
        self.is_label = np.array([block.kind == "categorical" for block in blocks])
        self.is_numeric = np.array([block.kind == "numeric" for block in blocks])
        self.levels = np.where(self.is_label, self.views[GIVEN], -1)
        """For a categorical or ordered concept, the version that holds each row's level."""
        values, bins, aside = self._encode()
        self._numbered = sum(len(version.axes) or 1 for version in self.versions[: len(aside)])
        """The rows of `values` beyond so many are the blocks' own curves."""
        self._first_columns = np.cumsum([0] + [len(v.axes) or 1 for v in self.versions])
        spans, features, curves = self._lay_out(values, aside)
        self._own = [np.arange(start, start + width) for start, _, width in spans[:, :3].tolist()]
        cells = max(BINS, *(version.levels for version in self.versions))
        numbers = np.array([[self.rows, self.base_charge, self.parameter, cells]], dtype=float)
        size, d = features.shape[1], len(blocks)
        self.arrays = Arrays(
            np.zeros((size, size)), spans, self.views, np.ones((d, d)), numbers, features,
            np.zeros((1, size)), curves, values, bins, aside, np.zeros((len(spans), 3)),
            self.levels[None], np.zeros((d, d)), self._indicators(),
        )  # fmt: skip
        self._charge(inflation)  # for the handle; the charges need correlations, and are set below
        self._accumulate()
        self.arrays.correlations[:] = self._correlations()
        widths = spans[self.views[RANKS], layout.WIDTH]
        least = edge_penalty * sparse_charge(self.rows, self.arrays.correlations, widths)
        self.base_charge = numbers[0, layout.BASE_CHARGE] = max(self.base_charge, least)
        self._charge(inflation)
        self._cost_roots()

    def with_inflation(self, inflation: float) -> Design:
        """The same features, at other charges."""
        other = copy(self)
        other.forget()
        other._charge(inflation)
        return other

    def _charge(self, inflation: np.ndarray | float) -> None:
        self.dependence = np.broadcast_to(inflation, (len(self.blocks),) * 2)
        self.inflation = inflation / self._seen_shares()
        factors = surcharges(self.rows, self.arrays.correlations) * self._reluctance
        self.arrays = self.arrays._replace(surcharges=factors * self.inflation)
        self._directory = Directory(self.arrays, DTYPES)
        self.handle = self._directory.address

    def version(self, view: int, concept: int) -> Version:
        return self.versions[self.views[view, concept]]

    def own(self, version: int) -> np.ndarray:
        """The features that are a version's own columns."""
        return self._own[version]

    def lines(self, view: int, concepts: Sequence[int]) -> np.ndarray:
        """The own columns of several concepts."""
        return np.concatenate([self.own(self.views[view, j]) for j in concepts])

    def codes(self, version: int) -> np.ndarray:
        """Each row's level, for a category or for states."""
        return self.arrays.bins[self._first_columns[version]]

    def state_codes(self, version: int) -> np.ndarray:
        """From the states of a version's scale to their levels in `states`."""
        own, places = self.versions[version], np.zeros(HIGH + 1, np.int64)
        states = own.axes[0].scale.states(self.blocks[own.concept].cells[:, 0])
        np.maximum.at(places, states, self.codes(self.states[version]))
        return places

    def encoder(self, terms: np.ndarray) -> Encoder:
        """What `expand` does, for other rows than the table's."""
        (columns, forms), sources = self.arrays.features[:, terms], []
        for column in np.unique(columns[columns < self._numbered]).tolist():
            v = int(np.searchsorted(self._first_columns, column, "right")) - 1
            version, c = self.versions[v], column - self._first_columns[v]
            lines, places = (
                np.flatnonzero((columns == column) & on) for on in (forms == LINE, forms != LINE)
            )
            if version.axes:
                axis, tables = version.axes[c].unfenced(True), self.arrays.curves[terms[places]]
            else:
                axis, tables = None, 1.0 * (forms[places, None] == np.arange(version.levels))
            sources.append(
                Source(version.concept, c, axis, next(iter(lines.tolist()), None), places, tables)
            )
        return Encoder(len(terms), tuple(sources))

    def expand(self, terms: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """The features `terms` written out, (terms, rows)."""
        rows = self.every_row if rows is None else rows
        return expand(self.handle, np.ascontiguousarray(terms), np.ascontiguousarray(rows))

    def seen(self, concepts: Iterable[int]) -> np.ndarray:
        """The rows in which none of these was filled in."""
        return ~np.any(
            [np.zeros(self.rows, bool), *(self.gaps[j] for j in concepts if j in self.gaps)], axis=0
        )

    def _seen_shares(self) -> np.ndarray:
        if not self.gaps:
            return np.ones((len(self.blocks),) * 2)
        seen = np.array([self.seen([j]) for j in range(len(self.blocks))], np.float32)
        return np.maximum(seen @ seen.T, 1).astype(float) / self.rows

    def _indicators(self) -> np.ndarray:
        columns = [
            block.cells == np.arange(len(block.levels))
            for block in self.blocks
            if block.kind == "categorical" and len(block.levels) <= COUNTED_LEVELS
        ]
        return np.hstack([np.zeros((self.rows, 0), np.uint8), *columns])

    def _correlations(self) -> np.ndarray:
        lines = self.lines(RANKS, range(len(self.blocks)))
        squares = self.arrays.gram[np.ix_(lines, lines)]
        variances = np.diag(squares) + 1e-300
        squares = squares**2 / variances / variances[:, None]
        firsts = np.append(0, np.cumsum(self.arrays.spans[self.views[RANKS, :-1], layout.WIDTH]))
        sums = np.add.reduceat(np.add.reduceat(squares, firsts, axis=0), firsts, axis=1)
        return np.sqrt(np.minimum(sums, 1))

    def straight(self) -> Arrays:
        """The bulk of each concept with no curves and no rows: a linear-Gaussian model."""
        d = len(self.blocks)
        lines, spans = self.lines(BULK, range(d)), self.arrays.spans[self.views[BULK]]
        spans[:, layout.STOP] = np.cumsum(spans[:, layout.WIDTH])
        spans[:, layout.START] = spans[:, layout.STOP] - spans[:, layout.WIDTH]
        spans[:, layout.FORM] = layout.DISCRETE
        gram = self.arrays.gram[np.ix_(lines, lines)]
        return self.arrays._replace(gram=gram, spans=spans, views=np.arange(d)[None])

    def _encode(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each column's values and bins, and each version's rows aside. Adds the states."""
        numeric = sum(len(version.axes) or 1 for version in self.versions)
        values, bins = np.zeros((numeric + sum(v.own_curves for v in self.versions), self.rows)), []
        aside, states = np.zeros((len(self.versions), self.rows), np.int8), []
        for v, version in enumerate(self.versions):
            cells = self.blocks[version.concept].cells
            if not version.axes:
                bins.append(cells[:, 0].astype(np.uint16))
            held = self.blocks[version.concept].held
            for axis, column in zip(version.axes, cells.T):
                values[len(bins)], binned, state = axis.encode(column)
                bins.append(binned.astype(np.uint16))
                if held is not None:
                    aside[v, held] = ATOM
                if state.any():
                    aside[v] |= np.where(axis.scale.is_void[state], VOID, ATOM * (state > 0))
                    common = np.bincount(state) >= RARE_ROWS
                    if len(version.axes) == 1 and common[1:].any():
                        codes = (np.cumsum(common) - 1) * common
                        states.append((v, codes[state].astype(np.uint16), int(common.sum())))
        known: dict[tuple[int, bytes], int] = {}
        for v, codes, levels in states:
            concept, new = self.versions[v].concept, len(self.versions)
            self.states[v] = known.setdefault((concept, codes.tobytes()), new)
            if self.states[v] == new:
                self.versions.append(Version(concept, layout.DISCRETE, levels=levels))
                bins.append(codes)
        for j, block in enumerate(self.blocks):
            if block.kind == "ordered" and block.codes is not None:
                self.levels[j] = len(self.versions)
                self.versions.append(Version(j, layout.DISCRETE, levels=len(block.levels)))
                bins.append(block.codes.astype(np.uint16))
        return values, np.array(bins), aside

    def _lay_out(
        self, values: np.ndarray, aside: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Also writes the blocks' own curves into the last rows of `values`."""
        spare = len(values)
        stops = np.cumsum([version.size for version in self.versions])
        spans = np.zeros((len(stops), 6), np.int64)
        features, curves = np.empty((2, stops[-1]), np.int64), np.zeros((stops[-1], BINS))
        for v, (version, stop) in enumerate(zip(self.versions, stops)):
            start, width, first = stop - version.size, version.width, self._first_columns[v]
            spans[v] = start, stop, width, 0, 0, version.form
            if not version.axes:
                features[0, start:stop], features[1, start:stop] = first, range(1, version.levels)
            for c, axis in enumerate(version.axes):
                features[0, start + c : stop : width] = first + c
                features[1, start + c : stop : width] = CURVED
                features[1, start + c] = LINE
                curves[start + width + c : stop : width][: len(axis.curves)] = axis.curves
            if (own := self.blocks[version.concept].curves) is not None and version.own_curves:
                spare, count = spare - version.own_curves, version.own_curves
                values[spare : spare + count] = own.T[:count]
                features[0, start + 1 : stop] = range(spare, spare + count)
                features[1, start + 1 : stop] = LINE
        spans[: len(aside), layout.APART] = np.count_nonzero(aside, axis=1)
        spans[: len(aside), layout.VOIDS] = np.count_nonzero(aside & VOID, axis=1)
        return spans, features, curves

    def _accumulate(self) -> None:
        """The Gram matrix. Levels stay sparse, so that hundreds of them cost little."""
        arrays, (columns, forms) = self.arrays, self.arrays.features
        dense, levels = np.flatnonzero(forms < 0), np.flatnonzero(forms >= 0)
        firsts = np.flatnonzero(forms[levels] == 1)
        gram, mixed = arrays.gram, np.zeros((len(levels), len(dense)))
        both = np.zeros((len(dense),) * 2) if len(levels) else gram
        shared = np.zeros((len(levels),) * 2)
        step = max(1000, WORKING_CELLS // (len(dense) + len(firsts)))
        for start in range(0, self.rows, step):
            rows = slice(start, start + step)
            numbers = self.expand(dense, self.every_row[rows])
            if start:
                both += numbers @ numbers.T
            else:  # with no copy, since a wide table's is large
                np.matmul(numbers, numbers.T, out=both)
            arrays.means[0, dense] += numbers.sum(axis=1) / self.rows
            if len(levels):
                codes = arrays.bins[columns[levels[firsts]], rows].T
                on = codes > 0
                starts = np.append(0, on.sum(1).cumsum())
                entries = np.ones(on.sum()), (codes + firsts - 1)[on], starts
                hot = csr_array(entries, shape=(len(codes), len(levels)))
                mixed += hot.T @ numbers.T
                shared += (hot.T @ hot).toarray()
        if len(levels):
            arrays.means[0, levels] = np.diag(shared) / self.rows
            gram[np.ix_(dense, dense)], gram[np.ix_(levels, levels)] = both, shared
            gram[np.ix_(levels, dense)], gram[np.ix_(dense, levels)] = mixed, mixed.T
        gram /= self.rows
        for row, mean in zip(gram, arrays.means[0]):
            row -= mean * arrays.means[0]

    def _cost_roots(self) -> None:
        for v, version in enumerate(self.versions):
            if version.form != layout.DISCRETE:
                own = self.expand(self.own(v), np.flatnonzero(self.arrays.aside[v] == layout.USUAL))
                step = min(axis.step for axis in version.axes)
                is_shaped = version.form == layout.SHAPED
                copies = self.dependence.diagonal()[version.concept] * is_shaped
                cost = noise_cost(own, own, step, copies, np.inf, NO_ROWS, NO_ROWS)
                self.arrays.noises[v] = step, copies, cost
