"""The terms of the logistic models that turn measures into probabilities.

docs/probabilities.md explains each. A term has one value for each edge of the search's graph.
"""

import numpy as np

from castle_rit.evidence.measures import Measures

Terms = dict[str, np.ndarray]


def terms_of(measures: Measures) -> dict[str, Terms]:
    """By model. Terms that are about a direction change their sign with it, and have
    no constant.
    """
    m, count = measures.by_edge, len(measures.edges)
    causes, effects = np.array(measures.edges).T
    size, one, lagged = measures.concepts, np.ones(count), causes >= measures.concepts

    def table(values: np.ndarray, among: np.ndarray = m["weighed"]) -> np.ndarray:
        """The mean over the graph's edges; 0 if none counts."""
        return one * (values @ among) / max(among.sum(), 1)

    lead, forward, backward = (
        m["evidence"].clip(-6),
        _surprise(m["p_forward"]),
        _surprise(m["p_backward"]),
    )
    misfit, shown = m["p_forward"] < 0.01, (m["p_forward"] > 0.05) & (m["p_backward"] < 1e-3)
    margin, gain = _soft(m["margin"]).clip(0, 6), m["strength"] * measures.rows
    straight = (m["line"] > gain / 2) & (len(measures.dag) == size)
    faint = straight * np.exp(-m["least"] / 2)
    altered, density = (
        table(1 - m["as_given"], m["has_noise"]),
        np.log(max((~lagged).sum() / size, 1.0)) * one,
    )
    cues = {
        name: cue[effects] - cue[np.where(lagged, effects, causes)]
        for name, cue in measures.by_concept.items()
    }
    del cues["ties"]
    return {
        "model": {
            "lead": lead * (1 - m["free"]),
            "root lead": np.sign(lead) * np.sqrt(abs(lead)) * (1 - m["free"]),
            "free lead": lead * m["free"],
            "equal noises": m["units"] * (abs(lead) < 2),
        },
        "cues": {"lead": lead, "collider": m["opened"], **cues},
        "holds": {
            "constant": one,
            "misfit": forward,
            "misfits": table(misfit),
            "shown": table(shown),
            "leads": table(lead) / 12,
            "altered": altered,
            "ties": measures.by_concept["ties"].mean() * one,
            "density": density,
        },
        "edge": {
            "constant": one,
            "margin": margin,
            "rival": np.sqrt(m["rival"].clip(0)),
            "share": np.log((m["margin"].clip(0) + 5) / (m["family"].clip(0) + 5)).clip(-5, 0),
            "detour": straight * m["detour"].clip(-0.5, 0.5),
            "faint": faint * table(faint),
            "crowd": density * altered,
            "shown": table(shown),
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
            "leads": table(lead) / 12,
            "shown": table(shown),
            "altered": altered,
        },
    }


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
