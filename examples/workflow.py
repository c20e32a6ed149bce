"""From a mixed table to a compared, resampled and plotted graph."""

import matplotlib.pyplot as plt

from castle_rit import NotearsRIT, compare, edge_confidence
from castle_rit.datasets import simulate_films

films, truth = simulate_films(n=1000)  # numbers, a category, lists of labels and an embedding

comparison = compare(films, truth, timeout=20, n_jobs=2)
print(comparison)

confidence = edge_confidence(NotearsRIT(), films, resamples=10, n_jobs=2)
print(confidence)

figure, (left, right) = plt.subplots(1, 2, figsize=(12, 3.8), width_ratios=[3, 2])
figure.subplots_adjust(left=0.01, right=0.97, bottom=0.14, wspace=0.25)
confidence.plot(truth=truth, ax=left)
comparison.plot(ax=right)
figure.savefig("workflow.png", dpi=110, bbox_inches="tight")
