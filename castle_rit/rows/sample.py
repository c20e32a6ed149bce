"""`Sample`: the concepts, beside the context that makes their rows independent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from castle_rit.inputs import limits
from castle_rit.mechanisms.design import Design, Regimes
from castle_rit.rows.lags import SPARE_ROWS, chosen_lags, windows
from castle_rit.rows.levels import centred
from castle_rit.values.blocks import Block, EncodedTable, complete_mask, standardise, subsample
from castle_rit.values.evidence import Computation
from castle_rit.values.knowledge import Constraints
from castle_rit.values.series import (
    autocorrelations,
    left_by,
    left_by_others,
    likeness,
    serial_inflation,
)
from castle_rit.values.structure import Structure

# The wide exploration sees this many rows, and this many more for each of up to 40 environments.
# Every concept then chooses its parents on all the rows.
SAMPLE_ROWS = 2000
ENVIRONMENT_ROWS = 100
# A concept is steady if it changes in less than this share of the steps. Levels repeat by chance.
STEADY_LEVELS, STEADY_NUMBER = 0.1, 0.5
# An edge out of a computed column pays this much more, so that its inputs win a tie.
COMPUTED_RELUCTANCE = 1.5


@dataclass(frozen=True, eq=False)
class Sample:
    """Nothing causes the context: lagged copies of concepts, then perhaps time, and environment."""

    blocks: tuple[Block, ...]
    """The concepts, then the context."""
    recorded: tuple[Block, ...]
    """The concepts as they were read, on the same rows."""
    structure: Structure
    computed: Sequence[Computation]
    lagged: tuple[tuple[int, int], ...]
    """The concept and the lag of each copy."""
    traits: np.ndarray
    """The blocks that are the same in all of a subject's rows."""
    switching: np.ndarray
    """The concepts that start once and stay. Their effects' past would stand in for their own."""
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

    def constraints(self, among: Constraints, later: np.ndarray) -> Constraints:
        """Those `among` the concepts, and the context as causes of all that is not computed."""
        d, extra = self.size, (0, len(self.blocks) - self.size)
        allowed, required, linked = (
            np.pad(m, extra) for m in (among.allowed, among.required, among.linked)
        )
        allowed[d:, :d] = ~self.traits[:d]
        allowed[d : d + len(self.lagged), :d] &= later[[concept for concept, _ in self.lagged]]
        allowed[d : d + len(self.lagged), :d] &= ~self.switching
        if self.regimes:
            allowed[-1, :d] = True
            required[-1, :d] = [block.kind == "numeric" for block in self.blocks[:d]]
            required[-1, :d] |= (self.regimes.targets[:d] > 0).any(axis=1)
        for computation in self.computed:
            allowed[d:, computation.child] = required[d:, computation.child] = False
        return Constraints(allowed, required, linked, np.pad(later, extra))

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
        return Design(blocks, edge_penalty, reluctance, inflation, self.regimes)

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
    structure, blocks = table.structure, table.blocks
    d, lags = len(blocks), chosen_lags(blocks, table.structure)
    rows = (
        np.arange(table.rows)[None] if structure.steps is None else windows(structure.steps, lags)
    )
    _check_history(table, lags, rows.shape[1])
    (traits, switching), for_traits = np.zeros((2, d), dtype=bool), np.ones(d)
    if structure.subjects is not None:
        copies, traits, switching, for_traits = centred(
            blocks, structure.subjects, rows, structure.noticed
        )
    elif structure.steps is not None:
        copies = [[block.take(at) for at in rows] for block in blocks]
    else:
        copies = [[block] for block in blocks]
    if structure.subjects is not None or structure.steps is not None:
        blocks, structure = tuple(block.take(rows[0]) for block in blocks), structure.take(rows[0])
    # Where time was not named, a column that seldom changes may be a treatment that the rows are
    # sorted by. Its own past would take its edges.
    steady = np.array([structure.noticed and _is_steady(block) for block in blocks])
    skipped = traits | steady | switching
    skipped[[c.child for c in computed if c.formula in ("copy", "sum")]] = True
    lagged = [(j, k) for k in range(1, len(rows)) for j in range(d) if not skipped[j]]
    joined = [copy[0] for copy in copies] + [copies[j][k] for j, k in lagged]
    trend = []
    if structure.times is not None and not (steady & [b.kind == "numeric" for b in blocks]).any():
        joined += (trend := _trend(structure.times, joined[:d]))
    if structure.environments is not None:
        joined.append(_environment(structure))
    traits = np.pad(traits, (0, len(joined) - d))
    dependence = _dependence(joined, d, structure, trend)
    dependence[traits, :d] = np.maximum(dependence[traits, :d], for_traits)
    lagged = [(j, lags[k - 1]) for j, k in lagged]
    return Sample(
        tuple(joined),
        blocks,
        structure,
        computed,
        tuple(lagged),
        traits,
        switching,
        np.maximum(dependence, dependence.T),
    )


