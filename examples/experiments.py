"""Pooled experiments direct a Gaussian chain, and the result says what each one changed."""

from castle_rit import NotearsRIT, datasets

data, truth, targets = datasets.simulate_experiments("chain", conditions=3)

model = NotearsRIT(environment="condition")  # add interventions=targets if they are known
model.learn(data)
print(model.result)
print("The true targets:", targets)
