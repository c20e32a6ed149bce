"""From a real table with gaps to knowledge, drivers, an effect and a page to hand on."""

from castle_rit import Knowledge, NotearsRIT, datasets, estimate_effect

data = datasets.load_nhefs()
later = ["weight_gain", "systolic", "diastolic"]
knowledge = Knowledge(exogenous=["sex", "race", "age"], tiers=[..., ["quit"], later, ["died"]])

model = NotearsRIT(priori_knowledge=knowledge)
model.learn(data)

print(model.result.drivers("weight_gain"))
print(model.result.pair("exercise", "weight_gain"))
print(estimate_effect(model, data, "quit", "weight_gain"))
model.result.to_html("nhefs.html")
