"""The conditional of a concept that is computed from its parents."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from castle_rit.models.conditional import Conditional
from castle_rit.models.discrete import Discrete, Lookup
from castle_rit.models.formula import Formula
from castle_rit.values.blocks import Block
from castle_rit.values.evidence import Computation
from castle_rit.values.sizes import EXACT


def computed_conditional(blocks: Sequence[Block], found: Computation) -> Conditional | None:
    """None for a category that numbers determine, which an ordinary mechanism must follow."""
    block, first = blocks[found.child], blocks[found.parents[0]]
    formula = _formula(blocks, found) if block.is_scalar else None
    if formula and (formula.is_exact or not first.levels):
        return formula
    if len(found.parents) > 1 or not (block.levels and first.levels):
        return formula
    table = np.full((len(block.levels), len(first.levels)), EXACT)
    np.add.at(table, (block.codes, first.codes), 1)  # type: ignore[arg-type]
    lookup = Lookup({found.parents[0]: first.level_cells}, table / table.sum(axis=0))
    return Discrete(block.level_cells, lookup, EXACT)


def _formula(blocks: Sequence[Block], found: Computation) -> Formula:
    """The form that comes closest. Powers that are nearly whole numbers are taken to be so."""
    own, inputs = blocks[found.child].cells, {j: blocks[j].cells for j in found.parents}
    cells, ones, formulas = np.hstack([*inputs.values()]), np.ones((len(own), 1)), []
    for takes_logs, gives_log in product(*({False, bool(x.min() > 0)} for x in (cells, own))):
        terms, target = np.log(cells) if takes_logs else cells, np.log(own) if gives_log else own
        weights = np.linalg.lstsq(np.hstack([terms, ones]), target[:, 0])[0]
        whole = weights[:-1].round()
        if takes_logs and gives_log and np.allclose(whole, weights[:-1], 1e-2):
            weights = np.append(whole, np.mean(target[:, 0] - terms @ whole))
        formula = Formula(found.parents, weights, takes_logs, gives_log)
        deviation = float((own - formula.mean(inputs, len(own))).std())
        formulas.append(replace(formula, deviation=max(deviation, EXACT)))
    return min(formulas, key=lambda formula: formula.deviation)
