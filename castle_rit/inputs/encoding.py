"""Turns the columns of one concept into a `Block`, and says in a few words how."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MultiLabelBinarizer, OneHotEncoder
from sklearn.utils import get_tags

from castle_rit.inputs.columns import Column, varies
from castle_rit.inputs.compression import compress, supported_width
from castle_rit.inputs.limits import MAX_CELLS, MAX_LEVELS, check_limit, check_size
from castle_rit.values.blocks import Block, Kind, standardise
from castle_rit.values.sizes import FEW_ROWS, RARE_ROWS, WIDE

NO_LEVEL = "(none)"
# Standardised values are rounded to this grid, so that a change of units leaves no trace in them.
GRID = 2.0**-24

Encoded = tuple[Block | None, str]


def encode(name: Hashable, columns: Sequence[Column]) -> Encoded:
    """The block is None if nothing in the concept varies."""
    first = columns[0]
    if len(columns) == 1 and first.kind in ("categorical", "ordered", "numeric"):
        if first.kind == "categorical":
            block, detail = _categorical(name, first.cells, first.gaps, first.name)
        else:
            block, detail = _scalar(name, first)
        return replace(block, spelling=first.spelling, is_date=first.is_date), detail
    if all(column.kind in ("categorical", "ordered") for column in columns):
        gaps = np.any([column.gaps for column in columns], axis=0)
        if (hot := _one_hot_levels(columns)) is not None:
            block, detail = _categorical(name, hot, gaps & (hot == NO_LEVEL))
            return block, f"one-hot, {detail}"
        combinations = pd.MultiIndex.from_arrays([column.cells for column in columns])
        most = min(WIDE, len(first.cells) / FEW_ROWS)
        if gaps.mean() < 0.5 and 1 < combinations[~gaps].nunique() <= most:
            block, detail = _categorical(name, combinations.to_numpy(), gaps)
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
    """Encode a concept with a copy of the user's scikit-learn transformer, which sees no gap."""
    transformer = seeded_clone(transformer, seed)
    output = transformer.fit_transform(encoder_input(transformer, columns))
    rows, gaps = len(columns[0].cells), np.mean([column.gaps for column in columns], axis=0) > 0.5
    check_size(rows, int(np.prod(np.shape(output)[1:])))
    matrix = np.asarray(output.toarray() if issparse(output) else output, dtype=float)
    if len(matrix) != rows or not np.isfinite(matrix).all():
        raise ValueError(f"The encoder of {name!r} must return finite numbers for every row.")
    matrix = np.where(gaps[:, None], np.nan, matrix.reshape(rows, -1))
    binary = np.isin(matrix[~gaps], (0, 1)).all(axis=0)
    block: Block | None
    if binary.all() and (matrix[~gaps].sum(axis=1) <= 1).all() and varies(matrix).any():
        block, detail = _categorical(name, matrix @ np.arange(1, matrix.shape[1] + 1), gaps)
    else:
        labels = [f"{name}[{i}]" for i in range(matrix.shape[1])]
        block, detail = _numeric(name, matrix, labels, WIDE, not binary.any())
    block = block and replace(block, transformer=transformer)
    return block, f"{type(transformer).__name__}: {detail or '1 column'}"


def encoder_input(transformer: Any, columns: Sequence[Column]) -> Any:
    first = transformer[0] if isinstance(transformer, Pipeline) else transformer
    cells = {column.name: _filled(column.cells, column.gaps) for column in columns}
    if hasattr(first, "__sklearn_tags__") and not get_tags(first).input_tags.two_d_array:
        return [" ".join(map(str, row)) for row in zip(*cells.values())]  # one document a row
    if any(column.kind in ("vectors", "label lists") for column in columns):
        return _filled_columns(np.hstack([_as_matrix(column)[0] for column in columns]))
    return pd.DataFrame(cells)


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
    keys = (size.mean(), np.mean(size * size * size), np.abs(by_row).sum())
    return tuple(round(float(key), 5) for key in keys)


def _unit_free(matrix: np.ndarray) -> np.ndarray:
    # Scaling by a power of two is exact, and keeps the squares of 1e300 and 1e-300 in range.
    _, exponent = np.frexp(np.abs(matrix).max(axis=0))
    return np.round(standardise(np.ldexp(matrix, -exponent, dtype=float, order="F")) / GRID) * GRID


