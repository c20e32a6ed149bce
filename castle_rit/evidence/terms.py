"""The terms of the logistic models that turn measures into probabilities.

docs/probabilities.md explains each. A term has one value for each edge of the search's graph.
The coefficients are fitted to the terms: after changing one, run examples/benchmarks/calibrate.py.
A new one first needs an entry in coefficients.json.
"""

import numpy as np

from castle_rit.evidence.leads import SETTLED, TIED_LEAD
from castle_rit.evidence.measures import Measures

Terms = dict[str, np.ndarray]
CUES = "label", "ordered", "entropy", "uneven", "tails", "related", "explained"
# A residual test shows a misfit under the first p-value, and a fit over the second. Against a fit,
# it rejects the other direction under the third.
MISFIT, FIT, REJECTED = 0.01, 0.05, 1e-3
# A mean over few edges is noisy, so some are shrunk as if this many more edges had the value 0.
PRIOR = 2
# A smooth logit can write any law of a number and a category. Where no collider is at stake, its
# lead counts for no more than this many nats, which leaves the edge undecided.
LOGIT_LEAD = 1.0
# Under this lead, the likelihood leaves a direction open.
OPEN_LEAD = 2.0
# Equal noises count in full if turning an edge shifts their ratio by this many standard errors.
CLEAR_SHIFT = 4.0
# Added to the divisor in a ratio of gains, so that a faint one makes no large ratio.
FAINT = 5.0
# No logarithm of nats counts for more than this, so that no edge outweighs the rest of a fit.
LARGEST_LOG = 6.0
# The term "recorded" tells real tables from simulated ones. It is 1 once this share of the
# columns have ties, or this share of the edges misfit.
TIED_SHARE, MISFIT_SHARE = 0.25, 0.5
# Absent edges are told apart up to this shortfall in nats.
SHORTFALL = 6.0
# An edge with a margin in this range of nats is clearly real, but not far from being missed.
MODEST = 4.0, 40.0


class _Edges:
    """What the terms of several models share."""

    def __init__(self, measures: Measures) -> None:
        self.measures, m = measures, measures.by_edge
        causes, effects = measures.cells
        label = np.pad(measures.by_concept["label"], (0, len(measures.dag)), constant_values=1)
        by_logit = (m["free"] > 0) & (label[effects] > label[causes])
        self.lead = m["evidence"].clip(-SETTLED / 2, np.where(by_logit, LOGIT_LEAD, np.inf))
        self.one, self.gain = np.ones(len(causes)), m["strength"] * measures.rows
        self.leads = self.mean(self.lead, m["weighed"]) / SETTLED
        self.shown = self.mean((m["p_forward"] > FIT) & (m["p_backward"] < REJECTED), m["weighed"])
        altered = np.maximum(m["rescaled"], m["spread"])
        self.altered = self.mean(altered, m["has_noise"] * (1 - m["stepped"]))

    def mean(self, values: np.ndarray, among: np.ndarray, prior: int = 0) -> np.ndarray:
        """For each edge, the mean over those in `among` and so many `prior` ones that have 0."""
        return self.one * (values @ among) / max(among.sum() + prior, 1)


def terms_of(measures: Measures) -> dict[str, Terms]:
    """By model. Those of a direction change their sign with it, and have no constant."""
    edges = _Edges(measures)
    return {
        "model": _model(edges),
        "cues": _cues(edges),
        "holds": _holds(edges),
        "edge": _edge(edges),
        "hidden": _hidden(edges),
    }


def _model(edges: _Edges) -> Terms:
    m, lead = edges.measures.by_edge, edges.lead
    root = np.sign(lead) * np.sqrt(abs(lead)) * (1 - m["free"])
    shift = m["strength"] * np.sqrt(edges.measures.rows)
    return {
        "root lead": root,
        "plain lead": root * (1 - m["rescaled"]),
        "free lead": lead * m["free"],
        "equal noises": m["units"] * (abs(lead) < OPEN_LEAD) * (shift / CLEAR_SHIFT).clip(0, 1),
    }


