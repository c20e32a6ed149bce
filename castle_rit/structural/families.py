"""The table that a model is fitted on: the concepts, and the context that they take."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from castle_rit._runtime.threads import Workers
from castle_rit.inputs import limits
from castle_rit.inputs.structure import RowOptions, split_roles
from castle_rit.rows.experiments import environment_block, with_held_rows
from castle_rit.rows.gaps import filled_by
from castle_rit.rows.lags import windows
from castle_rit.rows.sample import Sample
from castle_rit.rows.seasons import waves_at, waves_block
from castle_rit.rows.traits import trait_weight
from castle_rit.structural.codings import distinct_keys
from castle_rit.structural.context import Clock, Context
from castle_rit.structural.levels import own_levels
from castle_rit.structural.outline import Outline
from castle_rit.values.blocks import Block, EncodedTable, standardise
from castle_rit.values.graphs import parents_of
from castle_rit.values.names import position_of


class Families(NamedTuple):
    sample: Sample
    """With no gaps. An environment is its last block."""
    dag: np.ndarray
    context: Context


def families_of(
    frame: pd.DataFrame, table: EncodedTable, outline: Outline, roles: RowOptions, workers: Workers
) -> Families:
    """`frame` has the table's rows, in its order."""
    d, structure, named = len(table.blocks), table.structure, split_roles(frame, roles)[1]
    lagged, from_past = _lagged(table, outline)
    lags = sorted({lag for _, lag in lagged})
    rows = windows(structure.steps, lags) if lags and structure.steps is not None else None
    rows = np.arange(table.rows)[None] if rows is None else rows
    limits.check_rows(rows.shape[1])
    recorded = blocks = [b.take(rows[0]) for b in table.blocks] if lags else list(table.blocks)
    structure, context = structure.take(rows[0]), Context(roles, lagged=dict(enumerate(lagged, d)))
    blocks = blocks + [table.blocks[j].take(rows[1 + lags.index(lag)]) for j, lag in lagged]
    causes = [*outline.dag(table), *from_past]

    def add(block: Block, effects: object, at: int | None = None) -> None:
        blocks.insert(at or len(blocks), block)
        causes.insert(at or len(causes), np.isin(range(d), effects))  # type: ignore[arg-type]

    places = np.zeros(rows.shape[1], np.int64)
    if (times := table.structure.times) is not None:
        places = phases = times[rows[0]]
        if "time" in named or isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):
            stamps = named.get("time", pd.Series(frame.index.array, name=frame.index.name))
            context = replace(context, clock=(clock := Clock.of(stamps, times)))
            places, phases = clock.places(stamps)[rows[0]], clock.phases(stamps)[rows[0]]
        for frequencies, effects in outline.cycles:
            context = replace(context, cycles={**context.cycles, len(blocks): frequencies})
            add(waves_block("cycle", waves_at(phases, frequencies)), effects)
        if outline.drifting:
            context = replace(context, trend=len(blocks))
            add(_numbers(1.0 * places[:, None]), outline.drifting)
    end = len(blocks)
    if structure.environments is not None:
        blocks[:d] = [with_held_rows(block, structure.environments) for block in blocks[:d]]
        add(environment_block(structure), outline.shifting)

    def sample_of(traits: np.ndarray) -> tuple[Sample, np.ndarray]:
        size = len(blocks)
        traits = np.pad(traits, (0, size - len(traits)))
        dependence = np.where(traits[:, None], float(max(context.length, 1)), np.ones(size))
        sample = Sample(
            tuple(blocks), tuple(recorded), structure, outline.computed, tuple(lagged),
            np.ones((len(lagged), d), bool), size, (), traits, np.zeros(d, bool), dependence,
        )  # fmt: skip
        return sample, np.pad(np.reshape(causes, (size, d)), ((0, 0), (0, size - d)))

    sample, dag = sample_of(np.zeros(d, bool))
    blocks[:] = filled_by(sample, dag, workers).blocks
    traits, levels = np.zeros(d, bool), {}
    if (subjects := structure.subjects) is not None:
        kinds, keys = distinct_keys(named["subject"].iloc[rows[0]].to_frame())
        length = int(np.median(np.bincount(kinds))) + max(lags, default=0)
        context = replace(context, subjects={key: at for at, key in enumerate(keys)}, length=length)
        traits = np.array([trait_weight(block, subjects) == 1 for block in blocks])
        design = replace(sample, blocks=tuple(blocks)).design(1.0, whole=True)
        for j in sorted(
            {*np.flatnonzero(~traits[:d]).tolist()} - {c.child for c in outline.computed}
        ):
            if found := own_levels(design, j, parents_of(dag, j), traits, kinds, places):
                levels[end] = found
                add(_numbers(found.at(kinds, places)), j, end)
                end += 1
    units = {k: blocks[k].units for k in range(d + len(lagged), end)}
    return Families(*sample_of(traits[:d]), replace(context, levels=levels, units=units))


def _lagged(table: EncodedTable, outline: Outline) -> tuple[list[tuple[int, int]], np.ndarray]:
    """The earlier values that are causes, each a block and a lag; and masks of their effects."""
    if outline.lagged and table.structure.steps is None:
        raise ValueError("The graph has edges with a lag, so the rows need time= or lags=.")
    position, at = position_of(table.names, "concept", "The graph"), table.positions.tolist()
    edges = [(position(cause), position(effect), lag) for cause, effect, lag in outline.lagged]
    edges = [(at.index(i), at.index(j), lag) for i, j, lag in edges if {i, j} <= {*at}]
    lagged = sorted({(i, lag) for i, _, lag in edges})
    effects = np.zeros((len(lagged), len(at)), bool)
    for i, j, lag in edges:
        effects[lagged.index((i, lag)), j] = True
    return lagged, effects


def _numbers(raw: np.ndarray) -> Block:
    labels, kind = tuple(range(raw.shape[1])), "numeric" if raw.shape[1] == 1 else "vector"
    return Block("context", kind, standardise(raw), labels, raw, labels)  # type: ignore[arg-type]
