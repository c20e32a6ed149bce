"""Probabilities from measures, by logistic models that examples/benchmarks/calibrate.py fits."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from castle_rit.evidence.leads import BACKWARDS, SETTLED
from castle_rit.evidence.measures import Measures
from castle_rit.evidence.terms import (
    FIT,
    MISFIT,
    Terms,
    absent_terms,
    is_strongest,
    terms_of,
)

Coefficients = dict[str, dict[str, float]]
# Equal noises may be an accident of the units, so they make no direction likelier than this.
BY_UNITS = 0.9
# A chi-square over this between the sizes of two noises is a sign of a hidden cause.
SHARED_SIZES = 6.0


class Chances(NamedTuple):
    """The first three have an entry for each edge of the search's graph."""

    edge: np.ndarray
    """That the pair has an edge, if no hidden cause explains it."""
    direction: np.ndarray
    """That it points the search's way, if it has one."""
    hidden: np.ndarray
    holds: float
    """That the model holds, so that the direction is not left to the cues."""
    absent: np.ndarray
    """(concepts, concepts): that a pair which the search leaves apart has an edge."""


@cache
def fitted() -> Coefficients:
    return json.loads(files(__package__).joinpath("coefficients.json").read_text())


def logistic(terms: Terms, coefficients: dict[str, float]) -> np.ndarray:
    return expit(sum(coefficients[name] * term for name, term in terms.items()))


def chances_of(measures: Measures, coefficients: Coefficients | None = None) -> Chances:
    """A direction is the model's where that holds, and is otherwise left to the cues."""
    coefficients = coefficients or fitted()
    absent = logistic(absent_terms(measures), coefficients["absent"])
    if not measures.edges:
        return Chances(np.zeros(0), np.zeros(0), np.zeros(0), 0.0, absent)
    terms = terms_of(measures)
    p = {name: logistic(own, coefficients[name]) for name, own in terms.items()}
    unit_free = logistic(terms["model"], coefficients["model"] | {"equal noises": 0.0})
    p["model"] = p["model"].clip(
        np.minimum(unit_free, 1 - BY_UNITS), np.maximum(unit_free, BY_UNITS)
    )
    direction = p["holds"] * p["model"] + (1 - p["holds"]) * p["cues"]
    # A hidden cause shows as a misfit, so it can be told only where the model otherwise holds, and
    # not of an edge that knowledge holds the wrong way round.
    m = measures.by_edge
    misfit = (m["p_forward"] < MISFIT) * m["weighed"]
    elsewhere = (misfit.sum() - misfit) / (m["weighed"].sum() + 1)
    can_tell = m["numbers"] * (m["evidence"] > BACKWARDS) * (p["holds"] > 0.5) * (elsewhere < 0.5)
    # An undecided direction alone is no sign of one.
    has_sign = (m["link"] > 0) | (m["sizes"] > SHARED_SIZES) | (m["p_forward"] < FIT)
    hidden = p["hidden"] * can_tell * has_sign
    # Rival graphs may dispute each of a concept's edges, but agree that it has one. So its
    # strongest edge, if clearly beyond chance, keeps even odds.
    edge = np.maximum(p["edge"], 0.5 * (is_strongest(measures) & (m["margin"] > SETTLED)))
    # Whatever suggests a hidden cause also discredits the evidence of direction.
    return Chances(edge, direction + hidden * (0.5 - direction), hidden, p["holds"][0], absent)
