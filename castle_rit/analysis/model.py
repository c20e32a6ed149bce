"""`fit_model` and `StructuralModel`: what if, and why did it break."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from castle_rit._runtime.notices import listing
from castle_rit.analysis.answer import Answer, RootCauses
from castle_rit.analysis.outlining import outlined
from castle_rit.host.options import check_count, drawn_seed
from castle_rit.inputs.concepts import Concepts
from castle_rit.inputs.frames import as_frame
from castle_rit.inputs.limits import check_size
from castle_rit.structural import caveats, questions
from castle_rit.structural.building import network_of
from castle_rit.structural.causes import ranked_causes
from castle_rit.structural.network import Network
from castle_rit.structural.questions import Observed
from castle_rit.values.stored import Stored
from castle_rit.values.structure import Lags, Season


@dataclass(frozen=True, eq=False, repr=False)
class StructuralModel(Stored):
    """A fitted mechanism for each concept of a graph. It holds no rows, and can be pickled.

    `fit_model` makes one, and docs/model.md has the method. Each answer is a DataFrame in the
    data's own units and labels, whose `notes` name what it rests on.

    Attributes
    ----------
    concepts : tuple
        In causal order.
    graph : networkx DiGraph
        The edges between them, at any lag.

    Examples
    --------
    >>> from castle_rit import NotearsRIT, datasets, fit_model
    >>> fit_model(NotearsRIT(), datasets.simulate_lawn()[0]).concepts[-2:]
    ('wet', 'slips')
    """

    _network: Network
    _doubts: caveats.Doubts
    _columns: tuple[Hashable, ...]

    @property
    def concepts(self) -> tuple[Hashable, ...]:
        return tuple(node.name for node in self._network.nodes.values())

    @property
    def graph(self) -> nx.DiGraph:
        return nx.relabel_nodes(self._network.links, dict(zip(self._network.nodes, self.concepts)))

    def sample(
        self, n: int, do: Mapping[Hashable, Any] | None = None, seed: int | None = 0
    ) -> pd.DataFrame:
        """Draw new rows. A series runs forwards from the data's first time.

        Parameters
        ----------
        n : int
        do : dict, optional
            A concept to a value, to an array of `n`, or to a function of its natural values.
        seed : int or None
            One seed gives the same noises under any `do`, so two samples differ by the effect.

        Examples
        --------
        >>> from castle_rit import NotearsRIT, datasets, fit_model
        >>> model = fit_model(NotearsRIT(), datasets.simulate_lawn()[0])
        >>> wetter = model.sample(5000, do={"rain": lambda rain: rain + 0.02})
        >>> round(float((wetter - model.sample(5000))["wet"].mean()), 2)
        0.04
        """
        network = self._network
        check_count("n", n)
        check_size(n, sum(len(node.coding.columns) for node in network.nodes.values()))
        columns, cells, chosen = questions.drawn(network, int(n), do, _generator(seed))
        order = {name: at for at, name in enumerate(self._columns)}
        times = columns.pop(None, None)
        names = sorted(columns, key=lambda name: order.get(name, len(order)))
        frame = pd.DataFrame({name: columns[name] for name in names}, times, copy=False)
        reached = network.reached(chosen)
        found = [
            *caveats.extrapolations(network, {j: cells[j] for j in sorted(reached)}, chosen),
            *caveats.trends(network, int(n)),
            *self._doubts.about(network, reached),
            *caveats.compressions(network, network.nodes),
        ]
        return Answer.noting(frame, found)

    def counterfactual(self, rows: Any, do: Mapping[Hashable, Any]) -> pd.DataFrame:
        """These rows, had it been so. Each keeps its own noises.

        Parameters
        ----------
        rows : DataFrame, or one row as a Series or a dict
        do : dict
            As for `sample`.

        Examples
        --------
        >>> from castle_rit import NotearsRIT, datasets, fit_model
        >>> data, _ = datasets.simulate_lawn()
        >>> dry = fit_model(NotearsRIT(), data).counterfactual(data[:3], {"wet": 1.0})
        >>> dry["rain"].equals(data["rain"][:3]), dry["wet"].tolist()
        (True, [1.0, 1.0, 1.0])
        """
        network, frame = self._network, _frame_of(rows)
        observed = Observed.of(network, frame)
        frame, cells, chosen = questions.counterfactual(network, frame, observed, do, _generator(0))
        found = [
            *caveats.extrapolations(network, cells, chosen),
            *self._doubts.about(network, cells),
            *caveats.compressions(network, cells),
            *caveats.new_levels(network, observed.encoded),
            *caveats.new_subjects(observed.new_subjects),
        ]
        return Answer.noting(frame, found)

    def log_likelihood(self, rows: Any) -> pd.DataFrame:
        """Rows by concepts: each one's log density, or log chance, given its parents.

        It is NaN where the concept or a parent is missing, and -inf for a level never seen.

        Parameters
        ----------
        rows : DataFrame, or one row as a Series or a dict

        Examples
        --------
        >>> from castle_rit import NotearsRIT, datasets, fit_model
        >>> data, _ = datasets.simulate_lawn()
        >>> model = fit_model(NotearsRIT(), data)
        >>> model.log_likelihood(data.assign(slips=data["slips"] + 3)).mean().idxmin()
        'slips'
        """
        network, frame = self._network, _frame_of(rows)
        observed = Observed.of(network, frame)
        logs = pd.DataFrame(questions.log_likelihoods(network, observed), frame.index)
        names = sorted(logs, key=lambda name: (*self._columns, name).index(name))
        found = [
            *caveats.extrapolations(network, observed.seen_cells(network.nodes), ()),
            *caveats.new_subjects(observed.new_subjects),
        ]
        return Answer.noting(logs[names], found)

    def root_causes(self, rows: Any, target: Hashable = None) -> pd.DataFrame:
        """Whose own mechanism broke in these rows, the likeliest first. The frame has a `plot()`.

        `score` is in deviations that the concept's causes do not explain. With a target, only its
        causes are listed, and each one's `contribution` is its share of the target's change.

        Parameters
        ----------
        rows : DataFrame, or one row as a Series or a dict
        target : concept name, optional
            One number, or two levels.

        Examples
        --------
        >>> from castle_rit import NotearsRIT, datasets, fit_model
        >>> data, _ = datasets.simulate_lawn()
        >>> leak = data[:20].assign(wet=data["wet"] + 2, slips=data["slips"] + 1)
        >>> fit_model(NotearsRIT(), data).root_causes(leak, "slips")["concept"][0]
        'wet'
        """
        network = self._network
        observed = Observed.of(network, _frame_of(rows))
        table, nodes, question = ranked_causes(network, observed, target, _generator(0))
        found = [
            *caveats.extrapolations(network, observed.seen_cells(nodes), ()),
            *self._doubts.about(network, nodes if target is not None else nodes[:1]),
            *caveats.new_subjects(observed.new_subjects),
        ]
        return RootCauses.noting(table, found, question, warns=False)

    def __repr__(self) -> str:
        edges = self._network.links.number_of_edges()
        return f"A structural model with {edges} edges among {listing(self.concepts)}"


def fit_model(
    learner: Any,
    data: Any,
    *,
    concepts: Concepts | None = None,
    time: Hashable = None,
    subject: Hashable = None,
    lags: Lags = "auto",
    season: Season = "auto",
    environment: Hashable = None,
    interventions: Mapping[Hashable, Any] | None = None,
) -> StructuralModel:
    """Fit each concept's mechanism, and keep them as a `StructuralModel`.

    Parameters
    ----------
    learner : learner object, result, networkx DiGraph, or frame of `cause` and `effect`
        As for `estimate_effect`. A frame may have a column `lag`.
    data : DataFrame or array
        Any table that `learn` takes.
    concepts, time, subject, lags, season, environment, interventions : optional
        As for a learner, to read the table for a graph that is given. A result keeps its own.

    Examples
    --------
    >>> from castle_rit import NotearsRIT, datasets, fit_model
    >>> fit_model(NotearsRIT(), datasets.simulate_lawn()[0]).sample(100).shape
    (100, 4)
    """
    with outlined(
        learner,
        data,
        concepts=concepts,
        time=time,
        subject=subject,
        lags=lags,
        season=season,
        environment=environment,
        interventions=interventions,
    ) as found:
        doubts = caveats.Doubts(found.outline.undecided, found.outline.confounded)
        return StructuralModel(network_of(*found), doubts, tuple(found.frame.columns))


def _generator(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(drawn_seed(seed))


def _frame_of(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.Series | Mapping):
        label = getattr(rows, "name", None)
        rows = pd.DataFrame([dict(rows)], None if label is None else [label])
    return pd.DataFrame(as_frame(rows))
