"""`Sample`: the concepts, beside the context that makes their rows independent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from castle_rit.features.charges import base_charge_for
from castle_rit.features.design import Design, Regimes
from castle_rit.inputs import limits
from castle_rit.inputs.order import order_inflation
from castle_rit.rows.experiments import environment_block, with_held_rows
from castle_rit.rows.lags import (
    SPARE_ROWS,
    chosen_lags,
    lagged_candidates,
    volatility_inflation,
    windows,
)
from castle_rit.rows.levels import centred, shared_in_subjects, switches_once
from castle_rit.rows.periods import without_shocks
from castle_rit.rows.seasons import Cycle, cycles_in
from castle_rit.rows.traits import trait_weight
from castle_rit.values.blocks import Block, EncodedTable, complete_mask, standardise, subsample
from castle_rit.values.evidence import Computation
from castle_rit.values.knowledge import Constraints
from castle_rit.values.series import (
    autocorrelations,
    bartlett_excess,
    left_by,
    left_by_others,
    likeness,
    usual_length,
)
from castle_rit.values.sizes import SAMPLE_ROWS
from castle_rit.values.structure import Structure

# The exploration sees a sample of the rows, and this many more for each of up to 40 environments.
# Every concept then chooses its parents on all the rows.
ENVIRONMENT_ROWS = 100
# An edge out of a computed column pays this much more, so that its inputs win a tie.
COMPUTED_RELUCTANCE = 1.5


@dataclass(frozen=True, eq=False)
class Sample:
    """Nothing causes the context: lagged copies of concepts, cycles, time, and environment."""

    blocks: tuple[Block, ...]
    """The concepts, then the context."""
    recorded: tuple[Block, ...]
    """The concepts as they were read, on the same rows."""
    structure: Structure
    computed: Sequence[Computation]
    lagged: tuple[tuple[int, int], ...]
    """The concept and the lag of each copy."""
    candidates: np.ndarray
    """(copy, concept): the lagged parents that have passed the screen."""
    choices: int
    """How many blocks there were before lagged copies were screened out. It sets the charge."""
    cycles: tuple[Cycle, ...]
    traits: np.ndarray
    """The blocks that are the same in all of a subject's rows."""
    switching: np.ndarray
    """The concepts that start once and stay. They get no lagged parents: their own past is left
    out, and that of their effects would stand in for it."""
    dependence: np.ndarray
    """By pair of blocks: how many rows say as much as one independent row."""

    @property
    def size(self) -> int:
        return len(self.recorded)

    @property
    def rows(self) -> int:
        return len(self.blocks[0].values)

    @property
    def has_gaps(self) -> bool:
        return not complete_mask(self.blocks).all()

    @property
    def has_context(self) -> bool:
        return len(self.blocks) > self.size

    def constraints(self, among: Constraints) -> Constraints:
        """Those `among` the concepts, and the context as causes of all that is not computed."""
        d, extra = self.size, (0, len(self.blocks) - self.size)
        allowed, required, linked = (
            np.pad(m, extra) for m in (among.allowed, among.required, among.linked)
        )
        allowed[d:, :d] = ~self.traits[:d]
        allowed[d : d + len(self.lagged), :d] &= among.later[
            [concept for concept, _ in self.lagged]
        ]
        allowed[d : d + len(self.lagged), :d] &= self.candidates & ~self.switching
        for at, cycle in enumerate(self.cycles, d + len(self.lagged)):
            allowed[at, :d] = required[at, :d] = cycle.concepts
        if self.regimes:
            allowed[-1, :d] = True
            required[-1, :d] = [block.kind == "numeric" for block in self.blocks[:d]]
            required[-1, :d] |= (self.regimes.targets[:d] > 0).any(axis=1)
        for computation in self.computed:
            allowed[d:, computation.child] = required[d:, computation.child] = False
        return Constraints(allowed, required, linked, np.pad(among.later, extra))

    @cached_property
    def regimes(self) -> Regimes | None:
        if self.structure.environments is None:
            return None
        targets = np.zeros((len(self.blocks), len(self.structure.conditions)), np.int8)
        for code, names in self.structure.targets.items():
            targets[: self.size, code] = [
                1 if block.name in names else -1 for block in self.recorded
            ]
        return Regimes(len(self.blocks) - 1, targets)

    def design(self, edge_penalty: float, whole: bool) -> Design:
        """Of all the rows, or of those that the exploration sees."""
        blocks = self.blocks if whole else subsample(self.blocks, self.explored_rows)
        reluctance = np.ones(len(blocks))
        reluctance[[computation.child for computation in self.computed]] = COMPUTED_RELUCTANCE
        inflation = 1 + (self.dependence - 1) * len(blocks[0].values) / self.rows
        return Design(blocks, edge_penalty, reluctance, inflation, self.regimes, self.choices)

    @property
    def explored_rows(self) -> int:
        return SAMPLE_ROWS + ENVIRONMENT_ROWS * min(len(self.structure.conditions), 40)

    def without_context(self) -> tuple[Block, ...]:
        """For a phase 1, which knows of none: the concepts, less a line in the context."""
        if not self.has_context and self.structure.subjects is None:
            return self.blocks
        plain, context = [], self.blocks[self.size :]
        values = np.hstack([block.values for block in self.blocks[: self.size]])
        if context:
            values = left_by(np.hstack([block.values for block in context]), values)
        parts = np.split(values, np.cumsum([block.width for block in self.recorded])[:-1], axis=1)
        for block, recorded, part in zip(self.blocks, self.recorded, parts):
            raw = recorded.raw
            if recorded.kind in ("numeric", "vector"):
                cells = block.cells.mean(axis=0) + block.cells.std(axis=0) * part
                raw = (cells * block.units).clip(raw.min(axis=0), raw.max(axis=0))
            plain.append(replace(recorded, values=standardise(part), raw=raw, gaps=None))
        return tuple(plain)


