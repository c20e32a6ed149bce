"""Hand a graph to DoWhy where adjustment cannot answer. Needs `pip install dowhy`.

A letter that encourages a higher dose is an instrument, and unmeasured frailty confounds the dose.
For the front door, draw its mediator and ask for "frontdoor.two_stage_regression".
"""

import networkx as nx
import numpy as np
import pandas as pd
from dowhy import CausalModel

from castle_rit import estimate_effect

letter, frailty, dose, recovery = np.random.default_rng(0).normal(size=(4, 3000))
dose += letter + frailty
recovery += 2 * dose - 3 * frailty
data = pd.DataFrame({"letter": letter, "dose": dose, "recovery": recovery})

# Or start from model.result.to_networkx(), and add what you know.
graph = nx.DiGraph([("letter", "dose"), ("dose", "recovery")])
graph.add_edges_from([("frailty", "dose"), ("frailty", "recovery")])
print(estimate_effect(graph, data, "dose", "recovery"))  # only an association

causal = CausalModel(data, "dose", "recovery", graph=graph)
estimate = causal.estimate_effect(causal.identify_effect(), "iv.instrumental_variable")
print(f"DoWhy, by the instrument: {estimate.value:.2f}. The truth is 2.")