def _check_history(table: EncodedTable, lags: list[int], rows: int) -> None:
    subjects, width = table.structure.subjects, sum(block.width for block in table.blocks)
    what = f"encoded columns with {len(lags)} lags"
    limits.check_limit(width * (len(lags) + 1), limits.MAX_ENCODED_COLUMNS, what, "Use fewer lags.")
    limits.check_size(rows, width * (len(lags) + 1))
    if lags and rows < limits.MIN_ROWS:
        raise ValueError(f"Only {rows} rows have all {len(lags)} earlier steps. Use fewer lags.")
    if (
        lags
        and subjects is not None
        and np.median(np.bincount(subjects)[subjects]) <= len(lags) + SPARE_ROWS
    ):
        raise ValueError(
            f"To tell a subject's own level from {len(lags)} lags takes "
            f"{len(lags) + SPARE_ROWS + 1} rows of it, and most have fewer. Use fewer lags, or "
            "give each subject one row, with a column for each time, and order those in tiers."
        )


def _is_steady(block: Block) -> bool:
    changes = np.diff(block.values[:, 0])
    is_rare = (changes != 0).mean() < (STEADY_LEVELS if block.levels else STEADY_NUMBER)
    return bool(is_rare or (changes >= 0).all() or (changes <= 0).all())


def _trend(times: np.ndarray, blocks: Sequence[Block]) -> list[Block]:
    """Time as a cause, if some concept drifts with it."""
    raw, values = times[:, None].astype(float), np.hstack([block.values for block in blocks])
    left = left_by(standardise(raw) ** np.arange(1, 4), values).var(axis=0).min()
    drifts = np.ptp(times) > 1 and -len(times) / 2 * np.log(left + 1e-30) > np.log(
        len(times) * len(blocks)
    )
    return [Block("time", "numeric", standardise(raw), ("time",), raw, ("time",))] * bool(drifts)


def _environment(structure: Structure) -> Block:
    codes, levels = structure.environments, tuple(range(len(structure.conditions)))
    assert codes is not None
    raw = (codes[:, None] == levels[1:]).astype(np.float32)
    return Block(
        "environment", "categorical", standardise(raw), levels[1:], raw, levels[1:], codes, levels
    )


def _dependence(
    blocks: Sequence[Block], size: int, structure: Structure, trend: list[Block]
) -> np.ndarray:
    """From what the context leaves of each concept's likeness to its neighbours."""
    inflation = np.ones((len(blocks),) * 2)
    if structure.subjects is None and structure.steps is None:
        return inflation
    columns = np.column_stack([block.values[:, 0].clip(-4, 4) for block in blocks])
    if len(blocks) > size:
        context = [block.values for block in blocks[size:]]
        context += [block.values ** np.arange(2, 5) for block in trend]
        columns[:, :size] = left_by(np.hstack(context), columns[:, :size])
    if structure.steps is not None:
        left = np.hstack([left_by_others(columns[:100_000, :size]), columns[:100_000, size:]])
        inflation = np.maximum(inflation, serial_inflation(autocorrelations(left)))
    if structure.subjects is not None:
        sizes, alike = np.bincount(structure.subjects), likeness(columns, structure.subjects)
        inflation = np.maximum(
            inflation, 1 + (sizes @ sizes / len(columns) - 1) * alike * alike[:, None]
        )
    return inflation
