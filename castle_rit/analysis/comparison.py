"""`compare`: our learners beside PC, GES, DirectLiNGAM and any gCastle learner, on equal terms."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from castle import algorithms
from castle.common import BaseLearner

from castle_rit.analysis.fits import fit_learner
from castle_rit.analysis.peers import FLOORS, PEERS, fit_peer, terms_of
from castle_rit.analysis.time_limit import Outcome, attempt
from castle_rit.analysis.workers import run_all
from castle_rit.host.foreign import check_learner
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.matrix import LabelledMatrix, labelled
from castle_rit.host.metrics import MetricsConceptDAG
from castle_rit.host.options import check_number, constraints_from, drawn_seed
from castle_rit.host.wrapper import RIT
from castle_rit.inputs.concepts import Concepts
from castle_rit.inputs.graphs import truth_over
from castle_rit.inputs.table import TableOptions, read_table
from castle_rit.results.causal_graph import html_table
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.graphs import cpdag, edges_of, is_dag
from castle_rit.values.stored import Stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_METHODS = ("NotearsRIT", "PC", "GES", "DirectLiNGAM")
ERRORS = ["shd", "extra", "missing", "reversed", "undirected"]
RATES = ["fdr", "tpr", "fpr"]
COUNTS = [*ERRORS, "shd_cpdag", "shd_partial"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Stored):
    table: pd.DataFrame
    """One row a method."""
    agreement: pd.DataFrame
    """One row for each pair that any method joins, with each method's arrow."""
    graphs: dict[str, LabelledMatrix]
    """By method, for those that finished. An undirected edge is in both directions."""

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Chart each method's errors or, with no truth, its number of edges."""
        from castle_rit.plotting.comparison_plot import draw_comparison

        return draw_comparison(self.table, ax)

    def __repr__(self) -> str:
        text = self.table.to_string(float_format="{:.2f}".format, na_rep="")
        return text if "shd" in self.table else f"{text}\n\n{self.agreement}"

    def _repr_html_(self) -> str:
        html = html_table(self.table, "Methods", index=True)
        return html if "shd" in self.table else html + html_table(self.agreement, "Agreement")


def compare(
    data: Any,
    truth: Any = None,
    *,
    methods: Iterable[str | BaseLearner] | Mapping[str, str | BaseLearner] = DEFAULT_METHODS,
    concepts: Concepts | None = None,
    column_types: Mapping[Hashable, str] | None = None,
    priori_knowledge: Any = None,
    timeout: float | None = 300.0,
    n_jobs: int | None = None,
    seed: int | None = 0,
    progress: bool = True,
) -> Comparison:
    """Run `methods` and two floors on the same rows, concepts and knowledge.

    A method is a learner object or a name; "PC", "GES" and "DirectLiNGAM" are causal-learn's. A
    dict gives them labels. Each gets `timeout` seconds in a process of its own, and one that fails
    or runs out of time gets a row that says so.
    """
    if timeout is not None:
        check_number("timeout", timeout, strict=True)
    seed, chosen = drawn_seed(seed), _labelled_methods(methods, seed)
    ours = [method for method in chosen.values() if isinstance(method, ConceptLearner)]
    concepts = _shared("concepts", concepts, ours)
    options = TableOptions(
        concepts, _shared("column_types", column_types, ours), _shared("encoders", None, ours)
    )
    table = read_table(data, None, options, seed)
    constraints = constraints_from(priori_knowledge, table.names).take(table.positions)
    true_graph = None if truth is None else truth_over(table.names, truth, concepts)

    jobs: dict[str, Callable[[], Outcome]] = {}
    notes = {}
    for label, method in (chosen | {name: name for name in FLOORS}).items():
        if isinstance(method, str):
            job = partial(fit_peer, method, table, constraints)
            notes[label] = terms_of(method, table, priori_knowledge is not None)
        else:
            method, notes[label] = _informed(method, priori_knowledge)
            job = partial(fit_learner, method, table, seed)
        jobs[label] = partial(attempt, job, None if label in FLOORS else timeout)
    outcomes = dict(zip(jobs, run_all(list(jobs.values()), n_jobs, "compare", progress)))

    rows = {
        label: _row(outcome, true_graph) | {"note": notes[label]}
        for label, outcome in outcomes.items()
    }
    scores = [] if truth is None else [*ERRORS, *RATES, *COUNTS[len(ERRORS) :]]
    frame = pd.DataFrame(
        rows.values(),
        pd.Index(rows, name="method"),
        [*scores, "edges", "seconds", "status", "note"],
    )
    done = {label: outcome.value for label, outcome in outcomes.items() if outcome.status == "ok"}
    return Comparison(
        frame.astype({count: "Int64" for count in [*COUNTS, "edges"] if count in frame}),
        _agreement({label: done[label][1] for label in chosen if label in done}, table),
        {label: labelled(graph.astype(int), table.names) for label, (graph, _) in done.items()},
    )


