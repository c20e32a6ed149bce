"""Simulated studies, one for each kind of question, with the regression that is right for it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy.signal import lfilter
from scipy.special import expit

STUDIES = {}


@dataclass
class Study:
    """The effect of `t` on `y`. Every other column comes before `t`, but for `m`, a mediator."""

    data: pd.DataFrame
    truth: float
    formula: str
    """Of the right regression, in which `term` is the effect."""
    question: dict = field(default_factory=dict)
    rows: dict = field(default_factory=dict)
    term: str = "t"
    row: int | None = None
    """The row of the effect's table that is asked for, if not its estimate."""

    def right_interval(self):
        data, errors = self.data.dropna(), {"cov_type": "HC2"}
        if "subject" in self.rows:
            errors = {"cov_type": "cluster", "cov_kwds": {"groups": data["unit"]}}
        model = smf.wls(self.formula, data, weights=data.get("w", 1.0))
        return model.fit(use_t=True, **errors).t_test(self.term).conf_int()[0].tolist()


def study(name, **options):
    def keep(make):
        STUDIES[name] = lambda seed: make(np.random.default_rng(seed), **options)
        return make

    return keep


def confounded(rng, n=800):
    a, b, c, noise = rng.normal(size=(4, n))
    data = pd.DataFrame(
        {"a": a, "b": b, "c": c, "t": 1.0 * (rng.random(n) < expit(0.7 * a - 0.5 * b))}
    )
    return data.assign(y=a + b + 0.5 * c + noise)


@study("yes/no cause, lines")
def lines(rng):
    data = confounded(rng)
    return Study(data.assign(y=data.y + data.t), 1, "y ~ t + a + b + c")


@study("60 rows")
def short(rng):
    data = confounded(rng, 60)
    return Study(data.assign(y=data.y + data.t), 1, "y ~ t + a + b + c")


@study("confounders that interact and bend")
def bends(rng, n=1500):
    a, b, c = rng.uniform(-1.7, 1.7, (3, n))
    t = 1.0 * (rng.random(n) < expit(0.6 * a * b + 0.4 * (c**2 - 1)))
    y = t + a * b + 0.7 * c**2 + rng.normal(size=n)
    return Study(pd.DataFrame({"a": a, "b": b, "c": c, "t": t, "y": y}), 1, "y ~ t + a:b + I(c**2)")


@study("among the treated")
def among_treated(rng, n=1200):
    a = 1.0 * (rng.random(n) < 0.5)
    data = pd.DataFrame(
        {"a": a, "b": rng.normal(size=n), "t": 1.0 * (rng.random(n) < 0.2 + 0.4 * a)}
    )
    data["y"] = data.t * (1 + 2 * a) + a + data.b + rng.normal(size=n)
    formula = "y ~ t * I(a - (a * t).sum() / t.sum()) + b"
    return Study(data, 2.5, formula, {"among": "treated"})


@study("a subgroup")
def subgroup(rng):
    data = confounded(rng).assign(g=lambda data: 1.0 * (data.c > 0))
    data["y"] += data.t * (1 + data.g)
    return Study(data, 1, "y ~ t * g + a + b + c", {"by": "g"}, row=0)


@study("one of four levels")
def levels(rng, n=1000):
    a = rng.normal(size=n)
    t = np.argmax(np.outer(a, [0, 0.5, -0.5, 0.3]) + rng.gumbel(size=(n, 4)), axis=1)
    y = np.array([0, 2, -1, 0.5])[t] + a + rng.normal(size=n)
    data = pd.DataFrame({"a": a, "t": np.array(list("pqrs"))[t], "y": y})
    return Study(data, -1, "y ~ t + a", term="t[T.r]", row=1)


@study("a dose's slope")
def slope(rng):
    data = confounded(rng).assign(t=lambda data: data.a - data.b + rng.normal(size=len(data)))
    return Study(data.assign(y=data.y + 0.5 * data.t), 0.5, "y ~ t + a + b + c")


