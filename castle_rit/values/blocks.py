"""The encoded table: one immutable block of columns for each concept."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from castle_rit.values.names import members_of
from castle_rit.values.structure import Structure

Kind = Literal["numeric", "ordered", "categorical", "vector", "flags"]
"""Ordered is a number with few values, which may also be codes. Flags are a vector in which some
columns take only two values."""


@dataclass(frozen=True, eq=False)
class Block:
    """One concept's n rows."""

    name: Hashable
    kind: Kind
    values: np.ndarray
    """(n, width), each column with mean 0 and variance 1: what phase 1 sees."""
    labels: tuple[Hashable, ...]
    raw: np.ndarray
    """The columns in the data's own units. A numeric column read as categorical stays one."""
    raw_labels: tuple[Hashable, ...]
    codes: np.ndarray | None = None
    """Each row's level: ordered ones from the least, and categorical ones from the commonest."""
    levels: tuple[Hashable, ...] = ()
    has_density: bool = True
    """False where the shape of a residual means nothing, as for a vector with discrete parts."""
    gaps: np.ndarray | None = None
    """Which of `cells` were missing. They hold stand-ins."""
    spelling: tuple[str, ...] = ()
    """What the user calls the values 0, 1 and so on, where those stand for words."""
    is_date: bool = False
    """Whether the number is a date, in seconds."""
    curves: np.ndarray | None = None
    """(n, curves): a number's own, where they are no function of its cells."""
    held: np.ndarray | None = None
    """The rows in which an experiment set a number to one value. They say nothing of its causes."""
    is_compressed: bool = False
    """Whether `raw` holds principal components, and no columns of the user's."""
    transformer: Any = None
    """The user's encoder, fitted."""
    units: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """A power of two for each raw column: dividing by it is exact, and keeps squares in range. A
    copy with other rows keeps it, so that their `cells` stay comparable."""

    def __post_init__(self) -> None:
        if not len(self.units):
            powers = np.frexp(np.abs(self.raw).max(axis=0))[1] - 1
            object.__setattr__(self, "units", np.ldexp(1.0, powers))
        for array in (self.values, self.raw, self.codes):
            if array is not None:
                array.flags.writeable = False

    @property
    def width(self) -> int:
        return self.values.shape[1]

    @property
    def is_scalar(self) -> bool:
        """Whether this is one number."""
        return self.kind in ("numeric", "ordered")

    @property
    def cells(self) -> np.ndarray:
        """What mechanisms see, (n, columns): a category's codes, or `raw` over `units`."""
        return self.cells_of(slice(None))

    @property
    def marked_cells(self) -> np.ndarray:
        """`cells`, which lie within ±2 or are whole, with an impossible value in the gaps."""
        return self.cells if self.gaps is None else np.where(self.gaps, np.e, self.cells)

    @property
    def indicators(self) -> np.ndarray:
        """A category's `values` as 0 and 1."""
        return 1.0 * (self.values > self.values.min(axis=0))

    @property
    def level_cells(self) -> np.ndarray:
        """The cell of each level."""
        return (
            np.arange(len(self.levels)) if self.kind == "categorical" else self.levels / self.units
        )

    def cells_of(self, rows: slice | np.ndarray) -> np.ndarray:
        if self.kind == "categorical" and self.codes is not None:
            return self.codes[rows, None]
        return self.raw[rows] / self.units

    def take(self, rows: np.ndarray) -> Block:
        codes = None if self.codes is None else self.codes[rows]
        gaps = None if self.gaps is None else self.gaps[rows]
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        values = standardise(self.values.T.take(rows, axis=1).T)
        return replace(
            self,
            values=values,
            raw=self.raw.take(rows, axis=0),
            codes=codes,
            gaps=gaps,
            curves=None if self.curves is None else self.curves[rows],
            held=None if self.held is None else self.held[rows],
        )

    def with_cells(self, cells: np.ndarray) -> Block:
        """With other `cells`. A category's must be codes that it has rows of."""
        if self.kind == "categorical" and self.codes is not None:
            examples = np.zeros(len(self.levels), np.int64)
            examples[self.codes] = np.arange(len(self.codes))
            return replace(self.take(examples[cells[:, 0]]), gaps=self.gaps)
        raw = cells * self.units
        codes = np.array(self.levels).searchsorted(raw[:, 0]) if self.levels else None
        return replace(self, values=standardise(cells), raw=raw, codes=codes)

    @property
    def sorted_levels(self) -> list[int]:
        """The codes of numbers by size, of False before True, and of labels alphabetically."""
        keys = [level if isinstance(level, float) else str(level) for level in self.levels]
        return sorted(range(len(keys)), key=keys.__getitem__)


