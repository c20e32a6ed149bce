"""What drives weight gain among 1,629 smokers? A real table, with text, grades and gaps."""

import time
import warnings

from castle.algorithms import NotearsRIT

from castle_rit import Knowledge, UndecidedWarning, estimate_effect
from castle_rit.datasets import load_nhefs

data = load_nhefs()
order = [["sex", "race", "age"], ..., ["quit"], ["weight_gain", "systolic", "diastolic"], ["died"]]
model = NotearsRIT(priori_knowledge=Knowledge(tiers=order))

warnings.simplefilter("ignore", UndecidedWarning)  # the printed result says the same
seconds = []
for _ in range(2):
    start = time.perf_counter()
    model.learn(data)
    seconds.append(time.perf_counter() - start)

print(model.result, end="\n\n")
print(model.result.drivers("weight_gain").drop(columns="paths").round(2), end="\n\n")
print(estimate_effect(model, data, "quit", "weight_gain"), end="\n\n")
print(f"learn takes {seconds[1]:.1f} s.", end=" ")
print(f"Compiling or loading its code took {max(seconds[0] - seconds[1], 0):.1f} s more, once.")