@study("two doses, on a faint bend", bend=0.05)
@study("two doses, on a curve", bend=0.5)
def doses(rng, bend):
    data = confounded(rng).assign(t=lambda data: 0.5 * data.a + rng.normal(size=len(data)))
    data["y"] += data.t + bend * data.t**2
    return Study(data, 1 + bend, "y ~ t + I(t**2 - t) + a + b + c", {"contrast": (0, 1)})


@study("a mediator held fixed")
def holding(rng):
    data = confounded(rng).assign(m=lambda data: 0.6 * data.t + data.c + rng.normal(size=len(data)))
    data["y"] += data.t + data.m
    return Study(data, 1, "y ~ t + m + a + b + c", {"holding": ["m"]})


@study("sampling weights")
def weighted(rng, n=1000):
    is_common = rng.random(n) < 0.3  # three in four of the population
    data = confounded(rng, n).assign(w=np.where(is_common, 7.0, 1.0))
    data["y"] += data.t * np.where(is_common, 2, 0)
    return Study(data, 1.5, "y ~ t + a + b + c", {"weights": "w"})


@study("gaps")
def gaps(rng):
    data = confounded(rng, 500)
    data["y"] += data.t
    data[["a", "y"]] = data[["a", "y"]].mask(rng.random((500, 2)) < 0.15)
    return Study(data, 1, "y ~ t + a + b + c")


@study("a yes/no outcome")
def shares(rng):
    data, others = confounded(rng, 1000), np.sqrt(2) * np.random.default_rng(0).normal(size=200_000)
    data["y"] = 1.0 * (rng.random(1000) < expit(data.a + data.b + data.t - 1))
    return Study(data, np.mean(expit(others) - expit(others - 1)), "y ~ t + a + b")


@study("a rare outcome, 20 treated", treated=20)
@study("a rare outcome, 300 treated", treated=300)
def rare(rng, treated, n=1000):
    data = pd.DataFrame({"a": rng.normal(size=n), "t": 1.0 * (rng.permutation(n) < treated)})
    return Study(data.assign(y=1.0 * (rng.random(n) < expit(0.5 * data.a - 2.7))), 0, "y ~ t + a")


@study("40 subjects", subjects=40)
@study("12 subjects", subjects=12)
@study("6 subjects", subjects=6)
def repeated(rng, subjects, visits=30):
    unit = np.repeat(range(subjects), visits)
    level, (t, noise) = rng.normal(size=subjects)[unit], rng.normal(size=(2, len(unit)))
    y = rng.normal(1, 0.4, subjects)[unit] * t + 2 * level + noise
    data = pd.DataFrame({"unit": unit, "t": t + level, "y": y})
    return Study(data, 1, "y ~ t + C(unit)", rows={"subject": "unit"})


@study("12 subjects in two arms")
def arms(rng):
    unit = np.repeat(range(12), 20)
    y = unit % 2 + rng.normal(size=12)[unit] + rng.normal(size=240)
    return Study(
        pd.DataFrame({"unit": unit, "t": 1.0 * (unit % 2), "y": y}),
        1,
        "y ~ t",
        rows={"subject": "unit"},
    )


@study("a staggered start")
def staggered(rng, units=40, waves=10):
    unit, wave = np.divmod(np.arange(units * waves), waves)
    t = 1.0 * (wave >= rng.integers(2, 15, units)[unit])
    noise = lfilter([1], [1, -0.5], rng.normal(size=(units, waves))).ravel()
    y = t + rng.normal(size=units)[unit] + rng.normal(size=waves)[wave] + noise
    data = pd.DataFrame({"unit": unit, "wave": wave, "t": t, "y": y})
    return Study(data, 1, "y ~ t + C(unit) + C(wave)", rows={"subject": "unit", "time": "wave"})


@study("two steps later")
def later(rng, n=600):
    t = lfilter([1], [1, -0.5], rng.normal(size=n))
    y = lfilter([0, 0.8], [1, -0.4], t) + lfilter([1], [1, -0.4], rng.normal(size=n))
    data = pd.DataFrame({"step": range(n), "t": t, "y": y})
    formula = "y.shift(-2) ~ t + t.shift(1) + y"
    return Study(data, 0.8 * (0.5 + 0.4), formula, {"lag": 2}, {"time": "step"})