def sample_of(table: EncodedTable, computed: Sequence[Computation]) -> Sample:
    structure, recorded, d = table.structure, table.blocks, len(table.blocks)
    if structure.steps is not None and structure.lags != "auto":
        _check_size(table, int(structure.lags))
    weights, subjects = np.zeros(d), structure.subjects
    if subjects is not None:
        recorded = tuple(shared_in_subjects(block, subjects) for block in recorded)
        weights = np.array([trait_weight(block, subjects) for block in recorded])
    traits = weights > 0
    switching = ~traits & [switches_once(block, structure) for block in recorded]
    blocks, inflation = without_shocks(recorded, structure, weights)
    cycles = cycles_in(blocks, structure)
    lags = chosen_lags(blocks, structure, [cycle.block for cycle in cycles])
    _check_size(table, len(lags))
    copies = [[block] for block in blocks]
    if subjects is not None or structure.steps is not None:
        steps = np.arange(table.rows) if structure.steps is None else structure.steps
        rows = windows(steps, lags)
        _check_history(subjects, len(lags), rows.shape[1])
        if subjects is None:
            copies = [[block.take(at) for at in rows] for block in blocks]
        else:  # no autoregression describes a switch, so all columns then lose their means
            is_dynamic = bool(lags) and not switching.any()
            copies, for_traits = centred(blocks, subjects, rows, weights, is_dynamic)
            inflation = np.maximum(inflation, for_traits)
        recorded, structure = tuple(b.take(rows[0]) for b in recorded), structure.take(rows[0])
        cycles = [cycle._replace(block=cycle.block.take(rows[0])) for cycle in cycles]
    skipped = traits | switching
    skipped[[c.child for c in computed if c.formula in ("copy", "sum")]] = True
    lagged = [(j, k) for k in range(len(lags)) for j in range(d) if not skipped[j]]
    present, past = [copy[0] for copy in copies], [copies[j][k + 1] for j, k in lagged]
    trend = [] if structure.times is None else _trend(structure.times, present)
    context = [*(cycle.block for cycle in cycles), *trend]
    if structure.environments is not None:
        present = [with_held_rows(block, structure.environments) for block in present]
        recorded = tuple(replace(one, held=own.held) for one, own in zip(recorded, present))
        context.append(environment_block(structure))
    joined = [*present, *past, *context]
    dependence = _dependence(joined, d, structure, trend)
    if past:
        inflation = np.maximum(inflation, volatility_inflation(present, past + context))
    # A lagged copy is worth what its concept is.
    sources = np.array([*range(d), *(j for j, _ in lagged)])
    own = dependence[: len(sources), : len(sources)]
    np.maximum(own, inflation[np.ix_(sources, sources)], out=own)
    sample = Sample(
        tuple(joined),
        recorded,
        structure,
        computed,
        tuple((j, lags[k]) for j, k in lagged),
        np.ones((len(past), d), bool),
        len(joined),
        tuple(cycles),
        np.pad(traits, (0, len(joined) - d)),
        switching,
        dependence,
    )
    return _screened(sample) if past else sample


