"""A table with 15% of its cells missing needs no keyword, and loses no row."""

from castle_rit import MetricsConceptDAG, NotearsRIT, datasets

whole, truth = datasets.simulate_linear(datasets.random_dag(10, 12))
data = datasets.with_gaps(whole, 0.15, dependent=True)

model = NotearsRIT()
model.learn(data)
print(model.result)
print("SHD:", MetricsConceptDAG(model.causal_matrix, truth).metrics["shd"])
