"""Turns the columns of one concept into a `Block`, and says in a few words how."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from castle_rit.inputs.columns import Column, varies
from castle_rit.inputs.compression import compress, supported_width
from castle_rit.inputs.limits import MAX_CELLS, MAX_LEVELS, check_limit, check_size
from castle_rit.values.blocks import Block, Kind, standardise

# Phase 1, and a concept of several columns, pool the levels with fewer rows than this, and all but
# the commonest INDICATED_LEVELS. Phase 2 keeps every level of a category.
MIN_LEVEL_ROWS = 5
INDICATED_LEVELS = 32
MAX_LIST_LABELS = 1000
# The widest output of a user's encoder that is not compressed further.
MAX_ENCODER_WIDTH = 32
# Standardised values are rounded to this grid, so that a change of units leaves no trace in them.
GRID = 2.0**-24

Encoded = tuple[Block | None, str]


def encode(name: Hashable, columns: Sequence[Column]) -> Encoded:
    """The block is None if nothing in the concept varies."""
    first = columns[0]
    if len(columns) == 1 and first.kind == "categorical":
        return _categorical(name, first.cells, first.name)
    if len(columns) == 1 and first.kind == "ordered":
        return _ordered(name, first)
    if all(column.kind in ("categorical", "ordered") for column in columns):
        hot = _one_hot_levels(columns)
        if hot is not None:
            block, detail = _categorical(name, hot)
            return block, f"one-hot, {detail}"
        combinations = pd.MultiIndex.from_arrays([column.cells for column in columns])
        if combinations.nunique() <= min(INDICATED_LEVELS, len(first.cells) / (4 * MIN_LEVEL_ROWS)):
            block, detail = _categorical(name, combinations.to_numpy())
            return block, f"combined, {detail}"
    parts = [_as_matrix(column) for column in columns]
    return _numeric(
        name,
        parts[0][0] if len(parts) == 1 else np.hstack([matrix for matrix, _ in parts]),
        [label for _, labels in parts for label in labels],
        supported_width(len(first.cells)),
        has_density=all(column.kind in ("numeric", "vectors") for column in columns),
    )


def encode_with(transformer: Any, name: Hashable, columns: Sequence[Column], seed: int) -> Encoded:
    """Encode a concept with a copy of the user's scikit-learn transformer."""
    transformer = seeded_clone(transformer, seed)
    first = transformer[0] if isinstance(transformer, Pipeline) else transformer
    source: Any
    if hasattr(first, "__sklearn_tags__") and not get_tags(first).input_tags.two_d_array:
        rows_of_text = zip(*(column.cells for column in columns))  # one document a row
        source = [" ".join(map(str, cells)) for cells in rows_of_text]
    elif any(column.kind in ("vectors", "label lists") for column in columns):
        source = np.hstack([_as_matrix(column)[0] for column in columns])
    else:
        source = pd.DataFrame({column.name: column.cells for column in columns})
    output = transformer.fit_transform(source)
    rows = len(columns[0].cells)
    check_size(rows, int(np.prod(np.shape(output)[1:])))
    matrix = np.asarray(output.toarray() if issparse(output) else output, dtype=float)
    if len(matrix) != rows or not np.isfinite(matrix).all():
        raise ValueError(f"The encoder of {name!r} must return finite numbers for every row.")
    matrix = matrix.reshape(rows, -1)
    binary = ((matrix == 0) | (matrix == 1)).all(axis=0)
    if binary.all() and (matrix.sum(axis=1) <= 1).all():
        block, detail = _categorical(name, matrix @ np.arange(1, matrix.shape[1] + 1))
    else:
        labels = [f"{name}[{i}]" for i in range(matrix.shape[1])]
        block, detail = _numeric(name, matrix, labels, MAX_ENCODER_WIDTH, not binary.any())
    return block, f"{type(transformer).__name__}: {detail or '1 column'}"


def seeded_clone(estimator: Any, seed: int) -> Any:
    """An unfitted copy that draws nothing from the global random state."""
    copy = clone(estimator, safe=False)
    settings = copy.get_params() if hasattr(copy, "get_params") else {}
    unseeded = [k for k, value in settings.items() if k.endswith("random_state") and value is None]
    return copy.set_params(**dict.fromkeys(unseeded, seed)) if unseeded else copy


def content_key(values: np.ndarray) -> tuple[float, ...]:
    """Sorts standardised columns by what they hold, whatever their names, units and signs."""
    size = np.abs(values)
    by_row = np.cos(np.arange(len(values))) @ values
    keys = (size.mean(), np.mean(size**3), np.abs(by_row).sum())
    return tuple(round(float(key), 5) for key in keys)


def _unit_free(matrix: np.ndarray) -> np.ndarray:
    # Scaling by a power of two is exact, and keeps the squares of 1e300 and 1e-300 in range.
    _, exponent = np.frexp(np.abs(matrix).max(axis=0))
    return np.round(standardise(np.ldexp(matrix, -exponent, dtype=float, order="F")) / GRID) * GRID


