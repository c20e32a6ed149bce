"""`Encoder`: a fit's features, for other rows than those that it was fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from castle_rit.features.axes import Axis

Inputs = Mapping[int, np.ndarray]
"""Some concepts' cells, each (rows, columns) as in `Block.cells`."""


class Source(NamedTuple):
    """The features that come from one column of one concept."""

    concept: int
    column: int
    axis: Axis | None
    """None for a category, whose codes are its bins."""
    line: int | None
    """The place of its standardised value among the features."""
    places: np.ndarray
    tables: np.ndarray
    """(places, bins): the curves, or the indicators of levels, at those places."""


@dataclass(frozen=True, eq=False)
class Encoder:
    """The features of the sources, and then the products of `pairs` of them.

    A feature that no source fills is at its mean of 0: it was no function of a concept's cells.
    """

    size: int = 0
    sources: tuple[Source, ...] = ()
    pairs: np.ndarray = field(default_factory=lambda: np.zeros((2, 0), int))

    def __call__(self, inputs: Inputs, rows: int) -> np.ndarray:
        """(features, rows)"""
        features = np.zeros((self.size, rows))
        for concept, column, axis, line, places, tables in self.sources:
            cells = inputs[concept][:, column]
            if axis and len(places):
                values, cells, _ = axis.encode(cells)
            elif axis:
                values = axis.standardised(cells)[0]
            if line is not None:
                features[line] = values
            for place, table in zip(places, tables):
                table.take(cells, out=features[place], mode="clip")
        if not self.pairs.size:
            return features
        return np.vstack([features, features[self.pairs[0]] * features[self.pairs[1]]])


@dataclass(frozen=True, eq=False)
class Linear:
    encoder: Encoder
    weights: np.ndarray
    """(outputs, features + 1), with the intercept last."""

    @classmethod
    def constant(cls, values: np.ndarray) -> Linear:
        return cls(Encoder(), values[:, None])

    def __call__(self, inputs: Inputs, rows: int) -> np.ndarray:
        """(outputs, rows)"""
        return self.weights[:, :-1] @ self.encoder(inputs, rows) + self.weights[:, -1:]
