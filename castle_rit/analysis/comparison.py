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
from castle_rit.analysis.peers import FLOORS, PEERS, fit_peer, is_complete, terms_of
from castle_rit.analysis.time_limit import Outcome, attempt
from castle_rit.analysis.workers import run_all
from castle_rit.host.foreign import check_learner
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.matrix import LabelledMatrix, labelled
from castle_rit.host.metrics import MetricsConceptDAG
from castle_rit.host.options import check_lags, check_number, constraints_from, drawn_seed
from castle_rit.host.wrapper import RIT
from castle_rit.inputs.concepts import Concepts
from castle_rit.inputs.graphs import truth_over
from castle_rit.inputs.structure import RowOptions
from castle_rit.inputs.table import TableOptions, read_table
from castle_rit.results.tables import html_table
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.graphs import cpdag, edges_of, is_dag
from castle_rit.values.knowledge import Knowledge
from castle_rit.values.stored import State, Stored
from castle_rit.values.structure import Lags

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_METHODS = ("NotearsRIT", "PC", "GES", "DirectLiNGAM", "FCI", "BOSS")
ERRORS = ["shd", "extra", "missing", "reversed", "undirected"]
RATES = ["fdr", "tpr", "fpr"]
PARTIAL = ["shd_cpdag", "shd_partial", "decided_wrong"]
ORDER = ["between_tiers", "forwards", "backwards"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Stored):
    """What `compare` found.

    Attributes
    ----------
    table : DataFrame
        One row a method.
    agreement : DataFrame
        One row for each pair that any method joins, with each method's arrow.
    graphs : dict
        By method, for those that finished. An undirected edge is in both directions.

    Examples
    --------
    >>> from castle_rit import compare, datasets
    >>> list(compare(datasets.simulate_lawn()[0], methods=["PC"], timeout=None).graphs)
    ['PC', 'empty graph', 'variance-sorted']
    """

    table: pd.DataFrame
    agreement: pd.DataFrame
    graphs: dict[str, LabelledMatrix]

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Chart each method's errors, its edges between tiers or, with neither, its edges.

        An undecided edge counts as an undirected one does.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Examples
        --------
        >>> from castle_rit import compare, datasets
        >>> ax = compare(*datasets.simulate_lawn(), methods=["PC"], timeout=None).plot()
        """
        from castle_rit.plotting.comparison_plot import draw_comparison

        return draw_comparison(self.table, ax)

    def __repr__(self) -> str:
        text = self.table.to_string(float_format="{:.2f}".format, na_rep="")
        return text if "shd" in self.table else f"{text}\n\n{self.agreement}"

    def _repr_html_(self) -> str:
        html = html_table(self.table, "Methods", index=True)
        return html if "shd" in self.table else html + html_table(self.agreement, "Agreement")

    @classmethod
    def _upgraded(cls, state: State, target: int) -> State:
        if target == 2 and "shd" in (table := state["table"].copy()):
            table.insert(
                table.columns.get_loc("shd_partial") + 1,
                "decided_wrong",
                pd.array([None] * len(table), "Int64"),
            )
            return state | {"table": table}
        return state


def compare(
    data: Any,
    truth: Any = None,
    *,
    tiers: Iterable[Iterable[Hashable]] | None = None,
    methods: Iterable[str | BaseLearner] | Mapping[str, str | BaseLearner] | None = None,
    concepts: Concepts | None = None,
    column_types: Mapping[Hashable, str] | None = None,
    priori_knowledge: Any = None,
    time: Hashable = None,
    subject: Hashable = None,
    lags: Lags | None = None,
    environment: Hashable = None,
    interventions: Mapping[Hashable, Any] | None = None,
    timeout: float | None = 300.0,
    n_jobs: int | None = None,
    seed: int | None = 0,
    progress: bool = True,
) -> Comparison:
    """Run several methods and two floors on the same table, concepts and knowledge.

    Parameters
    ----------
    data : DataFrame or array
    truth : graph, optional
        In any form that `MetricsConceptDAG` takes; or a `Knowledge`, whose tiers then judge.
    tiers : list of lists, optional
        An order to judge the directions by. The methods are not told of it.
    methods : list or dict, optional
        Learner objects and names; a dict gives them labels. "PC", "GES", "DirectLiNGAM", "FCI",
        "BOSS", "MVPC", "VAR-LiNGAM" and "CD-NOD" are causal-learn's. By default "NotearsRIT" and
        the first five run, with MVPC for gaps, VAR-LiNGAM for time and CD-NOD for environments.
    concepts, column_types, priori_knowledge, time, subject, lags, environment, interventions
        As for the learners. By default, those of the learners among `methods`.
    timeout : float or None
        Seconds for each method, in a process of its own. One that fails or runs out of time gets a
        row that says so. With None, they run in this process.
    n_jobs : int, optional
        joblib's workers.
    seed : int or None
    progress : bool

    Examples
    --------
    >>> from castle_rit import compare, datasets
    >>> data, truth = datasets.simulate_lawn()
    >>> compare(data, truth, methods=["NotearsRIT", "PC"], timeout=None).table["shd"].tolist()[:3]
    [0, 0, 3]
    """
    if timeout is not None:
        check_number("timeout", timeout, strict=True)
    seed, chosen = (
        drawn_seed(seed),
        _labelled_methods(DEFAULT_METHODS if methods is None else methods, seed),
    )
    shared = partial(
        _shared, [method for method in chosen.values() if isinstance(method, ConceptLearner)]
    )
    given = {
        "time": time,
        "subject": subject,
        "environment": environment,
        "interventions": interventions,
        "lags": lags,
    }
    rows = RowOptions(**{name: shared(name, value) for name, value in given.items()})
    check_lags(rows.lags)
    concepts = shared("concepts", concepts)
    table = read_table(
        data,
        None,
        TableOptions(
            concepts, shared("column_types", column_types), shared("encoders", None), rows
        ),
        seed,
    )
    chosen |= {name: name for name in _fitting_peers(table) if methods is None}
    constraints = constraints_from(priori_knowledge, table.names).take(table.positions)
    truth, tiers = (None, truth.tiers) if isinstance(truth, Knowledge) else (truth, tiers)
    true_graph = None if truth is None else truth_over(table.names, truth, concepts)
    forwards = None if tiers is None else ~Knowledge(tiers=tiers).constraints(table.names).allowed.T

    jobs: dict[str, Callable[[], Outcome]] = {}
    notes, complete = {}, int(is_complete(table).sum())
    for label, method in (chosen | {name: name for name in FLOORS}).items():
        if isinstance(method, str):
            job = partial(fit_peer, method, table, constraints, seed)
            note = terms_of(method, table, priori_knowledge is not None)
        else:
            method, note = _informed(method, priori_knowledge)
            job = partial(fit_learner, method, table, seed)
        drops = (
            complete < table.rows
            and not isinstance(method, ConceptLearner)
            and method not in ("MVPC", *FLOORS)
        )
        notes[label] = ", ".join(filter(None, [note, f"on the {complete:,} complete rows" * drops]))
        jobs[label] = partial(attempt, job, None if label in FLOORS else timeout)
    outcomes = dict(zip(jobs, run_all(list(jobs.values()), n_jobs, "compare", progress)))

    scores = [*ERRORS, *RATES, *PARTIAL] * (truth is not None) + ORDER * (tiers is not None)
    frame = pd.DataFrame(
        [
            _row(outcome, true_graph, forwards) | {"note": notes[label]}
            for label, outcome in outcomes.items()
        ],
        pd.Index(outcomes, name="method"),
        [*scores, "edges", "seconds", "status", "note"],
    )
    done = {label: outcome.value for label, outcome in outcomes.items() if outcome.status == "ok"}
    return Comparison(
        frame.astype({count: "Int64" for count in [*scores, "edges"] if count not in RATES}),
        _agreement({label: done[label].partial for label in chosen if label in done}, table),
        {label: labelled(fit.graph.astype(int), table.names) for label, fit in done.items()},
    )


def _fitting_peers(table: EncodedTable) -> list[str]:
    structure = table.structure
    fits = (
        not is_complete(table).all(),
        structure.times is not None,
        structure.environments is not None,
    )
    return [name for name, wanted in zip(["MVPC", "VAR-LiNGAM", "CD-NOD"], fits) if wanted]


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
            f"No method is named {name!r}. Use one of {list(PEERS)}, the name of another "
            "learner in castle.algorithms, or a learner object."
        )
    return found(seed=seed) if issubclass(found, ConceptLearner) else found()


def _shared(learners: list[ConceptLearner], keyword: str, value: Any) -> Any:
    """The table is read once, so all who say how to read it must agree."""
    usual = getattr(ConceptLearner, keyword)
    stated = [
        v
        for v in [value, *(getattr(one, keyword) for one in learners)]
        if v is not None and repr(v) != repr(usual)
    ]
    if any(repr(other) != repr(stated[0]) for other in stated):
        raise ValueError(f"The methods differ in {keyword}, so their graphs are not comparable.")
    return stated[0] if stated else usual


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


def _row(outcome: Outcome, truth: np.ndarray | None, forwards: np.ndarray | None) -> dict[str, Any]:
    row: dict[str, Any] = {"seconds": outcome.seconds, "status": outcome.status}
    if outcome.status != "ok":
        return row
    graph, partial_graph, _ = outcome.value
    row["edges"], arrows = int(np.triu(graph | graph.T).sum()), partial_graph & ~partial_graph.T
    if truth is not None:
        row |= MetricsConceptDAG(graph, truth).metrics
        ours, true = (cpdag(matrix) if is_dag(matrix) else matrix for matrix in (graph, truth))
        row["shd_cpdag"] = MetricsConceptDAG(ours, true).metrics["shd"]
        open_ended = MetricsConceptDAG(partial_graph, truth).metrics
        row |= {"shd_partial": open_ended["shd"], "decided_wrong": open_ended["reversed"]}
    if forwards is not None:
        row |= {
            name: int((edges & forwards).sum())
            for name, edges in zip(ORDER, [graph | graph.T, arrows, arrows.T])
        }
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