def _levels(cells: np.ndarray) -> tuple[np.ndarray, list]:
    """Codes by falling frequency and then first appearance, and their labels."""
    codes, labels = pd.factorize(cells)
    order = np.argsort(-np.bincount(codes), kind="stable")
    return np.argsort(order).astype(np.int32)[codes], labels[order].tolist()


def _indicators(codes: np.ndarray, names: list, prefix: Hashable) -> tuple[np.ndarray, list[str]]:
    """A 0/1 column for each common level but the first, and one for all the rare ones."""
    common = int(np.clip((np.bincount(codes) >= MIN_LEVEL_ROWS).sum(), 1, INDICATED_LEVELS))
    if len(names) > common + 1:
        codes, names = np.minimum(codes, common), [*names[:common], "(other)"]
    check_size(len(codes), len(names))
    shown = [f"{name:g}" if isinstance(name, float) else name for name in names[1:]]
    matrix = (codes[:, None] == np.arange(1, len(names))).astype(np.float32)
    return matrix, [f"{prefix}={name}" for name in shown]


def _categorical(name: Hashable, cells: np.ndarray, column: Hashable | None = None) -> Encoded:
    codes, names = _levels(cells)
    cure = "Merge its levels, drop it, or give it an encoder."
    check_limit(len(names), MAX_LEVELS, f"levels in {name!r}", cure)
    indicators, labels = _indicators(codes, names, name if column is None else column)
    raw, raw_labels = indicators, tuple[Hashable, ...](labels)
    if column is not None and cells.dtype != object:
        raw, raw_labels = cells[:, None].copy(), (column,)
    values = _unit_free(indicators)
    block = Block(name, "categorical", values, tuple(labels), raw, raw_labels, codes, tuple(names))
    return block, f"{len(names)} levels"


def _ordered(name: Hashable, column: Column) -> Encoded:
    codes, levels = pd.factorize(column.cells, sort=True)
    raw, label = column.cells[:, None].copy(), (column.name,)
    block = Block(
        name, "ordered", _unit_free(raw), label, raw, label, codes, tuple(levels.tolist())
    )
    return block, f"{len(levels)} values"


def _one_hot_levels(columns: Sequence[Column]) -> np.ndarray | None:
    """The name of the column that is on in each row, if never more than one is."""
    if any(c.cells.dtype == object or len(pd.unique(c.cells)) > 2 for c in columns):
        return None
    on = np.column_stack([column.cells == column.cells.max() for column in columns])
    if on.sum(axis=1).max() > 1:
        return None
    names = np.array([*(str(column.name) for column in columns), "(none)"], dtype=object)
    return names[np.where(on.any(axis=1), on.argmax(axis=1), -1)]


def _as_matrix(column: Column) -> tuple[np.ndarray, Sequence[Hashable]]:
    if column.kind == "vectors":
        return column.cells, [f"{column.name}[{i}]" for i in range(column.cells.shape[1])]
    if column.kind == "label lists":
        return _multi_hot(column)
    if column.cells.dtype == object:
        return _indicators(*_levels(column.cells), column.name)
    return column.cells[:, None], [column.name]


def _multi_hot(column: Column) -> tuple[np.ndarray, list[str]]:
    counts = Counter(label for cell in column.cells for label in sorted(cell))
    most = min(MAX_LIST_LABELS, MAX_CELLS // 4 // len(column.cells))
    common = [label for label, count in counts.most_common(most) if count >= MIN_LEVEL_ROWS]
    if not common:
        raise ValueError(
            f"No label in column {column.name!r} is in {MIN_LEVEL_ROWS} rows or more, so it "
            "can show no relation. Drop it, or merge its labels."
        )
    position = {label: i for i, label in enumerate(common)}
    matrix = np.zeros((len(column.cells), len(common)))
    for row, cell in enumerate(column.cells):
        matrix[row, [position[label] for label in cell if label in position]] = 1
    return matrix, [f"{column.name}={label}" for label in common]


def _numeric(
    name: Hashable, matrix: np.ndarray, labels: Sequence[Hashable], most: int, has_density: bool
) -> Encoded:
    live = np.flatnonzero(varies(matrix))
    if not len(live):
        return None, ""
    raw = matrix[:, live]
    values = _unit_free(raw)
    if len(live) == 1:
        label = (labels[live[0]],)
        return Block(name, "numeric", values, label, raw, label, has_density=has_density), ""
    order = sorted(range(len(live)), key=lambda i: content_key(values[:, [i]]))
    values = values[:, order]
    components = compress(values, most)
    if components is None:
        raw, shown = raw[:, order], tuple(labels[i] for i in live[order])
        detail = f"{len(live)} columns"
    else:
        raw = values = _unit_free(components)
        shown = tuple(f"{name}[component {i + 1}]" for i in range(values.shape[1]))
        detail = f"{len(live)} columns compressed to {values.shape[1]}"
    if any(len(pd.unique(column)) == 2 for column in raw.T):
        return Block(name, "flags", values, shown, raw, shown, has_density=False), detail
    kind: Kind = "vector" if values.shape[1] > 1 else "numeric"
    return Block(name, kind, values, shown, raw, shown, has_density=has_density), detail
