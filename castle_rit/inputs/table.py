"""The one way in for user data: `read_table`."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from castle_rit._runtime.notices import DataWarning, listing, warn
from castle_rit.inputs import limits
from castle_rit.inputs.columns import COLUMN_TYPES, Column, read_column
from castle_rit.inputs.concepts import Concepts, check_mapping, group_columns
from castle_rit.inputs.dependence import with_inflation
from castle_rit.inputs.encoding import content_key, encode, encode_with
from castle_rit.inputs.frames import as_frame
from castle_rit.inputs.gap_codes import find_gap_codes, with_codes_as_gaps
from castle_rit.inputs.headers import check_header, without_file_debris
from castle_rit.inputs.sorting import in_fixed_order
from castle_rit.inputs.structure import RowOptions, read_structure, split_roles
from castle_rit.values.blocks import Block, ColumnReading, EncodedTable
from castle_rit.values.names import position_of


@dataclass(frozen=True)
class TableOptions:
    concepts: Concepts | None = None
    column_types: Mapping[Hashable, str] | None = None
    encoders: Mapping[Hashable, Any] | None = None
    rows: RowOptions = field(default_factory=RowOptions)


def read_table(
    data: Any,
    columns: Sequence[Hashable] | None = None,
    options: TableOptions = TableOptions(),
    seed: int = 0,
) -> EncodedTable:
    """Check and encode `data`, which is left as it was."""
    frame, roles = split_roles(as_frame(data, columns), options.rows)
    groups = group_columns(list(frame.columns), options.concepts)
    limits.check_limit(len(groups), limits.MAX_CONCEPTS, "concepts", "Group them with concepts=.")
    declared = _by_name(options.column_types, list(frame.columns), "column", "column_types")
    encoders = _by_name(options.encoders, list(groups), "concept", "encoders")
    _check_options(declared, encoders)
    custom = {column for name in encoders for column in groups[name]}
    grouped = {column for name in options.concepts or {} for column in groups[name]}
    check_header(frame, {*declared, *grouped, *custom}, alone=frame.shape[1] == 1 and not roles)
    frame = without_file_debris(frame, trusted={*declared, *grouped, *custom})
    groups = {name: members for name, members in groups.items() if members[0] in frame}
    limits.check_rows(len(frame) if groups else 0)
    read = [read_column(frame[name], declared.get(name), name in custom) for name in frame]
    codes = find_gap_codes([column for column in read if column.name not in declared])
    frame = with_codes_as_gaps(frame, codes)
    read = [read_column(frame[c.name], None) if c.name in codes else c for c in read]
    live, unused = _live_columns(read), {column.name: column.kind for column in read}
    filled = ~np.all([column.gaps for column in live.values() or read], axis=0)
    limits.check_rows(rows := int(filled.sum()))
    if not filled.all():
        live = {name: column.take(filled) for name, column in live.items()}
        roles = {role: cells[filled] for role, cells in roles.items()}
    structure = read_structure(roles, frame.index[filled], options.rows, list(groups))
    structure = replace(structure, origins=np.flatnonzero(filled))

    blocks: list[Block] = []
    readings: list[ColumnReading] = []
    for name, members in groups.items():
        parts = [live[column] for column in members if column in live]
        block, detail = None, ""
        if parts and name in encoders:
            block, detail = encode_with(encoders[name], name, parts, seed)
        elif parts:
            block, detail = encode(name, parts)
        blocks += [block] if block else []
        _check_encoded_size(blocks, rows)
        readings += [
            ColumnReading(column, name, live[column].kind, detail)
            if block and column in live
            else ColumnReading(
                column,
                name,
                "identifier" if unused[column] == "identifier" else "constant",
                "left out",
            )
            for column in members
        ]
    if idle := [reading.column for reading in readings if reading.read_as == "constant"]:
        warn(
            f"Constant or empty columns can have no edges: {listing(idle)}. Drop them to silence "
            "this.",
            DataWarning,
        )
    blocks.sort(key=lambda block: (block.width, content_key(block.values)))
    missing = sum(column.cells_missing for column in live.values())
    table = EncodedTable(
        tuple(groups), tuple(blocks), tuple(readings), rows, structure, rows, missing, codes
    )
    return in_fixed_order(with_inflation(table))


def _by_name(mapping: Mapping | None, names: list[Hashable], noun: str, keyword: str) -> dict:
    check_mapping(mapping, keyword, f"{noun} names")
    position = position_of(names, noun, keyword)
    return {names[position(name)]: value for name, value in (mapping or {}).items()}


def _check_options(declared: dict, encoders: dict) -> None:
    for name, kind in declared.items():
        if kind not in COLUMN_TYPES:
            raise ValueError(f"column_types gives {name!r} as {kind!r}; use one of {COLUMN_TYPES}.")
    for name, encoder in encoders.items():
        if isinstance(encoder, type) or not hasattr(encoder, "fit_transform"):
            raise TypeError(f"The encoder of {name!r} must be a scikit-learn transformer object.")


def _check_encoded_size(blocks: list[Block], rows: int) -> None:
    width = sum(block.width for block in blocks)
    cure = "Use fewer concepts, or merge the levels of categorical ones."
    limits.check_limit(width, limits.MAX_ENCODED_COLUMNS, "encoded columns or more", cure)
    limits.check_size(rows, width)


def _live_columns(columns: list[Column]) -> dict[Hashable, Column]:
    """Those that can have edges, with a notice of the others."""
    if labels := [column.name for column in columns if column.kind == "identifier"]:
        warn(
            f"Identifiers and free text can have no edges: {listing(labels)}. Drop them to silence "
            "this, or name them in time=, subject=, column_types or encoders to use them.",
            DataWarning,
        )
    return {c.name: c for c in columns if c.kind != "identifier" and not c.is_constant}
