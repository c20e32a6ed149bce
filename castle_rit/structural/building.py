"""Fits a `Network`: a coding and a mechanism for each concept."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd

from castle_rit._runtime.threads import Workers
from castle_rit.fitting.computed import computed_conditional
from castle_rit.fitting.flags import root_of_flags
from castle_rit.fitting.roots import root_of
from castle_rit.inputs.columns import MIN_SEEN, read_column
from castle_rit.inputs.structure import split_roles
from castle_rit.models.conditional import Conditional
from castle_rit.models.discrete import Discrete
from castle_rit.rows.traits import trait_weight
from castle_rit.search.full import FullScore
from castle_rit.structural.codings import Coding, Levels, Numbers
from castle_rit.structural.families import Families
from castle_rit.structural.network import Network
from castle_rit.structural.nodes import Node, Usual
from castle_rit.structural.outline import Outline
from castle_rit.structural.wide import Wide
from castle_rit.values.blocks import Block, EncodedTable, complete_mask
from castle_rit.values.graphs import parents_of, topological_order
from castle_rit.values.sizes import EXACT, LONG_ROWS


def network_of(
    frame: pd.DataFrame, table: EncodedTable, outline: Outline, families: Families, workers: Workers
) -> Network:
    """`frame` has the table's rows, in its order."""
    (sample, dag, context), d = families, len(table.blocks)
    score, columns = FullScore(sample.design(1.0, whole=True)), _columns_by_concept(table)
    computed = {found.child: found for found in outline.computed}
    rows = np.arange(0, sample.rows, -(-sample.rows // LONG_ROWS))

    def fitted(j: int) -> tuple[Node, np.ndarray]:
        block, parents = sample.blocks[j], parents_of(dag, j)
        conditional = computed_conditional(sample.blocks, computed[j]) if j in computed else None
        conditional = conditional or _conditional(score, j, parents)
        inputs, own = {k: sample.blocks[k].cells_of(rows) for k in parents}, block.cells_of(rows)
        middle = conditional.from_noise(inputs, np.zeros((len(rows), conditional.noise_width)))
        coding = _coding(frame[columns[block.name]], table.blocks[j])
        usual = _usual(table.blocks[j], own, middle)
        units, held = np.ones(1) if block.kind == "categorical" else block.units, {}
        if block.held is not None and parents:
            codes = sample.blocks[-1].cells[block.held, 0].tolist()
            held = dict(zip(codes, block.cells[block.held, 0].tolist()))
        is_number = block.kind not in ("categorical", "flags") and j not in computed
        ranges = {
            k: _range(sample.blocks[k]) for k in parents * is_number if inputs[k].dtype.kind == "f"
        }
        node = Node(
            block.name, coding, conditional, parents, usual, units, ranges, sample.traits[j], held
        )
        is_shared = any(block.name in pair for pair in outline.confounded)
        noise = conditional.to_noise(inputs, own, np.random.default_rng(j)) if is_shared else own
        return node, noise[:, -1]

    found = dict(
        zip(causal := topological_order(dag[:d, :d]), workers.map(fitted, causal, "model"))
    )
    nodes = dict(enumerate(_constant_nodes(frame, table), len(dag)))
    if sample.regimes:
        nodes[len(dag) - 1] = _environment_node(frame, table, families)
    nodes |= {j: node for j, (node, _) in found.items()}
    at = {node.name: j for j, node in nodes.items()}
    pairs = [(at[a], at[b]) for a, b in outline.confounded if {at.get(a), at.get(b)} <= {*found}]
    shared = sorted({j for pair in pairs for j in pair})
    mixing = _mixing(shared, pairs, [found[j][1] for j in shared])
    return Network(nodes, context, _links(outline, nodes), tuple(shared), mixing, table.gap_codes)


def _conditional(score: FullScore, child: int, parents: tuple[int, ...]) -> Conditional:
    design = score.design
    if not parents:
        is_flags = design.blocks[child].kind == "flags"
        return root_of_flags(design, child) if is_flags else root_of(design, child)
    conditional = (fit := score.fit(child, parents)).conditional()
    if isinstance(conditional, Discrete) and not fit.residual().any():  # no row is an exception
        return replace(conditional, floor=EXACT)
    return conditional


def _columns_by_concept(table: EncodedTable) -> dict[Hashable, list[Hashable]]:
    columns: dict[Hashable, list[Hashable]] = {}
    for reading in table.readings:
        if reading.read_as not in ("constant", "identifier"):
            columns.setdefault(reading.concept, []).append(reading.column)
    return columns


def _coding(frame: pd.DataFrame, block: Block) -> Coding:
    if block.transformer is None:
        if block.kind == "categorical" or block.spelling:
            seen = complete_mask([block])
            return Levels.of(frame[seen], block.cells[seen, 0])
        if block.is_scalar and block.raw_labels == tuple(frame.columns):
            return Numbers.of(frame.iloc[:, 0], block.units[0])
    return Wide.of(frame, block)


def _usual(block: Block, own: np.ndarray, middle: np.ndarray) -> Usual:
    """`own` holds some rows, and `middle` what their parents give."""
    cells = block.cells if block.gaps is None else np.where(block.gaps, np.nan, block.cells)
    typical = np.zeros(1, int) if block.kind == "categorical" else np.nanmedian(cells, axis=0)
    low, high, mean, deviation = (
        summary(cells, axis=0) for summary in (np.nanmin, np.nanmax, np.nanmean, np.nanstd)
    )
    return Usual(low, high, typical, mean, deviation, (own - middle).std(axis=0))


def _range(block: Block) -> np.ndarray:
    return np.array([summary(block.cells, axis=0) for summary in (np.min, np.mean, np.max)])


def _fixed_node(name: Hashable, coding: Coding, cells: np.ndarray) -> Node:
    """A root with few values."""
    values, counts = np.unique(cells, return_counts=True)
    zero, typical = np.zeros(1), values[[counts.argmax()]]
    usual = Usual(values[:1], values[-1:], typical, typical, zero, zero)
    conditional = replace(Discrete.root(values, counts), floor=EXACT)
    return Node(name, coding, conditional, (), usual, np.ones(1))


def _constant_nodes(frame: pd.DataFrame, table: EncodedTable) -> Iterator[Node]:
    """They explain nothing, but it is news when one moves. A nearly empty column is left out."""
    for reading in table.readings:
        if reading.read_as == "constant" and reading.column == reading.concept:
            column = frame[reading.column].dropna()
            read = read_column(column, None, checked=False)
            if (~read.gaps).sum() < MIN_SEEN or read.kind in ("vectors", "label lists"):
                continue
            column = column[~read.gaps]
            if read.cells.dtype == object or read.spelling:
                cells = np.zeros(len(column), int)
                yield _fixed_node(column.name, Levels.of(column.to_frame(), cells), cells)
            else:
                coding = replace(Numbers.of(column), per_unit=0)
                yield _fixed_node(column.name, coding, read.cells[~read.gaps][:1])


def _environment_node(frame: pd.DataFrame, table: EncodedTable, families: Families) -> Node:
    column = split_roles(frame, families.context.roles)[1]["environment"]
    codes, structure = table.structure.environments, families.sample.structure
    assert codes is not None
    node = _fixed_node(column.name, Levels.of(column.to_frame(), codes), codes)
    block, subjects = families.sample.blocks[-1], structure.subjects
    return replace(node, is_trait=subjects is not None and trait_weight(block, subjects) == 1)


def _links(outline: Outline, nodes: dict[int, Node]) -> nx.DiGraph:
    """A concept that was left out is bridged, so that a fault can still pass through it."""
    graph, at = outline.graph.copy(), {node.name: j for j, node in nodes.items()}
    graph.add_edges_from(edge[:2] for edge in outline.lagged)
    for name in [name for name in graph if name not in at]:
        graph.add_edges_from((a, b) for a in graph.pred[name] for b in graph.succ[name])
        graph.remove_node(name)
    links = nx.empty_graph(nodes, nx.DiGraph)
    links.add_edges_from((at[a], at[b]) for a, b in graph.edges if a != b)
    links.add_edges_from((k, j) for j, node in nodes.items() for k in node.inputs if k in nodes)
    return links


def _mixing(shared: list[int], pairs: list[tuple[int, int]], noises: list) -> np.ndarray:
    if not shared:
        return np.zeros((0, 0))
    joined = nx.to_numpy_array(nx.Graph(pairs), shared) + np.eye(len(shared))
    spectrum, vectors = np.linalg.eigh(np.corrcoef(noises) * joined)
    root = vectors * np.sqrt(spectrum.clip(0))
    return root / np.linalg.norm(root, axis=1, keepdims=True)
