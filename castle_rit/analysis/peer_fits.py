"""A peer on a table that is already read, with the encoding and the rows that suit it."""

from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
from castle.common import BaseLearner

from castle_rit.analysis.fits import Fit, complete_rows, fit_learner
from castle_rit.analysis.peers import FLOORS, PEERS, TAKES_GAPS, Peer, Task
from castle_rit.host.foreign import borrowed_global_state
from castle_rit.values.blocks import Block, EncodedTable
from castle_rit.values.graphs import collapse
from castle_rit.values.knowledge import Constraints
from castle_rit.values.structure import Structure

AFTERWARDS = "knowledge applied afterwards"


def fit_peer(name: str, table: EncodedTable, constraints: Constraints, seed: int) -> Fit:
    """A method that knows no concepts runs on their columns, and its graph is collapsed."""
    peer = (PEERS | FLOORS)[name]
    if name == "VAR-LiNGAM" and table.structure.steps is None:
        table = replace(table, structure=_in_given_order(table.structure))
    table = table if name in TAKES_GAPS else complete_rows(table)
    coded = _is_coded(peer, table.blocks)
    parts = [_columns(block, name, coded) for block in table.blocks]
    groups = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    by_column = constraints.take(groups)
    by_column.allowed[groups[:, None] == groups] = True
    # A required edge between blocks does not say which of their columns carry it.
    scalar = np.bincount(groups)[groups] == 1
    by_column.required[~(scalar & scalar[:, None])] = False
    # BOSS and MVPC draw from the global generators, and some print whatever is asked.
    with borrowed_global_state(seed), redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        found = peer.run(Task(np.hstack(parts), by_column, table.structure))
    graph = collapse(found, groups, len(parts))
    graph = table.in_user_order(_obedient(graph, constraints) if name in PEERS else graph)
    return Fit(graph, graph)


def fit_obediently(
    learner: BaseLearner, table: EncodedTable, constraints: Constraints, seed: int
) -> Fit:
    """One of gCastle's learners, with the knowledge enforced on its graph."""
    found = fit_learner(learner, table, seed).graph[np.ix_(table.positions, table.positions)]
    graph = table.in_user_order(_obedient(found, constraints))
    return Fit(graph, graph)


def note_on(name: str, table: EncodedTable, has_knowledge: bool) -> str:
    """A note on the test or score that a peer is given, and on what it cannot take."""
    if name in FLOORS:
        return "floor"
    peer = PEERS[name]
    notes = [
        peer.terms[_is_coded(peer, table.blocks)],
        AFTERWARDS * (has_knowledge and not peer.takes_knowledge),
        note_on_rows(table.structure, peer.uses),
    ]
    return ", ".join(filter(None, notes))


def note_on_rows(structure: Structure, used: Sequence[str] = ()) -> str:
    """What is known of the rows that a method has no way to use."""
    known = {
        "time": structure.steps,
        "subject": structure.subjects,
        "environment": structure.environments,
    }
    unused = [role for role, cells in known.items() if cells is not None and role not in used]
    return f"ignores {' and '.join(unused)}" * bool(unused)


def _in_given_order(structure: Structure) -> Structure:
    """With no time, each subject's rows follow one another as they did in the user's table."""
    assert structure.origins is not None
    if structure.subjects is None:
        return structure.timed(structure.origins, None)
    places = pd.Series(structure.origins).groupby(structure.subjects).rank()
    return structure.timed(places.to_numpy(np.int64), structure.subjects)


def _obedient(graph: np.ndarray, constraints: Constraints) -> np.ndarray:
    """No peer takes every kind of knowledge. As in our learners, a forbidden edge may turn."""
    unjoined = constraints.linked & ~graph & ~graph.T
    turned = (graph & ~constraints.allowed).T
    return (graph | unjoined | turned) & constraints.allowed | constraints.required


def _is_coded(peer: Peer, blocks: Sequence[Block]) -> bool:
    return bool(peer.terms[1]) and all(block.codes is not None for block in blocks)


def _columns(block: Block, name: str, coded: bool) -> np.ndarray:
    if coded and block.codes is not None:
        return np.unique(block.codes, return_inverse=True)[1][:, None]
    if name in FLOORS:
        return block.raw.astype(float)
    return block.values if block.gaps is None else np.where(block.gaps, np.nan, block.values)