def _screened(sample: Sample) -> Sample:
    """Without the lagged copies that explain no concept."""
    blocks, d, end = sample.blocks, sample.size, sample.size + len(sample.lagged)
    charges = base_charge_for(sample.rows, len(blocks), 1.0) * sample.dependence[d:end, :d]
    candidates = lagged_candidates(blocks[:d], blocks[d:end], blocks[end:], charges)
    kept = np.ones(len(blocks), bool)
    kept[d:end] = candidates.any(axis=1)
    return replace(
        sample,
        blocks=tuple(compress(blocks, kept)),
        lagged=tuple(compress(sample.lagged, kept[d:end])),
        candidates=candidates[kept[d:end]],
        traits=sample.traits[kept],
        dependence=sample.dependence[np.ix_(kept, kept)],
    )


def _check_size(table: EncodedTable, lags: int) -> None:
    width, cure = sum(block.width for block in table.blocks) * (lags + 1), "Use fewer lags."
    limits.check_limit(width, limits.MAX_ENCODED_COLUMNS, f"encoded columns with {lags} lags", cure)
    limits.check_limit(width * table.rows, limits.MAX_CELLS, f"cells with {lags} lags", cure)


def _check_history(subjects: np.ndarray | None, lags: int, rows: int) -> None:
    if lags and rows < limits.MIN_ROWS:
        raise ValueError(f"Only {rows} rows have all {lags} earlier steps. Use fewer lags.")
    if lags and subjects is not None and usual_length(subjects) <= lags + SPARE_ROWS:
        raise ValueError(
            f"To tell a subject's own level from {lags} lags takes "
            f"{lags + SPARE_ROWS + 1} rows of it, and most have fewer. Use fewer lags, or "
            "give each subject one row, with a column for each time, and order those in tiers."
        )


def _trend(times: np.ndarray, blocks: Sequence[Block]) -> list[Block]:
    """Time as a cause, if some concept drifts with it."""
    raw, values = times[:, None].astype(float), np.hstack([block.values for block in blocks])
    left = left_by(standardise(raw) ** np.arange(1, 4), values).var(axis=0).min()
    drifts = np.ptp(times) > 1 and -len(times) / 2 * np.log(left + 1e-30) > np.log(
        len(times) * len(blocks)
    )
    return [Block("time", "numeric", standardise(raw), ("time",), raw, ("time",))] * bool(drifts)


def _dependence(
    blocks: Sequence[Block], size: int, structure: Structure, trend: list[Block]
) -> np.ndarray:
    """From what the context leaves of each concept's likeness to its neighbours."""
    inflation = np.ones((len(blocks),) * 2)
    if structure.subjects is None and structure.steps is None:
        if structure.inflation is not None:
            inflation[:size, :size] = structure.inflation
        return inflation
    columns = np.column_stack([block.values[:, 0].clip(-4, 4) for block in blocks])
    if len(blocks) > size:
        context = [block.values for block in blocks[size:]]
        context += [block.values ** np.arange(2, 5) for block in trend]
        columns[:, :size] = left_by(np.hstack(context), columns[:, :size])
    if structure.steps is not None:
        inflation[:size, :size] = order_inflation(columns[:, :size])
        own = autocorrelations(left_by_others(columns[:, :size]))
        inflation[size:, :size] += bartlett_excess(autocorrelations(columns[:, size:]), own)
        inflation = np.maximum(inflation, inflation.T)
    if structure.subjects is not None:
        sizes, alike = np.bincount(structure.subjects), likeness(columns, structure.subjects)
        inflation = np.maximum(
            inflation, 1 + (sizes @ sizes / len(columns) - 1) * alike * alike[:, None]
        )
    return inflation
