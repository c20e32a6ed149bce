"""The site is slow. Which service broke, and which only pass the delay on?"""

import numpy as np
import pandas as pd

from castle_rit import check_graph, fit_model

calls = pd.DataFrame({"cause": ["db", "api", "cache"], "effect": ["api", "site", "site"]})
db, api, cache, site = np.random.default_rng(0).gamma(4, 2, (4, 1005))
api[1000:] += 40  # the fault
latency = pd.DataFrame({"db": db, "api": api + db, "cache": cache})
latency["site"] = site + 2 * latency["api"] + cache
normal, incident = latency[:1000], latency[1000:]

print(check_graph(calls, normal))
causes = fit_model(calls, normal).root_causes(incident, target="site")
print(causes)
causes.plot().figure.savefig("incident.png")
