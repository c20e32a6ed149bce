"""Hand a graph to DoWhy, for its instruments, front doors and refuters.

DoWhy 0.14 needs an older Python than castle_rit does, so the graph and the data go through files:

    python3.13 -m venv dowhy-env && dowhy-env/bin/pip install dowhy
    python examples/dowhy_effect.py
    dowhy-env/bin/python examples/dowhy_effect.py estimate

A letter encourages a higher dose, and unmeasured frailty raises both the dose and the rest taken.
The dose's true effect on recovery is 1.
"""

import sys

import networkx as nx
import numpy as np
import pandas as pd


def export() -> None:
    from castle_rit import NotearsRIT

    rng = np.random.default_rng(0)
    letter, leave, frailty, dose, rest, recovery = rng.uniform(-1, 1, (6, 3000))
    dose += letter + 1.2 * frailty
    rest += leave + 1.2 * frailty
    recovery += dose + 1.3 * rest
    data = pd.DataFrame(
        {"letter": letter, "leave": leave, "dose": dose, "rest": rest, "recovery": recovery}
    )
    model = NotearsRIT()
    model.learn(data)
    graph = model.result.to_networkx()
    print(*(f"{cause} -> {effect}" for cause, effect in graph.edges), sep="\n")
    nx.write_gml(graph, "graph.gml")
    data.to_csv("data.csv", index=False)


def estimate() -> None:
    from dowhy import CausalModel

    causal = CausalModel(pd.read_csv("data.csv"), "dose", "recovery", graph="graph.gml")
    estimand = causal.identify_effect()
    for method in "backdoor.linear_regression", "iv.instrumental_variable":
        print(f"{method}: {causal.estimate_effect(estimand, method).value:.2f}")


if __name__ == "__main__":
    estimate() if sys.argv[1:] == ["estimate"] else export()
