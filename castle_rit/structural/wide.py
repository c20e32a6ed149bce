"""The coding of a concept that has several numbers in a row.

Its cells are linear in its columns, once those are numbers. So least squares recovers the map,
whether the table's reader only put them in order or compressed them.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from castle_rit.inputs.columns import read_column
from castle_rit.inputs.encoding import encoder_input
from castle_rit.inputs.limits import MAX_LEVELS
from castle_rit.structural.codings import Columns, Encoded, Levels, Numbers, encoded_numbers
from castle_rit.values.blocks import Block
from castle_rit.values.sizes import EXACT, LONG_ROWS, WORKING_CELLS


@dataclass(frozen=True, eq=False)
class _Part:
    """One of the user's columns. A list has `labels`, and a vector nothing but its width."""

    name: Hashable
    width: int
    coding: Numbers | Levels | None = None
    labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: pd.Series) -> _Part:
        read = read_column(column, None, checked=False)
        if read.kind == "vectors":
            return cls(column.name, read.cells.shape[1])
        if read.kind == "label lists":
            counts = Counter(label for cell in read.cells[~read.gaps] for label in sorted(cell))
            labels = tuple(label for label, _ in counts.most_common(MAX_LEVELS))
            return cls(column.name, len(labels), labels=labels)
        if read.cells.dtype != object and not read.spelling:
            return cls(column.name, 1, Numbers.of(column))
        codes = pd.factorize(read.cells[~read.gaps])[0]
        return cls(column.name, codes.max() + 1, Levels.of(column[~read.gaps].to_frame(), codes))

    def matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """With NaN in the gaps."""
        if self.coding:
            cells, seen, _ = self.coding.encode(frame)
            is_hot = isinstance(self.coding, Levels)
            return np.where(seen, cells == np.arange(self.width) if is_hot else cells, np.nan)
        read = read_column(frame[self.name], "categorical" if self.labels else None, checked=False)
        if read.gaps.all():
            return np.full((len(frame), self.width), np.nan)
        if self.labels and read.kind == "label lists":
            hot = [[label in (cell or ()) for label in self.labels] for cell in read.cells]
            return np.where(read.gaps[:, None], np.nan, hot)
        if read.cells.shape[1:] != (self.width,):
            wanted = "a list of labels" if self.labels else f"a vector of {self.width} numbers"
            raise ValueError(f"Column {self.name!r} needs {wanted} in each row.")
        return read.cells

    def decode(self, matrix: np.ndarray) -> Columns:
        if isinstance(self.coding, Levels):
            return self.coding.decode(matrix.argmax(axis=1)[:, None])
        if self.coding:
            return self.coding.decode(self.coding.rounded(matrix))
        labels = np.array(self.labels, dtype=object)
        cells = [labels[row > 0.5].tolist() for row in matrix] if self.labels else list(matrix)
        return {self.name: pd.Series(cells, dtype=object).to_numpy()}


@dataclass(frozen=True, eq=False)
class _Line:
    """outputs = (inputs - `centre`)·`weights` + `mean`"""

    centre: np.ndarray
    weights: np.ndarray
    mean: np.ndarray

    @classmethod
    def of(cls, inputs: np.ndarray, outputs: np.ndarray) -> _Line:
        centre, scale = inputs.mean(axis=0), inputs.std(axis=0)
        scale[scale <= EXACT * abs(centre)] = np.inf
        mean = outputs.mean(axis=0)
        weights = np.linalg.lstsq((inputs - centre) / scale, outputs - mean, EXACT**0.5)[0]
        weights[abs(weights) < EXACT * outputs.std(axis=0)] = 0
        return cls(centre, weights / scale[:, None], mean)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return np.nan_to_num(inputs - self.centre) @ self.weights + self.mean


@dataclass(frozen=True, eq=False)
class Wide:
    """With no way `back`, the concept is compressed, and is decoded to its `components`."""

    columns: tuple[Hashable, ...]
    parts: tuple[_Part, ...]
    transformer: Any
    is_category: bool
    components: tuple[Hashable, ...]
    units: np.ndarray
    forth: _Line | None = None
    back: _Line | None = None

    grain = 0.0

    @classmethod
    def of(cls, frame: pd.DataFrame, block: Block) -> Wide:
        """`frame` has the concept's columns, in the block's rows."""
        is_custom, is_category = block.transformer is not None, block.kind == "categorical"
        parts = () if is_custom else tuple(_Part.of(column) for _, column in frame.items())
        names: Sequence[Hashable] = [block.name] if is_category else block.raw_labels
        coding = cls(tuple(frame), parts, block.transformer, is_category, (*names,), block.units)
        width = sum(part.width for part in parts) or LONG_ROWS
        rows = slice(max(LONG_ROWS, 10 * WORKING_CELLS // width))
        matrix, cells = coding._matrix(frame.iloc[rows]), block.cells_of(rows)
        cells = 1.0 * (cells == np.arange(len(block.levels))) if is_category else cells
        whole = ~np.isnan(matrix).any(axis=1)
        if whole.sum() > min(matrix.shape[1], len(whole) / 2):
            matrix, cells = matrix[whole], cells[whole]
        matrix = np.where(np.isnan(matrix), np.nanmean(matrix, axis=0), matrix)
        back = None if is_custom or block.is_compressed else _Line.of(cells, matrix)
        return replace(coding, forth=_Line.of(matrix, cells), back=back)

    def encode(self, frame: pd.DataFrame) -> Encoded:
        assert self.forth
        matrix = self._matrix(frame)
        cells, gaps = self.forth(matrix), np.isnan(matrix)
        gaps = gaps @ (self.forth.weights != 0) if self.back else gaps.all(axis=1, keepdims=True)
        if self.is_category:
            return Encoded(cells.argmax(axis=1)[:, None], ~gaps, np.zeros(len(cells), bool))
        return encoded_numbers(np.where(gaps, np.nan, cells.round(12)))

    def rounded(self, cells: np.ndarray) -> np.ndarray:
        return cells

    def decode(self, cells: np.ndarray) -> Columns:
        if not self.back:
            return dict(zip(self.components, (cells if self.is_category else cells * self.units).T))
        ends = np.cumsum([part.width for part in self.parts])[:-1]
        matrices = np.split(self.back(cells), ends, axis=1)
        return {
            k: v for part, own in zip(self.parts, matrices) for k, v in part.decode(own).items()
        }

    def _matrix(self, frame: pd.DataFrame) -> np.ndarray:
        if self.transformer is None:
            return np.hstack([part.matrix(frame) for part in self.parts])
        read = [read_column(frame[name], None, custom=True) for name in self.columns]
        if any(column.kind == "label lists" for column in read):
            raise ValueError(
                f"A model cannot read lists of labels in {self.columns[0]!r} through an encoder. "
                "Leave the encoder out."
            )
        gaps = np.mean([column.gaps for column in read], axis=0) > 0.5
        if any(column.gaps.all() for column in read):
            return np.full((len(frame), len(self.forth.centre) if self.forth else 1), np.nan)
        output = self.transformer.transform(encoder_input(self.transformer, read))
        matrix = np.asarray(output.toarray() if issparse(output) else output, dtype=float)
        return np.where(gaps[:, None], np.nan, matrix.reshape(len(frame), -1))
