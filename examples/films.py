"""Lists of labels, an embedding, a category and numbers, each as one node."""

from castle.algorithms import NotearsRIT
from castle.metrics import MetricsConceptDAG

from castle_rit.datasets import simulate_films

films, truth = simulate_films()
print(films.head(3), end="\n\n")

model = NotearsRIT()
model.learn(films)
print(model.result.columns, end="\n\n")
print(model.result, end="\n\n")
print("SHD:", MetricsConceptDAG(model.causal_matrix, truth).metrics["shd"])
