"""Fits the coefficients that turn the search's measures into probabilities."""

from dataclasses import dataclass, replace
from functools import cached_property

import cases
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from castle_rit import NotearsRIT
from castle_rit.evidence.chances import logistic
from castle_rit.evidence.measures import Measures
from castle_rit.evidence.terms import absent_terms, terms_of

# The ridge on each term, at unit size. The cues have only a few hundred real edges to go by.
RIDGE, CUE_RIDGE, HOLDS_RIDGE = 0.3, 3.0, 0.05
# Noisy readings look much like a dense graph of closely related columns. A lost true edge misleads
# more than a spare one, so the terms for those keep this share of their fitted size.
NOISY_SHARE = 0.6
# A simulation with hidden causes counts this many times, so that about a third of all have some.
HIDDEN = 2.5


@dataclass(frozen=True, eq=False)
class Example:
    """One table's measures, with what is true of it, over its blocks."""

    key: tuple
    measures: Measures
    truth: np.ndarray
    confounded: np.ndarray

    @property
    def is_real(self):
        return self.key[0] == "ordered"

    @cached_property
    def terms(self):
        return terms_of(self.measures)

    @property
    def cells(self):
        return self.measures.cells

    @property
    def right(self):
        return self.truth[self.cells]

    @property
    def judged(self):
        """Which of the search's edges join a true pair, or two tiers."""
        return self.right | self.truth.T[self.cells]


def example_of(key):
    case = cases.load(key)
    model = NotearsRIT(concepts=case.concepts, n_jobs=1, **case.keywords)
    table = model.read(case.data)
    outcome = model.learn_encoded(table)
    names, hidden = [block.name for block in table.blocks], np.zeros_like(case.truth)
    for pair in case.confounded:
        hidden[pair[0], pair[1]] = hidden[pair[1], pair[0]] = True
    at = [case.nodes.index(name) for name in names]
    context = (0, len(outcome.sample.blocks) - len(names))
    truth, hidden = (np.pad(matrix[np.ix_(at, at)], context) for matrix in (case.truth, hidden))
    for k, (cause, lag) in enumerate(outcome.sample.lagged, len(names)):
        truth[k, : len(names)] = [(names[cause], effect, lag) in case.lagged for effect in names]
    return Example(key, replace(outcome.measures, views={}), truth, hidden)


def stacked(parts):
    """From (terms, outcomes, mask) for each table: the terms, and the outcomes."""
    terms = {name: np.concatenate([t[name][mask] for t, _, mask in parts]) for name in parts[0][0]}
    return terms, np.concatenate([outcomes[mask] for _, outcomes, mask in parts])


def ridge_fit(terms, loss, ridge):
    """`loss` takes the logits, and returns its value and gradient."""
    matrix = np.array(list(terms.values()), dtype=float)
    sizes = np.sqrt((matrix**2).mean(axis=1)) + 1e-9
    matrix /= sizes[:, None]

    def objective(x):
        value, gradient = loss(x @ matrix)
        return value + ridge / 2 * x @ x, matrix @ gradient + ridge * x

    found = minimize(objective, np.zeros(len(matrix)), jac=True, method="L-BFGS-B").x
    return dict(zip(terms, (found / sizes).round(3).tolist()))


def logistic_fit(parts, weights=1.0, ridge=RIDGE, offsets=0.0):
    terms, outcomes = stacked(parts)
    signs = 2.0 * outcomes - 1

    def loss(logits):
        logits = logits + offsets
        return -np.sum(weights * log_expit(signs * logits)), weights * (expit(logits) - outcomes)

    return ridge_fit(terms, loss, ridge)


def table_weights(examples):
    """A table's edges share their errors, so it weighs as the root of their number."""
    counts = np.array([e.judged.sum() for e in examples])
    weights = np.repeat(np.maximum(counts, 1) ** -0.5, counts)
    return weights / weights.mean()


def directions(examples, model):
    return [(e.terms[model], e.right, e.judged) for e in examples]


def _of_noisy_readings(example, wanted):
    return {n: term for n, term in example.terms["edge"].items() if ("noisy" in n) == wanted}


def from_simulations(examples):
    """The models that need a known graph."""
    found, absent = [e for e in examples if e.measures.edges], []
    for e in examples:
        allowed = e.measures.constraints.allowed
        apart = np.triu(allowed | allowed.T, 1)
        apart[e.cells] = apart[e.cells[::-1]] = False
        absent.append((absent_terms(e.measures), e.truth | e.truth.T, apart))
    # Where every column shares a driver, which pairs count as confounded is not defined.
    plain = [e for e in found if e.key[0] != "noisy"]
    numbers = [e.measures.by_edge["numbers"] > 0 for e in plain]
    # Noisy readings that are linear and normal are a dense graph of that kind, and nothing else.
    noisy = [e for e in found if e.key[0] == "noisy" and e.terms["hidden"]["altered"][0] > 0.5]
    told = (sharp := [e for e in plain if e.key[0] != "hidden"]) + noisy
    edge = logistic_fit(
        [(_of_noisy_readings(e, False), e.judged, np.ones_like(e.judged)) for e in sharp]
    )
    offsets = np.concatenate([sum(c * e.terms["edge"][n] for n, c in edge.items()) for e in told])
    parts = [(_of_noisy_readings(e, True), e.judged, np.ones_like(e.judged)) for e in told]
    edge |= {n: round(NOISY_SHARE * c, 3) for n, c in logistic_fit(parts, offsets=offsets).items()}
    weights = [HIDDEN if e.key[0] == "hidden" else 1.0 for e in plain]
    return {
        "model": logistic_fit(directions(sharp, "model")),
        "edge": edge,
        "hidden": logistic_fit(
            [(e.terms["hidden"], e.confounded[e.cells], mask) for e, mask in zip(plain, numbers)],
            np.repeat(weights, [mask.sum() for mask in numbers]),
        ),
        "absent": logistic_fit(absent),
    }


def with_real_tables(coefficients, real, simulated):
    """Adds the cues, and the chance that the model holds, for which both kinds weigh alike."""
    real, simulated = ([e for e in group if e.measures.edges] for group in (real, simulated))
    cues = logistic_fit(directions(real, "cues"), table_weights(real), CUE_RIDGE)
    weights = [table_weights(group) for group in (real, simulated)]
    weights = np.append(weights[0], weights[1] * len(weights[0]) / len(weights[1]))
    terms, right = stacked(directions(real + simulated, "holds"))
    by_model, by_cues = (
        np.abs(~right - logistic(stacked(directions(real + simulated, name))[0], fitted))
        for name, fitted in [("model", coefficients["model"]), ("cues", cues)]
    )

    def loss(logits):
        holds = expit(logits)
        chances = holds * by_model + (1 - holds) * by_cues
        slopes = (by_cues - by_model) * holds * (1 - holds) / chances
        return -weights @ np.log(chances), weights * slopes

    return coefficients | {"cues": cues, "holds": ridge_fit(terms, loss, HOLDS_RIDGE)}
