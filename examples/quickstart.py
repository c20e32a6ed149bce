"""Learn the Sachs protein network with gCastle's Notears and with NotearsRIT."""

import logging
import time

import pandas as pd
from castle.algorithms import Notears, NotearsRIT
from castle.metrics import MetricsConceptDAG

from castle_rit.datasets import load_sachs

logging.disable(logging.INFO)  # gCastle logs every iteration
data, truth = load_sachs()

scores = {}
for model in Notears(), NotearsRIT():
    start = time.perf_counter()
    model.learn(data)
    seconds = round(time.perf_counter() - start, 1)
    metrics = MetricsConceptDAG(model.causal_matrix, truth).metrics
    scores[type(model).__name__] = metrics | {"seconds": seconds}

print(model.result, end="\n\n")
shown = ["shd", "extra", "missing", "reversed", "fdr", "tpr", "seconds"]
print(pd.DataFrame.from_dict(scores, orient="index")[shown])
print("\nThe first run after installing also compiles NotearsRIT's kernels.")
