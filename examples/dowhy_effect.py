"""Hand a learnt graph to DoWhy for an effect estimate. Needs `pip install dowhy`."""

import numpy as np
import pandas as pd
from dowhy import CausalModel

from castle_rit import NotearsRIT

rng = np.random.default_rng(0)
severity, dose, marker, recovery = rng.uniform(-1, 1, (4, 3000))
dose += 1.5 * severity
recovery += 2 * dose - 4 * severity
marker += recovery
data = pd.DataFrame({"severity": severity, "dose": dose, "marker": marker, "recovery": recovery})

model = NotearsRIT()
model.learn(data)
print(model.result)  # an undecided edge would make the estimate a guess

causal = CausalModel(data, "dose", "recovery", graph=model.result.to_networkx())
estimate = causal.estimate_effect(causal.identify_effect(), "backdoor.linear_regression")
print(f"Plain slope {np.polyfit(dose, recovery, 1)[0]:.2f}, DoWhy {estimate.value:.2f}, truth 2.00")