def _labelled_methods(methods: Any, seed: int) -> dict[str, str | BaseLearner]:
    if isinstance(methods, str | BaseLearner):
        methods = [methods]
    pairs = methods.items() if isinstance(methods, Mapping) else ((None, m) for m in methods)
    chosen: dict[str, str | BaseLearner] = {}
    for label, method in pairs:
        if label is None:
            label = method if isinstance(method, str) else _name_of(method)
        if isinstance(method, str) and method not in PEERS:
            method = _by_name(method, seed)
        if not isinstance(method, str):
            check_learner(method)
        unique, copies = str(label), 1
        while unique in chosen or unique in FLOORS:
            copies += 1
            unique = f"{label} ({copies})"
        chosen[unique] = method
    return chosen


def _name_of(learner: object) -> str:
    name = type(learner).__name__
    if isinstance(learner, RIT):
        return f"RIT({type(learner.learner).__name__})"
    return f"{name} (gCastle)" if name in PEERS else name


def _by_name(name: str, seed: int) -> BaseLearner:
    found = getattr(algorithms, name, None)
    if not isinstance(found, type) or found is RIT:
        raise ValueError(
            f"No method is named {name!r}. Use one of {list(DEFAULT_METHODS)}, the name of another "
            "learner in castle.algorithms, or a learner object."
        )
    return found(seed=seed) if issubclass(found, ConceptLearner) else found()


def _shared(keyword: str, value: Any, learners: list[ConceptLearner]) -> Any:
    """The table is read once, so all who say how to read it must agree."""
    stated = [v for v in [value, *(getattr(one, keyword) for one in learners)] if v is not None]
    if any(repr(other) != repr(stated[0]) for other in stated):
        raise ValueError(f"The methods differ in {keyword}, so their graphs are not comparable.")
    return stated[0] if stated else None


def _informed(learner: BaseLearner, knowledge: Any) -> tuple[BaseLearner, str]:
    """The learner with the shared knowledge if it can take it, and a note if it cannot."""
    own = getattr(learner, "priori_knowledge", None)
    if own is not None and own is not knowledge:
        return learner, "with its own knowledge only"
    if knowledge is None or own is knowledge:
        return learner, ""
    if not isinstance(learner, ConceptLearner):
        return learner, "without the knowledge"
    learner = copy(learner)
    learner.priori_knowledge = knowledge
    return learner, ""


def _row(outcome: Outcome, truth: np.ndarray | None) -> dict[str, Any]:
    row: dict[str, Any] = {"seconds": outcome.seconds, "status": outcome.status}
    if outcome.status != "ok":
        return row
    graph, partial_graph = outcome.value
    row["edges"] = int(np.triu(graph | graph.T).sum())
    if truth is not None:
        row |= MetricsConceptDAG(graph, truth).metrics
        ours, true = (cpdag(matrix) if is_dag(matrix) else matrix for matrix in (graph, truth))
        row["shd_cpdag"] = MetricsConceptDAG(ours, true).metrics["shd"]
        row["shd_partial"] = MetricsConceptDAG(partial_graph, truth).metrics["shd"]
    return row


def _agreement(graphs: dict[str, np.ndarray], table: EncodedTable) -> pd.DataFrame:
    """Each pair is written in the direction that most methods give it."""
    stack = np.array(list(graphs.values()), dtype=bool).reshape(-1, *(len(table.names),) * 2)
    found, votes = (stack | stack.mT).sum(axis=0), (stack & ~stack.mT).sum(axis=0)
    rows: list[list[Any]] = []
    for i, j in edges_of(np.triu(found)):
        i, j = (j, i) if votes[j, i] > votes[i, j] else (i, j)
        arrows = [("", "<-", "->", "--")[2 * graph[i, j] + graph[j, i]] for graph in stack]
        rows.append([table.names[i], table.names[j], found[i, j], votes[i, j], *arrows])
    rows.sort(key=lambda row: (-row[2], -row[3]))
    return pd.DataFrame(rows, columns=["cause", "effect", "found_by", "directed_by", *graphs])
