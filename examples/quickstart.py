"""Does quitting smoking add weight? A real survey of 1,629 smokers, with text, grades and gaps."""

import warnings

from castle.algorithms import NotearsRIT

from castle_rit import Knowledge, estimate_effect
from castle_rit.datasets import load_nhefs

warnings.simplefilter("ignore", UserWarning)  # result.notices and effect.notes keep them

data = load_nhefs()
order = [["sex", "race", "age"], ..., ["quit"], ["weight_gain", "systolic", "diastolic"], ["died"]]
model = NotearsRIT(priori_knowledge=Knowledge(tiers=order))
model.learn(data)
print(model.result, end="\n\n")

effect = estimate_effect(model, data, "quit", "weight_gain")
print(effect, end="\n\n")
print("To settle next:", model.result.questions()["question"][0])

model.result.to_html("nhefs.html", effects=[effect])
print("Open nhefs.html for the whole graph.")
