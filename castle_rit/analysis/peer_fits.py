"""A peer on a table that is already read, with the encoding and the rows that suit it."""

from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

import numpy as np

from castle_rit.analysis.fits import Fit, complete_rows
from castle_rit.analysis.peers import FLOORS, PEERS, TAKES_GAPS, Peer, Task
from castle_rit.values.blocks import Block, EncodedTable
from castle_rit.values.graphs import collapse
from castle_rit.values.knowledge import Constraints


def fit_peer(name: str, table: EncodedTable, constraints: Constraints, seed: int) -> Fit:
    """A method that knows no concepts runs on their columns, and its graph is collapsed."""
    peer = (PEERS | FLOORS)[name]
    table = table if name in TAKES_GAPS else complete_rows(table)
    coded = _is_coded(peer, table.blocks)
    parts = [_columns(block, name, coded) for block in table.blocks]
    groups = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    by_column = constraints.take(groups)
    by_column.allowed[groups[:, None] == groups] = True
    # A required edge between blocks does not say which of their columns carry it.
    scalar = np.bincount(groups)[groups] == 1
    by_column.required[~(scalar & scalar[:, None])] = False
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):  # some print whatever is asked
        found = peer.run(Task(np.hstack(parts), by_column, table.structure, seed))
    graph = collapse(found, groups, len(parts))
    graph = table.in_user_order(_obedient(graph, constraints) if name in PEERS else graph)
    return Fit(graph, graph)


def note_on(name: str, table: EncodedTable, has_knowledge: bool) -> str:
    """A note on the test or score that a peer is given."""
    if name in FLOORS:
        return "floor"
    peer = PEERS[name]
    unaware = "knowledge applied afterwards" * (has_knowledge and not peer.takes_knowledge)
    return ", ".join(filter(None, [peer.terms[_is_coded(peer, table.blocks)], unaware]))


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
