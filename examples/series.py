"""A time series: edges within one step, and from earlier ones."""

from castle_rit import NotearsRIT, datasets

data, truth, lagged = datasets.simulate_series(datasets.random_dag(5, 4))

model = NotearsRIT(time="time")
model.learn(data)
print(model.result.edges[["cause", "effect", "coefficient", "probability"]])
print(model.result.lagged_edges[["cause", "effect", "lag", "coefficient", "probability"]])
model.result.plot().figure.savefig("series.png")