def _cues(edges: _Edges) -> Terms:
    measures, size = edges.measures, edges.measures.concepts
    causes, effects = measures.cells
    sources = np.where(causes < size, causes, effects)  # an earlier time has no cues
    own = measures.by_concept
    # The cues describe one recorded variable, and say nothing of a vector or a list.
    comparable = own["single"][effects] * own["single"][sources]
    differences = {name: comparable * (own[name][effects] - own[name][sources]) for name in CUES}
    led = edges.lead > TIED_LEAD
    counts = np.bincount(causes, led, len(measures.dag))
    return {
        "lead": edges.lead,
        **differences,
        "other effects": np.log1p(counts[effects]) - np.log1p(counts[sources] - led),
    }


def _holds(edges: _Edges) -> Terms:
    m, own = edges.measures.by_edge, edges.measures.by_concept
    misfit, entropies = m["p_forward"] < MISFIT, own["entropy"][own["number"] > 0]
    misfits = edges.mean(misfit, m["weighed"], PRIOR)
    recorded = np.minimum(1, own["ties"].mean() / TIED_SHARE + misfits / MISFIT_SHARE)
    leads = edges.mean(edges.lead * ~misfit, m["weighed"] * (1 - m["free"]), PRIOR) / SETTLED
    return {
        "constant": edges.one,
        "recorded": recorded,
        "recorded leads": recorded * leads,
        "variety": edges.one * (entropies.std() if len(entropies) else 0.0),
    }


def is_strongest(measures: Measures) -> np.ndarray:
    """For each edge: whether one of its ends has no stronger link within one time."""
    (causes, effects), strongest = measures.cells, np.zeros(len(measures.dag))
    strengths, is_now = measures.by_edge["strength"], causes < measures.concepts
    np.maximum.at(strongest, np.append(causes, effects), np.tile(strengths * is_now, 2))
    return strengths >= np.where(
        is_now, np.minimum(strongest[causes], strongest[effects]), strongest[effects]
    )


def _edge(edges: _Edges) -> Terms:
    measures, m, gain = edges.measures, edges.measures.by_edge, edges.gain
    noisiness = np.exp(measures.by_concept["related"]).mean() * edges.altered * (1 - edges.leads)
    # Noisy readings create indirect links, but never one stronger than the direct link.
    noisiness *= ~is_strongest(measures)
    straight = (m["line"] > gain / 2) & (len(measures.dag) == measures.concepts)
    margin = _soft(m["margin"]).clip(0, LARGEST_LOG)
    return {
        "constant": edges.one,
        "margin": margin,
        "rival": margin * np.sqrt(m["rival"].clip(0)),
        "modest": edges.one * _modest(measures),
        "altered": edges.altered,
        "noisy shortcut": noisiness * (m["detour"] > 0),
        "noisy faint": noisiness * straight * np.exp(-m["least"] / 2),
    }


def _hidden(edges: _Edges) -> Terms:
    m = edges.measures.by_edge
    return {
        "constant": edges.one,
        "link": _soft(m["link"]),
        "link share": (m["link"] / (m["margin"].clip(0) + FAINT)).clip(-1, 1),
        "misfit": np.minimum(_surprise(m["p_forward"]), _surprise(m["p_backward"])),
        "sizes": _soft(m["sizes"]),
        "bend": m["curved"] * (m["line"] / (edges.gain + FAINT)).clip(0, 1),
        "spread": m["spread"],
        "lead": edges.lead,
        "leads": edges.leads,
        "shown": edges.shown,
        "altered": edges.altered,
    }


def absent_terms(measures: Measures) -> Terms:
    """For each pair with no edge: (concepts, concepts), and symmetric."""
    savings = np.where(measures.constraints.allowed, measures.savings, -np.inf)
    size, shortfalls = len(savings), np.sqrt((-np.maximum(savings, savings.T)).clip(0, SHORTFALL))
    one, share = np.ones((size, size)), (len(measures.edges) + 1) / (size * (size - 1) / 2 + 1)
    return {
        "constant": one,
        "shortfall": shortfalls,
        "share": np.log(share) * one,
        "modest": _modest(measures) * shortfalls,
    }


def _modest(measures: Measures) -> float:
    """The log of the modest edges for each concept. Where those are common, so are fainter ones."""
    margins = measures.by_edge.get("margin", np.zeros(0))
    return np.log((np.sum((margins > MODEST[0]) & (margins < MODEST[1])) + 0.5) / measures.concepts)


def _soft(values: np.ndarray) -> np.ndarray:
    return np.log1p(values.clip(0))


def _surprise(p_values: np.ndarray) -> np.ndarray:
    return _soft(-np.log(np.nan_to_num(p_values, nan=1.0).clip(1e-30)))
