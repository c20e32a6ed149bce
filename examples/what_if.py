"""What if we cut the price by 20 cents, and what would one day have been like?"""

import numpy as np
import pandas as pd

from castle_rit import NotearsRIT, fit_model

rng = np.random.default_rng(0)
data = pd.DataFrame({"city": rng.choice(["Oslo", "Rome"], 2000)})
data["price"] = (3 + 0.5 * (data["city"] == "Oslo") + rng.uniform(-0.6, 0.6, 2000)).round(2)
data["sold"] = (200 - 30 * data["price"] + rng.uniform(-15, 15, 2000)).round().astype(int)
data["revenue"] = data["price"] * data["sold"]

model = fit_model(NotearsRIT(), data)
usual, cheaper = model.sample(10_000), model.sample(10_000, do={"price": lambda p: p - 0.2})
print("Mean change:", cheaper.mean(numeric_only=True) - usual.mean(numeric_only=True), sep="\n")
print(data[:1], model.counterfactual(data[:1], do={"price": 2.8}), sep="\n")
