"""The terms of the logistic models that turn measures into probabilities.

docs/probabilities.md explains each. A term has one value for each edge of the search's graph.
The numbers inside the terms scale and bound them, so that no edge or table counts for too much.
The coefficients are fitted to them: after changing one, run examples/benchmarks/calibrate.py.
"""

import numpy as np

from castle_rit.evidence.leads import SETTLED
from castle_rit.evidence.measures import Measures

Terms = dict[str, np.ndarray]
CUES = "label", "ordered", "entropy", "uneven", "tails", "related", "explained"
# An edge misfits if its residual test has a p-value under this.
MISFIT = 0.01
# A few edges say little of their table, so some means count this many more that show nothing.
PRIOR = 2
# A smooth logit can write any law of a number and a category. Where no collider is at stake, its
# lead counts for no more than this many nats.
LOGIT_LEAD = 2.0


def terms_of(measures: Measures) -> dict[str, Terms]:
    """By model. Those of a direction change their sign with it, and have no constant."""
    m, count = measures.by_edge, len(measures.edges)
    causes, effects = np.array(measures.edges).T
    size, one, lagged = measures.concepts, np.ones(count), causes >= measures.concepts

    def table(values: np.ndarray, among: np.ndarray = m["weighed"], prior: int = 0) -> np.ndarray:
        """The mean over the graph's edges, and so many `prior` ones that have 0."""
        return one * (values @ among) / max(among.sum() + prior, 1)

    own, sources = measures.by_concept, np.where(lagged, effects, causes)
    lead = m["evidence"].clip(-6, np.where(by_logit(measures), LOGIT_LEAD, np.inf))
    forward, backward = _surprise(m["p_forward"]), _surprise(m["p_backward"])
    misfit, shown = m["p_forward"] < MISFIT, (m["p_forward"] > 0.05) & (m["p_backward"] < 1e-3)
    margin, gain = _soft(m["margin"]).clip(0, 6), m["strength"] * measures.rows
    straight = (m["line"] > gain / 2) & (len(measures.dag) == size)
    faint = straight * np.exp(-m["least"] / 2)
    altered = table(1 - m["as_given"], m["has_noise"] * (1 - m["stepped"]))
    entropies = own["entropy"][own["number"] > 0]
    recorded = np.minimum(1, 4 * own["ties"].mean() + 2 * table(misfit, prior=PRIOR))
    # No blur explains away a concept's strongest link.
    strongest = np.zeros(len(measures.dag))
    np.maximum.at(strongest, np.append(causes, effects), np.tile(gain, 2))
    blur = np.exp(own["related"]).mean() * altered * (1 - table(lead) / SETTLED)
    blur *= gain < np.minimum(strongest[causes], strongest[effects])
    share = np.log((m["margin"].clip(0) + 5) / (m["family"].clip(0) + 5)).clip(-5, 0)
    degrees = np.log1p((measures.dag | measures.dag.T)[:size, :size].sum(axis=0))
    places = {name: own[name] for name in CUES} | {"neighbours": degrees}
    cues = {name: cue[effects] - cue[sources] for name, cue in places.items()}
    return {
        "model": {
            "lead": lead * (1 - m["free"]),
            "root lead": np.sign(lead) * np.sqrt(abs(lead)) * (1 - m["free"]),
            "shown lead": np.sign(lead) * np.sqrt(abs(lead)) * (1 - m["free"]) * table(shown),
            "free lead": lead * m["free"],
            "equal noises": m["units"] * (abs(lead) < 2),
        },
        "cues": {"lead": lead, "collider": m["opened"], **cues},
        "holds": {
            "constant": one,
            "recorded": recorded,
            "recorded leads": recorded
            * table(lead * ~misfit, m["weighed"] * (1 - m["free"]), PRIOR)
            / SETTLED,
            "variety": (entropies.std() if len(entropies) else 0.0) * one,
        },
        "edge": {
            "constant": one,
            "margin": margin,
            "rival": np.sqrt(m["rival"].clip(0)),
            "blurred shortcut": blur * (m["detour"] > 0),
            "blurred share": blur * share,
            "blurred faint": blur * faint,
        },
        "hidden": {
            "constant": one,
            "link": _soft(m["link"]),
            "link share": (m["link"] / (m["margin"].clip(0) + 8)).clip(-1, 1),
            "misfit": np.minimum(forward, backward),
            "sizes": _soft(m["sizes"]),
            "bend": m["curved"] * (m["line"] / (gain + 5)).clip(0, 1),
            "spread": m["spread"],
            "lead": lead,
            "leads": table(lead) / SETTLED,
            "shown": table(shown),
            "altered": altered,
        },
    }


def by_logit(measures: Measures) -> np.ndarray:
    """The edges from a number to a category that no collider holds."""
    causes, effects = measures.cells
    label = np.pad(measures.by_concept["label"], (0, len(measures.dag)), constant_values=1)
    return (measures.by_edge["free"] > 0) & (label[effects] > label[causes])


def absent_terms(measures: Measures) -> Terms:
    """For each pair with no edge: (concepts, concepts), and symmetric."""
    savings = np.where(measures.constraints.allowed, measures.savings, -np.inf)
    size, shortfalls = len(savings), -np.maximum(savings, savings.T)
    one, share = np.ones((size, size)), (len(measures.edges) + 1) / (size * (size - 1) / 2 + 1)
    return {
        "constant": one,
        "shortfall": np.sqrt(shortfalls.clip(0, 16)),
        "share": np.log(share) * one,
        "rows": np.log(min(measures.rows, 2000) / 500) * one,
    }


def _soft(values: np.ndarray) -> np.ndarray:
    return np.log1p(values.clip(0))


def _surprise(p_values: np.ndarray) -> np.ndarray:
    return _soft(-np.log(np.nan_to_num(p_values, nan=1.0).clip(1e-30)))