@dataclass(frozen=True)
class ColumnReading:
    """How one of the user's columns was read."""

    column: Hashable
    concept: Hashable
    read_as: str
    detail: str


@dataclass(frozen=True, eq=False)
class EncodedTable:
    names: tuple[Hashable, ...]
    """Every concept, in the user's order."""
    blocks: tuple[Block, ...]
    """The concepts that vary, in an order that neither units nor the user's order affect."""
    readings: tuple[ColumnReading, ...]
    rows: int
    structure: Structure = field(default_factory=Structure)
    rows_given: int = 0
    cells_missing: int = 0
    gap_codes: Mapping[Hashable, tuple[float, ...]] = frozendict()
    """By column, the numbers that were read as gaps."""

    @property
    def positions(self) -> np.ndarray:
        """Where each block stands in `names`."""
        position = {name: i for i, name in enumerate(self.names)}
        return np.array([position[block.name] for block in self.blocks], dtype=int)

    @property
    def concepts(self) -> dict[Hashable, list[Hashable]]:
        return members_of((reading.concept, reading.column) for reading in self.readings)

    def take(self, rows: np.ndarray) -> EncodedTable:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        blocks = tuple(block.take(rows) for block in self.blocks)
        return replace(self, blocks=blocks, rows=len(rows), structure=self.structure.take(rows))

    def in_user_order(self, matrix: np.ndarray) -> np.ndarray:
        """A matrix over `blocks` as one over `names`."""
        full = np.zeros((len(self.names),) * 2, dtype=matrix.dtype)
        full[np.ix_(self.positions, self.positions)] = matrix
        return full


def subsample(blocks: Sequence[Block], rows: int) -> Sequence[Block]:
    """At most `rows` rows, spread evenly over `by_contents` and shuffled."""
    n, order = len(blocks[0].values), by_contents(block.values for block in blocks)
    places = (np.random.default_rng(0).permutation(rows := min(rows, n)) + 0.5) * n / rows
    return [block.take(order[places.astype(int)]) for block in blocks]


def by_contents(matrices: Iterable[np.ndarray]) -> np.ndarray:
    """The rows along one fixed projection of all the columns: their given order plays no part."""
    rng = np.random.default_rng(0)
    return np.argsort(sum(m @ rng.normal(size=m.shape[1]) for m in matrices), kind="stable")


def complete_mask(blocks: Sequence[Block]) -> np.ndarray:
    """The rows in which no block has a gap."""
    gaps = (block.gaps.any(axis=1) for block in blocks if block.gaps is not None)
    return ~np.any([np.zeros(len(blocks[0].values), bool), *gaps], axis=0)


def mid_ranks(counts: np.ndarray) -> np.ndarray:
    """The share of the rows below the middle of each value's, from the sorted values' counts."""
    return (np.cumsum(counts) - counts / 2) / counts.sum()


def standardise(columns: np.ndarray) -> np.ndarray:
    """Each column with mean 0 and variance 1; a constant one becomes 0."""
    columns = np.asfortranarray(columns)  # numpy sums down a few long columns far faster so
    centred = columns - columns.sum(axis=0) / len(columns)
    deviation = np.sqrt((centred * centred).sum(axis=0) / len(columns))
    return centred / np.where((centred != centred[:1]).any(axis=0), deviation, np.inf)
