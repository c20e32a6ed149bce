"""Repeated measures: each subject has levels of its own, and those make no edge."""

from castle_rit import MetricsConceptDAG, NotearsRIT, datasets

data, truth = datasets.simulate_subjects(datasets.random_dag(6, 6), visits=10)

model = NotearsRIT(subject="subject")
model.learn(data)
print(model.result)
print("SHD", MetricsConceptDAG(model.causal_matrix, truth).metrics["shd"])
