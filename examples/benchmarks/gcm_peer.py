"""DoWhy's `gcm` with its automatic mechanisms. `older.call` runs this, on frames as dicts."""

import time
import warnings

import networkx as nx
import numpy as np
import pandas as pd
from dowhy import gcm

gcm.config.disable_progress_bars()
gcm.config.set_default_n_jobs(1)
warnings.simplefilter("ignore")


def _fitted(edges, data, kind):
    np.random.seed(0)  # noqa: NPY002 (gcm draws from the global state)
    graph, frame, start = nx.DiGraph(edges), pd.DataFrame(data), time.process_time()
    graph.add_nodes_from(frame)
    model = kind(graph)
    gcm.auto.assign_causal_mechanisms(model, frame)
    gcm.fit(model, frame)
    return model, time.process_time() - start


def samples(edges, data, n):
    model, _ = _fitted(edges, data, gcm.StructuralCausalModel)
    return gcm.draw_samples(model, n).to_dict("list")


def answers(edges, data, rows, do, faults):
    """The counterfactual rows; each fault's first cause; and the seconds to fit and to explain."""
    model, fitting = _fitted(edges, data, gcm.InvertibleStructuralCausalModel)
    changes = {name: lambda _, value=value: value for name, value in do.items()}
    other = gcm.counterfactual_samples(model, changes, observed_data=pd.DataFrame(rows))
    firsts, start = [], time.process_time()
    for row, target in faults:
        shares = gcm.attribute_anomalies(model, target, pd.DataFrame(row))
        firsts.append(max(shares, key=lambda name: shares[name][0]))
    return other.to_dict("list"), firsts, fitting, time.process_time() - start
