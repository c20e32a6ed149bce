import os

# Set before numpy loads: the tests run in parallel, on small matrices.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def diamond(rng):
    """a -> b, a -> c, b -> d and c -> d: linear, with uniform noise."""
    a, b, c, d = rng.uniform(-1, 1, (4, 800))
    b += 1.2 * a
    c -= 0.9 * a
    d += 0.8 * b + 1.5 * c
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d})


@pytest.fixture
def survey(rng):
    """region -> income <- age, income -> owner, and an unrelated date."""
    n = 600
    region = rng.choice(["north", "south", "west"], n)
    age = rng.uniform(20, 70, n).round(1)
    income = (age / 10 + 2 * (region == "west") + rng.uniform(-1, 1, n)).round(2)
    owner = np.where(income + rng.logistic(size=n) > 5, "yes", "no")
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D")
    return pd.DataFrame(
        {"region": region, "age": age, "income": income, "owner": owner, "day": day}
    )