def _filled(cells: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """With a stand-in from another row in each gap: evenly spread values, in a random order."""
    cells = cells.copy()
    if gaps.any():
        seen = np.flatnonzero(~gaps)
        keys = seen if cells.ndim > 1 else cells[seen]
        keys = _levels(keys)[0] if keys.dtype == object else keys
        places = (np.random.default_rng(0).permutation(gaps.sum()) + 0.5) * len(seen) / gaps.sum()
        cells[gaps] = cells[seen[np.argsort(keys, kind="stable")[places.astype(int)]]]
    return cells


def _filled_columns(matrix: np.ndarray) -> np.ndarray:
    return np.column_stack([_filled(column, np.isnan(column)) for column in matrix.T])


def _marked(gaps: np.ndarray) -> np.ndarray | None:
    return gaps.reshape(len(gaps), -1) if gaps.any() else None


def _levels(cells: np.ndarray) -> tuple[np.ndarray, list]:
    """Codes by falling frequency and then first appearance, and their labels."""
    codes, labels = pd.factorize(cells)
    order = np.argsort(-np.bincount(codes), kind="stable")
    return np.argsort(order).astype(np.int32)[codes], labels[order].tolist()


def _indicators(codes: np.ndarray, names: list, prefix: Hashable) -> tuple[np.ndarray, list[str]]:
    """A 0/1 column for each common level but the first, and one for all the rare ones.

    That is for phase 1, and for a concept of several columns. Phase 2 keeps every level.
    """
    common = int(np.clip((np.bincount(codes) >= RARE_ROWS).sum(), 1, WIDE))
    if len(names) > common + 1:
        codes, names = np.minimum(codes, common), [*names[:common], "(other)"]
    check_size(len(codes), len(names))
    shown = [f"{name:g}" if isinstance(name, float) else name for name in names[1:]]
    return _one_hot(len(names))[codes], [f"{prefix}={name}" for name in shown]


@cache
def _one_hot(levels: int) -> np.ndarray:
    encoder = OneHotEncoder(drop="first", sparse_output=False, dtype=np.float32)
    return encoder.fit_transform(np.arange(levels)[:, None])


def _categorical(
    name: Hashable, cells: np.ndarray, gaps: np.ndarray, column: Hashable | None = None
) -> tuple[Block, str]:
    codes, names = _levels(cells := _filled(cells, gaps))
    cure = "Merge its levels, drop it, or give it an encoder."
    check_limit(len(names), MAX_LEVELS, f"levels in {name!r}", cure)
    indicators, labels = _indicators(codes, names, name if column is None else column)
    raw, raw_labels = indicators, tuple[Hashable, ...](labels)
    if column is not None and cells.dtype != object:
        raw, raw_labels = cells[:, None], (column,)
    values = _unit_free(indicators)
    block = Block(
        name,
        "categorical",
        values,
        tuple(labels),
        raw,
        raw_labels,
        codes,
        tuple(names),
        gaps=_marked(gaps),
    )
    return block, f"{len(names)} levels"


def _scalar(name: Hashable, column: Column) -> tuple[Block, str]:
    raw, label = _filled(column.cells, column.gaps)[:, None], (column.name,)
    block = Block(name, "numeric", _unit_free(raw), label, raw, label, gaps=_marked(column.gaps))
    if column.kind == "numeric":
        return block, ""
    codes, levels = pd.factorize(raw[:, 0], sort=True)
    return replace(
        block, kind="ordered", codes=codes, levels=tuple(levels.tolist())
    ), f"{len(levels)} values"


def _one_hot_levels(columns: Sequence[Column]) -> np.ndarray | None:
    """The name of the column that is on in each row, if never more than one is."""
    if any(c.cells.dtype == object or len(pd.unique(c.cells[~c.gaps])) > 2 for c in columns):
        return None
    on = np.column_stack([column.cells == np.nanmax(column.cells) for column in columns])
    if on.sum(axis=1).max() > 1:
        return None
    names = np.array([*(str(column.name) for column in columns), NO_LEVEL], dtype=object)
    return names[np.where(on.any(axis=1), on.argmax(axis=1), -1)]


def _as_matrix(column: Column) -> tuple[np.ndarray, Sequence[Hashable]]:
    """Numbers, with NaN in the gaps, and their labels."""
    if column.kind == "vectors":
        return column.cells, [f"{column.name}[{i}]" for i in range(column.cells.shape[1])]
    if column.cells.dtype != object:
        return column.cells[:, None], [column.name]
    cells = _filled(column.cells, column.gaps)
    matrix, labels = (
        _multi_hot(cells, column.name)
        if column.kind == "label lists"
        else _indicators(*_levels(cells), column.name)
    )
    return np.where(column.gaps[:, None], np.nan, matrix), labels


def _multi_hot(cells: np.ndarray, name: Hashable) -> tuple[np.ndarray, list[str]]:
    counts = Counter(label for cell in cells for label in sorted(cell))
    most = min(MAX_LEVELS, MAX_CELLS // 4 // len(cells))
    common = [label for label, count in counts.most_common(most) if count >= RARE_ROWS]
    if not common:
        raise ValueError(
            f"No label in column {name!r} is in {RARE_ROWS} rows or more, so it "
            "can show no relation. Drop it, or merge its labels."
        )
    matrix = MultiLabelBinarizer(classes=common).fit_transform(cells & np.array(frozenset(common)))
    return matrix, [f"{name}={label}" for label in common]


def _numeric(
    name: Hashable, matrix: np.ndarray, labels: Sequence[Hashable], most: int, has_density: bool
) -> Encoded:
    live = np.flatnonzero(varies(matrix))
    if not len(live):
        return None, ""
    raw = matrix[:, live]
    if (gaps := np.isnan(raw)).any():
        raw = _filled_columns(raw)
    values = _unit_free(raw)
    order = sorted(range(len(live)), key=lambda i: content_key(values[:, [i]]))
    values, gaps = values[:, order], gaps[:, order]
    components = compress(values, gaps, most)
    if components is None:
        raw, shown = raw[:, order], tuple(labels[i] for i in live[order])
        detail = f"{len(live)} columns" * (len(live) > 1)
    else:
        gaps = np.repeat(gaps.mean(axis=1, keepdims=True) > 0.8, components.shape[1], axis=1)
        raw = values = _unit_free(_filled(components, gaps[:, 0]))
        shown = tuple(f"{name}[component {i + 1}]" for i in range(values.shape[1]))
        detail = f"{len(live)} columns compressed to {values.shape[1]}"
    kind: Kind = "vector" if values.shape[1] > 1 else "numeric"
    if len(live) > 1 and any(len(pd.unique(column)) == 2 for column in raw.T):
        kind, has_density = "flags", False
    block = Block(name, kind, values, shown, raw, shown, has_density=has_density)
    return replace(block, gaps=_marked(gaps), is_compressed=components is not None), detail
